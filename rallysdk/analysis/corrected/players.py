"""Corrected names, identities and hands."""

import unicodedata
from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import cast

import polars as pl

from rallysdk.analysis.corrected.log import CorrectionLog, nearest
from rallysdk.analysis.corrected.shots import hits
from rallysdk.analysis.shots.shot import FittedRally, Shot
from rallysdk.corrections import NamePlayers, Seat, SetHand, SwapPlayers
from rallysdk.errors import CorrectionError
from rallysdk.timeline.timeline import Player


def seats(players: list[Player]) -> dict[Seat, Player]:
    seated: dict[Seat, Player] = {}
    for player in players:
        seated[cast(Seat, player.starts + "2" * (player.starts in seated))] = player
    return seated


@dataclass(frozen=True)
class PlayerNames:
    """Who is who."""

    players: list[Player]
    first_frames: list[int]
    names: list[dict[str, str]]
    """From each of the first frames on, the true name of each name that the analysis gave."""

    def of_rally(self, rally: FittedRally) -> FittedRally:
        shots = [fitted.with_values(player=self._hitter(fitted.shot)) for fitted in rally.shots]
        return FittedRally(shots, rally.lead_in, rally.added_s, rally.endings)

    def _hitter(self, shot: Shot) -> str | None:
        names = self.names[bisect(self.first_frames, shot.hit_frame) - 1]
        return shot.player and names.get(shot.player, shot.player)

    def of_table(self, players: pl.LazyFrame) -> pl.LazyFrame:
        """`PLAYERS` with these names, whether or not it was corrected before."""
        tracked = name = pl.coalesce("tracked_as", "player")
        for frame, names in zip(self.first_frames, self.names, strict=True):
            name = pl.when(pl.col("frame") >= frame).then(tracked.replace(names)).otherwise(name)
        return players.with_columns(player=name, tracked_as=pl.when(name != tracked).then(tracked))


def as_tracked(players: pl.LazyFrame) -> pl.LazyFrame:
    """`PLAYERS` without its corrections."""
    return PlayerNames([], [], []).of_table(players)


def corrected_names(
    players: list[Player], hands: Mapping[str, str], rallies: list[FittedRally], log: CorrectionLog
) -> PlayerNames:
    """`hands` are those given with the names that `players` have."""
    tracked = seats(players)
    seated = {seat: replace(player, hand=hands.get(player.name)) for seat, player in tracked.items()}
    changes, times = [(0, {player.name: seat for seat, player in tracked.items()})], hits(rallies)

    def check(seat: Seat) -> Seat:
        if seat not in seated:
            raise CorrectionError(f"This match has no {seat!r} player. It has {', '.join(seated) or 'none'}.")
        return seat

    def rename(correction: NamePlayers) -> None:
        given = {check(seat): name.strip() for seat, name in correction.names.items()}
        names = [given.get(seat, player.name) for seat, player in seated.items()]
        if not given or "" in names or len(set(names)) < len(names):
            raise CorrectionError("Each player needs a name of their own, so that their figures stay apart.")
        if any(unicodedata.category(letter) == "Cc" for name in given.values() for letter in name):
            raise CorrectionError("A name cannot hold a line break or another control character.")
        # A hand that was given with a name goes with it to another player, and stays through a new spelling.
        kept = {seat: None if player.name in names else player.hand for seat, player in seated.items()}
        moved = {player.name: player.hand for player in seated.values()}
        seated.update({s: replace(seated[s], name=name, hand=moved.get(name, kept[s])) for s, name in given.items()})

    def set_hand(correction: SetHand) -> None:
        seated[correction.player] = replace(seated[check(correction.player)], hand=correction.hand)

    def swap(correction: SwapPlayers) -> None:
        rally, count = nearest(times, correction.time_s, "shot")
        now = changes[-1][1]
        if (seen := now.get(rallies[rally].shots[count].shot.player or "")) is None:
            raise CorrectionError("Nobody was seen to hit that shot. Choose another.")
        moves = _exchange(seen, check(correction.hitter), list(seated))
        before = rallies[rally - 1].rally.contacts[-1].contact.frame if rally else None
        frame = 0 if before is None else (before + rallies[rally].rally.contacts[0].contact.frame + 1) // 2
        changes.append((frame, {name: moves.get(seat, seat) for name, seat in now.items()}))

    def rally_of(correction: SwapPlayers) -> int:
        return min(((abs(time_s - correction.time_s), rally) for time_s, (rally, _) in times), default=(0, 0))[1]

    log.apply(NamePlayers, rename)
    log.apply(SetHand, set_hand)
    log.apply(SwapPlayers, swap, rank=rally_of)
    names = [{name: seated[seat].name for name, seat in now.items()} for _, now in changes]
    return PlayerNames(list(seated.values()), [frame for frame, _ in changes], names)


def _exchange(one: Seat, other: Seat, everyone: list[Seat]) -> dict[Seat, Seat]:
    """The two change places, and if they are opponents, so do their partners."""
    moves, rest = {one: other, other: one}, [seat for seat in everyone if seat not in (one, other)]
    if one.rstrip("2") != other.rstrip("2") and len(rest) == 2:
        moves |= {rest[0]: rest[1], rest[1]: rest[0]}
    return moves
