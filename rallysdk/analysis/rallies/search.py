"""Weigh every legal way to label a sequence of candidates. `weights` are (candidates, `LABELS`), and not negative."""

import numpy as np

from rallysdk.analysis.rallies.grammar import ARCS, NO_PLAY, OPENINGS, OVER, STATES, labels_with
from rallysdk.arrays import Floats, Ints

AT_START = np.array([state == NO_PLAY for state in STATES], float)
AT_END = np.array([state in OVER for state in STATES], float)
_ONE_RALLY = ARCS.copy()
_ONE_RALLY[labels_with(role=(*OPENINGS, "lead_in"))] *= np.maximum(AT_START, 1 - AT_END)[:, None]
_LABEL, _BEFORE, _AFTER = np.nonzero(ARCS)


def label_probabilities(weights: Floats) -> Floats:
    """(candidates, `LABELS`), by the forward-backward algorithm."""
    steps = np.tensordot(weights, ARCS, 1)
    before, after = _forward(steps, AT_START)[:-1], _forward(steps[::-1].swapaxes(1, 2), AT_END)[-2::-1]
    joint = weights * np.tensordot(before[:, :, None] * after[:, None], ARCS, ((1, 2), (1, 2)))
    return np.asarray(joint / joint.sum(1, keepdims=True))


def final_states(weights: Floats) -> Floats:
    """The probability of each of `STATES` after the last candidate, if the candidates hold one rally at most."""
    joint = _forward(np.tensordot(weights, _ONE_RALLY, 1), AT_START)[-1] * AT_END
    return np.asarray(joint / joint.sum())


def best_labels(gains: Floats) -> list[int]:
    """The indices into `LABELS` of the legal sequence whose `gains` add up to the most, by Viterbi's algorithm."""
    best, arcs_taken = np.where(AT_START, 0, -np.inf), list[Ints]()
    into = np.where(np.arange(len(STATES))[:, None] == _AFTER, 0, -np.inf)
    for own in gains:
        totals = into + (best[_BEFORE] + own[_LABEL])
        best = totals.max(1)
        arcs_taken.append(totals.argmax(1))
    state, labels = np.where(AT_END, best, -np.inf).argmax(), []
    for arcs in reversed(arcs_taken):
        labels.append(int(_LABEL[arcs[state]]))
        state = _BEFORE[arcs[state]]
    return labels[::-1]


def _forward(steps: Floats, start: Floats) -> Floats:
    """The states' weights before each step and after the last, each scaled to add up to 1."""
    weights = [start]
    for step in steps:
        following = weights[-1] @ step
        weights.append(following / following.sum())
    return np.array(weights)
