"""Points make games and games make sets, as in tennis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from rallysdk.sports.scoring.score import LOVE, Format, Pair, Race, Score, Written, counted, joined, plus_one, toggled

CALLS = ("0", "15", "30", "40", "AD")
GAME, NO_AD_GAME, SET, TIE_BREAK, MATCH_TIE_BREAK = Race(4), Race(4, 4), Race(6, 7), Race(7), Race(10)
TIE_BREAK_AT = (6, 6)
TIE_BREAK_POINTS_AN_END = 6


@dataclass(frozen=True)
class GamesAndSets(Format):
    no_ad: bool = False
    match_tie_break: bool = False
    """In place of the final set."""

    @property
    def name(self) -> str:
        return f"best of {self.best_of}{', no-ad' * self.no_ad}{', match tie-break' * self.match_tie_break}"

    def after(self, score: Score, winner: int) -> Score:
        sets, games, points, server, swapped, partners = score
        points, race = plus_one(points, winner), self._race(score)
        played, tie_break = sum(points), race.target > GAME.target
        if not race.is_won(points):
            if tie_break and played % 2:
                server, partners = 1 - server, toggled(partners, server)
            swapped ^= tie_break and played % TIE_BREAK_POINTS_AN_END == 0
            return Score(sets, games, points, server, swapped, partners)
        opener = server ^ (played // 2 % 2) if tie_break else server
        games = plus_one(games, winner)
        swapped ^= sum(games) % 2 == 1
        if race == MATCH_TIE_BREAK or SET.is_won(games):
            sets, games = (*sets, points if race == MATCH_TIE_BREAK else games), LOVE
        return Score(sets, games, LOVE, 1 - opener, swapped, toggled(partners, server))

    def from_right(self, score: Score) -> bool | None:
        deciding = score.points == (3, 3) and self._race(score) == NO_AD_GAME
        return None if deciding else sum(score.points) % 2 == 0

    def serving_partner(self, score: Score) -> int:
        return score.partners[score.server]

    def is_break_point(self, score: Score) -> bool:
        race = self._race(score)
        return race in (GAME, NO_AD_GAME) and race.is_won(plus_one(score.points, 1 - score.server))

    def tallies(self) -> Iterator[tuple[Pair, Pair]]:
        return product(filter(SET.is_open, product(range(7), range(7))), product(range(4), range(4)))

    def read(self, pairs: Sequence[Written]) -> Score | None:
        score, rest = Score(), list(pairs)
        while rest and self._race(score) != MATCH_TIE_BREAK and SET.can_end_at(counted(rest[0])):
            score = Score((*score.sets, counted(rest.pop(0))))
        if rest and self._race(score) != MATCH_TIE_BREAK and SET.is_open(counted(rest[0])):
            score = score._replace(games=counted(rest.pop(0)))
        race, points = self._race(score), LOVE
        if rest and race.target > GAME.target:
            points = counted(rest.pop(0))
        elif rest and set(rest[0]) <= set(CALLS):
            points = CALLS.index(rest[0][0]), CALLS.index(rest.pop(0)[1])
            if min(points) == CALLS.index("AD"):
                return None
        return None if rest or self.is_over(score) or not race.is_open(points) else score._replace(points=points)

    def write(self, score: Score, *, games_known: bool = True) -> str:
        points: Pair | Written = score.points
        if self._race(score).target == GAME.target:
            deuces = max(0, min(score.points) - 3)
            points = CALLS[score.points[0] - deuces], CALLS[score.points[1] - deuces]
        if not games_known:
            return joined([points])
        started = score.points != LOVE
        games = [score.games] * ((started or score.games != LOVE) and self._race(score) != MATCH_TIE_BREAK)
        return joined([*score.sets, *games, *[points] * started] or [LOVE])

    def _race(self, score: Score) -> Race:
        """For the points of the game in play."""
        if self.match_tie_break and self.is_decider(score):
            return MATCH_TIE_BREAK
        return TIE_BREAK if score.games == TIE_BREAK_AT else NO_AD_GAME if self.no_ad else GAME
