"""Warnings about what an analysis could not do."""

from rallysdk.analysis.statistics import tracking
from rallysdk.sports import SPORTS
from rallysdk.timeline.timeline import Timeline

LOW_COVERAGE = 0.4
"""High clears leave the picture for up to half of a short rally."""
WRONG_CLOCK = (
    "The flights contradict gravity, as in slow motion, so speeds are left out and shots may be missing."
    " Give the rate that the video was filmed at with --capture-fps."
)


def shortfalls(timeline: Timeline, found_sport: str | None) -> list[str]:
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
    name, share = SPORTS[sport].ball_name, tracking(timeline.frames, timeline.rallies).share
    if share is None:
        return [f"No play was found: the {name} was not seen going back and forth."]
    if share < LOW_COVERAGE:
        return [f"The {name} was followed for only {share:.0%} of the rallies, so shots are likely to be missing."]
    return []
