"""Name each shot's stroke, direction and depth, and each player's racket hand.

One network scores each stroke as a right-hander would play it. The swing in a mirror gives a left-hander's scores.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import logsumexp, softmax

from rallysdk.analysis.shots.strokes.flights import between_feet, flight_features
from rallysdk.analysis.shots.strokes.hands import RIGHT_HANDED_SHARE, checked_hands, hand_of, right_handedness
from rallysdk.analysis.shots.strokes.placement import depth, direction
from rallysdk.analysis.shots.strokes.swings import Swings, measure_swings, mirrored, swing_features
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.inference import Model
from rallysdk.sports import Sport
from rallysdk.timeline.strokes import STROKE_COLUMNS, Hand

__all__ = ["Strokes", "checked_hands", "name_strokes", "strokes_model"]

MIN_FLIGHT_CONFIDENCE = 0.4
MIN_WING_CONFIDENCE = 0.65
"""Above the share of forehands, so that none is named without evidence."""
MIN_SERVE_CONFIDENCE = 0.9
"""For a shot that is already known as a serve."""
OTHER_WING = {"forehand": "backhand", "backhand": "forehand"}


class Strokes(NamedTuple):
    shots: pl.DataFrame
    hands: dict[str, Hand | None]
    """For everyone in `players`; None if neither given nor clear."""


def name_strokes(
    shots: pl.DataFrame,
    events: pl.DataFrame,
    players: pl.LazyFrame,
    views: Views,
    *,
    sport: Sport,
    hands: Mapping[str, str] | None = None,
    model: Model | None = None,
) -> Strokes:
    """Fill `STROKE_COLUMNS` of `shots`, which are in order of time. A serve, or a corrected stroke, stays.

    `hands` gives `left` or `right` by name, in place of inferring it.
    """
    swings = measure_swings(shots, events, players, views)
    logits, posed = stroke_logits(shots, swings, sport, model or strokes_model()), swings.points[:, 1, -1, 2] >= 0
    right = right_handedness(shots["player"].filter(posed), np.subtract(*logsumexp(logits, -1))[posed])
    right |= {name: float(hand == "right") for name, hand in checked_hands(hands or {}).items()}
    share = np.array([right.get(name, RIGHT_HANDED_SHARE) for name in shots["player"]])
    # The swing says on which side the ball was struck, and the hand which wing that is.
    turned = [sport.strokes.index(OTHER_WING.get(stroke, stroke)) for stroke in sport.strokes]
    as_right, as_left = softmax(logits, (0, 2))
    if_right: Floats = as_right + as_left[:, turned]
    chances: Floats = np.einsum("hn,hns->ns", [share, 1 - share], [if_right, if_right[:, turned]])

    served, corrected = shots["stroke"].eq_missing("serve"), pl.col("stroke_corrected").fill_null(False)
    confidence = np.where(served, chances[:, sport.strokes.index("serve")].clip(MIN_SERVE_CONFIDENCE), chances.max(1))
    sure = pl.Series(confidence >= (MIN_WING_CONFIDENCE if "backhand" in sport.strokes else MIN_FLIGHT_CONFIDENCE))
    likeliest = pl.Series(sport.strokes).gather(chances.argmax(1))
    shots = shots.with_columns(
        corrected,
        stroke=pl.when(corrected | served).then("stroke").when(sure).then(likeliest),
        stroke_confidence=pl.when(corrected).then(1).when(sure).then(confidence),
    )
    shots = shots.with_columns(direction=direction(sport), depth=depth(sport))
    names = players.select(pl.col("player").unique()).collect(engine="streaming")["player"].sort()
    return Strokes(
        shots.cast({name: column.dtype for name, column in STROKE_COLUMNS.items()}),
        {name: hand_of(right[name]) if name in right else None for name in names},
    )


def stroke_logits(shots: pl.DataFrame, swings: Swings, sport: Sport, model: Model) -> Floats:
    """(right and left hand, shots, the sport's strokes). Only a rally's first shot can be a serve."""
    flights = flight_features(between_feet(shots, swings.feet_m), sport)
    either_hand = [np.hstack([flights, swing_features(points)]) for points in (swings.points, mirrored(swings.points))]
    names = model.metadata["strokes"].split(",")
    columns = [names.index(f"{sport.name} {stroke}") for stroke in sport.strokes]
    logits = np.stack([model(features)[0][:, columns] for features in either_hand])
    logits[:, ~shots["rally"].is_first_distinct().to_numpy(), sport.strokes.index("serve")] = -np.inf
    return logits


@cache
def strokes_model() -> Model:
    """The shipped network, loaded once."""
    return Model("strokes")
