"""The local page on which a coach corrects a match."""
