"""Short simulated recordings: a rally or two, with pauses, cuts and balls that are knocked back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.rallies.grammar import kind_at
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Ints
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.aftermath import chasing, fenced, in_play
from rallysdk.simulate.cameras import random_camera
from rallysdk.simulate.rally import Aim, Position, SimulatedRally, play
from rallysdk.simulate.tracker import lose_ball, observe
from rallysdk.sports import Sport
from rallysdk.training.events.examples import PER_FRAME, SIZE
from rallysdk.training.rallies.labels import TrueRally


@dataclass(frozen=True)
class Episode:
    rally: SimulatedRally
    start: str
    """`serve`; `feed`, as in practice; or `knock`, which sends a dead ball back and is no play."""

    def truth(self, start_s: float, *, doubles: bool) -> list[TrueRally]:
        contacts, ending = in_play(self.rally, served=self.start == "serve", doubles=doubles)
        timed = [(start_s + contact.time_s, kind_at(contact.kind, contact.side)) for contact in contacts]
        return [] if self.start == "knock" else [TrueRally(timed, self.start == "serve", (ending,))]


@dataclass(frozen=True)
class Recording:
    evidence: Evidence
    takes: Ints
    """How many cuts come before each frame."""
    rallies: list[TrueRally]
    doubles: bool = False
    touches_known: bool = False
    """Whether the rallies list every bounce and touch of the net, besides their hits."""


def episode(sport: Sport, serve_m: Position, aims: Sequence[Aim], rng: np.random.Generator) -> Episode:
    """A real rally, at times with a mishit at its end, or begun with a feed. A ball that is out may be sent back."""
    court, aims, draw = sport.court, list(aims), rng.random()
    if not sport.ball.plays_on_after_bounce and rng.random() < 0.2:  # as quick as doubles
        aims[1:] = [replace(aim, flight_s=max(0.25, aim.flight_s * rng.uniform(0.5, 0.9))) for aim in aims[1:]]
    rally = play(sport, serve_m, aims, rng)
    last = rally.hits[-1].position_m
    if draw < 0.08 and len(aims) > 1:
        x_m, y_m = (last[:2] * 0.6 + rng.normal(0, 0.6, 2) * court.corners[1, :2]).tolist()
        return Episode(play(sport, serve_m, [*aims[:-1], Aim((x_m, y_m, 0), rng.uniform(0.4, 1.2))], rng), "serve")
    if draw < 0.16 and len(aims) > 2:
        x_m, y_m, z_m = rally.hits[1].position_m.tolist()
        feed = replace(aims[1], flight_s=max(aims[1].flight_s, 1.0), dip_m_s2=0)
        return Episode(play(sport, (x_m, y_m, min(z_m, 1.2)), [feed, *aims[2:]], rng), "feed")
    out = in_play(rally, served=True, doubles=False)[1] == "out" and aims[-1].target_m[1] * last[1] < 0
    if out and sport.ball.plays_on_after_bounce and rng.random() < (0.5 if len(aims) == 1 else 0.15):
        sent_back = _anywhere(sport, np.sign(last[1]), rng)
        aims[-1:] = replace(aims[-1], returned_at_m=court.half_length_m + rng.uniform(0, 3)), sent_back
        rally = play(sport, serve_m, aims, rng)
    return Episode(rally, "serve")


def knock(sport: Sport, rng: np.random.Generator) -> Episode:
    end = float(rng.choice([-1, 1]))
    x_m, y_m = (rng.uniform((-1.2, 0.05), (1.2, 1.3)) * sport.court.corners[1, :2] * (1, -end)).tolist()
    return Episode(play(sport, (x_m, y_m, rng.uniform(0.3, 1.1)), [_anywhere(sport, end, rng)], rng), "knock")


def _anywhere(sport: Sport, end: float, rng: np.random.Generator) -> Aim:
    x_m, y_m = (rng.uniform((-1, 0.2), (1, 1.1)) * sport.court.corners[1, :2] * (1, end)).tolist()
    return Aim((x_m, 0, 0.6), 0.8) if rng.random() < 0.15 else Aim((x_m, y_m, 0), rng.uniform(0.9, 1.9))


def record(episodes: Sequence[Episode], rng: np.random.Generator) -> Recording:
    """Through a random camera. Between two episodes comes a pause or a cut, and cuts may fall inside a rally."""
    sport, doubles, fps = episodes[0].rally.sport, rng.random() < 0.15, float(rng.choice([25, 25, 30, 30, 24]))
    camera = random_camera(sport.court, SIZE, rng)
    cuts = [rng.random() < 0.75, *(rng.random(len(episodes) - 1) < 0.25), rng.random() < 0.75]
    parts, takes, rallies, end_s = list[Evidence](), list[Ints](), list[TrueRally](), 0.0
    for number, one in enumerate(episodes):
        rally = fenced(one.rally, rng)
        seen = observe(rally, chasing(rally, rng, 1 + doubles), CourtView(sport, camera), fps, rng)
        first_s, last_s = _shown_s(rally, cuts[number], cuts[number + 1], rng)
        seen = between(_drifting(lose_ball(seen, rally, rng), rng), first_s, last_s)
        pause_s = 0 if cuts[number] else rng.uniform(0, 2) if one.start == "knock" else rng.uniform(0.5, 5)
        shift_s = end_s + pause_s - seen.times_s[0]
        seen = replace(seen, times_s=seen.times_s + shift_s, ball_s=seen.ball_s + shift_s)
        parts.append(_idle(seen, pause_s, 0 if cuts[-1] or number < len(episodes) - 1 else 2.5, fps))
        takes.append(np.full(len(parts[-1].times_s), sum(cuts[1 : number + 1])))
        rallies += replace(one, rally=rally).truth(shift_s, doubles=doubles)
        end_s = parts[-1].times_s[-1] + 1 / fps
    joined = {name: np.concatenate([getattr(p, name) for p in parts]) for name in (*PER_FRAME, "ball_s", "ball_px")}
    fitted = replace(camera, z_m=camera.z_m * rng.normal(1, 0.003), shift_y_px=rng.normal(0, 1))
    joined["frames"] = frames = np.arange(len(joined["frames"]))
    false_cut = (frames > rng.integers(len(frames))) & (rng.random() < 0.04)  # a caption, or a flash
    evidence = Evidence(**joined, views=Views.fixed(CourtView(sport, fitted)))
    return Recording(evidence, np.concatenate(takes) + false_cut, rallies, doubles, touches_known=True)


def _shown_s(rally: SimulatedRally, cut_in: bool, cut_out: bool, rng: np.random.Generator) -> tuple[float, float]:
    """An editor starts just before the serve and stops soon after the last ball lands, or else cuts anywhere."""
    serve_s, last_hit_s = rally.hits[0].time_s, rally.hits[-1].time_s
    landed_s = next((contact.time_s for contact in rally.contacts if contact.time_s > last_hit_s), last_hit_s)
    first_s = rng.uniform(serve_s, last_hit_s) if rng.random() < 0.25 else serve_s - rng.exponential(0.8)
    first_s = max(0, first_s) if cut_in else 0
    last_s = rng.uniform(first_s, landed_s) if rng.random() < 0.35 else landed_s + rng.uniform(0.2, 2)
    return first_s, max(last_s, first_s + 1) if cut_out else np.inf


def between(evidence: Evidence, first_s: float, last_s: float) -> Evidence:
    rows, seen = (slice(*times_s.searchsorted((first_s, last_s))) for times_s in (evidence.times_s, evidence.ball_s))
    per_frame = {name: getattr(evidence, name)[rows] for name in PER_FRAME}
    return replace(evidence, **per_frame, ball_s=evidence.ball_s[seen], ball_px=evidence.ball_px[seen])


def _idle(evidence: Evidence, before_s: float, after_s: float, fps: float) -> Evidence:
    """With frames before and after it, in which the players stand and no ball is seen."""
    count = len(evidence.times_s)
    steps = np.arange(-int(before_s * fps), count + int(after_s * fps))
    per_frame = {name: getattr(evidence, name)[steps.clip(0, count - 1)] for name in PER_FRAME}
    per_frame["tight"] = per_frame["tight"] * (steps >= 0) * (steps < count)
    return replace(evidence, **per_frame | {"times_s": evidence.times_s[0] + steps / fps})


def _drifting(evidence: Evidence, rng: np.random.Generator) -> Evidence:
    """Real players meet the ball nearer and further from their body than the simulated ones."""
    boxes = evidence.boxes
    drift = gaussian_filter1d(rng.normal(0, rng.uniform(0, 1.4), (*boxes.shape[:3], 2)), 12, axis=0) * (1, 0.4)
    return replace(evidence, boxes=boxes + np.tile(drift, 2) * (boxes[..., 3:] - boxes[..., 1:2]))
