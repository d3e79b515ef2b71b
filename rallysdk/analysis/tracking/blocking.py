"""Find when something hid the court, as someone does who walks past the lens."""

import itertools

import numpy as np
import polars as pl

from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.timeline.spans import Span, merged, within

BLOCKED_SHARE = 0.75
"""The view is blocked while less than this share shows of the lines that did before."""
SAME_VIEW_M = 0.5
"""A camera has stayed put if the court has moved less than this in the picture, at the net's scale."""
MARGIN_S = 0.3
"""The ball may be hidden this long before and after so much of the lines is."""
SEEN_STEPS_S = (-0.35, -0.2, -0.06, 0.06)
"""A contact is in sight if the ball is seen between each of these times from it and the next."""
MAX_BLOCKED_S = 60.0
"""Lines that stay faint for longer are in shade or under dust."""
MAX_COVERED_S = 5.0
"""A court that is gone for longer, with no cut, was dissolved away."""


def find_blocked_spans(views: Views, clock: pl.DataFrame) -> list[Span]:
    """`clock` is `OBSERVED_FRAMES`."""
    frames, times_s, cuts = clock["frame"].to_numpy(), clock["time_s"].to_numpy(), clock["cut"].cum_sum().to_numpy()
    bounds = frames.searchsorted([*views.first_frames, frames[-1]]).clip(max=len(frames) - 1)
    spans = [Span(*pair) for pair in itertools.pairwise(times_s[bounds].tolist())]
    shown = [(number, view) for number, view in enumerate(views.views) if view]
    blocked, best_support = [], 0.0
    for (earlier, before), (later, after) in itertools.pairwise(shown):
        gap = Span(spans[earlier].end_s, spans[later].start_s)
        uncut = cuts[bounds[later]] == cuts[max(0, bounds[earlier + 1] - 1)]
        if uncut and gap.end_s - gap.start_s < MAX_COVERED_S and _is_same_view(before, after):
            best_support = max(best_support, before.support)
            blocked += [gap] * (later > earlier + 1)
            blocked += [spans[later]] * (0 < after.support < BLOCKED_SHARE * best_support)
        else:
            best_support = 0
    spans = merged(Span(max(0, start_s - MARGIN_S), min(end_s + MARGIN_S, times_s[-1])) for start_s, end_s in blocked)
    return [span for span in spans if span.end_s - span.start_s < MAX_BLOCKED_S]


def is_hidden(time_s: float, blocked: list[Span], sightings: Sightings) -> bool:
    """Whether a contact at that time cannot be trusted. A ball that comes out from behind someone looks newly hit."""
    return (
        bool(within(blocked, time_s))
        and not np.diff(sightings.times_s.searchsorted(np.add(time_s, SEEN_STEPS_S))).all()
    )


def _is_same_view(before: CourtView, after: CourtView) -> bool:
    moved_px = np.linalg.norm(after.corners_px[:2] - before.corners_px[:2], axis=1)
    return bool(moved_px.max() < SAME_VIEW_M * before.px_per_m)
