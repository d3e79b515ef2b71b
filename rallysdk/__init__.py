"""Turn one camera's tennis or badminton video into a match timeline and a report."""
