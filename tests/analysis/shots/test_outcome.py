"""How the measured calls change the decoder's reading of a tennis serve and its return."""

import math
from dataclasses import replace

import numpy as np
import pytest

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.shots.outcome import outcome
from rallysdk.analysis.shots.shot import Shot
from rallysdk.sports import TENNIS

SERVE, RETURN = Shot(0, 0, None, "near", 1, -12, "serve"), Shot(30, 1, None, "far", -3, 12)
RETURN_WINS = [[0, 0, 0, 0], [1, 0, 0, 0]]
MAYBE_A_FAULT = [[0, 0.4, 0, 0], [0.6, 0, 0, 0]]


def landed(shot, margin_m):
    return replace(shot, call="in" if margin_m > 0 else "out", margin_m=margin_m, landing_error_m=0.05)


@pytest.mark.parametrize(
    ("endings", "serve", "last", "confidence", "likely"),
    [
        pytest.param(RETURN_WINS, SERVE, landed(RETURN, 0.2), 1, "far_wins", id="in"),
        pytest.param(RETURN_WINS, SERVE, landed(RETURN, -0.2), 1, "near_wins", id="measured out"),
        pytest.param(RETURN_WINS, SERVE, replace(RETURN, call="net"), math.nan, "near_wins", id="its flight is netted"),
        pytest.param(RETURN_WINS, landed(SERVE, -0.2), landed(RETURN, 1), 1, "fault", id="a long serve sent back"),
        pytest.param(MAYBE_A_FAULT, landed(SERVE, 0.2), landed(RETURN, 1), 1, "far_wins", id="the serve was in"),
        pytest.param(
            MAYBE_A_FAULT, replace(SERVE, call="in", call_corrected=True), RETURN, 1, "far_wins", id="by a correction"
        ),
    ],
)
def test_the_outcome_follows_the_calls(endings, serve, last, confidence, likely):
    touch = CourtContact(Contact(2, 60, "bounce", None, confidence, 0, np.zeros(2), 0, True), "near", 0, -9, 0, 2)
    found = outcome(Rally([ShotContacts(None, [touch])], [], np.array(endings, float)), [serve, last], TENNIS)
    assert getattr(found, likely) > 0.9
    assert sum(vars(found).values()) == pytest.approx(1, abs=1e-4)
