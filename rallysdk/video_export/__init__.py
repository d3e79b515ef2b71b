"""Video made from a match and its recording: clips, the annotated video and a playable copy."""
