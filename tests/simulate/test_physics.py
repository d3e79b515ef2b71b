import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.geometry.flight import GRAVITY_M_S2, launch_velocity
from rallysdk.simulate.rally import STEP_S, fly_in_steps
from rallysdk.simulate.repertoires import invent_rally
from rallysdk.sports import BADMINTON, SPORTS, TENNIS


@pytest.mark.parametrize(("sport", "terminal_m_s"), [(TENNIS, 23.0), (BADMINTON, 6.9)])
def test_a_dropped_ball_reaches_its_terminal_speed(sport, terminal_m_s):
    _, velocities = fly_in_steps(sport.ball, np.zeros(3), np.zeros(3), round(12 / STEP_S))
    assert -velocities[-1, 2] == pytest.approx(terminal_m_s, rel=0.02)


def test_a_serve_averages_84_percent_of_its_launch_speed_over_18_metres():
    path, _ = fly_in_steps(TENNIS.ball, np.zeros(3), np.array([0, 55.0, 0]), 240)
    assert 18 / (np.argmax(path[:, 1] >= 18) + 1) / STEP_S / 55 == pytest.approx(0.84, abs=0.01)


@given(st.sampled_from(list(SPORTS.values())), st.floats(2, 12), st.floats(0.3, 1.8))
def test_a_launch_arrives_where_it_was_aimed(sport, distance_m, flight_s):
    start, end, steps = np.array([1, -1, 2.0]), np.array([-1, distance_m - 1, 0]), round(flight_s / STEP_S)
    path, _ = fly_in_steps(
        sport.ball, start, launch_velocity(start, end, steps * STEP_S, sport.ball.drag_length_m, GRAVITY_M_S2), steps
    )
    np.testing.assert_allclose(path[-1], end, atol=0.01)


@given(st.sampled_from(list(SPORTS.values())), st.integers(1, 7), st.integers(0, 10**6))
def test_an_invented_rally_alternates_ends_and_clears_the_net(sport, shots, seed):
    rally = invent_rally(sport, np.random.default_rng(seed), shots=shots)
    assert [hit.side for hit in rally.hits] == (["near", "far"] * 4)[:shots]
    crossings = np.flatnonzero(np.diff(np.sign(rally.path_m[:, 1])))
    assert len(crossings) == shots
    assert (rally.path_m[crossings, 2] > sport.court.net_centre_height_m - 0.05).all()
