"""Warnings about what an analysis could not do."""

import polars as pl

from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.geometry.view import GOOD_OFF_AXIS_DEG, MAX_OFF_AXIS_DEG, off_axis_deg
from rallysdk.sports import SPORTS
from rallysdk.statistics.per_frame import tracked_share
from rallysdk.timeline.spans import Span, padded
from rallysdk.timeline.timeline import Timeline
from rallysdk.video.faults import listed

LOW_COVERAGE = 0.4
"""High clears leave the picture for up to half of a short rally."""
SHORTEST_RALLY_S = 2.0
WRONG_CLOCK = (
    "The flights contradict gravity, as in slow motion, so speeds are left out and shots may be missing."
    " Give the rate that the video was filmed at with --capture-fps."
)


def quality_warnings(timeline: Timeline, found_sport: str | None) -> list[str]:
    sport = timeline.about.sport
    if found_sport is None or sport is None:
        return [
            "No tennis or badminton court was found, so there are no players or shots. Film from behind a baseline,"
            " with the court's lines in view; `rally court` checks a picture, and `rally analyze --point` marks"
            " the court by hand."
        ]
    if found_sport != sport:
        return [
            f"The court looks like a {found_sport} court, not a {sport} one. Analyse it again without naming the sport."
        ]
    return _of_position(timeline) + _of_tracking(timeline, sport)


def blocked_warnings(blocked: list[Span], sightings: Sightings, slowing: float) -> list[str]:
    """About the spans that are near play or could hide a whole rally. The video plays `slowing` times slower."""
    parts = [
        f"from {start_s * slowing:.1f} s to {end_s * slowing:.1f} s"
        for start_s, end_s in blocked
        if end_s - start_s > SHORTEST_RALLY_S or len(sightings.between(*padded(start_s, end_s)).frames)
    ]
    return [f"The view of the court is blocked {listed(parts)}: shots there may be missing."] if parts else []


def _of_position(timeline: Timeline) -> list[str]:
    """By the place in which the camera stood longest."""
    frames = pl.col("frame").shift(-1, fill_value=timeline.about.source.frames) - pl.col("frame")
    places = timeline.courts.select("camera_x_m", "camera_y_m", "camera_z_m", frames=frames).drop_nulls()
    stays = (
        places.group_by(pl.exclude("frames"), maintain_order=True).sum().sort("frames", maintain_order=True).collect()
    )
    angle = off_axis_deg(*stays.row(-1)[:3]) if len(stays) else 0
    if angle <= GOOD_OFF_AXIS_DEG:
        return []
    effect = (
        "calls, winners and the score cannot be trusted"
        if angle > MAX_OFF_AXIS_DEG
        else "winners may be missing or wrong"
    )
    return [
        f"The camera is {angle:.0f}° off the court's long axis, so shots may be missing, and {effect}."
        " Film from behind a baseline."
    ]


def _of_tracking(timeline: Timeline, sport: str) -> list[str]:
    name, (share, _) = SPORTS[sport].ball_name, tracked_share(timeline.frames, timeline.rallies)
    if share is None:
        return [f"No play was found: the {name} was not seen going back and forth."]
    if share < LOW_COVERAGE:
        return [f"The {name} was followed for only {share:.0%} of the rallies, so shots are likely to be missing."]
    return []
