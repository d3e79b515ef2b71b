"""The labelled clips' shots, as the shipped models see them: the only examples with a real swing."""

from pathlib import Path

import numpy as np
import polars as pl

from rallysdk.analysis.shots.strokes.flights import between_feet
from rallysdk.analysis.shots.strokes.swings import MIRRORED_POINTS, POINTS, measure_swings, mirrored
from rallysdk.analysis.tracking.views import Views
from rallysdk.api.match import Match
from rallysdk.arrays import Bools, Floats
from rallysdk.sports import SPORTS
from rallysdk.training.corpus import Corpus
from rallysdk.training.strokes.tables import FAMILY

MODEL_LABELS = Path(__file__).with_name("model_labelled.csv")
"""Tennis strokes, and hands in both sports. A row without a frame gives only the hand at that end."""
WITHIN_FRAMES = 6
MISTIMED_S = (-0.1, -0.05, 0.05, 0.1)


def stroke_labels(corpus: Corpus, split: str = "train") -> pl.DataFrame:
    """A row for each labelled hit: its `clip`, `sport`, `venue`, `frame`, `side`, `family` and `hand`."""
    own = pl.read_csv(MODEL_LABELS, glob=False)
    peoples = corpus.table("events.csv").select("clip", "frame", "side", pl.col("stroke").replace(FAMILY))
    hits = pl.concat([own.drop("hand"), peoples]).drop_nulls("stroke").rename({"stroke": "family"})
    hits = hits.join(own["clip", "side", "hand"].unique(), on=["clip", "side"], how="left")
    return hits.join(corpus.clips(split)["clip", "sport", "venue"], on="clip").sort("clip", "frame")


def with_labels(shots: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """One clip's shots, each with the label that is near it, if any."""
    labels = labels.with_columns(pl.col("frame").cast(shots["hit_frame"].dtype)).drop("side")
    return shots.join_asof(labels, left_on="hit_frame", right_on="frame", strategy="nearest", tolerance=WITHIN_FRAMES)


def views_of(match: Match) -> Views:
    found = pl.when(pl.col("focal_px").is_not_null()).then(pl.lit(match.sport))
    size = match.about.source.width_px, match.about.source.height_px
    return Views.of(
        match.courts.with_columns(sport=found, support=1, dark_paint=False), SPORTS[match.sport or ""], size
    )


def labelled_shots(match: Match, labels: pl.DataFrame) -> pl.DataFrame:
    """Like `with_labels`, with `swings` as a right-hander would play them: twice as found, and once for each of
    `MISTIMED_S`.
    """
    players, views, track = match.timeline.players, views_of(match), match.frames.with_columns(kind=pl.lit("hit"))
    found = measure_swings(match.shots, match.events, players, views)
    swings = [found.points] * 2
    for late_s in MISTIMED_S:
        times_s = match.shots["hit_time_s"] + late_s
        mistimed = match.shots.with_columns(hit_frame=track["frame"][track["time_s"].head(-1).search_sorted(times_s)])
        swings.append(measure_swings(mistimed, track, players, views).points)
    shots, points = with_labels(between_feet(match.shots, found.feet_m), labels), np.stack(swings, 1)
    left = shots["hand"].eq_missing("left").to_numpy()
    points[left] = mirrored(points[left])
    return shots.with_columns(swings=points, sport=pl.lit(match.sport), clip=pl.lit(labels["clip"][0]))


def varied(swings: Floats, rng: np.random.Generator) -> Floats:
    """As other bodies, cameras and faults of the pose network would show them."""

    def sometimes(share: float) -> Bools:
        return rng.random(len(swings)) < share

    swings, each = swings.copy(), (len(swings), 1, 1, 1)
    swapped = sometimes(0.2)  # left is taken for right
    swings[swapped] = swings[swapped][:, :, MIRRORED_POINTS]
    places_m, scores = swings[..., :2], swings[..., 2:]
    # Behind a fence, or in poor light, joints stray as their scores fall.
    hidden: Floats = rng.random(each) ** 2
    lost: Floats = hidden * rng.random(scores.shape)
    lost[:, :, :2] = 0
    scores *= 1 - lost
    straying: Floats = lost**2
    places_m += rng.normal(0, 0.05 + 0.5 * straying, places_m.shape)
    places_m += rng.normal(0, 0.07, (len(swings), 1, len(POINTS), 2))
    # An arm may also be found where it is not.
    draws: Floats = rng.random((len(swings), 1, len(POINTS), 1))
    confused: Floats = rng.random(each) ** 2
    astray: Bools = draws < 0.6 * confused
    astray[:, :, [not point.endswith(("elbow", "wrist")) for point in POINTS]] = False
    others: Floats = np.concatenate([swings[::2], mirrored(swings[1::2])])
    others[..., 2] *= 0.6
    np.copyto(swings, rng.permutation(others), where=astray)
    places_m[:, :, :1] += rng.normal(0, 0.1, (*each[:3], 2))
    places_m += rng.normal(0, 0.05, (*each[:3], 2))
    places_m *= rng.uniform(0.7, 1.2, each)
    swings[sometimes(0.08), :, 2:], swings[sometimes(0.05), :, 0], swings[sometimes(0.02)] = np.nan, np.nan, np.nan
    swings[sometimes(0.03), 0], swings[sometimes(0.03), 2] = np.nan, np.nan
    return swings
