"""Many stored matches as one set of tables."""

import html
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from statistics import mode

import polars as pl

from rallysdk.errors import MatchFolderError
from rallysdk.output import Output, subject_at
from rallysdk.pipeline.arguments import StrPath
from rallysdk.report.files import SUFFIXES
from rallysdk.season.catalogue import stored_matches
from rallysdk.season.copies import without_copies
from rallysdk.season.tables import SeasonTables
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import COURTS, EVENTS, FRAMES, PLAYERS, RALLIES, SHOTS
from rallysdk.timeline.table import Table
from rallysdk.units import Units


def _scanned(table: Table) -> cached_property[pl.LazyFrame]:
    return cached_property(lambda season: season._tables.scan(table))


class Season:
    """The matches at or under a folder. Each table is a lazy polars frame over all of them: see docs/season.md.

    A folder that is damaged, or from a newer version, raises `MatchFolderError`. With `skip_damaged` it is left out,
    and named in `damaged`. Copies of one match count once, and the others are named in `copies`.
    """

    frames = _scanned(FRAMES)
    players = _scanned(PLAYERS)
    courts = _scanned(COURTS)
    events = _scanned(EVENTS)
    shots = _scanned(SHOTS)
    rallies = _scanned(RALLIES)
    points = _scanned(POINTS)

    def __init__(self, folder: StrPath, *, skip_damaged: bool = False) -> None:
        self.folder = Path(folder)
        whole, self.damaged = stored_matches(self.folder)
        if self.damaged and not (skip_damaged and whole):
            raise MatchFolderError("\n".join([*self.damaged, *["Or pass skip_damaged=True."] * bool(whole)]))
        counted, self.copies = without_copies(whole)
        self._tables = SeasonTables(counted)

    @property
    def matches(self) -> pl.LazyFrame:
        """A row for each match, by date: who played, the score and the winner."""
        return self._tables.matches.lazy()

    @property
    def lineups(self) -> pl.LazyFrame:
        """A row for each player in each match."""
        return self._tables.labelled(self._tables.lineups).lazy()

    @property
    def statistics(self) -> pl.LazyFrame:
        """The rows of `Match.statistics` for each whole match, but for distances, which need every frame."""
        return self._tables.statistics.lazy()

    def query(self, sql: str) -> pl.DataFrame:
        """The answer to one SELECT, in DuckDB's SQL, on tables named as here. Raises `QueryError`."""
        return pl.concat(self.query_batches(sql))

    def query_batches(self, sql: str) -> Iterator[pl.DataFrame]:
        """The same a part at a time, for an answer that is too large to hold. There is at least one."""
        from rallysdk.season.query import answer

        return answer(sql, self._tables)

    def save_query(self, sql: str, path: StrPath, *, force: bool = False) -> Path:
        """Write the answer as CSV, XLSX, JSON or Parquet, by the suffix."""
        from rallysdk.export.tables import WRITERS, check_table_output

        path = Path(path)
        output = Output(path, "a query's answer", subject_at(self.folder, path), force)
        check_table_output(output, *WRITERS)
        with output.writing() as draft:
            WRITERS[path.suffix.lower()](self.query_batches(sql), draft)
        return path

    def report(
        self, path: StrPath, *, units: Units | None = None, players: str | Sequence[str] = (), force: bool = False
    ) -> Path:
        """Write the season's report, as HTML or PDF. With `players` it covers them and their opponents.

        Without `units`, speeds are in those that most of the matches have.
        """
        from rallysdk.report.season.write import write_season_report

        path = Path(path)
        output = Output(path, "a season's report", subject_at(self.folder, path), force)
        output.check(*SUFFIXES)
        units = units or mode(match.about.units for match in self._tables.stored)
        chosen = [self._tables.player_called(name) for name in ([players] if isinstance(players, str) else players)]
        warnings = [*(f"Left out: {problem}" for problem in self.damaged), *self.copies]
        warnings = [text.replace(f"{self.folder}{os.sep}", "") for text in warnings]  # the report may be passed on
        if courtless := [match.label for match in self._tables.stored if match.about.sport is None]:
            warnings.append(f"Left out: no court was found in {', '.join(courtless)}.")
        write_season_report(self._tables.season_matches, self.folder.resolve(), output, warnings, units, chosen)
        return path

    def __len__(self) -> int:
        return len(self._tables.stored)

    def __repr__(self) -> str:
        players = self._tables.lineups["player"].n_unique()
        return f"<Season {str(self.folder)!r}: matches={len(self)}, players={players}>"

    def _repr_html_(self) -> str:
        shown = self._tables.matches.select("match", "date", "event", "sport", "near", "far", "score", "winner")
        notes = "".join(f"<p>{html.escape(text)}</p>" for text in [repr(self), *self.damaged, *self.copies])
        return notes + shown._repr_html_()
