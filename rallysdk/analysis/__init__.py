"""Observations in, timeline out. Touches no pixels."""
