"""A player's habits, from their latest matches taken as one: their serve, their placement, and how points end."""

from collections.abc import Callable, Sequence

import polars as pl

from rallysdk.statistics.definitions import IS_GOOD, IS_SERVE
from rallysdk.statistics.findings import Finding, find_patterns
from rallysdk.statistics.match import MatchStatistics, counts
from rallysdk.statistics.season import Appearance

LATEST_MATCHES = 20
OWN, PARTNER, OPPONENTS = "own", "partner", "opponents"
"""The roles that stand in for the players' names, which change from match to match."""
_MATCH_OFFSET = 100_000_000
"""Added to each further match's numbers, so that no two matches share one. `LATEST_MATCHES` of them fit 32 bits."""


class PlayerProfile:
    def __init__(self, appearances: Sequence[Appearance]) -> None:
        self.appearances = appearances[-LATEST_MATCHES:]
        self.sport, self.doubles = appearances[0].match.stats.sport, appearances[0].match.about.doubles
        team = pl.when(player=OPPONENTS).then(pl.lit("far")).otherwise(pl.lit("near"))
        self._samples = self._joined(lambda stats: stats.samples).with_columns(team=team)
        self._shots, self._counts = self._joined(lambda stats: stats.shots), counts(self._samples)

    def findings(self) -> list[Finding]:
        """The player's patterns that pass the same tests as a match's."""
        player, statistic = pl.col("player"), pl.col("statistic")
        compared = (player == OPPONENTS) & (pl.col("unit") == "%") & ~statistic.str.contains("^serves_|_rallies_")
        samples = self._samples.filter((player == OWN) | compared)
        shots = self._shots.with_columns(pl.when(player == OWN).then(player))
        return [finding for finding in find_patterns(samples, shots, self.sport) if finding.player == OWN]

    def count(self, role: str, *statistics: str) -> int:
        """The sum of these statistics' counts."""
        return sum(self._counts.get((statistic, role), (0, 0))[0] for statistic in statistics)

    def sample_size(self, statistic: str) -> int:
        """How many of the player's points or shots the statistic rests on."""
        return self._counts.get((statistic, OWN), (0, 0))[1]

    def good_serves(self) -> pl.DataFrame:
        """Each one's `service_court`, its direction as a `statistic` such as `serves_wide`, and whether it `won`."""
        own = self._samples.filter(player=OWN)
        courts = self._joined(lambda stats: stats.points["point", "service_court"])
        won = own.filter(statistic="service_points_won").select("point", won="passed")
        serves = own.filter("passed", pl.col("statistic").str.starts_with("serves_"))
        return serves.join(courts, on="point").join(won, on="point", how="left")

    def good_shots(self, *, serves: bool) -> pl.DataFrame:
        """The player's good serves or rally shots whose end was seen. Where the ball bounces in play, it did."""
        shots = self._shots.filter(IS_GOOD, serves == IS_SERVE, player=OWN).drop_nulls(["right_m", "ahead_m"])
        return shots.filter(end_kind="bounce") if self.sport.ball.plays_on_after_bounce else shots

    def _joined(self, table_of: Callable[[MatchStatistics], pl.DataFrame]) -> pl.DataFrame:
        """One table from each match's, with roles in place of the players' names."""
        parts = []
        for number, appearance in enumerate(self.appearances):
            match, player = appearance.match, appearance.player
            roles = {name: PARTNER if team == player.starts else OPPONENTS for name, team in match.about.teams.items()}
            roles |= {appearance.opponent: OPPONENTS, appearance.pair: OWN, player.name: OWN}
            numbers = pl.col("^(point|rally|hit_frame)$") + number * _MATCH_OFFSET
            role = pl.col("^player$").replace_strict(roles, default=None, return_dtype=pl.String)
            parts.append(table_of(match.stats).lazy().with_columns(numbers, role))
        return pl.concat(parts).collect()
