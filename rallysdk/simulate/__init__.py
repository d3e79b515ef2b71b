"""Simulated play, with true flight physics and a real camera model."""
