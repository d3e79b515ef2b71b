"""Choose rallies, or shots, as a coach names them."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from rallysdk.errors import QueryError
from rallysdk.sports import SPORTS
from rallysdk.statistics.definitions import played_shots
from rallysdk.timeline.spans import Span, padded
from rallysdk.timeline.timeline import Timeline

Numbers = str | int | Iterable[int]
"""As text: `3`, `1,4,9`, `5-8`, `9+`."""
Names = str | Sequence[str]
OUTCOMES = ("winner", "in", "out", "net", "error", "ace", "double_fault")
"""The report's four; then a shot that lost its point, a serve that won it, and one that lost it."""


class Clip(NamedTuple):
    rally: int
    shot: int | None
    """None for a whole rally."""
    span: Span


@dataclass(frozen=True)
class Selection:
    """All the conditions must hold, and one of each condition's values. Letter case does not matter.

    `player`, `stroke` and `outcome` choose among the shots that the report counts, or with `whole_rallies`
    the rallies that have one.
    """

    rallies: Numbers | None = None
    length: Numbers | None = None
    """The rally's count of shots."""
    won_by: Names = ()
    player: Names = ()
    stroke: Names = ()
    outcome: Names = ()
    whole_rallies: bool = False

    def clips(self, timeline: Timeline) -> list[Clip]:
        """In order. Raises `QueryError` for a name or a rally that the match does not have."""
        rallies, shots = self._rallies(timeline), self._shots(timeline)
        if shots is not None and not self.whole_rallies:
            ends = timeline.events.group_by(end_frame="frame").agg(end_s=pl.col("time_s").max()).collect()
            shots = shots.join(rallies, on="rally", how="semi").join(ends, on="end_frame", how="left")
            rows = shots.sort("hit_time_s").select("rally", "shot", "hit_time_s", "end_s").iter_rows()
            return [Clip(rally, shot, padded(hit_s, end_s or hit_s)) for rally, shot, hit_s, end_s in rows]
        if shots is not None:
            rallies = rallies.join(shots, on="rally", how="semi")
        rows = rallies.sort("start_s").select("rally", "start_s", "end_s").iter_rows()
        return [Clip(rally, None, padded(start_s, end_s)) for rally, start_s, end_s in rows]

    def _rallies(self, timeline: Timeline) -> pl.DataFrame:
        rallies, players = timeline.rallies.collect(), timeline.about.players
        if self.rallies is not None:
            ranges, last = read_numbers(self.rallies), max(rallies["rally"], default=0)
            if beyond := [low for low, _ in ranges if not 1 <= low <= last]:
                known = f"its rallies go from 1 to {last}" if last else "no play was found in it"
                raise QueryError(f"The match has no rally {beyond[0]}: {known}.")
            rallies = rallies.filter(_within("rally", ranges))
        if self.length is not None:
            rallies = rallies.filter(_within("shots", read_numbers(self.length)))
        if self.won_by:
            winners = _known("player", self.won_by, [player.name for player in players])
            teams = {player.starts for player in players if player.name in winners}
            rallies = rallies.filter(pl.col("winner").is_in([p.name for p in players if p.starts in teams]))
        return rallies

    def _shots(self, timeline: Timeline) -> pl.DataFrame | None:
        """None if no condition is about shots."""
        about, conditions = timeline.about, []
        if self.player:
            conditions.append(pl.col("player").is_in(_known("player", self.player, [p.name for p in about.players])))
        if self.stroke:
            strokes = SPORTS[about.sport].strokes if about.sport else ()
            conditions.append(pl.col("stroke").is_in(_known("stroke", self.stroke, strokes)))
        if self.outcome:
            wanted = _known("outcome", self.outcome, OUTCOMES)
            endings = wanted + ["out", "net", "double_fault"] * ("error" in wanted)
            conditions.append(pl.col("outcome").is_in(wanted) | pl.col("ending").is_in(endings))
        if not conditions:
            return None
        return played_shots(*pl.collect_all([timeline.points, timeline.shots, timeline.rallies])).filter(conditions)


def read_numbers(numbers: Numbers) -> list[tuple[int, int]]:
    """As ranges, each with its lowest and its highest."""
    if not isinstance(numbers, str):
        return [(number, number) for number in ([numbers] if isinstance(numbers, int) else numbers)]
    text = re.sub(r"\s*(?:[-–—]|\.\.|to)\s*", "-", unicodedata.normalize("NFKC", numbers).casefold())
    ranges = []
    for part in re.findall(r"[^\s,;]+", re.sub(r"\s+\+", "+", text)) or [""]:
        if not (found := re.fullmatch(r"(\d{1,9})(?:([-+])|-(\d{1,9}))?", part)):
            raise QueryError(f"{numbers!r} is not a list of numbers. Write it as 3, or 1,4,9, or 5-8, or 9+.")
        low, high = int(found[1]), sys.maxsize if found[2] else int(found[3] or found[1])
        ranges.append((min(low, high), max(low, high)))
    return ranges


def _within(column: str, ranges: list[tuple[int, int]]) -> pl.Expr:
    return pl.any_horizontal(False, *(pl.col(column).cast(pl.Int64).is_between(low, high) for low, high in ranges))


def _known(what: str, given: Names, known: Sequence[str]) -> list[str]:
    """The known spellings of the given names, which commas may part."""
    spellings, found = {_plain(name): name for name in known}, []
    for text in [given] if isinstance(given, str) else given:
        for name in [text] if _plain(text) in spellings else text.split(","):
            if _plain(name) not in spellings:
                choices = f"Choose from {', '.join(known)}." if known else "No play was found in it."
                raise QueryError(f"The match has no {what} {name.strip()!r}. {choices}")
            found.append(name if name in known else spellings[_plain(name)])
    return found


def _plain(name: str) -> str:
    return " ".join(re.sub(r"[_-]", " ", unicodedata.normalize("NFKC", name).casefold()).split())
