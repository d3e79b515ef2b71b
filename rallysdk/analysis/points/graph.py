"""The scores that a search has reached, numbered so that the rules apply to thousands of them at once."""

from collections.abc import Iterable

import numpy as np

from rallysdk.analysis.points.lattice import Ints
from rallysdk.sports.scoring import Format, Score, Start

WARM_UP = 0
"""The number of the state before the first point."""
_FACTS = np.dtype(
    [
        ("playing", bool),
        ("between_sets", bool),
        ("server_end", int),
        ("right", float),
        ("swapped", int),
        ("after", int, 2),
    ]
)
_WON = {False: (0, 1), True: (1, 0)}


class ScoreGraph:
    """Scores that differ only in how earlier sets went, or in which partner serves, share a number."""

    def __init__(self, formats: Iterable[Format]) -> None:
        self.formats = list(dict.fromkeys(formats))
        self._keys = [(0, Score())]
        self._numbers: dict[tuple[int, Score], int] = {}
        self._facts = np.zeros(1024, _FACTS)
        self._known = np.arange(1024) == WARM_UP

    def numbers(self, starts: Iterable[Start]) -> Ints:
        return np.array([self._number(self.formats.index(rules), score) for rules, score in starts])

    def start(self, number: int) -> Start:
        index, score = self._keys[number]
        return Start(self.formats[index], score)

    def facts(self, numbers: Ints) -> np.ndarray:
        """Records of `_FACTS`. `after` is by the end that wins the point, and `right` is 0.5 for either court."""
        if len(self._keys) > len(self._facts):
            self._facts, self._known = (
                np.append(a, np.zeros(len(self._keys), a.dtype)) for a in (self._facts, self._known)
            )
        if new := np.unique(numbers[~self._known[numbers]]).tolist():
            self._facts[new], self._known[new] = [self._describe(number) for number in new], True
        return self._facts[numbers]

    def _describe(self, number: int) -> tuple[bool, bool, int, float, int, tuple[int, int]]:
        index, score = self._keys[number]
        rules, near = self.formats[index], int(score.swapped)
        if rules.is_over(score):
            return False, True, 0, 0.5, near, (number, number)
        after = self._number(index, rules.after(score, near)), self._number(index, rules.after(score, 1 - near))
        right, between_sets = rules.from_right(score), bool(score.sets) and score.games == score.points == (0, 0)
        return True, between_sets, score.server ^ near, 0.5 if right is None else right, near, after

    def _number(self, index: int, score: Score) -> int:
        sets, games, points, server, swapped, _ = score
        if any(first + second > 1 for first, second in sets):
            sets = tuple(sorted(_WON[first > second] for first, second in sets))
        key = index, Score(sets, games, points, server, swapped)
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        return number
