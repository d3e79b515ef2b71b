"""Rallies made up from each sport's usual strokes."""

from dataclasses import dataclass

import numpy as np

from rallysdk.simulate.rally import Aim, Position, SimulatedRally, play
from rallysdk.sports import Sport

Range = tuple[float, float]


@dataclass(frozen=True)
class StrokeRanges:
    depth_m: Range
    flight_s: Range
    met_at_height_m: Range = (0, 0)
    """Where the opponent meets it; zero if they let it bounce."""


@dataclass(frozen=True)
class Repertoire:
    serve_from_m: tuple[float, float, float]
    serve: StrokeRanges
    patterns: tuple[tuple[StrokeRanges, ...], ...]
    """Exchanges that may follow the serve and each other."""
    dip_m_s2: Range = (0, 0)


_LIFT = StrokeRanges((5.2, 6.1), (1.3, 1.6), (2.4, 2.8))
_BLOCK = StrokeRanges((1.5, 2.1), (0.85, 0.95), (0.7, 1.1))
REPERTOIRES = {
    "tennis": Repertoire(
        serve_from_m=(0.9, 11.6, 2.75),
        serve=StrokeRanges((5.0, 6.0), (0.5, 0.58)),
        patterns=((StrokeRanges((6.5, 10.8), (0.95, 1.2)),),),
        dip_m_s2=(1, 4),
    ),
    "badminton": Repertoire(
        serve_from_m=(0.4, 2.4, 1.05),
        serve=StrokeRanges((2.1, 2.4), (0.85, 0.95), (0.8, 1.1)),
        patterns=((_LIFT, _LIFT, _BLOCK), (_LIFT, StrokeRanges((3.6, 4.4), (0.7, 0.8), (0.6, 0.9)), _BLOCK), (_BLOCK,)),
    ),
}


def invent_rally(
    sport: Sport, rng: np.random.Generator, *, shots: int, server: str = "near", ending: str = "in"
) -> SimulatedRally:
    """A rally of `shots` hits whose last one goes `in`, `out` or into the `net`."""
    return play(sport, *invent_aims(sport, rng, shots=shots, server=server, ending=ending), rng)


def invent_aims(
    sport: Sport,
    rng: np.random.Generator,
    *,
    shots: int,
    server: str,
    ending: str,
    from_right: bool | None = None,
    doubles: bool = False,
) -> tuple[Position, list[Aim]]:
    """Where the serve is struck, and each stroke. The last lands well clear of the lines."""
    repertoire, court = REPERTOIRES[sport.name], sport.court
    strokes = [repertoire.serve]
    while len(strokes) < shots:
        strokes += repertoire.patterns[rng.integers(len(repertoire.patterns))]
    toward, box = (1 if server == "near" else -1), int(rng.choice([-1, 1]))
    if from_right is not None:
        box = -toward if from_right else toward
    from_x, from_y, from_z = repertoire.serve_from_m
    serve_m, aims = (-box * from_x, -toward * from_y, from_z), []
    for number, stroke in enumerate(strokes[:shots], 1):
        x = court.singles_half_width_m * (box * rng.uniform(0.2, 0.75) if number == 1 else rng.uniform(-0.75, 0.75))
        y, z = toward * rng.uniform(*stroke.depth_m), rng.uniform(*stroke.met_at_height_m)
        flight_s = rng.uniform(*stroke.flight_s)
        if number == shots and ending == "net":
            x, y, z, flight_s = x / 2, 0, 0.7 * court.net_centre_height_m, 0.55 * flight_s
        elif number == shots:
            doubles_m = court.doubles_service_half_width_m if number == 1 else court.doubles_half_width_m
            line_m = doubles_m if doubles else court.singles_half_width_m
            if ending == "out":
                x = np.copysign(line_m + rng.uniform(0.6, 1.0), x)
            z, flight_s = 0, flight_s + z / 5
        returned_at_m = court.half_length_m + rng.uniform(0, 1.5)
        aims.append(Aim((x, y, z), flight_s, rng.uniform(*repertoire.dip_m_s2), returned_at_m))
        toward = -toward
    return serve_m, aims
