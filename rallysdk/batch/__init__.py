"""Analyse a folder of videos, on one machine or a cluster."""
