"""Each sport's kinds of shot, and how one player differs from another in playing them."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from rallysdk.simulate.repertoires import Range
from rallysdk.sports import Sport

SERVE_ZONES = ("t", "body", "wide")
"""Thirds of the service box, from the centre line."""


@dataclass(frozen=True)
class ShotKind:
    strokes: tuple[str, ...]
    """Its name, or its names on the racket side and on the other."""
    height_m: float
    """Of the hit."""
    depth_m: Range
    flight_s: Range
    errors: float
    winners: float
    replies: Mapping[str, float]
    """The weight of each kind that may answer it."""
    volleyed_at_m: float | None = None
    """How far from the net it is played, if it takes a ball in the air that could have been left to bounce."""


_WINGS = "forehand", "backhand"
_BASELINE = {"ground": 93, "volley": 5, "overhead": 2}
_OVERHEAD, _FORECOURT = {"smash": 4, "clear": 3, "drop": 3}, {"lift": 5, "net": 4, "push": 1.5}
KINDS = {
    "tennis": {
        "serve": ShotKind(("serve",), 2.8, (4.6, 6.3), (0.4, 0.48), 0.37, 0.07, {"ground": 1}),
        "second serve": ShotKind(("serve",), 2.7, (4.0, 6.1), (0.52, 0.64), 0.1, 0.01, {"ground": 1}),
        "ground": ShotKind(_WINGS, 1.05, (5.2, 11.7), (0.8, 1.1), 0.105, 0.055, _BASELINE),
        "volley": ShotKind(("volley",), 1.2, (3.5, 9.5), (0.7, 0.95), 0.16, 0.45, {"ground": 1}, 4.5),
        "overhead": ShotKind(("overhead",), 2.8, (4.5, 9.5), (0.35, 0.5), 0.12, 0.7, {"ground": 1}, 5.5),
    },
    "badminton": {
        "serve": ShotKind(("serve",), 1.05, (2.05, 2.6), (0.7, 0.85), 0.025, 0.005, _FORECOURT),
        "clear": ShotKind(("clear",), 2.4, (5.3, 6.6), (1.1, 1.45), 0.06, 0.015, _OVERHEAD),
        "drop": ShotKind(("drop",), 2.4, (1.3, 2.4), (0.8, 1.0), 0.07, 0.04, _FORECOURT),
        "smash": ShotKind(("smash",), 2.6, (3.2, 4.6), (0.38, 0.52), 0.08, 0.2, {"net": 5, "lift": 2, "drive": 2}),
        "drive": ShotKind(("drive",), 1.5, (3.0, 4.6), (0.4, 0.55), 0.08, 0.05, {"drive": 3, "net": 4, "lift": 2}),
        "lift": ShotKind(("lift",), 0.8, (4.9, 6.6), (1.2, 1.5), 0.06, 0.01, _OVERHEAD),
        "net": ShotKind(("net",), 1.0, (0.6, 1.6), (0.75, 0.95), 0.06, 0.02, _FORECOURT),
        "push": ShotKind(("push",), 1.2, (3.8, 5.2), (0.7, 0.9), 0.07, 0.06, {"drive": 3, "drop": 2, "clear": 1}),
    },
}
WEAKNESSES = {"tennis": ("backhand", "backhand", "forehand"), "badminton": ("net", "lift", "clear", "drop")}


@dataclass(frozen=True)
class Style:
    hand: str
    weak_stroke: str
    favourite_serve: str
    """One of `SERVE_ZONES`."""
    cross_share: float
    """Of the shots that are aimed at one side."""
    power: float
    """Times the usual pace."""
    errors: float
    """Times the usual share."""


def style_of(name: str, sport: Sport, seed: int = 0) -> Style:
    """The habits follow from the name alone, and so last a season. The seed gives the day's form."""
    habits, form = Random(name), Random(f"{name} {seed}")
    return Style(
        hand="left" if habits.random() < 0.15 else "right",
        weak_stroke=habits.choice(WEAKNESSES[sport.name]),
        favourite_serve=habits.choice(SERVE_ZONES),
        cross_share=habits.uniform(0.45, 0.8),
        power=habits.uniform(0.88, 1.06) * form.uniform(0.97, 1.03),
        errors=habits.uniform(0.88, 1.12) * form.uniform(0.88, 1.12),
    )
