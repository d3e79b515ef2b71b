"""Rallies of the Hawk-Eye and ShuttleSet tables, flown again with the simulator's physics."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from rallysdk.geometry.flight import GRAVITY_M_S2
from rallysdk.simulate.rally import Aim, Position
from rallysdk.sports import BADMINTON, TENNIS, Sport
from rallysdk.training.corpus import Corpus

MAX_SHOTS = 8
OVERHEAD_STROKES = ("smash", "wrist smash", "clear", "drop", "passive drop", "back-court drive")


class Replay(NamedTuple):
    """What it takes to `play` a rally."""

    sport: Sport
    serve_m: Position
    aims: list[Aim]


class ShuttleSetStroke(NamedTuple):
    """The columns of `shuttleset_strokes` that a replay needs."""

    match: int
    frame: int
    stroke: str
    hit_height: str | None
    player_x: float
    player_y: float | None
    landing_x: float
    landing_y: float | None
    ending: str | None


def tennis_rallies(corpus: Corpus, count: int, rng: np.random.Generator) -> Iterator[Replay]:
    table = corpus.table("tables/hawkeye_shots.csv.gz").with_columns(bounce_z=0.0)
    points = table.partition_by("match", "point")
    for number in rng.integers(len(points), size=count):
        shots, turn = points[number], rng.choice([-1, 1], 2).tolist()  # either end, and mirrored
        hits, bounces = (_positions(shots, name, *turn) for name in ("hit", "bounce"))
        pace, aims = rng.uniform(0.9, 1.1) if rng.random() < 0.6 else rng.uniform(1.1, 1.45), []
        rows = zip(shots["shot"], shots["peak_z"], hits[:MAX_SHOTS], bounces, [*hits[1:], None], strict=False)
        for shot, peak_m, hit, bounce, returned in rows:
            target = bounce or returned
            if hit is None or target is None:
                break
            speed_m_s = rng.uniform(30, 46) if shot == 1 else rng.uniform(17, 30)
            flight_s, dip = max(0.15, math.dist(hit, target) / speed_m_s), rng.uniform(0, 6)
            if hit[1] * target[1] > 0:
                aims.append(Aim((target[0], 0, rng.uniform(0.2, 0.9)), flight_s * pace, dip, net_give=0.15))
                break
            if peak_m and peak_m > max(hit[2], target[2]) + 0.2:
                flight_s = sum(math.sqrt(2 * (peak_m - end[2]) / (GRAVITY_M_S2 + dip)) for end in (hit, target))
            aims.append(Aim(target, flight_s * pace, dip / pace**3, abs(returned[1]) if returned else math.inf))
        if (serve := hits[0]) and serve[2] > 2.1 and (aims := _ending_on_the_ground(aims)):
            yield Replay(TENNIS, serve, aims)


def _positions(shots: pl.DataFrame, name: str, x_sign: int, y_sign: int) -> list[Position | None]:
    """Hawk-Eye's x runs along the court, and ours across it."""
    places = shots.select(pl.col(f"{name}_y") * x_sign, pl.col(f"{name}_x") * y_sign, f"{name}_z")
    return [None if None in place else place for place in places.rows()]


def badminton_rallies(corpus: Corpus, count: int, rng: np.random.Generator) -> Iterator[Replay]:
    fps = dict(corpus.table("tables/shuttleset_matches.csv.gz")["match", "fps"].iter_rows())
    rallies = corpus.table("tables/shuttleset_strokes.csv.gz").partition_by("match", "set", "rally")
    for number in rng.integers(len(rallies), size=count):
        strokes = [ShuttleSetStroke(*row) for row in rallies[number].select(ShuttleSetStroke._fields).rows()]
        first = strokes[0]
        if first.player_y is None or "service" not in first.stroke:
            continue
        # A long rally loses an even number of strokes from its middle, and keeps its serve and its ending.
        cut = max(0, (len(strokes) - MAX_SHOTS) // 2 * 2)
        position = serve = (
            first.player_x,
            math.copysign(abs(first.player_y) - 0.4, first.player_y),
            rng.uniform(0.45 if first.stroke == "long service" else 0.85, 1.15),
        )
        aims = []
        for index in [*range(min(2, len(strokes))), *range(2 + cut, len(strokes))]:
            stroke, following = strokes[index], strokes[index + 1] if index + 1 < len(strokes) else None
            if stroke.landing_y is None:
                break
            x, y = stroke.landing_x, math.copysign(np.clip(abs(stroke.landing_y), 0.3, 7.5), -position[1])
            if following is None:
                aims.append(_last_stroke(stroke, position, (x, y, 0), rng))
                break
            flight_s = (following.frame - stroke.frame + rng.uniform(-0.5, 0.5)) / fps[stroke.match]
            position = x, y, _contact_height_m(following, rng)
            if not 0.22 < flight_s < 2.4:
                break
            aims.append(Aim(position, flight_s))
        if aims := _ending_on_the_ground(aims):
            yield Replay(BADMINTON, serve, aims)


def _contact_height_m(stroke: ShuttleSetStroke, rng: np.random.Generator) -> float:
    if stroke.stroke in OVERHEAD_STROKES:
        return rng.uniform(2.1, 3.0)
    return rng.uniform(1.5, 2.0) if stroke.hit_height == "above net" else rng.uniform(0.25, 1.45)


def _last_stroke(stroke: ShuttleSetStroke, start: Position, landing: Position, rng: np.random.Generator) -> Aim:
    if stroke.ending in ("net", "short of net"):
        target = (start[0] + landing[0]) / 2, 0, rng.uniform(0.8, 1.52)
        flight_s = rng.uniform(0.1, 0.25) + abs(start[1]) * rng.uniform(0.02, 0.14)
        if stroke.ending == "short of net" and rng.random() < 0.5:
            return Aim((target[0], start[1] * rng.uniform(0.02, 0.4), 0), flight_s)
        return Aim(target, flight_s, net_give=rng.random())
    if "smash" in stroke.stroke or stroke.stroke in ("rush", "drive"):
        return Aim(landing, rng.uniform(0.4, 0.75))
    return Aim(landing, rng.uniform(0.95, 1.3) + (abs(landing[1]) > 5) * rng.uniform(0, 0.8))


def _ending_on_the_ground(aims: list[Aim]) -> list[Aim]:
    """A record that breaks off at a volley is played on to the ground."""
    if not aims or 0 in aims[-1].target_m[1:]:
        return aims
    x, y, z = aims[-1].target_m
    return [*aims[:-1], Aim((x, 1.15 * y, 0), aims[-1].flight_s + z / 6)]
