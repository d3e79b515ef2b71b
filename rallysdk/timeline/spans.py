"""The stretches of a recording that show rallies or shots."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rallysdk.arrays import Bools
from rallysdk.timeline.timeline import Timeline

LEAD_S = 1.5
"""Shown before the first hit: the toss, or the backswing."""
TAIL_S = 1.5
"""Shown after the last contact."""


class Span(NamedTuple):
    start_s: float
    end_s: float


def padded(start_s: float, end_s: float) -> Span:
    return Span(max(0.0, start_s - LEAD_S), end_s + TAIL_S)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start_s <= joined[-1].end_s:
            joined[-1] = Span(joined[-1].start_s, max(joined[-1].end_s, span.end_s))
        else:
            joined.append(span)
    return joined


def within(spans: list[Span], times_s: ArrayLike) -> Bools:
    """Which of the times lie in one of the spans, which are in order and do not overlap."""
    bounds_s = np.reshape(spans, (-1, 2))
    return np.asarray(bounds_s[:, 0].searchsorted(times_s, "right") > bounds_s[:, 1].searchsorted(times_s))


def rally_spans(timeline: Timeline) -> list[Span]:
    """All the play, padded."""
    return merged(padded(*times_s) for times_s in timeline.rallies.select("start_s", "end_s").collect().iter_rows())
