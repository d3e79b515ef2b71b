"""Rallies and shots as named stretches of the video, for analysis programs and video players."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from rallysdk.export.markup import leaves, write_xml
from rallysdk.statistics.display_names import team_names
from rallysdk.timeline.spans import LEAD_S, TAIL_S
from rallysdk.timeline.timeline import Timeline

_LINE_BREAKING = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def write_sportscode(timeline: Timeline, path: Path) -> None:
    """A `Rally` row and a row of shots for each player, with labels in groups."""
    write_xml(["<file><ALL_INSTANCES>", *_instances(timeline), "</ALL_INSTANCES></file>"], path)


def write_webvtt(timeline: Timeline, path: Path) -> None:
    """A chapter for each rally."""
    cues = ["WEBVTT"]
    for rally in _rallies(timeline).iter_rows(named=True):
        shots = f"{rally['shots']} {'shot' if rally['shots'] == 1 else 'shots'}"
        won = rally["winner"] and f"won by {rally['winner']}{' (in doubt)' * bool(rally['doubtful'])}"
        facts = [rally["role"]] if rally["role"] in ("fault", "let") else [shots, won, rally["score"]]
        title = _LINE_BREAKING.sub(" ", f"Rally {rally['rally']}: {', '.join(filter(None, facts))}")
        span = f"{_timestamp(rally['from_s'])} --> {_timestamp(rally['to_s'])}"
        cues.append(f"{rally['rally']}\n{span}\n{html.escape(title, quote=False)}")
    path.write_text("\n\n".join(cues) + "\n\n", "utf-8", newline="\n")


def _instances(timeline: Timeline) -> Iterator[str]:
    rallies = _rallies(timeline).select(
        "from_s",
        "to_s",
        *(
            pl.col(name).alias(name.title())
            for name in ("rally", "set", "server", "winner", "ending", "shots", "score")
        ),
        code=pl.lit("Rally"),
        Result="role",
        Doubtful=pl.when("doubtful").then(pl.lit("doubtful")),
    )
    hit_s = pl.col("hit_time_s")
    shots = timeline.shots.select(
        *_padded(hit_s, hit_s + pl.col("flight_s").fill_null(0), timeline),
        *(pl.col(name).alias(name.title()) for name in ("rally", "player", "stroke", "direction", "depth", "call")),
        code=pl.concat_str(pl.lit("Shot"), "player", separator=": ", ignore_nulls=True),
        Close=pl.when("close").then(pl.lit("close call")),
    )
    both = pl.concat([rallies, shots.collect()], how="diagonal").sort("from_s", maintain_order=True)
    for number, row in enumerate(both.iter_rows(named=True), 1):
        head = leaves(ID=number, start=f"{row.pop('from_s'):.3f}", end=f"{row.pop('to_s'):.3f}", code=row.pop("code"))
        labels = (leaves(group=group, text=value) for group, value in row.items() if value is not None)
        yield f"<instance>{head}{''.join(f'<label>{label}</label>' for label in labels)}</instance>"


def _rallies(timeline: Timeline) -> pl.DataFrame:
    """With what their points say, a pair as the winner in doubles, and `from_s` and `to_s`, which never overlap."""
    teams = {player.name: team_names(timeline.about.players)[player.starts] for player in timeline.about.players}
    start_s, end_s = pl.col("start_s"), pl.col("end_s")
    return (
        timeline.rallies.join(timeline.points.select("rally", "set", "ending", "score"), on="rally", how="left")
        .sort("start_s")
        .with_columns(pl.col("winner").replace(teams), *_padded(start_s, end_s, timeline))
        .with_columns(from_s=pl.max_horizontal("from_s", pl.min_horizontal(start_s, end_s.shift().fill_null(0))))
        .with_columns(to_s=pl.min_horizontal("to_s", pl.col("from_s").shift(-1)))
        .collect()
    )


def _padded(start_s: pl.Expr, end_s: pl.Expr, timeline: Timeline) -> tuple[pl.Expr, pl.Expr]:
    to_s = pl.max_horizontal(end_s, (end_s + TAIL_S).clip(upper_bound=timeline.about.source.duration_s))
    return (start_s - LEAD_S).clip(0).alias("from_s"), to_s.alias("to_s")


def _timestamp(time_s: float) -> str:
    minutes, milliseconds = divmod(round(1000 * time_s), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
