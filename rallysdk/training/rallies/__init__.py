"""Train the rally network, on real rallies replayed with all that goes on around them, and on real tracks."""
