"""The timeline of a whole simulated match, made without pictures. Calls and the score come from the real rules."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice, repeat
from pathlib import Path
from random import Random

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.flight.fitting import FlightFit
from rallysdk.analysis.shots.flight.measures import Estimate, Flight, Landing
from rallysdk.analysis.shots.strokes.placement import depth, direction
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.match import CHANGE_OF_ENDS_S, Exchange, play_points
from rallysdk.simulate.rally import Position
from rallysdk.simulate.shots import Leg, ShotMaker, SimulatedShot
from rallysdk.simulate.sightings import FPS, Touch, detected
from rallysdk.simulate.styles import style_of
from rallysdk.simulate.tracks import Tracks
from rallysdk.sports import SPORTS, Sport
from rallysdk.sports.scoring import TEAMS, Score
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.schemas import FRAMES, PLAYERS, RALLIES, SHOTS
from rallysdk.timeline.timeline import Chapter, MatchMetadata, Player, Source, Timeline

SINGLES, DOUBLES = ("Ann", "Bea"), ("Ann", "Cy", "Bea", "Di")
LEAD_OUT_S = 4.0
UNSEEN_END_SHARE, UNFITTED_SHARE, UNNAMED_SHARE = 0.04, 0.12, 0.04
"""Of shots: those whose bounce is missed, those without a 3D flight, and those whose stroke is unsure."""
LANDING_ERROR_M = 0.025


def simulated_timeline(
    sport: str | Sport,
    *,
    seed: int = 0,
    doubles: bool = False,
    names: Sequence[str] | None = None,
    format: str | None = None,
    points: int | None = None,
    duration_s: float | None = None,
    date: str | None = None,
    event: str | None = None,
    per_frame: bool = True,
) -> Timeline:
    """A whole match, or its first `points`, at 30 frames a second. Each player plays in the `style_of` their name.

    The first half of `names` start at the near end, and four make it doubles. Pauses are lengthened to fill
    `duration_s`: with "best of 5", 10,800 gives a three-hour match. `date` is written as 2026-05-31.
    Without `per_frame` the frames and players tables are empty, and the others are the same.
    """
    sport = SPORTS[sport] if isinstance(sport, str) else sport
    names = tuple(names or (DOUBLES if doubles else SINGLES))
    each = len(names) // 2
    numbered = [names[team * each + partner] for partner in range(each) for team in (0, 1)]
    styles = {name: style_of(name, sport, seed) for name in numbered}
    rules = sport.scoring.read_format(format) if format else sport.scoring.formats[0]
    maker = ShotMaker(sport, [*styles.values()], Random(repr((sport.name, seed, names))))
    timed = _timed([*play_points(maker, rules, Score(), islice(repeat(None), points))], duration_s)
    frame_count = round(
        FPS * max(duration_s or 0, LEAD_OUT_S + (timed[-1][0] + timed[-1][1].duration_s if timed else 0))
    )

    view = CourtView(sport, broadcast_camera(sport.court), error_px=0.4)
    views, analysis = Views.fixed(view), _NoisyAnalysis(view, numbered, Random(seed))
    builder = ShotBuilder(sport, views, each > 1)
    events, shots, rallies = builder.tables([builder.from_fits(*analysis.rally(*rally)) for rally in timed])
    shots = _with_strokes(shots, timed, sport, np.random.default_rng(seed))
    players = [Player(name, TEAMS[place // each], hand=styles[name].hand) for place, name in enumerate(names)]
    scored = score_match(shots, rallies, players, sport, format=rules.name, score="0-0")

    frames, positions = FRAMES.from_rows(), PLAYERS.from_rows()
    if per_frame:
        tracks = Tracks(view, timed, frame_count, np.random.default_rng(seed))
        frames = tracks.frames()
        seen = [tracks.player(number, name, styles[name].hand) for number, name in enumerate(numbered) if timed]
        positions = pl.concat([positions, *seen]).sort("frame", maintain_order=True)

    sha256 = hashlib.sha256(
        repr((sport.name, seed, names, rules, points, duration_s, date, event)).encode()
    ).hexdigest()
    file, size = f"simulated-{sport.name}-{seed}.mp4", (view.camera.width_px, view.camera.height_px)
    source = Source(file, [Chapter(file)], sha256, *size, frame_count, frame_count / FPS, simulated=True)
    about = MatchMetadata(
        sha256[:16], sport.name, source, players, each > 1, rules.name, date, event, warnings=scored.warnings
    )
    tables = frames, positions, views.table(), events, shots, RALLIES.conform(scored.rallies), scored.points
    return Timeline(about, *(table.lazy().with_columns(match_id=pl.lit(about.match_id)) for table in tables))


def store_timeline(timeline: Timeline, path: Path) -> Path:
    """Write it as a match folder. It has no video and no observations."""
    folder = MatchFolder(path)
    with folder.writing():
        folder.publish(timeline)
    return path


def _timed(rallies: Sequence[Exchange], duration_s: float | None) -> list[tuple[float, Exchange]]:
    """Each with the time of its first hit."""
    lasts_s, pauses_s = np.array([(rally.duration_s, rally.pause_s) for rally in rallies]).reshape(-1, 2).T
    pauses_s[1:] += CHANGE_OF_ENDS_S * np.diff([rally.score.swapped for rally in rallies])
    pauses_s[:1] = LEAD_OUT_S
    if duration_s and len(rallies) > 1:
        pauses_s[1:] *= max(1, (duration_s - 2 * LEAD_OUT_S - lasts_s.sum()) / pauses_s[1:].sum())
    return list(zip((np.cumsum(pauses_s + lasts_s) - lasts_s).tolist(), rallies, strict=True))


def _with_strokes(
    shots: pl.DataFrame, timed: Sequence[tuple[float, Exchange]], sport: Sport, rng: np.random.Generator
) -> pl.DataFrame:
    rows = [(n, k, shot.stroke) for n, (_, rally) in enumerate(timed, 1) for k, shot in enumerate(rally.shots, 1)]
    played = pl.DataFrame(rows, {"rally": pl.Int32, "shot": pl.Int32, "stroke": pl.String}, orient="row")
    named = pl.when(pl.col("stroke").eq("serve") | pl.Series(rng.random(len(played)) >= UNNAMED_SHARE))
    played = played.with_columns(
        stroke=named.then("stroke"), stroke_confidence=named.then(pl.Series(rng.triangular(0.6, 0.97, 1, len(played))))
    )
    shots = shots.drop("stroke", "stroke_confidence").join(played, on=["rally", "shot"], maintain_order="left")
    return SHOTS.conform(shots.with_columns(direction=direction(sport), depth=depth(sport)))


@dataclass(frozen=True)
class _NoisyAnalysis:
    """Sees a rally as the analysis would: a little off, and with something missing now and then."""

    view: CourtView
    names: Sequence[str]
    rng: Random

    def rally(self, start_s: float, exchange: Exchange) -> tuple[Rally, list[FlightFit]]:
        strokes, fits = [], []
        for shot in exchange.shots:
            first, seen = shot.legs[0], self.rng.random() >= UNSEEN_END_SHARE
            hit = self._placed(start_s + first.start_s, "hit", first.from_m, shot)
            ends = [(start_s + leg.end_s, leg.ends, leg.to_m) for leg in shot.legs if leg.ends and seen]
            touches = [self._placed(*end) for end in ends]
            strokes.append(
                ShotContacts(hit, [replace(t, side=hit.side) if t.contact.kind == "net" else t for t in touches])
            )
            fitted = seen and self.rng.random() >= UNFITTED_SHARE
            fits.append(FlightFit(self._flight(first, start_s)) if fitted else FlightFit(reason="few_sightings"))
        return Rally(strokes, []), fits

    def _placed(self, time_s: float, kind: str, ball_m: Position, shot: SimulatedShot | None = None) -> CourtContact:
        at_m = shot.feet_m if shot else ball_m[:2]
        touch = Touch(time_s, "serve" if shot and shot.stroke == "serve" else kind, *at_m)
        if kind == "bounce":
            at_m = self.rng.gauss(at_m[0], LANDING_ERROR_M), self.rng.gauss(at_m[1], LANDING_ERROR_M)
        confidence, seen = self.rng.triangular(0.6, 1, 0.95), self.rng.random() >= UNSEEN_END_SHARE
        placed = detected(touch, self.view, at_m, ball_m, confidence, seen=seen)
        return replace(placed, player=self.names[shot.player]) if shot else placed

    def _flight(self, leg: Leg, start_s: float) -> Flight:
        sport, (x_m, y_m, z_m), (to_x_m, to_y_m, to_z_m) = self.view.sport, leg.from_m, leg.to_m
        span_m, flight_s = math.hypot(to_x_m - x_m, to_y_m - y_m), leg.end_s - leg.start_s
        drag, slope_m = span_m / sport.ball.drag_length_m, to_z_m - z_m + 4 * leg.rise_m
        launch_kmh = 3.6 * math.hypot(span_m, slope_m) / flight_s * math.expm1(drag) / drag
        launch_kmh = min(launch_kmh, 0.8 * sport.ball.top_speed_kmh)

        def height_m(covered: float) -> float:
            return z_m + covered * (slope_m - 4 * leg.rise_m * covered)

        at_net = y_m / (y_m - to_y_m)
        net_x_m = x_m + at_net * (to_x_m - x_m)
        covariance_m2 = LANDING_ERROR_M**2 * np.eye(2)
        return Flight(
            Estimate(launch_kmh, launch_kmh * (0.05 + 0.08 * drag)),
            Estimate(z_m, 0.24),
            Estimate(height_m(at_net) - float(sport.court.net_height_m(np.array(net_x_m))), 0.15),
            Estimate(height_m(min(max(slope_m / (8 * leg.rise_m), 0), 1)), 0.16),
            start_s + leg.start_s + at_net * flight_s,
            net_x_m,
            Landing(start_s + leg.end_s, np.array(leg.to_m[:2]), covariance_m2) if leg.ends == "bounce" else None,
        )
