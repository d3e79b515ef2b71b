"""The shipped event model, on tracks that the simulator makes."""

from dataclasses import replace

import numpy as np
import pytest

from rallysdk.analysis.contacts.detection import EventNetwork, find_contacts
from rallysdk.geometry.view import CourtView
from rallysdk.inference import Model
from rallysdk.simulate.athletes import athletes
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.repertoires import invent_rally
from rallysdk.simulate.tracker import observe
from rallysdk.sports import BADMINTON, TENNIS


@pytest.fixture(scope="module")
def network():
    return EventNetwork(Model("events"))


def watched(sport, seed, fps=30):
    rng = np.random.default_rng(seed)
    rally = invent_rally(sport, rng, shots=5)
    return rally, observe(rally, athletes(rally, rng), CourtView(sport, broadcast_camera(sport.court)), fps, rng)


@pytest.mark.parametrize("fps", [24, 30, 60])
@pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
def test_hits_are_timed_finer_than_a_frame_at_any_rate(network, sport, fps):
    errors_s = []
    for seed in range(8):
        rally, evidence = watched(sport, seed, fps)
        found = [contact for contact in find_contacts(evidence, network) if contact.confidence > 0.3]
        errors_s += [min(abs(c.time_s - hit.time_s) for c in found if c.side == hit.side) for hit in rally.hits]
    assert np.median(errors_s) < 0.015
    assert np.mean(np.array(errors_s) < 0.1) > 0.85


def test_a_serve_hidden_by_the_server_is_inferred(network):
    found = []
    for seed in range(12):
        rally, evidence = watched(BADMINTON, seed)
        serve_s = rally.hits[0].time_s
        seen = evidence.ball_s > serve_s + 0.25
        contacts = find_contacts(
            replace(evidence, ball_s=evidence.ball_s[seen], ball_px=evidence.ball_px[seen]), network
        )
        found.append(any(c.side == "near" and c.confidence > 0.25 and abs(c.time_s - serve_s) < 0.35 for c in contacts))
    assert np.mean(found) > 0.7
