"""Whether the video's clock is that of the play."""

import polars as pl

from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.replays import median_acceleration_m_s2
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.flight import GRAVITY_M_S2

WRONG_CLOCK_SHARE = 0.25
"""The clock is wrong if this share of the flights says so. A broadcast's few replays stay below it."""
FLOATING_SHARE = 0.25
"""Of gravity. A real track mostly accelerations by more, and one at a quarter of the speed by a sixteenth of that."""


def contradicts_gravity(shots: pl.DataFrame, sightings: Sightings, views: Views) -> bool:
    """Judged by the fitted flights, or by the track, since very slow motion shows no contacts to fit between."""
    wrong, right = len(shots.filter(flight_null_reason="wrong_clock")), shots["launch_speed_kmh"].count()
    if wrong > WRONG_CLOCK_SHARE * (wrong + right):
        return True
    return 2 * right <= len(shots) and median_acceleration_m_s2(sightings, views) < FLOATING_SHARE * GRAVITY_M_S2
