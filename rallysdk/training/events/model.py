"""The event network, its examples and its training."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rallysdk.analysis.contacts.detection import PEAK_SIGMA_STEPS, SCORES
from rallysdk.analysis.contacts.features import RATE_HZ, features
from rallysdk.arrays import Floats
from rallysdk.inference import manifest
from rallysdk.simulate.rally import play
from rallysdk.training.corpus import Corpus
from rallysdk.training.events import clips, examples, replays
from rallysdk.training.events.examples import LabelledEvidence
from rallysdk.training.export import export
from rallysdk.training.loop import Batch, Sample, Schedule
from rallysdk.training.run import TrainingRun

SCHEDULE = Schedule(steps=24_000, batch_size=24, learning_rate=0.004, weight_decay=0.05)
DILATIONS = (1, 1, 2, 4, 3, 1)
"""They add up to 12 steps either way: 25 in all."""
WIDTH = 96
EXAMPLE_STEPS = 128
REPLAYED_RALLIES = 3000


class EventsNet(nn.Module):
    """Features (batch, steps, count) to logits (batch, steps, `SCORES`)."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(nn.Conv1d(feature_count, WIDTH, 1), nn.ReLU(), nn.Conv1d(WIDTH, WIDTH, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(WIDTH, WIDTH, 3, padding=reach, dilation=reach, bias=False), nn.BatchNorm1d(WIDTH), nn.ReLU()
            )
            for reach in DILATIONS
        )
        self.head = nn.Conv1d(WIDTH, len(SCORES), 1)
        nn.init.constant_(self.head.get_parameter("bias"), -4)

    def forward(self, steps: Tensor) -> Tensor:
        state = self.entry(steps.transpose(1, 2))
        for block in self.blocks:
            state = state + block(state)
        logits: Tensor = self.head(state).transpose(1, 2)
        return logits


class EventsSampler:
    """Windows from several pools of examples, each pool drawn with its own share."""

    def __init__(self, pools: Sequence[tuple[float, Iterable[LabelledEvidence]]]) -> None:
        self.shares = np.array([share for share, _ in pools]) / sum(share for share, _ in pools)
        self.pools = [np.concatenate([_steps(example) for example in pool]) for _, pool in pools]
        self.feature_count = self.pools[0].shape[-1] - 2 * len(SCORES)

    def __call__(self, rng: np.random.Generator) -> Sample:
        pool = self.pools[rng.choice(len(self.pools), p=self.shares)]
        window = pool[rng.integers(len(pool) - EXAMPLE_STEPS) :][:EXAMPLE_STEPS].astype(np.float32)
        parts = np.split(window, [self.feature_count, -len(SCORES)], axis=1)
        return dict(zip(("features", "targets", "weights"), parts, strict=True))


def _steps(example: LabelledEvidence) -> Floats:
    """Each step's features, targets and weights, with a blank margin such as the network sees at a video's end."""
    times_s, values = features(example.evidence)
    targets, weights = np.zeros((len(times_s), len(SCORES))), np.ones((len(times_s), len(SCORES)))
    for time_s, name in example.contacts:
        if (np.abs(example.evidence.ball_s - time_s) < 0.3).any():  # what leaves no trace is not to be guessed
            targets[:, SCORES.index(name)] += np.exp(-0.5 * ((times_s - time_s) * RATE_HZ / PEAK_SIGMA_STEPS) ** 2)
    weights[(times_s < example.labelled_s[0]) | (times_s > example.labelled_s[1])] = 0
    hits = [(time_s, name) for time_s, name in example.contacts if name.endswith("hit")]
    for (first_s, first), (second_s, second) in pairwise(hits):
        if first == second:  # the hit between them has no label
            weights[(times_s > first_s + 0.2) & (times_s < second_s - 0.2)] = 0
    weights[:, [SCORES.index(name) for name in example.unlabelled]] = 0
    return np.pad(np.hstack([values, targets.clip(max=1), weights]), ((0, 6), (0, 0))).astype(np.float16)


def loss(network: nn.Module, batch: Batch) -> Tensor:
    weights = batch["weights"] * (1 + batch["targets"])
    return 20 * binary_cross_entropy_with_logits(network(batch["features"]).float(), batch["targets"], weights)


def gather(corpus: Corpus, real: Iterable[LabelledEvidence], rng: np.random.Generator, rallies: int) -> EventsSampler:
    """About `rallies` of each sport are replayed, and each is seen through three cameras."""

    def seen(replayed: Iterable[replays.Replay]) -> Iterable[LabelledEvidence]:
        played = (play(*replay, rng) for replay in replayed)
        return (examples.joined_late(examples.simulated(rally, rng), rng) for rally in played for _ in range(3))

    def varied(tracks: Iterable[LabelledEvidence], times: int) -> Iterable[LabelledEvidence]:
        return (examples.varied(track, rng) for track in tracks for _ in range(times))

    varied_clips = (clips.varied(clip, rng) for clip in real for _ in range(1 + rallies // 60))
    return EventsSampler(
        [
            (0.3, seen(replays.tennis_rallies(corpus, rallies, rng))),
            (0.38, seen(replays.badminton_rallies(corpus, 3 * rallies // 2, rng))),
            (0.09, varied(examples.tennis_tracks(corpus, held_out=False), 1 + rallies // 100)),
            (0.09, varied(examples.roland_garros_tracks(corpus), 1 + rallies // 300)),
            (0.14, (examples.joined_late(clip, rng) for clip in varied_clips)),
        ]
    )


def export_model(network: nn.Module, feature_count: int, path: Path) -> None:
    example = {"features": torch.zeros(2, EXAMPLE_STEPS, feature_count)}
    export(
        nn.Sequential(network, nn.Sigmoid()), example, ["scores"], path, free_axes=(0, 1), metadata={"model": "events"}
    )


def fit(corpus: Corpus, out: Path, schedule: Schedule = SCHEDULE, *, force: bool = False) -> None:
    run = TrainingRun(out, "an events model", schedule, force=force)
    sampler = gather(corpus, clips.analysed(corpus), np.random.default_rng(schedule.seed), REPLAYED_RALLIES)
    network = EventsNet(sampler.feature_count)
    run.train(network, sampler, loss, data=(corpus.digest(), manifest()))
    with run.writing() as draft:
        export_model(network, sampler.feature_count, draft)
