"""Replays, and times when the view is blocked."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.blocking import find_blocked_spans, is_hidden
from rallysdk.analysis.tracking.replays import find_replays
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.pipeline.warnings import blocked_warnings
from rallysdk.simulate.cameras import aimed_camera, broadcast_camera
from rallysdk.sports import TENNIS
from rallysdk.timeline.spans import Span

SIZE, TAKE_FRAMES = (1280, 720), 150
TV = CourtView(TENNIS, broadcast_camera(TENNIS.court))
LOW = CourtView(TENNIS, aimed_camera(TENNIS.court, SIZE, (3, -22, 4), 0.8))


def clock(count, cuts=()):
    frames = np.arange(count)
    return pl.DataFrame({"frame": frames, "time_s": frames / 30, "cut": np.isin(frames, cuts)})


def volleys_m(times_s, across_m):
    """From end to end in 1.2 s, under gravity."""
    since_s = times_s % 1.2
    along_m = 20 * np.abs(times_s / 1.2 % 2 - 1) - 10
    return np.column_stack([across_m * np.sin(times_s), along_m, 1 + 4.905 * since_s * (1.2 - since_s)])


def replayed_takes(*takes, dissolved=False):
    """Each take is a speed, a view and how wide its rally ranges."""
    times_s, starts = np.arange(TAKE_FRAMES) / 30, TAKE_FRAMES * np.arange(len(takes))
    pixels = [view.camera.project(volleys_m(0.5 + speed * times_s, wide_m)) for speed, view, wide_m in takes]
    frames = clock(TAKE_FRAMES * len(takes), () if dissolved else starts[1:])
    views = Views(starts, [view for _, view, _ in takes])
    if dissolved:
        views = Views(np.array([0, TAKE_FRAMES, TAKE_FRAMES + 3]), [takes[0][1], None, takes[1][1]])
    sightings = Sightings(frames["frame"].to_numpy(), frames["time_s"].to_numpy(), np.concatenate(pixels))
    return [round(span.start_s / 5) for span in find_replays(sightings, frames, views, SIZE)]


@pytest.mark.parametrize(
    ("takes", "replays"),
    [
        pytest.param([(1, TV, 3), (0.5, TV, 3), (1, TV, -2)], [1], id="half speed"),
        pytest.param([(1, TV, 3), (0.5, LOW, 3), (0.25, TV, 3)], [1, 2], id="twice, once from another camera"),
        pytest.param([(1, TV, 3), (0.75, TV, 3)], [1], id="only a little slower"),
        pytest.param([(1, TV, 3), (0.75, TV, -2)], [], id="a gentler rally"),
        pytest.param([(1, TV, 3), (1, LOW, -2)], [], id="live from another camera"),
        pytest.param([(1, TV, 3), (1, TV, 3)], [], id="a loop"),
        pytest.param([(0.25, TV, 3), (0.25, TV, -2)], [], id="slow throughout"),
    ],
)
def test_replays_are_the_takes_that_show_play_more_slowly(takes, replays):
    assert replayed_takes(*takes) == replays


def test_a_replay_may_follow_a_dissolve():
    assert replayed_takes((1, TV, 3), (0.5, TV, 3), dissolved=True) == [1]


def hidden(share):
    return replace(TV, support=1 - share)


@pytest.mark.parametrize(
    ("views", "cuts", "blocked"),
    [
        pytest.param({0: TV, 60: hidden(0.3), 66: hidden(0.6), 90: TV}, (), [(1.7, 3.3)], id="a passer-by"),
        pytest.param({0: TV, 60: None, 90: TV}, (), [(1.7, 3.3)], id="a covered lens"),
        pytest.param({0: hidden(0.4), 30: TV}, (), [], id="a picture that sharpens"),
        pytest.param({0: TV, 60: hidden(0.2), 90: TV}, (), [], id="a player on the lines"),
        pytest.param({0: TV, 60: None, 90: TV}, (60, 90), [], id="a cut to a close-up"),
        pytest.param({0: TV, 60: None, 400: TV}, (), [], id="a dissolve to a close-up"),
        pytest.param({0: TV, 60: None, 90: replace(LOW, support=0.6)}, (), [], id="a camera that is moved"),
        pytest.param({0: TV, 60: hidden(0.3)}, (), [], id="dusk"),
        pytest.param({0: None}, (), [], id="no court"),
    ],
)
def test_the_view_is_blocked_while_the_same_camera_sees_far_less_of_the_lines(views, cuts, blocked):
    found = find_blocked_spans(Views(np.array(list(views)), list(views.values())), clock(3000, cuts))
    assert [tuple(np.round(span, 2)) for span in found] == blocked


def test_a_contact_in_a_blocked_view_counts_only_if_the_ball_is_seen_coming_to_it():
    frames = np.r_[0:75, 100:150, 200:230]
    sightings, blocked = Sightings(frames, frames / 30, np.zeros((len(frames), 2))), [Span(2, 4)]
    hidden_at = {2.3: False, 2.9: True, 3.45: True, 3.8: False, 5.8: False}
    assert {time_s: is_hidden(time_s, blocked, sightings) for time_s in hidden_at} == hidden_at


def test_the_warning_has_the_videos_times_and_leaves_out_a_moment_between_rallies():
    play = Sightings(np.array([30]), np.array([1.0]), np.zeros((1, 2)))
    (warning,) = blocked_warnings([Span(2, 3), Span(20, 21), Span(30, 36)], play, slowing=2)
    assert "blocked from 4.0 s to 6.0 s, from 60.0 s to 72.0 s:" in warning
