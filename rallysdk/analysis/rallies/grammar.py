"""The orders in which contacts can follow each other, as states of play and the labels that lead between them."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import ENDINGS, ENDS
from rallysdk.arrays import Bools

KINDS = ("near_hit", "far_hit", "near_bounce", "far_bounce", "net")
FATES = (*ENDINGS, "returned")
OPENINGS = ("serve", "first")
"""The roles of a hit that starts a rally. A `first` one is no serve: it is a feed, or the video starts late."""
HITS = (*OPENINGS, "reply", "after_missed_reply")


class State(NamedTuple):
    """What holds between two contacts: where the latest shot came from, and what becomes of it."""

    hitter: str | None = None
    fate: str | None = None
    landed: bool = False


class Label(NamedTuple):
    """What a candidate contact is to the play. The first label has no role: the candidate is false, or out of play."""

    kind: str | None = None
    role: str | None = None
    hitter: str | None = None
    fate: str | None = None


NO_PLAY, INCOMING = State(), State(fate="returned")
STATES = (*(State(*state) for state in product(ENDS, FATES, (False, True))), NO_PLAY, INCOMING)
OVER = tuple(state for state in STATES if state.fate != "returned")
"""The states from which a new rally may start, and in which a video may end."""


def kind_at(kind: str, end: str) -> str:
    """Which of `KINDS` a hit, a bounce or a touch of the net at that end is."""
    return kind if kind == "net" else f"{end}_{kind}"


def kind_of(placed: CourtContact) -> str:
    return kind_at(placed.contact.kind, placed.side)


def _arcs() -> Iterator[tuple[Label, State, State]]:
    yield from ((Label(), state, state) for state in STATES)
    for (own, other), fate in product((ENDS, ENDS[::-1]), FATES):
        flying, landed = State(own, fate), State(own, fate, landed=True)
        replied, missed = ([State(end, "returned", down) for down in (False, True)] for end in (other, own))
        for role, befores in zip(HITS, (OVER, (*OVER, INCOMING), replied, missed), strict=True):
            yield from ((Label(f"{own}_hit", role, own, fate), before, flying) for before in befores)
        for end in ENDS if fate in ("out", "net") else [other]:
            yield Label(f"{end}_bounce", "landing", own, fate), flying, landed
            if fate in ("in", "out", "net"):
                yield Label(f"{end}_bounce", "rebound"), landed, landed
        if fate == "net":
            yield Label("net", "landing", own, fate), flying, landed
    yield from ((Label(f"{end}_bounce", "lead_in"), state, INCOMING) for end in ENDS for state in OVER)


LABELS = tuple(dict.fromkeys(label for label, _, _ in _arcs()))
ARCS = np.zeros((len(LABELS), len(STATES), len(STATES)))
"""1 where a label leads from one state to another."""
for _label, _before, _after in _arcs():
    ARCS[LABELS.index(_label), STATES.index(_before), STATES.index(_after)] = 1


def labels_with(**wanted: tuple[str | None, ...]) -> Bools:
    """Which of `LABELS` have one of the values given for each field."""
    return np.array([all(getattr(label, name) in values for name, values in wanted.items()) for label in LABELS])
