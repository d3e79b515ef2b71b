"""The 17 COCO body points."""

_PAIRED = ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("nose", *(f"{side}_{joint}" for joint in _PAIRED for side in ("left", "right")))
MIRRORED = (0, *(index + (1 if index % 2 else -1) for index in range(1, len(JOINTS))))
"""For each joint, its counterpart on the other side of the body."""
BODY = slice(5, 17)
"""The 12 joints from the shoulders down."""

_LIMBS = (("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"))
BONES = (
    *((JOINTS.index(f"{side}_{a}"), JOINTS.index(f"{side}_{b}")) for a, b in _LIMBS for side in ("left", "right")),
    *((JOINTS.index(f"left_{joint}"), JOINTS.index(f"right_{joint}")) for joint in ("shoulder", "hip")),
)
"""The pairs of joints, by index, that a stick figure joins."""
MIN_JOINT_SCORE = 0.3
"""A stick figure leaves out the joints that score less."""
