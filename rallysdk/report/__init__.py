"""Reports made from a timeline."""
