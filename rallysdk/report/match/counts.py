"""The charts that count points and shots."""

from collections.abc import Mapping

import polars as pl

from rallysdk.report.charts import MomentumChart, Tally, VersusChart
from rallysdk.report.match.playlist import Playlist
from rallysdk.sports.scoring import TEAMS
from rallysdk.statistics.display_names import set_name
from rallysdk.statistics.match import MatchStatistics


class CountCharts:
    def __init__(self, stats: MatchStatistics, playlist: Playlist) -> None:
        self._stats, self._playlist = stats, playlist
        self._samples = stats.samples.partition_by("statistic", "team", as_dict=True)

    def versus(self, title: str, labels: Mapping[str, str], note: str = "") -> VersusChart | None:
        """A row for each statistic that either team has; None if there is none."""
        rows = [(label, self._tallies(name)) for name, label in labels.items()]
        rows = [(label, tallies) for label, tallies in rows if any(tallies)]
        return VersusChart(title, rows, note) if rows else None

    def endings(self, parts: Mapping[str, str], title: str, rest: str) -> list[VersusChart | None]:
        """The winners and the errors in each of the parts. A last row has the `rest`, so that they add up."""
        charts = []
        for kind in ("winners", "errors"):
            chart = self.versus(f"{kind.capitalize()} {title}", {f"{kind}_{key}": name for key, name in parts.items()})
            if chart:
                shown = {index for _, tallies in chart.rows for tally in tallies if tally for index in tally.ids}
                left = [[index for index in tally.ids if index not in shown] for tally in self._tallies(kind) if tally]
                if any(left):
                    chart.rows.append((rest, [Tally(ids, None) for ids in left]))
            charts.append(chart)
        return charts

    def momentum(self) -> MomentumChart | None:
        points, winner = self._stats.points, pl.col("winner_team")
        if points["winner_team"].count() < 2:
            return None
        course = points.select(
            lead=winner.replace_strict(TEAMS, (1, -1), default=0).cum_sum(),
            broke=(pl.col("break_point") & (winner != pl.col("server_team"))).fill_null(False),
        )
        bars = [
            (index, lead, broke) for index, (lead, broke) in zip(self._playlist.ids(points), course.rows(), strict=True)
        ]
        starts = points.with_row_index().drop_nulls("set").unique("set", keep="first", maintain_order=True)
        name = set_name(self._stats.sport).capitalize()
        note = "The lead in points won, after each point." + " A dot is a break of serve." * course["broke"].any()
        return MomentumChart(
            "Momentum", note, bars, [(bar, f"{name} {number}") for bar, number in starts["index", "set"].rows()]
        )

    def _tallies(self, statistic: str) -> list[Tally | None]:
        """A count that only one team has samples of is zero for the other."""
        found, ids = [self._samples.get((statistic, team)) for team in TEAMS], self._playlist.ids
        is_count = any(samples is not None and samples["unit"][0] == "count" for samples in found)
        missing = Tally([], None) if is_count else None
        return [
            missing if samples is None else Tally(ids(samples.filter("passed")), None if is_count else ids(samples))
            for samples in found
        ]
