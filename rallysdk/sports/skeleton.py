"""The 17 COCO body points."""

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("nose", *(f"{side}_{joint}" for joint in _PAIRED for side in ("left", "right")))
MIRRORED = (0, *(index + (1 if index % 2 else -1) for index in range(1, len(JOINTS))))
"""For each joint, its twin on the other side of the body."""
BODY = slice(5, 17)
"""The 12 joints from the shoulders down."""
BONES = ((5, 6), (5, 7), (7, 9), (6, 8), (8, 10), (5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16))
