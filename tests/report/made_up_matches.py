"""Plausible timelines drawn at random, with the gaps that real ones have."""

import base64
from collections.abc import Sequence

import cv2
import numpy as np
import polars as pl

from rallysdk.sports import Sport
from rallysdk.timeline.schemas import FRAMES, PLAYERS, RALLIES, SHOTS, TABLES
from rallysdk.timeline.timeline import About, Chapter, Player, Source, Timeline

FPS = 30
FOLDER = "/home/coach/private"
SIGN = {"near": -1, "far": 1}


def timeline_of(sport, players=(), /, *, simulated=False, warnings=(), frames_count=300, **tables) -> Timeline:
    """A timeline with the given tables; the others are empty."""
    source = Source(
        "final.mp4", [Chapter(f"{FOLDER}/final.mp4")], "0" * 64, 1280, 720, frames_count, frames_count / FPS, simulated
    )
    about = About("0" * 16, sport and sport.name, source, list(players), len(players) > 2, warnings=list(warnings))
    return Timeline(about, **{table.name: tables.get(table.name, table.from_rows()).lazy() for table in TABLES})


def made_up_match(
    sport: Sport, names: Sequence[str] = ("Ana Ruiz", "Mei Lin"), *, lengths: Sequence[int] = (3, 7, 1, 12), **about
) -> Timeline:
    """A rally of each of the `lengths`. The first half of the names start near; ends change every five rallies."""
    random = np.random.default_rng(0)
    teams = names[: len(names) // 2], names[len(names) // 2 :]
    shots, rallies, paths, frame = [], [], [], FPS
    for rally, length in enumerate(lengths, 1):
        ends = dict(zip(SIGN, teams[:: -1 if rally // 5 % 2 else 1], strict=True))
        hits = _rally(sport, ends, rally, length, frame, random)
        last, end = hits[-1], hits[-1]["end_frame"]
        loser_side = last["side"] if last["call"] != "in" else "near" if last["side"] == "far" else "far"
        winner = next(team[0] for side, team in ends.items() if side != loser_side)
        rallies.append(
            {"rally": rally, "start_frame": frame, "end_frame": end, "start_s": frame / FPS, "end_s": end / FPS}
            | {"shots": length, "server": hits[0]["player"], "winner": None if last["close"] else winner}
        )
        frames = np.arange(frame, end + 12 * FPS)
        paths += [_path(sport, name, side, frames, random) for side, team in ends.items() for name in team]
        shots += hits
        frame = int(frames[-1]) + 1
    sources = pl.Series(["measured", "inferred", None]).gather(random.choice(3, frame, p=(0.9, 0.06, 0.04)))
    clock = pl.DataFrame({"frame": np.arange(frame), "time_s": np.arange(frame) / FPS, "ball_source": sources})
    return timeline_of(
        sport,
        [Player(name, end, _thumbnail(random)) for end, team in zip(SIGN, teams, strict=True) for name in team],
        frames_count=frame,
        frames=FRAMES.conform(clock),
        players=PLAYERS.conform(pl.concat(paths).sort("frame")),
        shots=SHOTS.from_rows(shots),
        rallies=RALLIES.from_rows(rallies),
        **about,
    )


def _rally(sport, ends, rally, length, frame, random):
    half_width_m, half_length_m = sport.court.singles_half_width_m, sport.court.half_length_m
    shots = []
    for shot in range(1, length + 1):
        side = list(SIGN)[(rally + shot) % 2]
        across = random.uniform(-0.97, 0.97)
        along = random.uniform(0.32, 0.5) if shot == 1 else random.triangular(0.15, 0.8, 0.99)
        played = random.random() < (0.1 if sport.ball.plays_on_after_bounce else 1)
        call = str(random.choice(["in", "out", "net"])) if shot == length else None if played else "in"
        across = np.sign(across) * random.uniform(1.01, 1.2) if call == "out" else across
        along = 0 if call == "net" else along
        span_m, flight = (
            half_length_m * (1 + along),
            int(random.integers(14, 22) if shot == 1 else random.integers(20, 38)),
        )
        row = {"hit_frame": frame, "hit_time_s": frame / FPS, "rally": rally, "shot": shot, "side": side}
        row |= {"player": str(random.choice(ends[side])), "stroke": "serve" if shot == 1 else None}
        if shot == length or random.random() > 0.04:
            row |= {
                "call": call,
                "close": bool(abs(abs(across) - 1) < 0.05) if call in ("in", "out") else None,
                "end_kind": {None: "next_hit", "net": "net"}.get(call, "bounce"),
                "end_frame": frame + flight,
                "end_x_m": across * half_width_m,
                "end_y_m": -SIGN[side] * along * half_length_m,
                "span_m": span_m,
                "planar_speed_kmh": 3.6 * span_m * FPS / flight,
            }
        shots.append(row)
        frame += flight + 8
    return shots


def _path(sport, name, side, frames, random):
    turns = np.arange(frames[0], frames[-1] + 40, 40)
    across = random.normal(0, 0.45 * sport.court.singles_half_width_m, len(turns))
    along = random.normal(0.95 if sport.ball.plays_on_after_bounce else 0.55, 0.17, len(turns))
    y_m = SIGN[side] * sport.court.half_length_m * np.interp(frames, turns, along)
    path = pl.DataFrame({"frame": frames, "x_m": np.interp(frames, turns, across), "y_m": y_m})
    return path.with_columns(player=pl.lit(name), side=pl.lit(side))


def _thumbnail(random) -> str:
    picture = np.full((96, 64, 3), (110, 140, 80), np.uint8)
    cv2.rectangle(picture, (18, 32), (46, 90), random.integers(0, 256, 3).tolist(), -1)
    cv2.circle(picture, (32, 20), 10, (140, 170, 220), -1)
    return base64.b64encode(cv2.imencode(".jpg", picture)[1]).decode()
