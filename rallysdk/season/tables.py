"""A season's tables: its matches' rows under the season's names, and those that are worked out from them."""

import datetime
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import polars as pl

from rallysdk.errors import SettingsError
from rallysdk.season.catalogue import StoredMatch, lineups, name_key
from rallysdk.sports.scoring import TEAMS
from rallysdk.statistics.match import MatchStatistics
from rallysdk.statistics.season import SeasonMatch, match_results, season_statistics
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import RALLIES, SHOTS
from rallysdk.timeline.table import Table

_NAME_COLUMNS = "player", "server", "winner", "ended_by"
_LABELS = {"match_id": pl.String, "match": pl.String, "sport": pl.String, "date": pl.Date, "event": pl.String}
_FACTS = {"doubles": pl.Boolean, "format": pl.String, "duration_s": pl.Float64, "corrections": pl.Int32}
_FACTS |= {"simulated": pl.Boolean, "video": pl.String, "folder": pl.String}


class SeasonTables:
    def __init__(self, matches: Iterable[StoredMatch]) -> None:
        self.stored = sorted(matches, key=lambda match: match.date or datetime.date.max)
        self.lineups = lineups(self.stored)
        rows = [(m.about.match_id, m.label, m.about.sport, m.date, m.about.event) for m in self.stored]
        self.labels = pl.DataFrame(rows, _LABELS, orient="row")
        """The columns that every table gets, by `match_id`."""

    def player_called(self, typed: str) -> str:
        known = self.lineups.filter("named")["player"].unique().sort()
        if typed in known:
            return typed
        if same := [name for name in known if name_key(name) == name_key(typed)]:
            return str(same[0])
        others = (
            f"Choose from {', '.join(known[:30])}{', ...' * (len(known) > 30)}" if len(known) else "Nobody is named"
        )
        raise SettingsError(f"No match of this season has a player called {typed!r}. {others}.")

    def labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(self.labels, on="match_id", maintain_order="left")

    def files(self, table: Table) -> list[str]:
        return [match.files[table.name] for match in self.stored]

    def _as_stored(self, table: Table) -> pl.LazyFrame:
        return pl.scan_parquet(self.files(table), glob=False, schema=table.schema, missing_columns="insert")

    def scan(self, table: Table) -> pl.LazyFrame:
        rows = self._as_stored(table)
        for column in name_columns(table):
            names = self.lineups.lazy().select(
                "match_id", "recorded_as", *["opponent"] * (column == "player"), name="player"
            )
            rows = rows.join(
                names,
                how="left",
                left_on=["match_id", column],
                right_on=["match_id", "recorded_as"],
                maintain_order="left",
            )
            rows = rows.with_columns(pl.coalesce("name", column).alias(column)).drop("name")
        return rows.join(self.labels.lazy(), on="match_id", how="left", maintain_order="left")

    @cached_property
    def matches(self) -> pl.DataFrame:
        facts = pl.DataFrame([_facts(match) for match in self.stored], _FACTS, orient="row")
        pairs = {team: pl.col("player").filter(team=team).str.join(" / ").replace("", None) for team in TEAMS}
        results = match_results(self._as_stored(POINTS), [match.about for match in self.stored])
        return (
            self.labels.join(self.lineups.group_by("match_id").agg(**pairs), "match_id", "left", maintain_order="left")
            .hstack(results)
            .with_columns(winner=pl.when(winner_team="near").then("near").when(winner_team="far").then("far"))
            .hstack(facts)
        )

    @cached_property
    def statistics(self) -> pl.DataFrame:
        return self.labelled(season_statistics(self.season_matches))

    @cached_property
    def season_matches(self) -> list[SeasonMatch]:
        tables = [self.scan(table).select(*table.columns).collect() for table in (POINTS, SHOTS, RALLIES)]
        parts = [table.partition_by("match_id", as_dict=True) for table in tables]
        names = {(match_id, old): (new, named) for match_id, new, old, named, *_ in self.lineups.rows()}
        matches = []
        for match, score, winner in zip(self.stored, self.matches["score"], self.matches["winner_team"], strict=True):
            if match.about.sport is not None:
                key = match.about.match_id
                players = [replace(player, name=names[key, player.name][0]) for player in match.about.players]
                named = [names[key, player.name][0] for player in match.about.players if names[key, player.name][1]]
                own = (part.get((key,), table.clear()) for part, table in zip(parts, tables, strict=True))
                stats = MatchStatistics(replace(match.about, players=players), *own)
                matches.append(SeasonMatch(match.label, match.folder, match.date, named, score, winner, stats))
        return matches


def name_columns(table: Table) -> list[str]:
    """Those that hold a player's name."""
    return [name for name in _NAME_COLUMNS if name in table.columns]


def _facts(match: StoredMatch) -> tuple[object, ...]:
    about, source = match.about, match.about.source
    video = source.name.encode(errors="replace").decode()
    return about.doubles, about.format, source.duration_s, about.corrections, source.simulated, video, str(match.folder)
