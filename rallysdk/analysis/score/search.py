"""The most probable legal sequence of scores, given the rallies: a beam search in a hidden Markov model.

A state is a score, whether a fault has been served, and whether the players' names seem to be at the wrong ends.
Weights are relative to play that follows no score, so a total above 1 speaks for a match.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rallysdk.analysis.score.evidence import MergedRally, RallyResult
from rallysdk.analysis.score.graph import WARM_UP, FormatGroup, ScoreGraph
from rallysdk.analysis.score.lattice import BEAM, TINY, Ints, Lattice
from rallysdk.analysis.score.priors import Prior
from rallysdk.analysis.score.rests import pause_weights
from rallysdk.arrays import Floats
from rallysdk.sports.scoring import Pause, Start

FAULTED, MISNAMED, FLAGS = 1, 2, 4
"""A state is its score's number times `FLAGS`, plus these."""
UNSEEN_POINT = 0.008
"""The probability that a team wins an unseen point between two rallies."""
MAX_UNSEEN_POINTS = 2
UNSEEN_FAULT = 0.04
SAME_END_IN_A_DRILL = 0.7
UNEXPLAINED_CHANGE_OF_ENDS = 0.05
STILL_MISNAMED = 0.95
RALLIES_AN_END = 25
"""Names that keep their ends through more rallies than this say nothing: the kits may be alike."""
WARM_UP_ENDS = 0.05
CORRECTED_WARM_UP = 1e-6
PLAYS_ON = 0.01
"""The probability of more points once the match is over. The first one sets `FAULTED`, so that only it pays."""
STOPS_BETWEEN_SETS, STOPS_IN_A_SET = 0.1, 0.005
"""The probability that a video stops at one such point, against 1 for the end of the match."""
SETTLING_RALLIES = 3
"""No start is dropped from the beam until this many rallies have been weighed."""


@dataclass(frozen=True, eq=False)
class Step:
    rally: MergedRally | None
    """None for a point that was not seen."""
    result: RallyResult
    confidence: float
    before: Start | None
    """None outside the match. Its earlier sets are only won or lost, and its partners are not kept."""
    surprise: float = 0.0
    """The log of how much better the rally suits some other score and result."""
    games_prob: float = 0.0
    """The probability that the games stood as in `before`; likewise the points."""
    points_prob: float = 0.0


class ScoreSearch:
    def __init__(self, rallies: Sequence[MergedRally], starts: Prior, *, warm_up: float) -> None:
        """`warm_up` is the probability that the first rally comes before the starts."""
        self._graph, self._rallies, self._pauses = ScoreGraph(), list[MergedRally | None](), pause_weights(rallies)
        self._names_count = len(rallies) <= RALLIES_AN_END or len({rally.swapped for rally in rallies}) > 1
        prior = np.array([*starts.values()])
        self._total = prior.sum()
        entries = {
            swapped: FLAGS * self._graph.numbers(group.at(score._replace(swapped=swapped)) for group, score in starts)
            for swapped in sorted({rally.swapped for rally in (rallies if warm_up else rallies[:1])})
        }
        prior = prior / self._total
        first, weights = np.append(entries[rallies[0].swapped], WARM_UP), np.append(prior, warm_up + TINY)
        # A bound method would make a reference cycle, which keeps every layer in memory until a full collection.
        self._lattice = Lattice(first, weights, partial(_split, self._graph))
        for index, rally in enumerate(rallies):
            beam = BEAM * (1 if index > SETTLING_RALLIES else 10)
            if index and warm_up and WARM_UP in self._lattice.states:
                self._add(None, *self._begin(entries[rally.swapped], prior), beam)
            for _ in range(MAX_UNSEEN_POINTS if index or warm_up else 0):
                self._add(None, *self._unseen(), beam)
            self._add(rally, *self._seen(rally, rallies[index - 1] if index else None, self._pauses[index]), beam)
        states, features = self._lattice.states, self._features()
        unfinished = np.where(features["between_sets"], STOPS_BETWEEN_SETS, STOPS_IN_A_SET)
        stops = np.where(features["playing"], unfinished, np.where(states == WARM_UP, 1e-6 * STOPS_IN_A_SET, 1))
        self._add(None, np.tile(states, (RallyResult.LET, 1)), np.outer([0, 0, 1], stops), len(states))

    @property
    def log_odds(self) -> float:
        """For a match from these starts, against play that follows no score."""
        return self._lattice.log_weight - math.log(STOPS_IN_A_SET)

    @property
    def log_weight(self) -> float:
        """To compare with a search from other starts: it includes the sum of their prior weights."""
        return self._lattice.log_weight + math.log(self._total)

    def best_path(self) -> tuple[list[Step], dict[FormatGroup, float]]:
        """The best path, and the probability of each group of formats that the play does not tell apart."""
        lattice, steps = self._lattice, []
        by_layer = lattice.probabilities()
        path = lattice.best_path(by_layer)
        for rally, layer, probs, edge in zip(self._rallies, lattice.layers, by_layer, path, strict=True):
            label, numbers = layer.label[edge], layer.before[layer.source] // FLAGS
            if rally is None and label > RallyResult.FAR_WINS:
                continue
            node, features = self._graph.nodes[numbers[edge]], self._graph.features(numbers)
            before = Start(node.group.formats[0], node.score) if features["playing"][edge] else None
            tallies: list[Ints] = [features["games"], features["points"]]
            agreed = [float(probs[tally == tally[edge]].sum()) for tally in tallies]
            result = RallyResult(min(label, RallyResult.OTHER))
            surprise = math.log(layer.weight.max() / layer.weight[edge])
            steps.append(Step(rally, result, float(probs[layer.label == label].sum()), before, surprise, *agreed))
        last, formats = lattice.layers[-1], defaultdict[FormatGroup, float](float)
        for state, prob in zip(last.before[last.source].tolist(), by_layer[-1].tolist(), strict=True):
            formats[self._graph.nodes[state // FLAGS].group] += prob
        return steps, formats

    def _add(self, rally: MergedRally | None, targets: Ints, weights: Floats, beam: int) -> None:
        self._rallies.append(rally)
        self._lattice.extend(targets, weights, beam=beam)

    def _features(self) -> np.ndarray:
        return self._graph.features(self._lattice.states // FLAGS)

    def _begin(self, entries: Ints, prior: Floats) -> tuple[Ints, Floats]:
        """The warm-up goes on, or gives way to one of the entries. The labels of a won point are not used."""
        states = self._lattice.states
        targets = np.vstack([states, states, states, np.broadcast_to(entries[:, None], (len(entries), len(states)))])
        begins = np.outer(WARM_UP_ENDS * prior, states == WARM_UP)
        return targets, np.vstack([np.outer([0, 0, 1], np.ones(len(states))), begins])

    def _unseen(self) -> tuple[Ints, Floats]:
        """A point goes unseen to either end, or none does."""
        states, features = self._lattice.states, self._features()
        missed = UNSEEN_POINT * features["playing"] * np.where(states & FAULTED, 3, 1)
        return np.vstack([FLAGS * features["after"].T + (states & MISNAMED), states]), np.vstack(
            [missed, missed, 1 - 2 * missed]
        )

    def _seen(self, rally: MergedRally, previous: MergedRally | None, pauses: Floats) -> tuple[Ints, Floats]:
        """A row for each `RallyResult`."""
        states, features, probs = self._lattice.states, self._features(), rally.weights
        playing, faulted = features["playing"], (states & FAULTED) > 0
        fits = 2 * (features["right"] * rally.right + (1 - features["right"]) * (1 - rally.right))
        usual = 0.5
        if previous and previous.served and rally.served:
            usual = SAME_END_IN_A_DRILL if previous.first_end == rally.first_end else 1 - SAME_END_IN_A_DRILL
        server_end: Ints = features["server_end"]
        pause: Ints = np.where(faulted, Pause.NONE, features["pause"])
        serves = np.where(server_end == rally.first_end, rally.first_serves, 1 - rally.first_serves)
        fits *= serves / usual
        fits *= pauses[pause]
        misnamed = playing & (features["swapped"] != rally.swapped)
        names = (
            np.where(misnamed == ((states & MISNAMED) > 0), 1, UNEXPLAINED_CHANGE_OF_ENDS) * STILL_MISNAMED**misnamed
        )
        if previous and previous.swapped != rally.swapped:
            names = names / UNEXPLAINED_CHANGE_OF_ENDS

        weights = np.outer(probs, fits)
        double_fault = weights[RallyResult.FAULT] * np.where(faulted, 1, UNSEEN_FAULT)
        weights[1 - server_end, np.arange(len(states))] += double_fault
        weights[RallyResult.FAULT] *= ~faulted
        weights[RallyResult.OTHER] = probs[RallyResult.OTHER]
        weights *= playing * (names if self._names_count else 1)
        if rally.winner_given:
            weights[: RallyResult.FAULT] = np.where(
                misnamed, weights[RallyResult.FAR_WINS :: -1], weights[: RallyResult.FAULT]
            )
        same = states & ~MISNAMED
        over = ~playing & (states != WARM_UP)
        plays_on = over & (probs[RallyResult.OTHER] < 0.5)
        unscored = ~playing * np.where(plays_on & ~faulted, PLAYS_ON, 1)
        if rally.corrected is None:
            weights[RallyResult.OTHER] += unscored
        else:  # it keeps its result outside the match too, but is hardly part of a warm-up
            weights[rally.corrected] += unscored * np.where(over, 1, CORRECTED_WARM_UP)
        targets = np.vstack([FLAGS * features["after"].T, same | FAULTED, same, same | (FAULTED * plays_on)])
        targets[RallyResult.FAULT, states == WARM_UP] = WARM_UP
        return targets + MISNAMED * misnamed, weights


def _split(graph: ScoreGraph, states: Ints) -> tuple[Ints, Ints, Floats]:
    index, numbers, shares = graph.split(states // FLAGS)
    return index, FLAGS * numbers + (states & FLAGS - 1)[index], shares
