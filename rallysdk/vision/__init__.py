"""Pixels in, observations out. Knows no rules of play."""
