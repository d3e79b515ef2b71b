"""Whether the singles or the doubles sidelines count."""

import numpy as np

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import Rally
from rallysdk.analysis.tracking.roster import Roster
from rallysdk.analysis.tracking.views import Views

CHEST_M, REACH_M = 1.5, 2.0
"""A player hits the ball within this reach of their chest."""
UNREACHED_SHARE = 0.08
"""If more of the hits are out of reach, someone who is not tracked may be playing. Tracking faults make 2%."""
MAYBE_DOUBLES = (
    "Only one player at each end is tracked, but this may be doubles, so a ball that is in on one court and out on the"
    " other has no call. Analyse it again with --near and --far: once each for singles, or twice for doubles."
)


def on_doubles_court(roster: Roster, rallies: list[Rally], views: Views) -> bool | None:
    """None if it is tracked as singles, but the people or the hits suggest partners who were missed."""
    if roster.doubles or roster.declared:
        return roster.doubles
    hits = [shot.hit for rally in rallies for shot in rally.shots]
    gaps_m = np.array([_ball_from_chest_m(hit, views) for hit in hits if hit.player and hit.contact.seen])
    return None if roster.lone_pair or (gaps_m > REACH_M).sum() > max(1, UNREACHED_SHARE * len(gaps_m)) else False


def _ball_from_chest_m(hit: CourtContact, views: Views) -> float:
    """Across the picture, so never more than the true distance."""
    view, chest_m = views.at(hit.contact.frame), np.array([hit.x_m, hit.y_m, CHEST_M])
    assert view is not None
    return float(np.linalg.norm(view.camera.project(chest_m) - hit.contact.ball_px) / view.camera.px_per_m(chest_m))
