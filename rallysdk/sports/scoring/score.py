"""The state of a match, and what every format of play can say about it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

TEAMS = ("near", "far")
"""Teams 0 and 1, named by the end where they start."""
Pair = tuple[int, int]
Written = tuple[str, str]
LOVE = (0, 0)


class Score(NamedTuple):
    """Before a point. Every pair has team 0 first. A game of badminton counts as a set."""

    sets: tuple[Pair, ...] = ()
    """How each finished set ended."""
    games: Pair = LOVE
    points: Pair = LOVE
    server: int = 0
    swapped: bool = False
    """Whether team 0 is at the far end."""
    partners: Pair = LOVE
    """In doubles, which partner of each team serves next, or stands in the right court, as the format has it."""

    @property
    def sets_won(self) -> Pair:
        won = sum(first > second for first, second in self.sets)
        return won, len(self.sets) - won


@dataclass(frozen=True)
class Format(ABC):
    best_of: int = 3

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def after(self, score: Score, winner: int) -> Score:
        """The score once that team has won the next point."""

    @abstractmethod
    def from_right(self, score: Score) -> bool | None:
        """Whether the serve comes from the server's right; None if the receiver chooses."""

    @abstractmethod
    def serving_partner(self, score: Score) -> int: ...

    @abstractmethod
    def tallies(self) -> Iterator[tuple[Pair, Pair]]:
        """The games and points that a set can stand at, drawn-out endings aside."""

    @abstractmethod
    def read(self, pairs: Sequence[Written]) -> Score | None:
        """None if play cannot stand at that score."""

    @abstractmethod
    def write(self, score: Score, *, games_known: bool = True) -> str: ...

    def is_break_point(self, score: Score) -> bool | None:
        """None if the format has no service games."""
        return None

    def is_over(self, score: Score) -> bool:
        return 2 * len(score.sets) > self.best_of and 2 * max(score.sets_won) > self.best_of

    def is_decider(self, score: Score) -> bool:
        return len(score.sets) == self.best_of - 1


class Race(NamedTuple):
    """First to `target` and two clear, or first to `cap`."""

    target: int
    cap: int | None = None

    def is_won(self, tally: Pair) -> bool:
        most = max(tally)
        return (most >= self.target and abs(tally[0] - tally[1]) >= 2) or most == self.cap

    def is_open(self, tally: Pair) -> bool:
        return min(tally) >= 0 and not self.is_won(tally) and (self.cap is None or max(tally) < self.cap)

    def can_end_at(self, tally: Pair) -> bool:
        return self.is_won(tally) and self.is_open((max(tally) - 1, min(tally)))


def plus_one(pair: Pair, team: int) -> Pair:
    return (pair[0], pair[1] + 1) if team else (pair[0] + 1, pair[1])


def toggled(pair: Pair, team: int) -> Pair:
    return (pair[0], 1 - pair[1]) if team else (1 - pair[0], pair[1])


def counted(pair: Written) -> Pair:
    """A word counts as -1, which no race allows."""
    first, second = (int(part) if part.isdecimal() else -1 for part in pair)
    return first, second


def joined(pairs: Sequence[Pair | Written]) -> str:
    return " ".join(f"{first}-{second}" for first, second in pairs)
