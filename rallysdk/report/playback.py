"""What templates/common/player.js needs: its setup, and the tracks of spans of time, packed small."""

import base64
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import PureWindowsPath
from typing import Any

import msgspec
import numpy as np
import polars as pl

from rallysdk.arrays import Floats
from rallysdk.sports import SPORTS
from rallysdk.sports.skeleton import BODY, BONES, MIN_JOINT_SCORE
from rallysdk.timeline.schemas import BOX, CAMERA
from rallysdk.timeline.spans import Span
from rallysdk.timeline.timeline import Chapter, Timeline
from rallysdk.video_export.clips import PlayableCopy

SAMPLE_S = 0.1
"""Players are stored this often, and wherever a pose was measured. The page moves them evenly in between."""
MAX_PACK_S, READ_AT_ONCE_S = 120.0, 300.0
_MISSING = -99_999


def player_setup(
    timeline: Timeline,
    spans_s: Sequence[Span],
    url_of: Callable[[int, str], str],
    copy: PlayableCopy | None = None,
) -> dict[str, Any]:
    """For a player that has the tracks of `spans_s`, and finds each file of the source, or else the `copy`, at
    `url_of(number, name)`.
    """
    source, sport = timeline.about.source, SPORTS.get(timeline.about.sport or "")
    end_s = min(copy.pieces[-1].span.end_s, source.duration_s) if copy else source.duration_s
    chapters = [Chapter(str(copy.path), one.start_s, one.stamp_s) for one in copy.pieces] if copy else source.chapters
    ends_s = [
        one.start_s + following.stamp_s - one.stamp_s if one.path == following.path else following.start_s
        for one, following in pairwise(chapters)
    ]
    pieces = zip(chapters, [*ends_s, end_s], strict=False)
    return {
        "size_px": (source.width_px, source.height_px),
        "quarter_turns": 0 if copy else source.quarter_turns,  # a copy is upright
        "duration_s": source.duration_s,
        "frame_s": source.duration_s / max(source.frames, 1),
        "spans_s": spans_s,
        "court": sport and {"lines": sport.court.lines, "half_size_m": sport.court.corners[1, :2].tolist()},
        "bones": [(a - BODY.start, b - BODY.start) for a, b in BONES if min(a, b) >= BODY.start],
        "files": [
            {
                "name": PureWindowsPath(path).name,  # which knows both separators
                "urls": [url_of(number, PureWindowsPath(path).name)],
                "pieces": [{"start_s": one.start_s, "end_s": to_s, "stamp_s": one.stamp_s} for one, to_s in own],
            }
            for number, (path, own) in enumerate(groupby(pieces, lambda piece: piece[0].path))
        ],
    }


def in_pieces(spans_s: Sequence[Span]) -> list[Span]:
    """Play that goes on and on is cut up, so that neither the writer nor the page holds all its tracks at once."""
    return [
        Span(*edges_s)
        for start_s, end_s in spans_s
        for edges_s in pairwise([*np.arange(start_s, end_s, MAX_PACK_S).tolist(), end_s])
    ]


def pack_spans(timeline: Timeline, spans_s: Sequence[Span]) -> list[str]:
    """Each span's frames, players, courts and events, as JSON that is deflated and in base 64."""
    courts, events = timeline.courts.select("frame", *CAMERA).collect(), _events(timeline)
    together = (list(own) for _, own in groupby(spans_s, lambda span: span[0] // READ_AT_ONCE_S))
    return [pack for own in together for pack in _packs(timeline, own, courts, events)]


def _packs(timeline: Timeline, spans_s: Sequence[Span], courts: pl.DataFrame, events: pl.DataFrame) -> list[str]:
    starts_s, ends_s = (np.array(times_s, float) for times_s in zip(*spans_s, strict=True))
    frames = (
        timeline.frames.filter(pl.col("time_s").is_between(starts_s.min() - 1, ends_s.max() + 1))
        .select("frame", "time_s", "ball_x", "ball_y", inferred=pl.col("ball_source").eq_missing("inferred"))
        .collect()
    )
    times_s = frames["time_s"].to_numpy()
    firsts, stops = np.maximum(times_s.searchsorted(starts_s, "right") - 1, 0), times_s.searchsorted(ends_s, "right")
    parts = [frames[first:stop] for first, stop in zip(firsts, stops, strict=True)]
    players = list(_players(timeline, pl.concat(parts)))
    return [_pack(part, players, courts, events) for part in parts]


def _pack(
    frames: pl.DataFrame, players: Sequence[tuple[str, str, Floats]], courts: pl.DataFrame, events: pl.DataFrame
) -> str:
    first, stop = (frames["frame"][0], frames["frame"][-1] + 1) if len(frames) else (0, 0)

    def within(numbers: Any) -> slice:
        return slice(*np.searchsorted(numbers, (first, stop)).tolist())

    fits = within(courts["frame"].to_numpy())
    content = {
        "first_frame": first,
        "missing": _MISSING,
        "frames": _steps(frames.to_numpy()[:, 1:] * (1e4, 1, 1, 1)),
        "players": [
            {"name": name, "team": team, "columns": _steps(np.column_stack([own[:, 0] - first, own[:, 1:]]))}
            for name, team, rows in players
            if len(own := rows[within(rows[:, 0])])
        ],
        "courts": [
            {"frame": frame, "camera": None if None in camera else [round(value, 5) for value in camera]}
            for frame, *camera in courts[max(fits.start - 1, 0) : fits.stop].rows()
        ],
        "events": events[within(events["frame"].to_numpy())].to_dicts(),
    }
    return base64.b64encode(zlib.compress(msgspec.json.encode(content), 5)).decode()


def _steps(rows: Floats) -> list[list[int]]:
    """Each column as the differences between its rounded values, which are small and so deflate well."""
    whole = np.where(np.isfinite(rows), rows, _MISSING).round().astype(np.int64)
    return np.diff(whole, axis=0, prepend=0).T.tolist()  # type: ignore[no-any-return]


def _players(timeline: Timeline, frames: pl.DataFrame) -> Iterator[tuple[str, str, Floats]]:
    """Each one's name, team and rows of frame, place in centimetres, box and body joints."""
    frame, tick = pl.col("frame"), pl.col("time_s") // SAMPLE_S
    sampled = frames.filter(tick.ne_missing(tick.shift()) | (frame + 1).ne_missing(frame.shift(-1)))["frame"]
    rows = (
        timeline.players.filter(frame.is_between(frames["frame"].min() or 0, frames["frame"].max() or 0))
        .filter(frame.is_in(frames["frame"].implode()))
        .filter(frame.is_in(sampled.implode()) | pl.col("pose_source").eq_missing("measured"))
        .select("player", "pose", "frame", pl.col("x_m", "y_m") * 100, *BOX)
        .collect(engine="streaming")
    )
    for player in timeline.about.players:
        own = rows.filter(player=player.name).sort("frame")
        if len(own):
            pose = own["pose"].to_numpy()[:, BODY]
            joints = np.where(pose[..., 2:] >= MIN_JOINT_SCORE, pose[..., :2], np.nan).reshape(len(own), -1)
            yield player.name, player.starts, np.hstack([own.drop("player", "pose").to_numpy(), joints])


def _events(timeline: Timeline) -> pl.DataFrame:
    """A hit is labelled with its stroke, and a bounce with its call."""

    def pair(x: str, y: str, decimals: int) -> pl.Expr:
        both = pl.concat_list(pl.col(x, y).cast(pl.Float64).round(decimals))
        return pl.when(pl.col(x).is_not_null(), pl.col(y).is_not_null()).then(both)

    call = pl.col("call") + pl.when("close").then(pl.lit(", close")).otherwise(pl.lit(""))
    labels = pl.concat(
        [
            timeline.shots.select(frame="hit_frame", kind=pl.lit("hit"), label="stroke"),
            timeline.shots.select(frame="end_frame", kind=pl.lit("bounce"), label=call),
        ]
    ).unique(["frame", "kind"], keep="first")
    return (
        timeline.events.join(labels, on=["frame", "kind"], how="left")
        .select(
            "frame",
            "kind",
            "rally",
            pl.col("time_s").round(3),
            label=pl.coalesce("label", "kind"),
            pixel=pair("ball_x", "ball_y", 0),
            place_m=pair("x_m", "y_m", 2),
        )
        .sort("frame", "time_s")
        .collect()
    )
