"""Who plays: the whole match's keyframes of each player, under their name."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from rallysdk.analysis.tracking.identity import as_one_player, identify, is_alone
from rallysdk.analysis.tracking.people import choose_players
from rallysdk.analysis.tracking.positions import smooth_feet
from rallysdk.analysis.tracking.views import Views
from rallysdk.timeline.timeline import Player


@dataclass(frozen=True)
class Roster:
    players: list[Player]
    keyframes: pl.DataFrame
    doubles: bool
    warnings: list[str]
    declared: bool = False
    """Whether the names given say how many play."""
    lone_pair: bool = False
    """Whether one end seems to have two players, and the other one."""


def default_name(end: str, member: int, *, doubles: bool) -> str:
    return f"{end.title()} player {member + 1}" if doubles else f"{end.title()} player"


def make_roster(people: pl.DataFrame, clock: pl.DataFrame, views: Views, names: Mapping[str, Sequence[str]]) -> Roster:
    """From `OBSERVED_PEOPLE`, and each frame's `time_s` and `take`. `names` are as in `MatchInfo.names`."""
    if (view := next(filter(None, views.views), None)) is None:
        return Roster([], pl.DataFrame(), False, [])
    people = people.join(clock["frame", "time_s", "take"], on="frame", maintain_order="left")
    counts = [len(names.get(end, ())) for end in ("near", "far")]
    declared = True if max(counts) > 1 else False if min(counts) == 1 else None
    chosen, looks_doubles = choose_players(people, views, view.sport.court, doubles=declared)
    doubles = bool(looks_doubles) if declared is None else declared
    chosen = smooth_feet(chosen, views)
    alone = declared is None and not doubles and is_alone(chosen)
    keyframes, doubtful_s = (as_one_player(chosen), []) if alone else identify(chosen, doubles=doubles)
    players, keyframes = [], keyframes.with_columns(player=pl.lit(None, pl.String))
    for team in ("near", "far"):
        for member in range(1 + doubles):
            given = names.get(team, ())
            name = given[member] if member < len(given) else default_name(team, member, doubles=doubles)
            own = (pl.col("team") == team) & (pl.col("member") == member)
            keyframes = keyframes.with_columns(player=pl.when(own).then(pl.lit(name)).otherwise("player"))
            if len(rows := keyframes.filter(own)):
                players.append(Player(name, team, _thumbnail(rows)))
    warnings = []
    if looks_doubles and not doubles:
        warnings.append("This looks like doubles, but is analysed as singles, since each end was given one name.")
    if doubtful_s:
        first = f"{int(doubtful_s[0] // 60)}:{int(doubtful_s[0] % 60):02d}"
        warnings.append(f"Players wear such similar kit that their names may be swapped from {first} on.")
    keyframes = keyframes.drop("thumbnail", "kit")
    return Roster(players, keyframes, doubles, warnings, declared is not None, looks_doubles is None)


def _thumbnail(rows: pl.DataFrame) -> str | None:
    """The clearest early picture, so that it shows who started at that end."""
    pictures = rows.filter(pl.col("thumbnail").is_not_null()).head(6).sort("score")["thumbnail"]
    return base64.b64encode(pictures[-1]).decode() if len(pictures) else None
