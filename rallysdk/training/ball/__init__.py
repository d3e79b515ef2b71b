"""Train the ball network."""
