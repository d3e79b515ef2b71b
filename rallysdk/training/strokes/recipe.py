"""Each example joins a shot of the tables with a real swing that suits its stroke.

The network adds the scores of the flight to those of the swing. It learns the stroke, and to prefer the swing to its
mirror image, which gives the hand.
"""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rallysdk.analysis.shots.strokes import OTHER_WING
from rallysdk.analysis.shots.strokes.flights import flight_features
from rallysdk.analysis.shots.strokes.swings import mirrored, swing_features
from rallysdk.api.analyzer import Analyzer
from rallysdk.api.match import Match
from rallysdk.arrays import Floats
from rallysdk.sports import BADMINTON, SPORTS, TENNIS
from rallysdk.training.corpus import Corpus
from rallysdk.training.export import export
from rallysdk.training.loop import Batch, Sample, Schedule
from rallysdk.training.run import TrainingRun
from rallysdk.training.strokes.clips import labelled_shots, stroke_labels, varied
from rallysdk.training.strokes.tables import as_tracked, hawkeye, shuttleset, with_last_flights

SCHEDULE = Schedule(steps=2500, batch_size=1, learning_rate=0.008, weight_decay=0.1)
EXAMPLE_SHOTS = 384
COPIES = 5
FLIGHT_WIDTH, SWING_WIDTH = 96, 32
STROKES = [f"{sport.name} {stroke}" for sport in SPORTS.values() for stroke in sport.strokes]
TURNED = [
    STROKES.index(f"{sport.name} {OTHER_WING.get(stroke, stroke)}")
    for sport in SPORTS.values()
    for stroke in sport.strokes
]
LIKE_SWINGS = {
    "tennis volley": ["tennis forehand", "tennis backhand"],
    "tennis overhead": ["tennis serve", "badminton smash", "badminton clear"],
}
"""These strokes are rare in the clips, so they borrow."""
REAL_SHARE = 0.15
"""Of the badminton flights, this share comes from the clips."""
ODD_SWINGS = {"tennis": 0.005, "badminton": 0.5}
"""This share of the swings is of any stroke, so that the few real ones are not trusted too much."""
SWING_PENALTY = 0.0004
VARIANTS = 10


class StrokeNetwork(nn.Module):
    def __init__(self, flight_count: int, swing_count: int) -> None:
        super().__init__()
        self.counts = [flight_count, swing_count]
        hidden = nn.Linear(FLIGHT_WIDTH, FLIGHT_WIDTH), nn.SiLU(), nn.Linear(FLIGHT_WIDTH, len(STROKES))
        self.flight = nn.Sequential(nn.Linear(flight_count, FLIGHT_WIDTH), nn.SiLU(), *hidden)
        self.swings = nn.ModuleList(
            nn.Sequential(nn.Linear(swing_count, SWING_WIDTH), nn.SiLU(), nn.Linear(SWING_WIDTH, len(sport.strokes)))
            for sport in SPORTS.values()
        )

    def swing(self, features: Tensor) -> Tensor:
        return torch.cat([of_sport(features) for of_sport in self.swings], -1)

    def forward(self, features: Tensor) -> Tensor:
        flights, swings = torch.split(features, self.counts, -1)
        return torch.add(self.flight(flights), self.swing(swings))


class StrokeSampler:
    """Runs of examples from a shuffled pool."""

    def __init__(self, corpus: Corpus, real: pl.DataFrame, seed: int, copies: int) -> None:
        """`real` is from `labelled_shots`."""
        rng, flights, own = np.random.default_rng(seed), shuttleset(corpus), real.filter(sport=BADMINTON.name)
        own = own.with_columns(rally=pl.struct("clip", "rally").rle_id())
        own = pl.concat([own] * max(1, round(REAL_SHARE * len(flights) / max(1, len(own)))))
        tables = [
            (as_tracked(table, rng), sport)
            for _ in range(copies)
            for table, sport in [
                (with_last_flights(flights, rng), BADMINTON),
                (own, BADMINTON),
                (hawkeye(corpus, rng), TENNIS),
            ]
        ]
        names = pl.concat(f"{sport.name} " + table["family"] for table, sport in tables)
        order = rng.permutation(np.flatnonzero(names.is_not_null()))
        self.flights = np.concatenate([flight_features(*table) for table in tables])[order]
        self.strokes = names.gather(order).replace_strict(STROKES, range(len(STROKES))).to_numpy()

        real = real.drop_nulls(["family", "hand"])
        swings = real["swings"].to_numpy().repeat(VARIANTS, 1)
        each, swings = swings.shape[1], varied(np.concatenate(swings), rng)
        self.swings = np.stack([swing_features(swings), swing_features(mirrored(swings))], 1)
        self.chosen = rng.integers(each, size=len(order))
        for number, name in enumerate(STROKES):
            sport, rows = name.split()[0], self.strokes == number
            suits = (real["sport"] + " " + real["family"]).is_in([name, *LIKE_SWINGS.get(name, [])])
            odd = real["sport"] == sport
            weights = _shared(1 - ODD_SWINGS[sport], suits) + _shared(ODD_SWINGS[sport], odd)
            self.chosen[rows] += each * rng.choice(len(real), rows.sum(), p=weights / weights.sum())

    def __call__(self, rng: np.random.Generator) -> Sample:
        rows = (rng.integers(len(self.strokes)) + np.arange(EXAMPLE_SHOTS)) % len(self.strokes)
        return {"flights": self.flights[rows], "swings": self.swings[self.chosen[rows]], "strokes": self.strokes[rows]}


def _shared(weight: float, among: pl.Series) -> Floats:
    return np.where(among, weight / max(1, int(among.sum())), 0.0)


def loss(network: nn.Module, batch: Batch) -> Tensor:
    """Over both hands, and the strokes of the shot's own sport."""
    assert isinstance(network, StrokeNetwork)
    flights, swings, strokes = (batch[name].flatten(0, 1) for name in ("flights", "swings", "strokes"))
    sports = torch.tensor([list(SPORTS).index(name.split()[0]) for name in STROKES], device=strokes.device)
    logits = network.flight(flights).masked_fill(sports != sports[strokes, None], -torch.inf)
    penalty = SWING_PENALTY * sum(weights.square().sum() for weights in network.swings.parameters())
    logits = (logits[:, None] + network.swing(swings)).float()
    # For the other hand, the same swing is on the other wing.
    turned = torch.tensor(TURNED, device=strokes.device)
    return cross_entropy(logits.flatten(1), strokes) + 0.3 * cross_entropy(logits[:, 1], turned[strokes]) + penalty


def real_shots(corpus: Corpus, analysed: Callable[[Path], Match]) -> pl.DataFrame:
    """The `labelled_shots` of all the training clips."""
    clips = stroke_labels(corpus).group_by("clip", maintain_order=True)
    matches = ((analysed(corpus.clip_path(clip)), labels) for (clip,), labels in clips)
    return pl.concat(labelled_shots(match, labels) for match, labels in matches if len(match.shots))


def fit(corpus: Corpus, out: Path, schedule: Schedule = SCHEDULE, copies: int = COPIES, *, force: bool = False) -> None:
    run = TrainingRun(out, "a strokes model", schedule, force=force)
    learn(run, StrokeSampler(corpus, real_shots(corpus, Analyzer().analyze), schedule.seed, copies))


def learn(run: TrainingRun, examples: StrokeSampler) -> None:
    network = StrokeNetwork(examples.flights.shape[1], examples.swings.shape[-1])
    run.train(network, examples, loss, data=[zlib.crc32(array.tobytes()) for array in vars(examples).values()])
    with run.writing() as draft:
        inputs, metadata = {"features": torch.zeros(2, sum(network.counts))}, {"model": "strokes"}
        export(network, inputs, ["logits"], draft, free_axes=(0,), metadata=metadata | {"strokes": ",".join(STROKES)})
