"""Every rally scores and its winner serves, as in badminton."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from rallysdk.sports.scoring.score import LOVE, Format, Pair, Race, Score, Written, counted, joined, plus_one, toggled


@dataclass(frozen=True)
class RallyPoints(Format):
    target: int = 21
    cap: int = 30

    @property
    def name(self) -> str:
        return f"{self.best_of}x{self.target}"

    def after(self, score: Score, winner: int) -> Score:
        points = plus_one(score.points, winner)
        if self._race.is_won(points):
            return Score((*score.sets, points), server=winner, swapped=not score.swapped)
        halfway = self.is_decider(score) and points[winner] == self.target // 2 + 1 > points[1 - winner]
        partners = toggled(score.partners, winner) if winner == score.server else score.partners
        return Score(score.sets, LOVE, points, winner, score.swapped != halfway, partners)

    def from_right(self, score: Score) -> bool:
        return score.points[score.server] % 2 == 0

    def serving_partner(self, score: Score) -> int:
        return score.partners[score.server] ^ (not self.from_right(score))

    def tallies(self) -> Iterator[tuple[Pair, Pair]]:
        return product([LOVE], product(range(self.target), range(self.target)))

    def read(self, pairs: Sequence[Written]) -> Score | None:
        *sets, points = map(counted, pairs)
        if self._race.can_end_at(points):
            sets, points = [*sets, points], LOVE
        score = Score(tuple(sets), points=points)
        legal = all(map(self._race.can_end_at, sets)) and self._race.is_open(points) and not self.is_over(score)
        return score if legal else None

    def write(self, score: Score, *, games_known: bool = True) -> str:
        return joined([*score.sets, *[score.points] * (score.points != LOVE)] or [LOVE])

    @property
    def _race(self) -> Race:
        return Race(self.target, self.cap)
