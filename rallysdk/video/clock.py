"""From a file's timestamps to a clock that only runs on.

Timestamps that go back, or leap ahead with nothing stored in between, were spliced, and the clock runs on as if they
had not. Any other gap is time that passed: dropped frames, a still screen, or damage.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_STEP_S = 10.0
MAX_STEP_BACK_S = 0.25
MIN_STEP_S = 1e-4
MIN_BYTES_A_SECOND = 4000
"""Even sound alone takes this much."""


class PacketInfo(NamedTuple):
    """A packet's decoding time, and its place in the file in bytes."""

    stamp_s: float
    start: int
    size: int


@dataclass
class Splices:
    """Finds them in the packets, without decoding."""

    found: list[tuple[float, float]] = field(default_factory=list)
    """The timestamps before and after each."""
    _last: PacketInfo | None = None

    def see(self, info: PacketInfo) -> None:
        last, self._last = self._last or info, info
        step_s, between = info.stamp_s - last.stamp_s, info.start - last.start - last.size
        if step_s < -MAX_STEP_BACK_S or step_s > max(MAX_STEP_S, between / MIN_BYTES_A_SECOND):
            self.found.append((last.stamp_s, info.stamp_s))

    def between(self, before_s: float, after_s: float) -> bool:
        """Whether one lies between two frames that follow each other."""
        if after_s - before_s > MAX_STEP_S:
            return any(start_s < after_s and before_s < end_s for start_s, end_s in self.found[-32:])
        return after_s - before_s < -MAX_STEP_BACK_S


@dataclass
class Clock:
    """Seconds since a file's first frame."""

    zero_s: float
    """The timestamp that is time zero, which each splice moves."""
    step_s: float
    """The last ordinary step between frames."""
    splices: Splices = field(default_factory=Splices)
    restarts: int = 0
    time_s: float = float("-inf")
    stamp_s: float | None = None

    def tick(self, stamp_s: float | None) -> bool:
        """Move on to the next frame, which may have no timestamp. Says whether it follows a splice."""
        before_s = self.stamp_s
        if stamp_s is None:
            stamp_s = self.zero_s if before_s is None else before_s + self.step_s
        spliced = before_s is not None and self.splices.between(before_s, stamp_s)
        if before_s is not None and spliced:
            self.zero_s += stamp_s - before_s - self.step_s
            self.restarts += stamp_s < before_s
        elif before_s is not None and 0 < stamp_s - before_s < MAX_STEP_BACK_S:
            self.step_s = stamp_s - before_s
        self.stamp_s, self.time_s = stamp_s, max(stamp_s - self.zero_s, self.time_s + MIN_STEP_S)
        return spliced


def without_outliers[Item](stamped: Iterable[tuple[Item, float | None]]) -> Iterator[tuple[Item, float | None]]:
    """A lone timestamp that is out of line with its neighbours is put halfway between them."""
    before_s, held = None, None
    for item, after_s in stamped:
        if held is not None:
            yield held[0], (before_s := _in_line(before_s, held[1], after_s))
        held = item, after_s
    if held is not None:
        yield held


def _in_line(before_s: float | None, stamp_s: float | None, after_s: float | None) -> float | None:
    if before_s is None or stamp_s is None or after_s is None or not 0 < after_s - before_s < MAX_STEP_S:
        return stamp_s
    return stamp_s if before_s < stamp_s <= after_s else (before_s + after_s) / 2
