"""What the pose network minimises."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rallysdk.sports.skeleton import BODY
from rallysdk.training.loop import Batch
from rallysdk.training.pose.augment import disguise, normalise, reframe
from rallysdk.training.pose.network import Network

TARGET_SIGMA_PX = 2.5
HALF_SCORE_PX = 8.0
"""The error, in seen pixels, at which a joint should score one half."""
FACE_WEIGHT = 0.3


def loss(network: nn.Module, batch: Batch) -> Tensor:
    """Heatmaps and points learn from the trusted joints. Scores learn to foretell both the error and the trust."""
    assert isinstance(network, Network)
    with torch.autocast(batch["pose"].device.type, enabled=False):
        crops, pose = reframe(batch)
        crops = normalise(disguise(crops))
    logits, points, scores = network.locate(crops)

    truth, trust = pose[..., :2], pose[..., 2]
    target = (network.squared_distances(truth) / (-2 * TARGET_SIGMA_PX**2)).softmax(-1)
    entropy = -(target * logits.log_softmax(-1)).sum(-1)
    error_px = (points - truth).norm(dim=-1)
    weight = FACE_WEIGHT * trust.square()
    weight[:, BODY] /= FACE_WEIGHT
    placing = (weight * (entropy + 0.2 * error_px.clamp(max=HALF_SCORE_PX))).sum() / weight.sum().clamp(min=1)
    deserved = trust / (1 + (error_px.detach() / HALF_SCORE_PX) ** 4)
    total: Tensor = placing + binary_cross_entropy_with_logits(scores, deserved)
    return total
