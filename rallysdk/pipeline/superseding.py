"""A review's corrections are applied after a match's details, so details that are given later must change them."""

from collections.abc import Iterator, Sequence

import msgspec

from rallysdk.analysis.corrected.players import seats
from rallysdk.corrections import AboutPlayers, Correction, NamePlayers, Seat, SetHand, SetScore, SwapPlayers
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.timeline.timeline import Player, Timeline


def not_superseded(
    corrections: Sequence[Correction], stored: Timeline, old: MatchInfo, new: MatchInfo
) -> Iterator[Correction]:
    """The corrections that hold once the `stored` match has the `new` details. Repeating a detail changes nothing."""
    shown = {seat: player.name for seat, player in seats(stored.about.players).items()}
    before, given = _names_by_seat(old), _names_by_seat(new)
    renamed = {
        seat for seat, name in given.items() if given != before and (name != before.get(seat) or name in shown.values())
    }
    moves = {seat: to for seat, name in shown.items() for to in renamed if given[to] == name}
    first_end_s = stored.rallies.head(1).collect()["end_s"].first()
    for one in corrections:
        if isinstance(one, SetScore):
            opening = isinstance(first_end_s, float) and new.start_s <= one.time_s <= first_end_s
            if not (opening and new.score not in (None, old.score)):
                yield one
        elif not isinstance(one, AboutPlayers) or (one.part_start_s or 0) != new.start_s:
            yield one
        elif isinstance(one, NamePlayers):
            if names := {seat: name for seat, name in one.names.items() if seat not in renamed}:
                yield msgspec.structs.replace(one, names=names)
        elif isinstance(one, SwapPlayers):
            yield msgspec.structs.replace(one, hitter=moves.get(one.hitter, one.hitter))
        elif isinstance(one, SetHand):
            seat = moves.get(one.player, one.player)
            if new.hands.get(name := given.get(seat, "")) in (None, old.hands.get(name)):
                yield msgspec.structs.replace(one, player=seat)


def _names_by_seat(info: MatchInfo) -> dict[Seat, str]:
    return {seat: one.name for seat, one in seats([Player(name, end) for name, end in info.teams.items()]).items()}
