"""The scores that a search has reached, numbered so that the rules apply to thousands of them at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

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


@dataclass(eq=False, slots=True)
class _Node:
    """A score, and what the rules say about it. Searches share these, since each correction searches again."""

    rules: Format
    score: Score
    nodes: dict[Score, "_Node"]
    described: tuple[tuple[bool, bool, int, float, int], "_Node", "_Node"] | None = None

    def describe(self) -> tuple[tuple[bool, bool, int, float, int], "_Node", "_Node"]:
        """The first of `_FACTS`, and the nodes after a point to the near end and to the far one."""
        rules, score, near = self.rules, self.score, int(self.score.swapped)
        if rules.is_over(score):
            self.described = (False, True, 0, 0.5, near), self, self
        else:
            right, between_sets = rules.from_right(score), bool(score.sets) and score.games == score.points == (0, 0)
            self.described = (
                (True, between_sets, score.server ^ near, 0.5 if right is None else right, near),
                _node(rules, rules.after(score, near), self.nodes),
                _node(rules, rules.after(score, 1 - near), self.nodes),
            )
        return self.described


@cache
def _nodes_of(rules: Format) -> dict[Score, _Node]:
    return {}


@cache
def _won_or_lost(sets: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted(_WON[first > second] for first, second in sets))


def _node(rules: Format, score: Score, nodes: dict[Score, _Node]) -> _Node:
    sets, games, points, server, swapped, _ = score
    key = Score(_won_or_lost(sets), games, points, server, swapped)
    return nodes.get(key) or nodes.setdefault(key, _Node(rules, key, nodes))


class ScoreGraph:
    """Scores that differ only in how earlier sets went, or in which partner serves, share a number.

    Numbers follow the order in which this graph meets the scores, so that no result depends on an earlier search.
    """

    def __init__(self, formats: Iterable[Format]) -> None:
        self.formats = list(dict.fromkeys(formats))
        self._nodes = [_Node(self.formats[0], Score(), {})]
        self._numbers: dict[_Node, int] = {}
        self._facts = np.zeros(1024, _FACTS)
        self._known = np.arange(1024) == WARM_UP

    def numbers(self, starts: Iterable[Start]) -> Ints:
        return np.array([self._number(_node(rules, score, _nodes_of(rules))) for rules, score in starts])

    def start(self, number: int) -> Start:
        return Start(self._nodes[number].rules, self._nodes[number].score)

    def facts(self, numbers: Ints) -> np.ndarray:
        """Records of `_FACTS`. `after` is by the end that wins the point, and `right` is 0.5 for either court."""
        if len(self._nodes) > len(self._facts):
            self._facts, self._known = (
                np.append(a, np.zeros(len(self._nodes), a.dtype)) for a in (self._facts, self._known)
            )
        if new := sorted(set(numbers[~self._known[numbers]].tolist())):
            self._facts[new], self._known[new] = [self._describe(self._nodes[number]) for number in new], True
        return self._facts.take(numbers)

    def _describe(self, node: _Node) -> tuple[bool, bool, int, float, int, tuple[int, int]]:
        facts, near_wins, far_wins = node.described or node.describe()
        return *facts, (self._number(near_wins), self._number(far_wins))

    def _number(self, node: _Node) -> int:
        number = self._numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        return number
