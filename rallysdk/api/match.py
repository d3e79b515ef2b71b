"""An analysed match."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from rallysdk.pipeline.arguments import StrPath, StrPaths, as_path, as_paths
from rallysdk.statistics.match import match_statistics
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import MatchMetadata, Timeline
from rallysdk.units import Units

if TYPE_CHECKING:  # the writers load on first use, so that opening a match is quick
    from rallysdk.video_export.selection import Selection


def _collected(table: str) -> cached_property[pl.DataFrame]:
    return cached_property(lambda match: getattr(match.timeline, table).collect())


class Match:
    """Every table is a polars frame, whose columns docs/timeline.md describes. It needs no file to stay in place.

    The methods that write replace only their own earlier, unedited output for this match, unless `force` is set.
    Without `units`, they show speeds in those that the analysis was given.
    """

    frames = _collected("frames")
    players = _collected("players")
    courts = _collected("courts")
    events = _collected("events")
    shots = _collected("shots")
    rallies = _collected("rallies")
    points = _collected("points")

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        """The same tables, lazily."""

    @property
    def about(self) -> MatchMetadata:
        """The source, the players, the models and the settings."""
        return self.timeline.about

    @property
    def sport(self) -> str | None:
        return self.about.sport

    @property
    def warnings(self) -> list[str]:
        return self.about.warnings

    @cached_property
    def statistics(self) -> pl.DataFrame:
        """A row for each figure, player and set, with its count: see docs/score.md."""
        return match_statistics(self.timeline)

    def report(
        self,
        path: StrPath,
        *,
        units: Units | None = None,
        video: StrPaths | None = None,
        playable: bool | None = None,
        force: bool = False,
    ) -> Path:
        """Write the report, as HTML or PDF by the suffix.

        `video` is where the recording has moved to. `playable` writes a copy of the rallies that any browser plays.
        """
        from rallysdk.report.match.write import write_report

        return write_report(
            self.timeline, Path(path), units=units, video=as_paths(video), playable=playable, force=force
        )

    def clips(
        self,
        out: StrPath,
        selection: "Selection | None" = None,
        *,
        annotated: bool = False,
        units: Units | None = None,
        video: StrPaths | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Cut every rally, or the `selection`: into one reel if `out` ends in .mp4, or else into that folder."""
        from rallysdk.video_export.clips import write_clips

        return write_clips(
            self.timeline, Path(out), selection, annotated=annotated, units=units, video=as_paths(video), force=force
        )

    def overlay(
        self, path: StrPath, *, units: Units | None = None, video: StrPaths | None = None, force: bool = False
    ) -> Path:
        """Write the video with all that was found drawn on it, as MP4."""
        from rallysdk.video_export.clips import write_overlay

        return write_overlay(self.timeline, Path(path), units=units, video=as_paths(video), force=force)

    def export(
        self, path: StrPath, *, format: str | None = None, tables: Sequence[str] = (), force: bool = False
    ) -> Path:
        """Write one of the formats in docs/exports.md: without `format`, the one that the suffix stands for."""
        from rallysdk.export import export

        return export(self.timeline, path, format=format, tables=tables, force=force)

    def __repr__(self) -> str:
        return f"<Match {self.about.source.name!r}: {self.sport}, rallies={len(self.rallies)}, shots={len(self.shots)}>"

    def _repr_html_(self) -> str:
        """For notebooks."""
        from rallysdk.report.pages import environment

        tables = [(table, getattr(self.timeline, table.name).select(pl.len()).collect().item()) for table in TABLES]
        return environment().get_template("notebook.html.j2").render(match=self, about=self.about, tables=tables)


def load(folder: StrPath) -> Match:
    """Open a stored match."""
    return Match(MatchFolder(as_path("folder", folder)).read())
