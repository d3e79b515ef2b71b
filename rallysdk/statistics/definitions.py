"""The points and shots behind every statistic that is a count. Totals, findings and playlists all start here.

A sample is one point or shot that either counts towards a statistic or does not: a first serve that went in, or missed.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from rallysdk.sports import Sport
from rallysdk.statistics.display_names import stroke_key, team_names
from rallysdk.statistics.per_frame import from_own_end
from rallysdk.timeline.table import Column, Table
from rallysdk.timeline.timeline import Player

SAMPLES = Table(
    "samples",
    "a point or a shot of which it is known whether it counts towards a statistic",
    {
        "statistic": Column(pl.String, "Its name"),
        "unit": Column(pl.String, "`%` or `count`"),
        "player": Column(pl.String, "A player, or a pair"),
        "team": Column(pl.String, "The end where they start"),
        "set": Column(pl.Int32, "The set, if known"),
        "point": Column(pl.Int32, "The point"),
        "hit_frame": Column(pl.Int32, "The shot; null if the sample is a whole point"),
        "doubtful": Column(pl.Boolean, "Whether the point's winner is in doubt"),
        "passed": Column(pl.Boolean, "Whether it counts"),
    },
)
LENGTHS = {"short": (0, 4), "medium": (5, 8), "long": (9, float("inf"))}
DIRECTIONS = ("cross", "middle", "straight")
DEPTHS = {"short": "short", "medium": "mid", "deep": "deep"}
"""From a depth's name in a statistic to its name in the shots table."""

_ENDING, _WON = pl.col("ending"), pl.col("won")
IS_SERVE = pl.col("stroke").eq_missing("serve")
IS_GOOD = pl.col("outcome").is_in(["in", "winner"])


def played_shots(points: pl.DataFrame, shots: pl.DataFrame, rallies: pl.DataFrame) -> pl.DataFrame:
    """The shots that count, in order: not lets, nor replies to a fault, nor what was hit outside the points.

    Added are the point's `point`, `set` and `doubtful`; its `ending`, on the shot that ended it; `outcome`, which is
    `winner`, `in`, `out`, `net` or null; `is_return`; and `right_m` and `ahead_m`, its end as the hitter sees it.
    A shot that is called out or netted has no outcome if both sides played on, since the call or the rally is wrong.
    """
    role, call, shot = pl.col("role"), pl.col("call"), pl.col("shot")
    ended = (pl.col("rally") == pl.col("last_rally")) & (pl.col("player") == pl.col("ended_by"))
    last = pl.when(_ENDING == "double_fault").then(shot.min()).otherwise(shot.max()).over("rally", "player")
    missed = call.is_in(["out", "net"])
    played_on = (role == "point") & _ENDING.is_null() & (shot.max().over("rally") - shot >= 2)
    outcome = (
        pl.when(_ENDING.is_in(["ace", "winner"]))
        .then(pl.lit("winner"))
        .when(_ENDING.is_in(["out", "net"]))
        .then(_ENDING)
        .when(missed)
        .then(pl.when(~played_on).then(call))
        .when((role == "fault") | (_ENDING == "double_fault"))
        .then(pl.when("close").then(pl.lit("out")))
        .when((call == "in") | (pl.col("end_kind") == "next_hit"))
        .then(pl.lit("in"))
    )
    of_points = points.select("point", "set", "doubtful", "ending", "ended_by", last_rally="rally")
    return (
        shots.join(rallies.select("rally", "point", "role"), on="rally")
        .filter((role == "point") | ((role == "fault") & (shot == 1)))
        .join(of_points, on="point", how="left")
        .with_columns(ending=pl.when(ended, shot == last).then(_ENDING))
        .with_columns(
            outcome=outcome,
            is_return=(shot == 2) & IS_SERVE.any().over("rally"),
            right_m=from_own_end("end_x_m"),
            ahead_m=from_own_end("end_y_m"),
        )
        .drop("ended_by", "last_rally")
        .sort("hit_frame")
    )


def list_samples(points: pl.DataFrame, played: pl.DataFrame, players: Sequence[Player], sport: Sport) -> pl.DataFrame:
    """`SAMPLES`, from the points and the `played_shots`."""
    teams = team_names(players)
    team_of = {player.name: player.starts for player in players} | {name: team for team, name in teams.items()}
    parts = serving(points, sport), winning(points, teams, sport), endings(played, sport), placement(played, sport)
    return pl.concat(parts).with_columns(team=pl.col("player").replace_strict(team_of, default=None))


def serving(points: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """For each server. A point lost to a double fault counts as a second serve."""
    served = points.with_columns(player="server", won=pl.col("winner_team") == pl.col("server_team"))
    won = as_samples(served, "%", service_points_won=_WON)
    if sport.serve_attempts == 1:
        return won
    first = pl.col("serve_number") == 1
    shares = as_samples(
        served,
        "%",
        first_serves_in=first,
        first_serve_won=pl.when(first).then(_WON),
        second_serve_won=pl.when(~first).then(_WON),
    )
    return pl.concat(
        [won, shares, as_samples(served, "count", aces=_ENDING == "ace", double_faults=_ENDING == "double_fault")]
    )


def winning(points: pl.DataFrame, teams: Mapping[str, str], sport: Sport) -> pl.DataFrame:
    """For each player or pair, whose names `teams` has by their starting end."""
    sides = pl.concat(
        points.with_columns(
            player=pl.lit(name), won=pl.col("winner_team") == team, serves=pl.col("server_team") == team
        )
        for team, name in teams.items()
    )
    serves, breaks, length = pl.col("serves"), pl.col("break_point"), rally_length(sport)
    return as_samples(
        sides,
        "%",
        points_won=_WON,
        return_points_won=pl.when(~serves).then(_WON),
        break_points_saved=pl.when(breaks & serves).then(_WON),
        break_points_converted=pl.when(breaks & ~serves).then(_WON),
        **{f"{name}_rallies_won": pl.when(length.is_between(*span)).then(_WON) for name, span in LENGTHS.items()},
    )


def endings(played: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """The winners and errors of whoever ended each point: in all, by stroke, and by the third of the court hit from."""
    thirds = pl.col("hit_y_m").abs() * 3 // sport.court.half_length_m
    zones = {"front": thirds == 0, "mid": thirds == 1, "rear": thirds >= 2}
    groups = {stroke_key(stroke): pl.col("stroke") == stroke for stroke in sport.strokes} | zones
    won = ["winner"] if sport.serve_attempts > 1 else ["winner", "ace"]  # aces are counted apart, or not at all
    kinds = {"winners": _ENDING.is_in(won), "errors": _ENDING.is_in(["out", "net"])}
    parts = {f"{kind}_{name}": test & group for kind, test in kinds.items() for name, group in groups.items()}
    last = played.drop_nulls("ending")
    totals = as_samples(last, "count", **kinds, errors_out=_ENDING == "out", errors_net=_ENDING == "net")
    return pl.concat(
        [totals, as_samples(last, "count", **parts).filter(pl.col("passed").any().over("statistic", "player"))]
    )


def placement(played: pl.DataFrame, sport: Sport) -> pl.DataFrame:
    """Good serves by the third of the box, good returns by their depth, and all other good shots likewise."""
    seen = pl.col("end_kind") == "bounce" if sport.ball.plays_on_after_bounce else pl.lit(True)
    across = pl.when(IS_SERVE, seen).then(pl.col("end_x_m").abs() * 3 // sport.court.singles_half_width_m)
    depth, direction = (pl.when(~IS_SERVE).then(column) for column in ("depth", "direction"))
    return as_samples(
        played.filter(IS_GOOD),
        "%",
        serves_t=across == 0,
        serves_body=across == 1,
        serves_wide=across >= 2,
        **{f"returns_{name}": pl.when("is_return").then(depth == value) for name, value in DEPTHS.items()},
        **{f"shots_{name}": depth == value for name, value in DEPTHS.items()},
        **{f"shots_{name}": direction == name for name in DIRECTIONS},
    )


def rally_length(sport: Sport) -> pl.Expr:
    """Shots that landed in where the ball bounces in play, so that a double fault is 0; otherwise every stroke."""
    if not sport.ball.plays_on_after_bounce:
        return pl.col("shots")
    return (
        pl.when(_ENDING == "double_fault")
        .then(0)
        .otherwise(pl.col("shots") - _ENDING.is_in(["out", "net"]).fill_null(False))
    )


def as_samples(rows: pl.DataFrame, unit: str, **tests: pl.Expr) -> pl.DataFrame:
    """The `SAMPLES` of each row for which a test is not null. Rows whose `player` is unknown have none."""
    kept = [name for name in SAMPLES.columns if name in rows.columns]
    known = rows.drop_nulls("player") if "player" in kept else rows
    samples = known.select(*kept, **tests).unpivot(index=kept, variable_name="statistic", value_name="passed")
    return SAMPLES.conform(samples.drop_nulls("passed").with_columns(unit=pl.lit(unit)))
