from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.analysis.tracking.ball_track import track_ball
from rallysdk.analysis.tracking.curves import corner
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.sports import TENNIS
from rallysdk.timeline.observations import OBSERVED_BALLS, OBSERVED_FRAMES
from rallysdk.timeline.schemas import BOX, PLAYERS

COUNT = 60
FRAMES = np.arange(COUNT)
FLIGHT = np.column_stack([400 + 8.0 * FRAMES, 500 - 14.0 * FRAMES + 0.22 * FRAMES**2])
BOUNCE = np.column_stack([400 + 8.0 * FRAMES, 500 - 11.0 * np.abs(FRAMES - 30.4)])
VIEWS = Views.fixed(CourtView(TENNIS, broadcast_camera(TENNIS.court)))


def sightings(path, score=0.7, frames=FRAMES):
    return [{"frame": int(f), "x": path[f, 0], "y": path[f, 1], "score": score, "retracted": False} for f in frames]


def tracked(balls, *, repeats=(), cuts=(), views=VIEWS, boxes=()):
    frames = OBSERVED_FRAMES.from_rows(
        {"frame": f, "time_s": f / 30, "cut": f in cuts, "repeat": f in repeats} for f in range(COUNT)
    )
    players = PLAYERS.from_rows(
        {"frame": f, "side": side} | dict(zip(BOX, box, strict=True)) for f in range(COUNT) for side, box in boxes
    )
    table, _ = track_ball(frames, OBSERVED_BALLS.from_rows(balls).sort("frame"), views, (1280, 720), players)
    return table["ball_x", "ball_y"].to_numpy(), table


def test_a_still_logo_never_becomes_the_ball_however_well_it_scores():
    logo = sightings(np.tile((900.0, 80.0), (COUNT, 1)), 0.9)
    track, _ = tracked(logo + sightings(FLIGHT, 0.5, range(40)))
    np.testing.assert_allclose(track[:40], FLIGHT[:40], atol=0.01)
    assert np.isnan(track[40:]).all()


def test_the_next_courts_ball_loses_to_ours():
    next_court = np.column_stack([20 + 1.5 * FRAMES, 150 + 2.0 * FRAMES])
    track, _ = tracked(sightings(next_court, 0.7) + sightings(FLIGHT, 0.6))
    np.testing.assert_allclose(track, FLIGHT, atol=0.01)


PLAYER_BOXES = ("near", (370, 440, 420, 580)), ("far", (690, 130, 720, 200))
EXCHANGE = np.column_stack([np.interp(FRAMES, (0, 35, 60), axis) for axis in ((430, 680, 520), (500, 170, 420))])
HOPS = np.abs(np.cos(FRAMES / 9))
STRAYS = {
    "bouncing across": np.column_stack([900 - 8.0 * FRAMES, 440 - 70 * HOPS]),
    "rolling past the near player": np.column_stack([250 + 5.0 * FRAMES, 590 - FRAMES]),
    "rolling along the court": np.column_stack([800 + FRAMES, 250 + 2.5 * FRAMES]),
    "lobbed past nobody": np.column_stack([1000 - FRAMES, 450 - 300 * np.sin(FRAMES / 19)]),
}


@pytest.mark.parametrize("stray", STRAYS.values(), ids=STRAYS)
def test_a_clearer_stray_ball_is_never_followed_even_while_ours_is_hidden(stray):
    seen = [f for f in FRAMES if not 42 <= f < 54]
    track, _ = tracked(sightings(stray, 0.9) + sightings(EXCHANGE, 0.5, seen), boxes=PLAYER_BOXES)
    np.testing.assert_allclose(track[seen], EXCHANGE[seen], atol=0.01)
    assert np.isnan(track[42:54]).all()


def test_a_slow_ball_is_followed_when_it_is_the_only_one():
    rolling = STRAYS["rolling along the court"]
    np.testing.assert_allclose(tracked(sightings(rolling), boxes=PLAYER_BOXES)[0], rolling, atol=0.01)


@given(st.integers(0, 10**6))
def test_scattered_false_peaks_do_not_move_the_track(seed):
    rng = np.random.default_rng(seed)
    clutter = sightings(rng.uniform((0, 0), (1280, 720), (COUNT, 2)), 0.65, rng.choice(COUNT, 20, replace=False))
    np.testing.assert_allclose(tracked(sightings(FLIGHT, 0.55) + clutter)[0], FLIGHT, atol=0.01)


@pytest.mark.parametrize("path", [FLIGHT, BOUNCE], ids=["in flight", "across a bounce"])
def test_a_short_gap_is_filled_along_the_flight_and_marked(path):
    track, table = tracked(sightings(path, frames=[*range(29), *range(33, COUNT)]))
    np.testing.assert_allclose(track, path, atol=1.5)
    assert table.filter(ball_source="inferred")["frame"].to_list() == [29, 30, 31, 32]
    assert table.filter(pl.col("ball_confidence").is_null())["frame"].to_list() == [29, 30, 31, 32]


@pytest.mark.parametrize(("gap", "cuts"), [(range(20, 35), ()), (range(29, 31), (30,))], ids=["long", "over a cut"])
def test_other_gaps_stay_unknown(gap, cuts):
    _, table = tracked(sightings(FLIGHT, frames=[f for f in FRAMES if f not in gap]), cuts=cuts)
    assert table.filter(pl.col("ball_x").is_null())["frame"].to_list() == list(gap)


def test_a_repeated_frame_repeats_the_position():
    shown = FLIGHT[FRAMES - (FRAMES + 1) // 6]
    repeats = set(range(5, COUNT, 6))
    track, _ = tracked(sightings(shown, frames=[f for f in FRAMES if f not in repeats]), repeats=repeats)
    np.testing.assert_allclose(track, shown, atol=0.01)


@pytest.mark.parametrize("frames", [[], [7], [7, 8]])
def test_too_few_sightings_make_no_track(frames):
    assert np.isnan(tracked(sightings(FLIGHT, frames=frames))[0]).all()


def test_a_bounce_is_timed_between_frames():
    time_s, pixel, _ = corner(FRAMES / 30, BOUNCE, 1.0, 1 / 30)
    assert time_s * 30 == pytest.approx(30.4, abs=0.05)
    assert pixel == pytest.approx((400 + 8 * 30.4, 500), abs=0.6)


def test_a_logo_that_a_pan_carries_across_the_picture_is_not_the_ball():
    cameras = [replace(VIEWS.at(0).camera, yaw_rad=0.003 * frame) for frame in FRAMES]
    views = Views(FRAMES[::6], [CourtView(TENNIS, camera) for camera in cameras[3::6]])
    logo = np.array([camera.project(np.array([2.0, 18, 1])) for camera in cameras])
    assert np.isnan(tracked(sightings(logo), views=views)[0]).all()
    assert np.isfinite(tracked(sightings(logo))[0]).all()
