"""The search, against a plain enumeration of every sequence."""

from itertools import product

import numpy as np
import pytest

from rallysdk.analysis.rallies.grammar import ARCS, LABELS, NO_PLAY, OVER, STATES, Label
from rallysdk.analysis.rallies.search import best_labels, final_states, label_probabilities


def final_state(labels):
    """None if the labels may not follow each other."""
    state = NO_PLAY
    for label in labels:
        following = np.flatnonzero(ARCS[LABELS.index(label), STATES.index(state)])
        if not len(following):
            return None
        state = STATES[following.item()]
    return state if state in OVER else None


def hit(end, role, fate):
    return Label(f"{end}_hit", role, end, fate)


@pytest.mark.parametrize(
    ("labels", "legal"),
    [
        pytest.param([hit("near", "serve", "returned"), Label(), hit("far", "reply", "net")], True, id="two shots"),
        pytest.param([hit("near", "serve", "returned")], False, id="returned by nobody"),
        pytest.param([hit("near", "serve", "returned"), hit("near", "reply", "in")], False, id="a reply to oneself"),
        pytest.param([hit("near", "serve", "out"), hit("far", "reply", "in")], False, id="a reply to a dead ball"),
        pytest.param([hit("near", "serve", "in"), Label("far_bounce", "landing", "near", "in")], True, id="an ace"),
        pytest.param([hit("near", "serve", "in"), Label("net", "landing", "near", "net")], False, id="in, and netted"),
        pytest.param([Label("far_bounce", "rebound")], False, id="a bounce without a hit"),
    ],
)
def test_the_grammar(labels, legal):
    assert (final_state(labels) is not None) == legal


@pytest.mark.parametrize("seed", range(4))
def test_the_search_agrees_with_enumeration(seed):
    rng, weights = np.random.default_rng(seed), np.zeros((3, len(LABELS)))
    options = [[0, *rng.choice(np.arange(1, len(LABELS)), 19, replace=False)] for _ in weights]
    for own, indices in zip(weights, options, strict=True):
        own[indices] = rng.lognormal(0, 2, len(indices))
    by_label, by_state, best = np.zeros_like(weights), np.zeros(len(STATES)), (0, [])
    for indices in product(*options):
        labels, weight = [LABELS[index] for index in indices], weights[range(3), indices].prod()
        if state := final_state(labels):
            by_label[range(3), indices] += weight
            starts = [label.role for label in labels if label.role in ("lead_in", "serve", "first")]
            by_state[STATES.index(state)] += weight * (len(starts) <= 1 or starts == ["lead_in", "first"])
            best = max(best, (weight, list(indices)))
    assert label_probabilities(weights) == pytest.approx(by_label / by_label[0].sum())
    assert final_states(weights) == pytest.approx(by_state / by_state.sum())
    assert best_labels(np.log(weights + 1e-300)) == best[1]
