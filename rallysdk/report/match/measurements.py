"""The charts of what is measured rather than counted: speeds, times, distances and how far to trust them."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from rallysdk import words
from rallysdk.report.charts import ALL_SETS, SpeedChart, TeamSpeeds, Tile, Tiles, TileValue
from rallysdk.report.match.playlist import Playlist
from rallysdk.sports.scoring import TEAMS
from rallysdk.statistics.definitions import IS_SERVE
from rallysdk.statistics.display_names import stroke_name
from rallysdk.statistics.match import MatchStatistics, in_set
from rallysdk.statistics.per_frame import tracked_share
from rallysdk.timeline.timeline import Player, Timeline
from rallysdk.units import Units, speed_unit

_SPEEDS = {
    "launch_speed_kmh": ("Speed off the racket", "As a radar reads it."),
    "planar_speed_kmh": ("Speed over the court", "The average from the hit to the end of the flight, which is slower."),
}
ENOUGH_LAUNCHES = 2 / 3
"""If a smaller share of the timed shots has a speed off the racket, the speed over the court is shown as well."""


class MeasurementCharts:
    def __init__(self, timeline: Timeline, stats: MatchStatistics, playlist: Playlist, units: Units) -> None:
        self._timeline, self._stats, self._playlist, self._units = timeline, stats, playlist, units
        self._players, self._figures = timeline.about.players, stats.table(timeline)

    def speeds(self) -> list[SpeedChart | None]:
        launched, timed = (self._stats.shots[column].count() for column in _SPEEDS)
        return [self._speeds(column) for column in [*_SPEEDS][: 1 if launched >= ENOUGH_LAUNCHES * timed else 2]]

    def _speeds(self, column: str) -> SpeedChart | None:
        unit, per_kmh = speed_unit(self._units)
        shots, teams = self._stats.shots, self._stats.about.teams
        timed = shots.with_columns(
            team=pl.col("player").replace_strict(teams, default=None), speed=pl.col(column) * per_kmh
        )
        timed = timed.drop_nulls(["speed", "team"]).sort("speed").with_columns(pl.col("speed").round().cast(pl.Int32))
        if timed.is_empty():
            return None
        rows = []
        for stroke in (*self._stats.sport.strokes, None):
            by_team = {team: timed.filter(pl.col("stroke").eq_missing(stroke), team=team) for team in TEAMS}
            lanes = [
                TeamSpeeds(team, [*zip(self._playlist.ids(own), own["speed"], strict=True)])
                for team, own in by_team.items()
                if len(own)
            ]
            rows += [(stroke_name(stroke or "stroke unsure").capitalize(), lanes)] * bool(lanes)
        top = timed["speed"][-1]
        step = next(step for step in (10, 20, 25, 50, 100, 200) if top <= 5 * step)
        title, meaning = _SPEEDS[column]
        note = f"{meaning} The line and the figure are the median. Measured for {len(timed):,} of {len(shots):,} shots."
        return SpeedChart(title, note, unit, [*range(0, max(top, 1) + step, step)], rows)

    def fastest(self) -> Tiles | None:
        """The fastest shot is the one whose speed is highest after its margin of error is taken off."""
        at_least = pl.col("launch_speed_kmh") - pl.col("launch_speed_error_kmh").fill_null(0)
        timed = self._stats.shots.drop_nulls("launch_speed_kmh").sort(at_least)

        def tile(label: str, shots: pl.DataFrame, player: Player) -> Tile:
            def read(number: int | None) -> TileValue | None:
                if (own := in_set(shots, number).filter(player=player.name)).is_empty():
                    return None
                speed = words.speed(own["launch_speed_kmh"][-1], self._units)
                return TileValue(speed, f"of {len(own):,} measured", self._playlist.ids(own[-1:]))

            return self._tile(label, read, player)

        kinds = {"Fastest serve": timed.filter(IS_SERVE), "Fastest rally shot": timed.filter(~IS_SERVE)}
        tiles = [tile(label, shots, player) for label, shots in kinds.items() for player in self._players]
        return _tiles(tiles, "A faster reading with a wide margin of error is passed over.")

    def pace(self) -> Tiles | None:
        return _tiles(
            [
                self._figure("Average rally", "rally_length", lambda value: words.number(value, "shots", 1)),
                self._figure("Time per point", "rally_time", words.duration),
                self._figure("Shots per second", "tempo", lambda value: words.number(value, "", 2)),
                self._figure("Time in play", "effective_time", lambda value: words.percent(value / 100)),
            ]
        )

    def distances(self) -> Tiles | None:
        kinds = (("Distance", "distance", 0), ("Distance per rally", "distance_per_rally", 1))
        tiles = [
            self._figure(label, name, partial(words.number, unit="m", decimals=decimals), player)
            for label, name, decimals in kinds
            for player in self._players
        ]
        return _tiles(tiles, "During rallies only, and while the player was in view.")

    def trust(self) -> Tiles | None:
        stats, ids = self._stats, self._playlist.ids

        def tracked(number: int | None) -> TileValue:
            share, frames = tracked_share(self._timeline.frames, in_set(stats.rallies, number).lazy())
            return TileValue(words.percent(share), f"of {frames:,} frames of play" if frames else "")

        def flagged(label: str, rows: pl.DataFrame, test: pl.Expr, what: str) -> Tile:
            def read(number: int | None) -> TileValue:
                own = in_set(rows, number)
                return TileValue(
                    f"{len(found := own.filter(test)):,}", f"of {words.counted(len(own), what)}", ids(found)
                )

            return self._tile(label, read)

        tiles = [
            self._tile(f"{stats.sport.ball_name.capitalize()} tracked", tracked),
            flagged("Close calls", stats.shots.drop_nulls("call"), pl.col("close"), "call"),
            flagged("Doubtful points", stats.points, pl.col("doubtful"), "point"),
            flagged("Outcome not seen", stats.shots, pl.col("outcome").is_null(), "shot"),
        ]
        about = self._timeline.about
        outside = len(self._timeline.rallies.select("rally").collect()) - len(stats.rallies)
        note = words.joined(
            "One camera saw all this. A close call is too near the line to be sure of. A doubtful point counts for its"
            " likelier winner if a score is kept, and for nobody otherwise. What was not seen is in no figure.",
            outside and f"Left out as no part of a point: {words.counted(outside, 'rally', 'rallies')}.",
            f"Corrections applied: {about.corrections}." if about.corrections else "No correction has been applied.",
            about.unmatched and f"Corrections that no longer fit: {len(about.unmatched)}.",
            "To settle a point or correct a mistake, run “rally review” on the match’s folder.",
        )
        return _tiles(tiles, note)

    def _figure(self, label: str, name: str, write: Callable[[float], str], player: Player | None = None) -> Tile:
        rows = self._figures.filter(pl.col("player").eq_missing(player and player.name), statistic=name)
        basis = ("rally", "rallies") if player else ("point", "points")
        points, ids = self._stats.points, self._playlist.ids
        found = {
            number: TileValue(write(value), f"over {words.counted(of, *basis)}", ids(in_set(points, number)))
            for number, value, of in rows["set", "value", "of"].rows()
        }
        return self._tile(label, found.get, player)

    def _tile(self, label: str, read: Callable[[int | None], TileValue | None], player: Player | None = None) -> Tile:
        by_set = {str(n or ALL_SETS): value for n in (None, *self._stats.sets) if (value := read(n))}
        return Tile(label, by_set, player.name, player.starts) if player else Tile(label, by_set)


def _tiles(tiles: Sequence[Tile], note: str = "") -> Tiles | None:
    measured = [tile for tile in tiles if tile.by_set]
    return Tiles(measured, note) if measured else None
