"""The figures of a match for each player and set, as pure functions on its tables.

Each function gives rows of `set`, `player`, `statistic`, `value`, `unit`, `count` and `of`. A null `set` is the whole
match, and a null `player` is everyone. What was not measured has no row.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from rallysdk.analysis.statistics import distances
from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS
from rallysdk.timeline.table import Column, Table
from rallysdk.timeline.timeline import Player

STATISTICS = Table(
    "statistics",
    "a figure",
    {
        "set": Column(pl.Int32, "The set (badminton: the game); null for the whole match"),
        "player": Column(pl.String, "A player, or a pair as `Ann / Cy`; null for everyone"),
        "statistic": Column(pl.String, "Its name"),
        "value": Column(pl.Float64, "In `unit`"),
        "unit": Column(pl.String, "`%` of `of`, `count`, or the unit of a measure"),
        "count": Column(pl.Int32, "How many times it happened; null for a measure"),
        "of": Column(pl.Int32, "How many points, shots or rallies it rests on"),
    },
)
LENGTHS = {"short": (0, 4), "medium": (5, 8), "long": (9, float("inf"))}
MAX_REST_S = 60.0
"""A longer pause is a change of ends or an interruption."""
MIN_REST_S = 5.0
"""If the usual pause is shorter, the video has been edited."""

_ENDING, _WON = pl.col("ending"), pl.col("won")


def match_statistics(
    points: pl.DataFrame,
    shots: pl.DataFrame,
    rallies: pl.DataFrame,
    positions: pl.LazyFrame,
    frames: pl.LazyFrame,
    players: Sequence[Player],
    sport: Sport,
) -> pl.DataFrame:
    """Every figure, for the match and then for each set that is known. `positions` is the players table."""
    teams = {
        team: " / ".join(p.name for p in players if p.starts == team) or f"{team.title()} player" for team in TEAMS
    }
    parts = [STATISTICS.from_rows()]
    for number in (None, *points["set"].drop_nulls().unique().sort()):
        own = points if number is None else points.filter(set=number)
        played = rallies.filter(pl.col("role").ne_missing("other"))
        played = played if number is None else played.join(own, on="point", how="semi")
        decisive = shots.join(played.filter(~pl.col("role").is_in(["fault", "let"])), on="rally", how="semi")
        figures = [
            serving(own, sport),
            winning(own, teams, sport),
            endings(own, decisive, sport),
            placement(decisive, sport),
            timing(own, sport),
            movement(positions, frames, played),
        ]
        parts.append(STATISTICS.conform(pl.concat(figures).with_columns(set=pl.lit(number))))
    return pl.concat(parts)


def serving(points: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """For each server. A point lost to a double fault counts as a second serve."""
    served = points.with_columns(player="server", won=pl.col("winner_team") == pl.col("server_team"))
    figures = _shares(served, service_points_won=_WON)
    if sport.serve_attempts == 1:
        return figures
    first = pl.col("serve_number") == 1
    shares = _shares(
        served,
        first_serves_in=first,
        first_serve_won=pl.when(first).then(_WON),
        second_serve_won=pl.when(~first).then(_WON),
    )
    return pl.concat([figures, shares, _counts(served, aces=_ENDING == "ace", double_faults=_ENDING == "double_fault")])


def winning(points: pl.DataFrame, teams: Mapping[str, str], sport: Sport) -> pl.DataFrame:
    """For each player or pair, whose names `teams` has by their starting end."""
    sides = pl.concat(
        points.with_columns(
            player=pl.lit(name), won=pl.col("winner_team") == team, serves=pl.col("server_team") == team
        )
        for team, name in teams.items()
    )
    serves, breaks, length = pl.col("serves"), pl.col("break_point"), _rally_length(sport)
    return _shares(
        sides,
        points_won=_WON,
        return_points_won=pl.when(~serves).then(_WON),
        break_points_saved=pl.when(breaks & serves).then(_WON),
        break_points_converted=pl.when(breaks & ~serves).then(_WON),
        **{f"{name}_rallies_won": pl.when(length.is_between(*span)).then(_WON) for name, span in LENGTHS.items()},
    )


def endings(points: pl.DataFrame, shots: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """The winners and errors of whoever ended each point: in all, by stroke, and by the third of the court hit from."""
    last = (
        shots.sort("hit_frame").unique(["rally", "player"], keep="last").select("rally", "player", "stroke", "hit_y_m")
    )
    ended = points.with_columns(player="ended_by").join(last, on=["rally", "player"], how="left")
    thirds = pl.col("hit_y_m").abs() * 3 // sport.court.half_length_m
    zones = {"front": thirds == 0, "mid": thirds == 1, "rear": thirds >= 2}
    groups = {stroke: pl.col("stroke") == stroke for stroke in sport.strokes[1:]} | zones
    winner, error = _ENDING == "winner", _ENDING.is_in(["out", "net"])
    parts = {
        f"{kind}_{name}": test & group
        for kind, test in (("winners", winner), ("errors", error))
        for name, group in groups.items()
    }
    totals = _counts(ended, winners=winner, errors=error, errors_out=_ENDING == "out", errors_net=_ENDING == "net")
    return pl.concat([totals, _counts(ended, **parts).filter(pl.col("count") > 0)])


def placement(shots: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """Good serves by the third of the box, and good returns by their depth."""
    good = shots.filter((pl.col("call") == "in") | (pl.col("end_kind") == "next_hit"))
    if sport.ball.plays_on_after_bounce:
        good = good.filter(end_kind="bounce")
    court, serve = sport.court, pl.col("stroke").eq_missing("serve")
    across = pl.when(serve).then(pl.col("end_x_m").abs() * 3 // court.singles_half_width_m)
    served = shots.filter(serve)["rally"].implode()
    depth_m = pl.when(pl.col("shot") == 2, pl.col("rally").is_in(served)).then(pl.col("end_y_m").abs())
    short_m = court.singles_service_depth_m[0] or court.singles_service_depth_m[1]
    deep_m = (short_m + court.half_length_m) / 2
    return _shares(
        good,
        serves_t=across == 0,
        serves_body=across == 1,
        serves_wide=across >= 2,
        returns_short=depth_m < short_m,
        returns_medium=depth_m.is_between(short_m, deep_m),
        returns_deep=depth_m > deep_m,
    )


def timing(points: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """For everyone. A point's time runs from its last serve; the figures on rest are left out of an edited video."""
    seen = points.sort("point").with_columns(
        player=pl.lit(None, pl.String),
        length=_rally_length(sport),
        rally_s=pl.col("end_s") - pl.col("serve_s"),
        pause_s=pl.col("start_s") - pl.col("end_s").shift(),
    )
    length, rally_s, pause_s = pl.col("length"), pl.col("rally_s"), pl.col("pause_s")
    rest_s, uncut = pause_s.filter(pause_s <= MAX_REST_S), pause_s.median() >= MIN_REST_S
    whole_s = pl.col("end_s").max() - pl.col("start_s").min()
    measures = {
        "rally_length": (length.mean(), "shots", length),
        "rally_time": (rally_s.mean(), "s", rally_s),
        "tempo": (pl.col("shots").sum() / rally_s.sum(), "shots/s", rally_s),
        "work_to_rest": (pl.when(uncut).then(rally_s.mean() / rest_s.mean()), "ratio", rest_s),
        "effective_time": (pl.when(uncut).then(100 * rally_s.sum() / whole_s), "%", rally_s),
    }
    rows = [
        _measure(seen.group_by("player").agg(value=value, of=basis.count()), name, unit)
        for name, (value, unit, basis) in measures.items()
    ]
    shares = _tallied(seen, {f"{name}_rallies": length.is_between(*span) for name, span in LENGTHS.items()})
    return pl.concat([*rows, _as_shares(shares)])


def movement(positions: pl.LazyFrame, frames: pl.LazyFrame, rallies: pl.DataFrame) -> pl.DataFrame:
    run = distances(positions, frames, rallies.lazy())
    columns = {"distance": "distance_m", "distance_per_rally": "per_rally_m"}
    return pl.concat(
        _measure(run.select("player", value=column, of="rallies"), name, "m") for name, column in columns.items()
    )


def _rally_length(sport: Sport) -> pl.Expr:
    """Shots that landed in where the ball bounces in play, so that a double fault is 0; otherwise every stroke."""
    if not sport.ball.plays_on_after_bounce:
        return pl.col("shots")
    return (
        pl.when(_ENDING == "double_fault")
        .then(0)
        .otherwise(pl.col("shots") - _ENDING.is_in(["out", "net"]).fill_null(False))
    )


def _tallied(rows: pl.DataFrame, tests: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """For each player and test, the `count` of rows that pass, `of` those where it is not null."""
    tested = rows.select("player", **tests).unpivot(index="player", variable_name="statistic")
    tallies = tested.group_by("statistic", "player", maintain_order=True).agg(
        count=pl.col("value").sum(), of=pl.col("value").count()
    )
    return tallies.filter(pl.col("of") > 0)


def _as_shares(tallies: pl.DataFrame) -> pl.DataFrame:
    return STATISTICS.conform(tallies.with_columns(value=100 * pl.col("count") / pl.col("of"), unit=pl.lit("%")))


def _shares(rows: pl.DataFrame, **tests: pl.Expr) -> pl.DataFrame:
    return _as_shares(_tallied(rows.drop_nulls("player"), tests))


def _counts(rows: pl.DataFrame, **tests: pl.Expr) -> pl.DataFrame:
    return STATISTICS.conform(
        _tallied(rows.drop_nulls("player"), tests).with_columns(value="count", unit=pl.lit("count"))
    )


def _measure(rows: pl.DataFrame, name: str, unit: str) -> pl.DataFrame:
    measured = STATISTICS.conform(rows.with_columns(statistic=pl.lit(name), unit=pl.lit(unit)))
    return measured.filter(pl.col("value").is_finite())
