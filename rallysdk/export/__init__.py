"""A match in other programs' formats."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path

import polars as pl

from rallysdk.errors import SettingsError
from rallysdk.export.sportscode_webvtt import write_sportscode, write_webvtt
from rallysdk.export.tables import batches, check_table_output, write_csv, write_json, write_xlsx
from rallysdk.export.tracknet_cvat import write_cvat, write_tracknet
from rallysdk.output import Output
from rallysdk.sports.skeleton import JOINTS
from rallysdk.statistics.match import STATISTICS, match_statistics
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import MatchMetadata, Timeline

SUFFIXES = {
    "csv": ".csv",
    "xlsx": ".xlsx",
    "json": ".json",
    "tracknet": ".csv",
    "cvat": ".xml",
    "sportscode": ".xml",
    "webvtt": ".vtt",
}
TABLE_NAMES = (STATISTICS.name, *(table.name for table in reversed(TABLES)))
_BY_SUFFIX = {".csv": "csv", ".xlsx": "xlsx", ".json": "json", ".vtt": "webvtt"}
_USUAL_TABLES = {"csv": ("shots",), "xlsx": ("statistics", "points", "rallies", "shots", "events"), "json": TABLE_NAMES}
_WRITERS: dict[str, Callable[[Timeline, Path], None]] = {
    "tracknet": write_tracknet,
    "cvat": write_cvat,
    "sportscode": write_sportscode,
    "webvtt": write_webvtt,
}


def export(
    timeline: Timeline,
    path: str | PathLike[str],
    *,
    format: str | None = None,
    tables: Sequence[str] = (),
    force: bool = False,
) -> Path:
    """Write one file, in one of the formats of `SUFFIXES`: without `format`, the one that its suffix stands for.

    `tables` chooses among `TABLE_NAMES` for CSV, XLSX and JSON.
    """
    path = Path(path)
    format = _format(path, format)
    names = _table_names(format, [tables] if isinstance(tables, str) else tables)
    output = Output(path, f"an export as {format}", timeline.about.match_id, force)
    check_table_output(output, SUFFIXES[format])
    with output.writing() as draft:
        if format == "csv":
            write_csv(_rows(timeline, names[0], flat=True), draft)
        elif format == "xlsx":
            sheets = {name: _rows(timeline, name, flat=True) for name in names}
            write_xlsx({**sheets, "match": [_facts(timeline.about)]}, draft)
        elif format == "json":
            write_json({name: _rows(timeline, name) for name in names}, draft, match=_shareable(timeline.about))
        else:
            _WRITERS[format](timeline, draft)
    return path


def _format(path: Path, given: str | None) -> str:
    format = _BY_SUFFIX.get(path.suffix.lower()) if given is None else given.lower()
    if format is not None and format in SUFFIXES:
        return format
    if given is not None:
        raise SettingsError(f"{given!r} is not an export format. Choose from {', '.join(SUFFIXES)}.")
    if fitting := [name for name, suffix in SUFFIXES.items() if suffix == path.suffix.lower()]:
        raise SettingsError(f"{path} could be {' or '.join(fitting)}. Say which with --format.")
    raise SettingsError(f"{path} names no export format. End it in {', '.join(dict.fromkeys(SUFFIXES.values()))}.")


def _table_names(format: str, given: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(name.lower() for name in given))
    if unknown := [name for name in names if name not in TABLE_NAMES]:
        raise SettingsError(f"There is no table {unknown[0]!r}. Choose from {', '.join(TABLE_NAMES)}.")
    if names and format not in _USUAL_TABLES:
        raise SettingsError(f"A {format} file has no choice of tables. Leave --table out, or write CSV, XLSX or JSON.")
    if len(names) > 1 and format == "csv":
        raise SettingsError("A CSV file holds one table. Export each to a file of its own, or write XLSX.")
    return names or list(_USUAL_TABLES.get(format, ()))


def _rows(timeline: Timeline, name: str, *, flat: bool = False) -> Iterator[pl.DataFrame]:
    """`flat` spreads a pose over columns."""
    if name == STATISTICS.name:
        yield match_statistics(timeline)
        return
    for batch in batches(getattr(timeline, name)):
        if flat and "pose" in batch.columns:
            columns = [f"{joint}_{part}" for joint in JOINTS for part in ("x", "y", "score")]
            joints = pl.DataFrame(batch["pose"].to_numpy().reshape(-1, len(columns)), columns, orient="row")
            batch = batch.drop("pose").hstack(joints.fill_nan(None))
        yield batch


def _shareable(about: MatchMetadata) -> dict[str, object]:
    """Without the settings and the video's path, which name this computer's folders, or the players' pictures."""
    kept = "match_id", "sport", "date", "event", "format", "doubles", "warnings", "corrections", "format_version"
    source = {name: value for name, value in asdict(about.source).items() if name != "chapters"}
    players = [{"name": player.name, "starts": player.starts, "hand": player.hand} for player in about.players]
    return {name: getattr(about, name) for name in kept} | {"source": source, "players": players}


def _facts(about: MatchMetadata) -> pl.DataFrame:
    rows = [(name, getattr(about, name)) for name in ("match_id", "sport", "date", "event", "format")]
    rows += [("video", about.source.name), *((f"starts {player.starts}", player.name) for player in about.players)]
    rows += [("warning", text) for text in ["Simulated, not real play."] * about.source.simulated + about.warnings]
    return pl.DataFrame(rows, {"fact": pl.String, "value": pl.String}, orient="row")
