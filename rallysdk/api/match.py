"""An analysed match."""

from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl

from rallysdk.analysis.match_statistics import STATISTICS, match_statistics
from rallysdk.output import check_report_path, drafting
from rallysdk.report.html import render_html
from rallysdk.sports import SPORTS
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.timeline import About, Timeline

StrPath = str | PathLike[str]


class Match:
    """Every table is a polars frame, whose columns docs/timeline.md describes. It needs no file to stay in place."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    @property
    def timeline(self) -> Timeline:
        """The same tables, lazily."""
        return self._timeline

    @property
    def about(self) -> About:
        """The source, the players, the models and the settings."""
        return self._timeline.about

    @property
    def sport(self) -> str | None:
        return self.about.sport

    @property
    def warnings(self) -> list[str]:
        return self.about.warnings

    @cached_property
    def frames(self) -> pl.DataFrame:
        return self._timeline.frames.collect()

    @cached_property
    def players(self) -> pl.DataFrame:
        return self._timeline.players.collect()

    @cached_property
    def courts(self) -> pl.DataFrame:
        return self._timeline.courts.collect()

    @cached_property
    def events(self) -> pl.DataFrame:
        return self._timeline.events.collect()

    @cached_property
    def shots(self) -> pl.DataFrame:
        return self._timeline.shots.collect()

    @cached_property
    def rallies(self) -> pl.DataFrame:
        return self._timeline.rallies.collect()

    @cached_property
    def points(self) -> pl.DataFrame:
        return self._timeline.points.collect()

    @cached_property
    def statistics(self) -> pl.DataFrame:
        """A row for each figure, player and set, with its count: see docs/score.md."""
        if self.sport is None:
            return STATISTICS.from_rows()
        per_frame = self._timeline.players, self._timeline.frames
        return match_statistics(
            self.points, self.shots, self.rallies, *per_frame, self.about.players, SPORTS[self.sport]
        )

    def report(self, path: StrPath) -> Path:
        """Write the report, one self-contained HTML file."""
        check_report_path(path := Path(path))
        with drafting(path) as draft:
            draft.write_text(render_html(self._timeline), "utf-8", errors="replace")
        return path

    def __repr__(self) -> str:
        return f"<Match {self.about.source.name!r}: {self.sport}, rallies={len(self.rallies)}, shots={len(self.shots)}>"


def load(folder: StrPath) -> Match:
    """Open a stored match."""
    return Match(MatchFolder(Path(folder)).read())
