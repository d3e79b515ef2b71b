"""Which hand holds the racket. Each swing adds evidence, as log odds, to what is usual."""

from collections.abc import Mapping
from typing import cast, get_args

import polars as pl
from scipy.special import expit, logit

from rallysdk.arrays import Floats
from rallysdk.errors import SettingsError
from rallysdk.timeline.strokes import Hand

RIGHT_HANDED_SHARE = 0.87
MIN_CONFIDENCE = 0.9
"""Above that share, so that no hand is stated without evidence."""
SHARED_ERROR = 0.15
"""The correlation between the errors of one player's swings, which share a style and a view."""


def checked_hands(hands: Mapping[str, str]) -> dict[str, Hand]:
    for name, hand in hands.items():
        if hand not in get_args(Hand):
            raise SettingsError(f"The hand of {name} must be left or right, not {hand!r}.")
    return cast(dict[str, Hand], dict(hands))


def hand_of(right: float) -> Hand | None:
    return "right" if right >= MIN_CONFIDENCE else "left" if right <= 1 - MIN_CONFIDENCE else None


def right_handedness(hitters: pl.Series, log_odds: Floats) -> dict[str, float]:
    """The probability for each hitter, from each swing's `log_odds` of being right-handed."""
    swings = pl.DataFrame({"player": hitters, "log_odds": log_odds}).drop_nulls()
    totals = swings.group_by("player").agg(pl.col("log_odds").sum() / (1 + SHARED_ERROR * (pl.len() - 1)))
    return {name: float(expit(logit(RIGHT_HANDED_SHARE) + total)) for name, total in totals.rows()}
