"""The 17 COCO body points."""

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("nose", *(f"{side}_{joint}" for joint in _PAIRED for side in ("left", "right")))
MIRRORED = (0, *(index + (1 if index % 2 else -1) for index in range(1, len(JOINTS))))
"""For each joint, its twin on the other side of the body."""
BODY = slice(5, 17)
"""The 12 joints from the shoulders down."""
