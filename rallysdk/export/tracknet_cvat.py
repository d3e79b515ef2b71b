"""The tracks as labels, for training and for labelling tools."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from rallysdk.export.markup import leaves, text, write_xml
from rallysdk.export.tables import batches
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import BOX
from rallysdk.timeline.timeline import Timeline

Shape = tuple[int, str, str]
"""A frame, the XML attributes of the place in it, and the value of the label's one attribute."""


def write_tracknet(timeline: Timeline, path: Path) -> None:
    """Whole pixels, as its loaders expect; 0, 0, 0 where the ball has no position."""
    timeline = _as_in_the_file(timeline)
    x, y = (pl.col(name).round().cast(pl.Int32).fill_null(0) for name in ("ball_x", "ball_y"))
    rows = timeline.frames.select(Frame="frame", Visibility=pl.col("ball_x").is_not_null().cast(pl.Int8), X=x, Y=y)
    with path.open("wb") as file:
        rows.sink_csv(file)


def write_cvat(timeline: Timeline, path: Path) -> None:
    """CVAT for video 1.1: the ball as a track of points, and each player as one of boxes."""
    write_xml(_annotations(_as_in_the_file(timeline)), path)


def _as_in_the_file(timeline: Timeline) -> Timeline:
    """Labels are used with the video itself, so a picture that was turned upright is turned back."""
    source, frames, players = timeline.about.source, timeline.frames, timeline.players
    for _ in range(source.quarter_turns):
        last_x = source.width_px - 1
        frames = frames.with_columns(ball_x="ball_y", ball_y=last_x - pl.col("ball_x"))
        top, bottom = last_x - pl.col("box_right"), last_x - pl.col("box_left")
        players = players.with_columns(box_left="box_top", box_right="box_bottom", box_top=top, box_bottom=bottom)
        source = replace(source, width_px=source.height_px, height_px=source.width_px)
    return replace(timeline, about=replace(timeline.about, source=source), frames=frames, players=players)


def _annotations(timeline: Timeline) -> Iterator[str]:
    about, source = timeline.about, timeline.about.source
    ball = SPORTS[about.sport].ball_name if about.sport else "ball"
    last = timeline.frames.select(pl.col("frame").max()).collect().item() or 0
    yield "<annotations><version>1.1</version><meta><task>"
    yield leaves(name=source.name, size=last + 1, mode="interpolation", start_frame=0, stop_frame=last)
    yield f"<labels>{_label(ball, 'points', 'position')}{_label('player', 'rectangle', 'name')}</labels>"
    yield f"<original_size>{leaves(width=source.width_px, height=source.height_px)}</original_size></task></meta>"
    balls = _rows(timeline.frames.select("frame", "ball_source", _from_corner("ball_x", "ball_y")), pl.lit(True))
    shapes = ((frame, f'points="{x:.2f},{y:.2f}"', how) for frame, how, x, y in balls)
    yield from _track(0, ball, "points", "position", shapes, last)
    for number, player in enumerate(about.players, 1):
        boxes = _rows(timeline.players.select("frame", "player", _from_corner(*BOX)), pl.col("player") == player.name)
        place = 'xtl="{:.2f}" ytl="{:.2f}" xbr="{:.2f}" ybr="{:.2f}"'.format
        shapes = ((frame, place(*box), name) for frame, name, *box in boxes)
        yield from _track(number, "player", "box", "name", shapes, last)
    yield "</annotations>"


def _from_corner(*columns: str) -> pl.Expr:
    """CVAT counts from the pixels' corners."""
    return pl.col(columns) + 0.5


def _rows(table: pl.LazyFrame, wanted: pl.Expr) -> Iterator[tuple[Any, ...]]:
    for batch in batches(table):
        yield from batch.filter(wanted).drop_nulls().iter_rows()


def _label(name: str, kind: str, attribute: str) -> str:
    about = leaves(name=attribute, mutable=True, input_type="text", default_value="", values="")
    return f"<label>{leaves(name=name, type=kind)}<attributes><attribute>{about}</attribute></attributes></label>"


def _track(number: int, label: str, tag: str, attribute: str, shapes: Iterable[Shape], last: int) -> Iterator[str]:
    """CVAT carries a shape on until it is `outside`, so each gap starts with one. Without shapes there is no track."""

    def written(frame: int, place: str, value: str, *, outside: bool = False) -> str:
        state = f'frame="{frame}" keyframe="1" outside="{outside:d}" occluded="0" z_order="0"'
        return f'<{tag} {state} {place}><attribute name="{attribute}">{text(value)}</attribute></{tag}>'

    before = None
    for shape in shapes:
        if before is None:
            yield f'<track id="{number}" label="{label}" source="auto">'
        elif shape[0] > before[0] + 1:
            yield written(before[0] + 1, *before[1:], outside=True)
        yield written(*(before := shape))
    if before is not None:
        if before[0] < last:
            yield written(before[0] + 1, *before[1:], outside=True)
        yield "</track>"
