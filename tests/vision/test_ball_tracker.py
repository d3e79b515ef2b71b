"""The ball tracker, with a stand-in detector that finds the bright spots of a crop."""

import itertools
import json
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from made_up_videos import as_frame

from rallysdk.vision.backends import Backends
from rallysdk.vision.ball.crops import Triplet, detect_by_vote
from rallysdk.vision.ball.tracker import BallTracker, TrackerState
from rallysdk.vision.sampling import groups

NOBODY = np.empty((0, 4))


class Spots:
    multiple_px = 16

    def __init__(self, score=0.8):
        self.score, self.pixels = score, 0

    def peaks(self, crops):
        self.pixels += crops[..., 0].size
        peaks = np.zeros((len(crops), 3, 2, 3))
        for index in np.ndindex(len(crops), 3):
            for rank, centre in enumerate(cv2.connectedComponentsWithStats(crops[index][..., 0] // 200)[3][1:3]):
                peaks[index][rank] = *centre, self.score
        return peaks


def film(places, fps=30, others=()):
    for index, both in enumerate(itertools.zip_longest(places, others)):
        picture = np.zeros((360, 640, 3), np.uint8)
        for place in filter(None, both):
            cv2.circle(picture, place, 3, (255, 255, 255), cv2.FILLED)
        yield as_frame(picture, index, index / fps)


def follow(places, mode="smart"):
    """For each frame its row, or None; how each block was looked at; and the pixels that it took."""
    detector, frames = Spots(), list(film(places))
    recovery = BallTracker(Backends(None, None, None, detector, detector), mode, TrackerState())
    blocks = [Triplet(frames[start : start + 3], None, NOBODY) for start in range(0, len(frames), 3)]
    sighted = [found for block in blocks for found in recovery.step(block)]
    rows = {index: rows[0] for found in sighted for index, rows in found.detections().items() if rows}
    return [rows.get(frame.index) for frame in frames], [found.recovery for found in sighted], detector.pixels


def flight(count, y=180):
    return [(30 + 9 * index, y + index**2 // 40) for index in range(count)]


@pytest.mark.parametrize("mode", ["smart", "fast", "calibration"])
def test_every_mode_follows_a_flight(mode):
    rows, _, _ = follow(flight(60), mode)
    np.testing.assert_allclose([(row.x, row.y) for row in rows], flight(60), atol=0.6)


def test_tight_crops_run_ahead_of_a_fast_ball():
    """At 30 pixels a frame it leaves any crop that is not moved along its path. Only the first triplet is searched."""
    places = [(30 + 30 * index, 180) for index in range(15)]
    rows, recoveries, _ = follow(places, "fast")
    assert recoveries[1:] == ["tight"] * 4
    assert None not in rows


def test_the_modes_differ_in_when_they_search():
    (_, smart, smart_px), (_, fast, _), (_, always, always_px) = (
        follow(flight(60), m) for m in ("smart", "fast", "calibration")
    )
    assert (smart.count("tight"), fast.count("tight"), always.count("tight")) == (18, 16, 0)
    assert smart_px < always_px / 4


def test_smart_wins_a_lost_ball_back_at_once_and_fast_waits_for_its_timer():
    places = flight(6) + flight(24, y=40)[6:]
    assert None not in follow(places)[0]
    assert follow(places, "fast")[0][6:15] == [None] * 9


def test_idling_looks_less_but_misses_no_start_of_play():
    for pause in (150, 153, 156):
        rows, looks, _ = follow([None] * pause + flight(30))
        assert None not in rows[pause:]
        assert len(looks) < 0.7 * len(rows) / 3


def test_a_serve_is_found_although_it_was_hidden_when_idling_looked():
    for pause in range(150, 168, 3):
        places = [None] * pause + flight(45)
        places[pause + 9 : pause + 15] = [None] * 6
        assert None not in follow(places)[0][pause : pause + 9]


@pytest.mark.parametrize("first", [0, 7, 20, 33])
def test_a_second_ball_is_followed_from_its_first_frame_to_its_last(first):
    """It may come between two searches, and the first ball must not be dropped for it."""
    rolling, flying = [(600 - 4 * index, 330) for index in range(75)], [None] * first + flight(75 - first, y=40)[:60]
    frames, detector = list(film(rolling, others=flying)), Spots()
    tracker = BallTracker(Backends(None, None, None, detector, detector), "smart", TrackerState())
    results = [found for at in range(0, 75, 3) for found in tracker.step(Triplet(frames[at : at + 3], None, NOBODY))]
    rows = {index: rows for found in results for index, rows in found.detections().items()}
    for index, place in [*enumerate(rolling), *enumerate(flying)]:
        assert place is None or any(np.hypot(row.x - place[0], row.y - place[1]) < 1 for row in rows[index])
    assert [found.recovery for found in results].count("tight") > len(results) / 2
    assert TrackerState.from_json(json.loads(json.dumps(asdict(tracker.state)))) == tracker.state


def test_a_run_that_flits_about_is_retracted():
    flitting = [(300 + 25 * (index % 2), 180 + 3 * (index % 5)) for index in range(18)]
    assert all(row.retracted for row in follow(flitting)[0])
    assert not any(row.retracted for row in follow(flight(18))[0])


def test_a_second_model_votes_on_visibility():
    block = Triplet(list(film(flight(3))), None, NOBODY)
    scores = [
        detect_by_vote(Backends(None, None, None, Spots(), Spots(), voter), block, np.array([[39.0, 180]]))[
            ..., 2
        ].max()
        for voter in (None, Spots(0.0))
    ]
    assert scores == pytest.approx([0.8, 0.4])


@pytest.mark.parametrize(("fps", "step"), [(24, 1), (30, 1), (50, 2), (60, 2), (120, 4)])
def test_fast_video_is_thinned_but_every_frame_has_a_row(fps, step):
    found = list(groups(film(flight(48), fps)))
    assert [frame.index for group in found for frame in group.frames] == list(range(0, 48, step))
    assert [row.frame for group in found for row in group.decoded] == list(range(48))


def test_repeats_and_cuts_are_noticed():
    frames = list(film([flight(12)[index - (index == 5)] for index in range(12)]))
    for frame in frames[9:]:
        frame.luma[250:, :60] = 200  # someone is suddenly there
    rows = [row for group in groups(frames) for row in group.decoded]
    assert [row.frame for row in rows if row.repeat] == [5]
    assert [row.frame for row in rows if row.cut] == [9]
