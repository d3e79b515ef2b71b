from dataclasses import replace

import cv2
import numpy as np
import pytest
from made_up_videos import as_frame

from rallysdk.errors import SettingsError
from rallysdk.inference import Model
from rallysdk.simulate.cameras import aimed_camera, broadcast_camera
from rallysdk.simulate.scene import Venue, draw_court
from rallysdk.sports import BADMINTON, CORNER_NAMES, TENNIS
from rallysdk.sports.sport import crosswise, lengthwise
from rallysdk.vision.court.finder import CourtNetwork, CourtTracker
from rallysdk.vision.court.given import given_court

SIZE = (1280, 720)
TV = broadcast_camera(TENNIS.court)


@pytest.fixture(scope="module")
def finder():
    return CourtNetwork(Model("court"))


def seen(court, camera, time_s=0.0, **venue):
    backdrop = np.full((camera.height_px, camera.width_px, 3), 60, np.uint8)
    return as_frame(cv2.GaussianBlur(draw_court(court, camera, Venue(**venue), backdrop), (0, 0), 0.6), time_s=time_s)


def miss_px(view, camera):
    truth = camera.project(view.sport.court.landmarks)
    return np.linalg.norm(view.camera.project(view.sport.court.landmarks) - truth, axis=1)[camera.shows(truth)].max()


@pytest.mark.parametrize(
    ("sport", "camera", "venue"),
    [
        pytest.param(TENNIS, TV, {}, id="television"),
        pytest.param(TENNIS, broadcast_camera(TENNIS.court, (640, 360)), {}, id="360p"),
        pytest.param(TENNIS, broadcast_camera(TENNIS.court, (1440, 1080)), {}, id="4:3"),
        pytest.param(
            TENNIS,
            aimed_camera(TENNIS.court, SIZE, (1, -18, 3), 1.1),
            {"neighbour_spacing_m": 15, "floor_m": (22, 19)},
            id="between courts",
        ),
        pytest.param(
            TENNIS,
            replace(aimed_camera(TENNIS.court, SIZE, (0, -17, 1.5), 1.3), distortion=-0.2),
            {},
            id="low, cropped, barrel",
        ),
        pytest.param(BADMINTON, broadcast_camera(BADMINTON.court), {}, id="badminton"),
        pytest.param(BADMINTON, aimed_camera(BADMINTON.court, SIZE, (4, -12, 4), 0.7), {}, id="oblique"),
        pytest.param(
            BADMINTON,
            broadcast_camera(BADMINTON.court),
            {"surface": (200, 165, 110), "surround": (200, 165, 110), "paint": (25, 25, 30)},
            id="black on wood",
        ),
    ],
)
def test_the_sport_and_the_whole_camera_are_found(finder, sport, camera, venue):
    view = finder.find(seen(sport.court, camera, **venue))
    assert view.sport is sport
    assert miss_px(view, camera) < 2
    assert view.camera.z_m == pytest.approx(camera.z_m, rel=0.1)
    assert view.error_px < 0.7


PADEL = replace(
    TENNIS.court,
    half_length_m=10,
    doubles_half_width_m=5,
    net_post_x_m=5,
    lines=(crosswise(-6.95, 5), crosswise(6.95, 5), lengthwise(0, -7.15, 7.15)),
)


@pytest.mark.parametrize(
    ("court", "camera"),
    [
        pytest.param(replace(TENNIS.court, lines=()), TV, id="no lines"),
        pytest.param(PADEL, broadcast_camera(PADEL), id="padel"),
        pytest.param(TENNIS.court, replace(TV, focal_px=6 * TV.focal_px, pitch_rad=0.46), id="close-up"),
        pytest.param(
            TENNIS.court,
            replace(TV, x_m=-14, y_m=-6, z_m=4, yaw_rad=1.57, pitch_rad=0.28, focal_px=1100),
            id="side view",
        ),
    ],
)
def test_no_court_is_forced_onto_other_things(finder, court, camera):
    assert finder.find(seen(court, camera)) is None


class Counting:
    def __init__(self, finder):
        self.finder, self.calls = finder, 0

    def find(self, frame, sport):
        self.calls += 1
        return self.finder.find(frame, sport)


def test_a_fit_is_kept_follows_a_pan_and_is_found_again_after_a_cut(finder):
    tracker = CourtTracker(counting := Counting(finder))
    first = tracker.update(seen(TENNIS.court, TV), cut=False)
    assert tracker.update(seen(TENNIS.court, TV, 0.2), cut=False) is first
    for step in range(1, 5):
        panned = replace(TV, yaw_rad=0.003 * step, focal_px=TV.focal_px * (1 + 0.004 * step))
        assert miss_px(tracker.update(seen(TENNIS.court, panned), cut=False), panned) < 1
    assert counting.calls == 1
    assert tracker.update(seen(replace(TENNIS.court, lines=()), TV), cut=True) is None
    other = aimed_camera(TENNIS.court, SIZE, (3, -22, 5), 0.8)
    assert miss_px(tracker.update(seen(TENNIS.court, other), cut=True), other) < 2


@pytest.mark.parametrize("pan_rad", [0, 0.002], ids=["fixed", "panning"])
def test_the_court_is_kept_while_someone_hides_it_and_the_support_says_so(finder, pan_rad):
    tracker, supports = CourtTracker(finder), []
    for step, hidden in enumerate([0, 500, 750, 500, 0]):
        frame = seen(TENNIS.court, camera := replace(TV, yaw_rad=pan_rad * step), 0.2 * step)
        frame.luma[:, :hidden] = 40
        view = tracker.update(frame, cut=False)
        assert miss_px(view, camera) < (4 if hidden else 1.5)
        supports.append(view.support)
    assert supports[2] < supports[1] < 0.75 * min(supports[0], supports[4])


def corners(offset_px=0):
    return dict(zip(CORNER_NAMES, map(tuple, TV.project(TENNIS.court.corners) + offset_px), strict=True))


def test_given_points_are_refined_on_paint_and_stand_alone_without_it():
    assert miss_px(given_court(corners(3), "tennis", SIZE).find(seen(TENNIS.court, TV)), TV) < 1
    assert miss_px(given_court(corners(), "tennis", SIZE).find(seen(replace(TENNIS.court, lines=()), TV)), TV) < 1


@pytest.mark.parametrize(
    ("points", "sport", "cause"),
    [
        (corners(), None, "need the sport"),
        (corners() | {"umpire": (1, 1)}, "tennis", "not a court point"),
        (dict(list(corners().items())[:3]), "tennis", "do not fit"),
        (dict(zip(CORNER_NAMES, list(corners().values())[::-1], strict=True)), "tennis", "do not fit"),
        (corners() | {"near_t": (100, 100)}, "tennis", "do not fit"),
    ],
)
def test_points_that_describe_no_court_are_refused(points, sport, cause):
    with pytest.raises(SettingsError, match=cause):
        given_court(points, sport, SIZE)
