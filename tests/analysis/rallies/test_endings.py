"""Simulated rallies through the tracker's faults, the event model and the decoder."""

import numpy as np
import pytest

from rallysdk.analysis.contacts.detection import EventNetwork
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.rally import ENDINGS, ENDS
from rallysdk.analysis.rallies.surroundings import surroundings
from rallysdk.geometry.view import CourtView
from rallysdk.inference import Model
from rallysdk.simulate.aftermath import chasing, in_play
from rallysdk.simulate.athletes import athletes
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.rally import Aim, play
from rallysdk.simulate.tracker import observe
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.training.rallies.examples import placed_contacts
from rallysdk.training.rallies.recordings import Recording, between

SERVES = {
    TENNIS: ((1, -11.6, 2.8), Aim((-2, 5, 0), 0.45, 3.0, returned_at_m=12)),
    BADMINTON: ((0.5, -2.2, 1.1), Aim((-1, 2.5, 1.0), 0.9)),
}
SEEDS = range(7)


def played(sport, rng, *aims):
    serve_m, serve = SERVES[sport]
    return play(sport, serve_m, [serve, *aims], rng)


def decoded(rally, players, until_s, rng):
    view = CourtView(rally.sport, broadcast_camera(rally.sport.court))
    evidence = between(observe(rally, players, view, 30, rng), 0, until_s)
    takes = np.zeros(len(evidence.frames), int)
    contacts = list(placed_contacts(Recording(evidence, takes, []), EventNetwork(Model("events"))))
    around = surroundings(evidence, takes, np.array([placed.time_s for placed in contacts]))
    return RallyDecoder(rally.sport).rallies(contacts, around)


def chance(rallies, end, ending):
    return rallies[-1].endings[ENDS.index(end), ENDINGS.index(ending)] if rallies else 0


@pytest.mark.parametrize(
    ("sport", "aim", "ending"),
    [
        pytest.param(TENNIS, Aim((3.3, -9, 0), 0.8, 3), "in", id="a winner, without its second bounce"),
        pytest.param(TENNIS, Aim((1, -13.5, 0), 1.1), "out", id="long"),
        pytest.param(TENNIS, Aim((0, 0, 0.6), 0.6), "net", id="netted"),
        pytest.param(BADMINTON, Aim((2, -5, 0), 0.9), "in", id="a shuttle in"),
        pytest.param(BADMINTON, Aim((3.5, -5, 0), 1.2), "out", id="a shuttle wide"),
        pytest.param(BADMINTON, Aim((0, 0, 1.3), 0.6), "net", id="a shuttle netted"),
    ],
)
def test_a_returns_fate_is_read_though_the_video_stops_soon_after(sport, aim, ending):
    chances = []
    for rng in map(np.random.default_rng, SEEDS):
        rally = played(sport, rng, aim)
        assert in_play(rally, served=True, doubles=False)[1] == ending
        until_s = rally.hits[-1].time_s + aim.flight_s + 0.7
        chances.append(chance(decoded(rally, chasing(rally, rng, 1), until_s, rng), "far", ending))
    assert np.median(chances) > 0.8


def test_a_ball_that_is_about_to_be_returned_is_no_winner():
    chances = []
    for rng in map(np.random.default_rng, SEEDS):
        rally = played(TENNIS, rng, Aim((3.3, -9, 0), 1.0, 3, returned_at_m=13), Aim((0, 8, 0), 1.0))
        chances.append(chance(decoded(rally, athletes(rally, rng), rally.hits[-1].time_s - 0.05, rng), "far", "in"))
    assert np.median(chances) < 0.5
