"""The rally network, and its training as a conditional random field over the grammar of play."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from rallysdk.analysis.rallies.decoder import REACH
from rallysdk.analysis.rallies.grammar import ARCS, LABELS
from rallysdk.analysis.rallies.search import AT_END, AT_START
from rallysdk.training.export import export
from rallysdk.training.loop import Batch, Sample
from rallysdk.training.rallies.labels import IGNORED, Example

DILATIONS = (1, 1, 2, 1, 3)
"""They add up to `REACH`."""
WIDTH, DROPOUT = 80, 0.15
ROW_MOMENTS = 48
AGAINST_TRUTH = -20.0
"""Added to the logit of a label that the truth rules out. It is finite, since a truth may not fit the grammar."""


class RallyNet(nn.Module):
    """Features (batch, moments, count) to logits (batch, moments, `LABELS`)."""

    parts_of_labels: Tensor

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(
            nn.Conv1d(feature_count, 2 * WIDTH, 1), nn.ReLU(), nn.Dropout(DROPOUT), nn.Conv1d(2 * WIDTH, WIDTH, 1)
        )
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv1d(WIDTH, WIDTH, 3, padding=reach, dilation=reach), nn.ReLU(), nn.Dropout(DROPOUT))
            for reach in DILATIONS
        )
        # A label's logit is the sum of one for its role and one for its fate, so that rare pairs need few examples.
        parts = [{(label.kind, label.role), (label.kind, label.fate)} for label in LABELS]
        names = sorted(set().union(*parts), key=str)
        self.register_buffer("parts_of_labels", torch.tensor([[float(name in own) for own in parts] for name in names]))
        self.head = nn.Conv1d(WIDTH, len(names), 1)

    def forward(self, moments: Tensor) -> Tensor:
        state = self.entry(moments.transpose(1, 2))
        for block in self.blocks:
            state = state + block(state)
        logits: Tensor = self.head(state).transpose(1, 2) @ self.parts_of_labels
        return logits


class RallySampler:
    """Examples from several pools, each pool drawn with its own share."""

    def __init__(self, pools: Sequence[tuple[float, Sequence[Example]]]) -> None:
        self.shares = np.array([share for share, _ in pools]) / sum(share for share, _ in pools)
        self.pools = [pool for _, pool in pools]
        self.feature_count = self.pools[0][0].features.shape[1]

    def __call__(self, rng: np.random.Generator) -> Sample:
        """As many as fit in a row, with blank moments between them such as the network sees at a video's ends."""
        features = np.zeros((ROW_MOMENTS, self.feature_count), np.float32)
        (possible, true), start = np.tile(IGNORED, (2, ROW_MOMENTS, 1)), 0
        for number in rng.choice(len(self.pools), ROW_MOMENTS // 6, p=self.shares):
            example = self.pools[number][int(rng.integers(len(self.pools[number])))]
            if (own := slice(start, start + len(example.features))).stop <= ROW_MOMENTS:
                features[own], possible[own], true[own] = example.features, example.possible, example.true
                start = own.stop + int(rng.integers(4))
        return {"features": features, "possible": possible, "true": true}


def loss(network: nn.Module, batch: Batch) -> Tensor:
    """The negative log probability of the sequences that agree with the truth."""
    logits = network(batch["features"]).float().masked_fill(~batch["possible"], -torch.inf)
    with torch.autocast(logits.device.type, enabled=False):
        every, true = _log_total(torch.cat([logits, logits + AGAINST_TRUTH * ~batch["true"]])).chunk(2)
    return (every - true).mean()


def _log_total(logits: Tensor) -> Tensor:
    """Of the weights of all legal sequences, by the forward algorithm."""
    arcs, state, at_end = (logits.new_tensor(values) for values in (ARCS, AT_START, AT_END))
    largest = logits.detach().amax(2, keepdim=True)
    total, state = largest.sum((1, 2)), state.expand(len(logits), 1, -1)
    for step in torch.tensordot((logits - largest).exp(), arcs, 1).unbind(1):
        state = state @ step + 1e-20
        scale = state.sum(2, keepdim=True)
        state, total = state / scale, total + scale.log().flatten()
    return total + (state @ at_end).log().flatten()


def export_model(network: nn.Module, feature_count: int, path: Path) -> None:
    example = {"features": torch.zeros(2, 2 * REACH, feature_count)}
    export(network, example, ["logits"], path, free_axes=(0, 1), metadata={"model": "rallies"})
