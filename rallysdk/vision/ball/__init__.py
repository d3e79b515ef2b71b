"""Find the ball in the pictures."""
