"""Read play from candidate contacts: which are real, which make up each rally, and how each rally ended.

The rally network weighs every label that a moment could have, and a search adds up the legal sequences of labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, product

import numpy as np

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.grammar import HITS, LABELS, OPENINGS, STATES, labels_with
from rallysdk.analysis.rallies.landings import fate_ratios
from rallysdk.analysis.rallies.moments import KIND_OF_LABEL, Moments
from rallysdk.analysis.rallies.rally import ENDINGS, ENDS, MAX_EXCHANGE_S, Rally, ShotContacts
from rallysdk.analysis.rallies.search import best_labels, final_states, label_probabilities
from rallysdk.arrays import Floats
from rallysdk.inference import Model
from rallysdk.sports import Sport

REACH = 8
"""The network reads this many moments on either side."""
HIT_RULED_OUT, TOUCH_RULED_OUT = 1e-40, 1e-6
"""The weights of ignoring a confirmed contact. Corrections may break the rules of play, and then touches give way."""
_IGNORED, _HIT, _SERVE = (labels_with(role=roles) for roles in ((None,), HITS, ("serve",)))
_SAME_KIND = KIND_OF_LABEL[:, None] == KIND_OF_LABEL
_ENDS_WITH = np.array([[state[:2] == ending for state in STATES] for ending in product(ENDS, ENDINGS)])


@cache
def rally_model() -> Model:
    """The shipped network, loaded once."""
    return Model("rallies")


@dataclass(frozen=True)
class RallyDecoder:
    sport: Sport
    doubles: bool = False

    def rallies(
        self, contacts: Sequence[CourtContact], around: Floats | None = None, heard: Floats | None = None
    ) -> list[Rally]:
        """`contacts` are in order of time. For each, `around` has its `surroundings`, and `heard` the log likelihood
        ratio of the sound if it is a hit. Each contact of a rally gets the probability that it is one as confidence.
        """
        if not contacts:
            return []
        moments = Moments.of(contacts)
        weights = self._weights(moments, around)
        if heard is not None:
            weights[:, _HIT] *= np.exp(moments.per_kind(heard)[:, KIND_OF_LABEL[_HIT]])
        pauses = np.flatnonzero(np.diff(moments.times_s, prepend=-np.inf, append=np.inf) > MAX_EXCHANGE_S)
        stretches = (slice(*bounds) for bounds in pairwise(pauses))
        return [rally for own in stretches for rally in _read(Moments(contacts, moments.rivals[own]), weights[own])]

    def endings(self, rally: Rally, *, confirmed: bool) -> Floats:
        """`Rally.endings`, from its contacts alone. Unless they are `confirmed`, some or all may be out of play."""
        moments = Moments.of(rally.contacts)
        weights = self._weights(moments, None)
        if confirmed:
            hits = moments.per_kind([placed.contact.kind == "hit" for placed in rally.contacts]).any(1, keepdims=True)
            weights[:, _IGNORED] *= np.where(hits, HIT_RULED_OUT, TOUCH_RULED_OUT)
        return _endings(weights)

    def _weights(self, moments: Moments, around: Floats | None) -> Floats:
        features = np.pad(moments.features(self.sport, around, doubles=self.doubles), ((0, REACH), (0, 0)))
        logits = rally_model()(features[None])[0][0, :-REACH].astype(float)
        ratios = fate_ratios(moments, self.sport.court, doubles=self.doubles)
        return np.asarray(np.exp(logits.clip(-30, 30)) * ratios * moments.possible(self.sport))


def _read(moments: Moments, weights: Floats) -> Iterator[Rally]:
    """The rallies of one stretch of play."""
    probabilities = label_probabilities(weights)
    of_kind = probabilities @ _SAME_KIND
    # Doubt over a hit's role or fate must not count against the hit itself.
    labels = best_labels(np.where(weights > 0, of_kind + probabilities / 2, -np.inf))
    spans, rallies, lead_in = list[list[int]](), list[Rally](), list[CourtContact]()
    for moment, index in enumerate(labels):
        if (label := LABELS[index]).role is None:
            continue
        placed, confidence = moments.contacts[moments.rivals[moment, KIND_OF_LABEL[index]]], of_kind[moment, index]
        serve = probabilities[moment, _SERVE & _SAME_KIND[index]].sum() / max(confidence, 1e-9)
        placed = replace(placed, contact=replace(placed.contact, confidence=confidence, serve_score=serve))
        if label.role == "lead_in" or (label.role in OPENINGS and not lead_in):
            spans.append([moment, moment])
        spans[-1][1] = moment + 1
        if label.role == "lead_in":
            lead_in = [placed]
        elif label.role in OPENINGS:
            rallies.append(Rally([ShotContacts(placed)], lead_in))
            lead_in = []
        elif label.role in HITS:
            rallies[-1].shots.append(ShotContacts(placed))
        else:  # what is netted counts as falling on its hitter's side
            rallies[-1].shots[-1].touches.append(replace(placed, side=label.hitter) if label.fate == "net" else placed)
    for rally, before, after in zip(rallies, [[0, 0], *spans], [*spans[1:], [len(labels)]], strict=False):
        yield replace(rally, endings=_endings(weights[before[1] : after[0]]))


def _endings(weights: Floats) -> Floats:
    return np.reshape(_ENDS_WITH @ final_states(weights), (len(ENDS), len(ENDINGS)))
