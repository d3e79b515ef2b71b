"""An example for the rally network: what it reads, and the labels that agree with what is known to have happened."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rallysdk.analysis.rallies.grammar import HITS, KINDS, OPENINGS, labels_with
from rallysdk.analysis.rallies.moments import Moments
from rallysdk.analysis.rallies.rally import ENDINGS
from rallysdk.arrays import Bools, Floats

MATCH_WITHIN_S = 0.2
SURE_TOUCH = 0.9
IGNORED, ANY_HIT = labels_with(role=(None,)), labels_with(role=HITS)


@dataclass(frozen=True)
class TrueRally:
    contacts: list[tuple[float, str]]
    """Times, and names from `KINDS`."""
    served: bool | None
    """None if it is not known."""
    endings: tuple[str, ...] = ENDINGS
    """Those that the last shot may have had."""


@dataclass(frozen=True)
class Example:
    features: Floats
    possible: Bools
    """(moments, `LABELS`), as is `true`."""
    true: Bools


def true_labels(moments: Moments, rallies: Sequence[TrueRally], *, touches_known: bool = True) -> Bools:
    """(moments, `LABELS`). A rally whose last hit has no candidate ends `unseen`."""
    true = np.tile(IGNORED if touches_known else ~ANY_HIT, (len(moments), 1))
    for rally in rallies:
        found = _matched(moments, rally)
        hits = [index for index, (_, kind) in enumerate(rally.contacts) if kind.endswith("hit")]
        seen = [index for index in hits if index in found]
        for index, end in pairwise([*hits, len(rally.contacts)]):
            if index not in found:
                continue
            roles = HITS[2:] if index != seen[0] else OPENINGS if rally.served is None else ("first",)
            fates = ("returned",) if index != seen[-1] else rally.endings if index == hits[-1] else ("unseen",)
            roles = ("serve",) if index == 0 and rally.served else roles
            true[found[index]] = labels_with(kind=(rally.contacts[index][1],), role=roles, fate=fates)
            if not touches_known and _sure_touch_follows(moments, found[index], found.values()):
                true[found[index] + 1] &= ~IGNORED
            for touch in range(index + 1, end) if index + 1 in found else ():
                if touch in found:
                    role = "landing" if touch == index + 1 else "rebound"
                    true[found[touch]] = labels_with(kind=(rally.contacts[touch][1],), role=(role,))
        if seen and seen[0] - 1 in found and rally.contacts[seen[0] - 1][1].endswith("bounce"):
            true[found[seen[0] - 1]] = labels_with(role=("lead_in",))
    return true


def _sure_touch_follows(moments: Moments, hit: int, hits: Collection[int]) -> bool:
    """Where only hits are labelled, the event model labels the touch that comes next, if it is sure."""
    if hit + 1 == len(moments) or hit + 1 in hits:
        return False
    following = moments.contacts[moments.likeliest[hit + 1]].contact
    return bool(following.kind != "hit" and following.confidence > SURE_TOUCH)


def _matched(moments: Moments, rally: TrueRally) -> dict[int, int]:
    """The moment of each true contact that has a candidate."""
    found = dict[int, int]()
    for index, (time_s, kind) in enumerate(rally.contacts):
        apart_s = np.where(moments.rivals[:, KINDS.index(kind)] >= 0, np.abs(moments.times_s - time_s), np.inf)
        apart_s[: max(found.values(), default=-1) + 1] = np.inf
        if apart_s.min() < MATCH_WITHIN_S:
            found[index] = int(apart_s.argmin())
    return found
