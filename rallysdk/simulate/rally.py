"""Play out a rally, from the server's routine to the ball's rest, given where each stroke is aimed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rallysdk.arrays import Floats
from rallysdk.geometry.flight import GRAVITY_M_S2, fly, launch_velocity
from rallysdk.sports import Ball, Sport

Position = tuple[float, float, float]
STEP_S = 1 / 240
AFTER_RALLY_S = 2.0
SLACK_NET = np.array([0.3, 0.12, 0.6])
"""The further shares of its velocity that a ball keeps in the slackest net."""


@dataclass(frozen=True)
class Aim:
    """One stroke. A target on the ground is a bounce, one at y = 0 is the net, and any other is the next hit."""

    target_m: Position
    flight_s: float
    dip_m_s2: float = 0.0
    """Topspin, as a steady pull on top of gravity."""
    returned_at_m: float = np.inf
    """How far from the net the ball is hit back after its bounce, unless it would bounce again first."""
    net_give: float = 0.0
    """From 0 to 1: a slack net lets the ball slide down it, and a shuttle fall beyond its foot."""


@dataclass(frozen=True)
class Impact:
    time_s: float
    kind: str
    position_m: Floats

    @property
    def side(self) -> str:
        return "far" if self.position_m[1] > 0 else "near"


@dataclass
class SimulatedRally:
    sport: Sport
    path_m: Floats
    """The ball's lowest point at every `STEP_S`."""
    contacts: list[Impact] = field(default_factory=list)
    """From the serve on."""

    @property
    def duration_s(self) -> float:
        return (len(self.path_m) - 1) * STEP_S

    @property
    def hits(self) -> list[Impact]:
        return [contact for contact in self.contacts if contact.kind == "hit"]

    def ball_m(self, times_s: Floats) -> Floats:
        """The ball's middle."""
        steps, middles = np.arange(len(self.path_m)), self.path_m + np.array([0, 0, self.sport.ball.radius_m])
        return np.stack([np.interp(times_s / STEP_S, steps, axis) for axis in middles.T], -1)


def play(sport: Sport, serve_m: Position, aims: Sequence[Aim], rng: np.random.Generator) -> SimulatedRally:
    ball = sport.ball
    rally = SimulatedRally(sport, _before_serve(sport, np.array(serve_m), rng))

    def travel(path_m: Floats, kind: str | None = None) -> None:
        rally.path_m = np.concatenate([rally.path_m, path_m])
        if kind:
            rally.contacts.append(Impact(rally.duration_s, kind, np.array(rally.path_m[-1])))

    def rebound(velocity: Floats) -> Floats:
        grip = ball.bounce_grip * rng.uniform(0.85, 1.15)
        skid = np.append(rng.normal(0, 0.35, 2), rng.uniform(0, 1.2))  # a shuttle, too, hops a little
        return np.asarray(
            velocity * (grip, grip, -ball.restitution * rng.uniform(0.88, 1.08)) + skid * min(1, abs(velocity[2]) / 5)
        )

    def until_ground(velocity: Floats) -> tuple[Floats, Floats]:
        path, velocities = fly_in_steps(ball, rally.path_m[-1], velocity, round(2.5 / STEP_S))
        steps = max(1, int(np.append(path[:, 2] < 0, True).argmax()))
        return path[:steps], velocities[steps - 1]

    for aim in aims:
        travel(np.empty((0, 3)), "hit")
        start, target = rally.path_m[-1], aim.target_m
        path, velocity = _over_the_net(sport, start, aim)
        if target[1] == 0:
            path[-1, 1] = np.copysign(1e-3, start[1])
            travel(path, "net")
            velocity = velocity * (np.array([0.1, -rng.uniform(0.02, 0.08), 0.1]) + aim.net_give * SLACK_NET)
        elif target[2] == 0:
            travel(path, "bounce")
            velocity = rebound(velocity)
            if aim is not aims[-1]:
                path, _ = until_ground(velocity)
                due = (np.abs(path[:, 1]) >= aim.returned_at_m) & (np.arange(len(path)) * STEP_S > 0.08)
                travel(path[: int(np.append(due[: int(0.85 * len(path))], True).argmax()) + 1])
        else:
            travel(path)
    rest_s = rally.duration_s + AFTER_RALLY_S
    while rally.duration_s < rest_s and np.abs(velocity).max() > 0.2:
        path, velocity = until_ground(velocity)
        travel(path, "bounce" if velocity[2] < -2 and rally.duration_s + len(path) * STEP_S < rest_s else None)
        velocity = rebound(velocity)
    steps = round(rest_s / STEP_S)
    rolled_s = np.arange(1, steps - len(rally.path_m) + 1)[:, None] * STEP_S
    along = rally.path_m[-1] - rally.path_m[-60] + rng.normal(0, 0.1, 3)  # a shuttle skids on, and curls as it rolls
    roll_m = along * rng.uniform(0, 2) * -np.expm1(-rolled_s / rng.uniform(0.3, 0.9))
    curl_m = rng.normal(0, 0.06, 3) * np.sin(rolled_s * rng.uniform(2, 7)) * np.exp(-rolled_s)
    travel(rally.path_m[-1] + (roll_m + curl_m) * (1, 1, 0))
    rally.path_m = rally.path_m[:steps]
    return rally


def fly_in_steps(
    ball: Ball, start_m: Floats, velocity_m_s: Floats, steps: int, gravity_m_s2: float = GRAVITY_M_S2
) -> tuple[Floats, Floats]:
    """Positions and velocities (steps, 3) after each `STEP_S`, with nothing in the way."""
    arc = fly(start_m, velocity_m_s, steps * STEP_S, ball.drag_length_m, gravity_m_s2)
    states = arc.at(np.arange(1, steps + 1) * STEP_S)
    return states[:, :3], states[:, 3:]


def _over_the_net(sport: Sport, start_m: Floats, aim: Aim) -> tuple[Floats, Floats]:
    """The path to the target and the velocity there: slower than aimed, if it must be to clear the net."""
    target_m, gravity_m_s2 = np.array(aim.target_m), GRAVITY_M_S2 + aim.dip_m_s2
    for slower in 1.07 ** np.arange(12):
        steps = round(aim.flight_s * slower / STEP_S)
        velocity = launch_velocity(start_m, target_m, steps * STEP_S, sport.ball.drag_length_m, gravity_m_s2)
        path, velocities = fly_in_steps(sport.ball, start_m, velocity, steps, gravity_m_s2)
        if aim.target_m[1] == 0 or path[np.abs(path[:, 1]).argmin(), 2] > sport.court.net_centre_height_m:
            break
    return path, velocities[-1]


def _before_serve(sport: Sport, serve_m: Floats, rng: np.random.Generator) -> Floats:
    """The ball held, perhaps bounced a few times, and then tossed or dropped to where it is served."""

    def span(duration_s: float) -> Floats:
        return np.arange(0, duration_s, STEP_S)

    overhead = serve_m[2] > 2
    hand_m = 1.4 if overhead else serve_m[2] + rng.choice([0.005, rng.uniform(0.02, 1.6 - serve_m[2])])
    held_s = span(rng.uniform(0.4, 1.2))
    heights = [1 + rng.normal(0, 0.15) * np.sin((held_s[-1] - held_s) * rng.uniform(1, 5))]
    if sport.ball.plays_on_after_bounce:
        period_s = rng.uniform(0.5, 0.8)
        heights += [np.abs(np.cos(np.pi * span(period_s) / period_s))] * rng.integers(4)
    heights.append(np.interp(span(0.7), (0, 0.7), (1.0, hand_m)))
    apex_m = serve_m[2] + rng.uniform(0.1, 0.9) if overhead else hand_m
    rise_s, fall_s = np.sqrt(2 * (apex_m - np.array([hand_m, serve_m[2]])) / GRAVITY_M_S2)
    heights.append(apex_m - GRAVITY_M_S2 / 2 * (span(rise_s + fall_s) - rise_s) ** 2)
    z = np.concatenate(heights)
    before_s = (len(z) - 1 - np.arange(len(z)))[:, None] * STEP_S
    return np.column_stack([serve_m[:2] + rng.normal(0, 0.3, 2) * np.tanh(before_s), z])
