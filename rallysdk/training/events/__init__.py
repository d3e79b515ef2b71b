"""Train the event model on real tracks, and on real rallies replayed through simulated cameras."""
