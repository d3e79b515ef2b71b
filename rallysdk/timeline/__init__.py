"""The tables, and the match folder that stores them."""
