"""How a simulated rally ended by the rules, and what the ball and the players do about it."""

from dataclasses import replace

import numpy as np
import shapely

from rallysdk.analysis.shots.calls import target_area
from rallysdk.simulate.athletes import Athlete, athletes
from rallysdk.simulate.rally import STEP_S, Impact, SimulatedRally

FENCE_REBOUND = 0.15
"""The share of its speed with which a ball comes off a fence."""


def in_play(rally: SimulatedRally, *, served: bool, doubles: bool) -> tuple[list[Impact], str]:
    """The contacts up to the last shot's own, and whether that shot was `in`, `out` or `net`.

    A ball that is out does not end the rally if two more hits follow, since the players then took it for good.
    """
    starts = [index for index, contact in enumerate(rally.contacts) if contact.kind == "hit"]
    for count, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True)):
        hit, *touches = rally.contacts[start:end]
        ending = _call(rally, hit, touches[0], serve=served and not count, doubles=doubles) if touches else "in"
        if ending != "in" and len(starts) - count <= 2:
            break
    return rally.contacts[:end], ending


def _call(rally: SimulatedRally, hit: Impact, touch: Impact, *, serve: bool, doubles: bool) -> str:
    court, (x_m, y_m, _) = rally.sport.court, touch.position_m
    if touch.kind == "net" or touch.side == hit.side:
        return "net" if abs(x_m) <= court.doubles_half_width_m and abs(y_m) <= court.half_length_m else "out"
    area = target_area(court, from_side=hit.side, doubles=doubles, serve_from_x_m=hit.position_m[0] if serve else None)
    return "in" if area.distance(shapely.Point(x_m, y_m)) <= rally.sport.ball.footprint_radius_m else "out"


def fenced(rally: SimulatedRally, rng: np.random.Generator) -> SimulatedRally:
    """The last ball comes back off the fence around the court."""
    court, path_m = rally.sport.court, rally.path_m.copy()
    reach_m = court.corners[1, :2] + np.array(court.run_off_m) * rng.uniform(0.5, 1.2, 2)
    last = path_m[round(rally.hits[-1].time_s / STEP_S) :, :2]
    reach_m = np.maximum(reach_m, np.abs(last[0]) + 0.5)
    last -= (1 + FENCE_REBOUND) * (last - last.clip(-reach_m, reach_m))
    contacts = [replace(c, position_m=path_m[min(round(c.time_s / STEP_S), len(path_m) - 1)]) for c in rally.contacts]
    return SimulatedRally(rally.sport, path_m, contacts)


def chasing(rally: SimulatedRally, rng: np.random.Generator, per_side: int) -> list[Athlete]:
    """The players, of whom one goes for the last ball, and falls short of it or lets it go."""
    hit, sport = rally.hits[-1], rally.sport
    landing = next((contact for contact in rally.contacts if contact.time_s > hit.time_s), hit)
    if landing.side == hit.side:
        return athletes(rally, rng, per_side)
    time_s = landing.time_s + (rng.uniform(0.2, 0.6) if sport.ball.plays_on_after_bounce else -0.1)
    time_s = float(np.clip(time_s, hit.time_s + 0.15, rally.duration_s))
    ball_m = rally.ball_m(np.array([time_s]))[0]
    depth_m = sport.court.half_length_m * (1.05 if sport.ball.plays_on_after_bounce else 0.55)
    back = np.array([0, np.copysign(depth_m, landing.position_m[1])]) + rng.normal(0, 0.8, 2) - ball_m[:2]
    short_m = rng.uniform(0, 0.6) if rng.random() < 0.08 else rng.uniform(0.15, 0.8) * sport.court.doubles_half_width_m
    reached_m = ball_m + np.append(back / np.linalg.norm(back) * short_m, 0)
    reached_m[1] = np.copysign(reached_m[1], landing.position_m[1])
    return athletes(replace(rally, contacts=[*rally.contacts, Impact(time_s, "hit", reached_m)]), rng, per_side)
