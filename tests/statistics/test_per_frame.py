import numpy as np
import pytest

from rallysdk.statistics import per_frame as statistics
from rallysdk.timeline.schemas import FRAMES, PLAYERS, RALLIES


def rallies(*rows):
    return RALLIES.from_rows({"rally": n} | row for n, row in enumerate(rows, 1)).lazy()


def spanning(*spans):
    return rallies(*({"start_frame": start, "end_frame": end} for start, end in spans))


def clock(times_s):
    return FRAMES.from_rows({"frame": n, "time_s": time_s} for n, time_s in enumerate(times_s)).lazy()


def walk(x_by_frame, **fixed):
    fixed = {"player": "Ana", "side": "near", "y_m": -5.0} | fixed
    return [{"frame": frame, "x_m": x_m} | fixed for frame, x_m in x_by_frame.items()]


def table(*walks):
    return PLAYERS.from_rows(row for rows in walks for row in rows).lazy()


def test_without_play_nothing_is_measured():
    assert statistics.tracked_share(clock([0.0]), rallies()) == (None, 0)
    standing = table(walk({0: 1.0, 1: 2.0}))
    assert statistics.distances(standing, clock([0.0, 1.0]), rallies()).is_empty()
    assert statistics.coverage(standing, rallies(), cell_m=1).is_empty()


def test_tracking_counts_only_frames_in_rallies():
    sources = ["measured", "measured", "inferred", None, "measured", None]
    frames = FRAMES.from_rows({"frame": n, "ball_source": source} for n, source in enumerate(sources)).lazy()
    assert statistics.tracked_share(frames, spanning((1, 4))) == (0.75, 4)


@pytest.mark.parametrize(
    ("walks", "spans", "metres"),
    [
        pytest.param([walk({0: 0.0, 1: 2.0, 2: 0.0})], [(0, 2)], 4, id="there-and-back"),
        pytest.param([walk({0: 0.0}), walk({1: 3.0}, y_m=-1.0)], [(0, 1)], 5, id="diagonal"),
        pytest.param([walk({0: 1.0, 1: 1.0})], [(0, 1)], 0, id="standing-still"),
        pytest.param([walk({0: 0.0, 1: 1.0, 3: 5.0, 4: 6.0})], [(0, 4)], 2, id="out-of-view"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: None, 3: 5.0, 4: 6.0})], [(0, 4)], 2, id="position-unknown"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: 3.0, 3: 5.0, 4: 6.0})], [(0, 1), (3, 4)], 2, id="between-rallies"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: 5.0, 3: 6.0})], [(0, 1), (2, 3)], 2, id="rallies-back-to-back"),
        pytest.param([walk({0: 0.0, 1: 1.0}), walk({2: 1.0}, side="far", y_m=2.0)], [(0, 2)], 1, id="other-end"),
        pytest.param([walk({0: -8.0, 1: -7.0, 2: 8.0})], [(0, 2)], 1, id="faster-than-any-sprinter"),
    ],
)
def test_distance_at_a_frame_a_second(walks, spans, metres):
    moved = statistics.distances(table(*walks), clock(map(float, range(5))), spanning(*spans))
    assert moved["distance_m"].sum() == metres and not moved.is_empty()


@pytest.mark.parametrize("fps", [25, 60])
def test_jitter_is_not_running(fps):
    times_s = np.arange(4 * fps + 1) / fps
    shaky = walk(dict(enumerate(2 * times_s + 0.1 * (np.arange(len(times_s)) % 2))))
    moved = statistics.distances(table(shaky), clock(times_s), spanning((0, 4 * fps)))
    assert moved["distance_m"].item() == pytest.approx(8, abs=0.1)


def test_a_long_match_adds_up_for_each_player():
    ana, mei = walk({n: n % 2 * 3.0 for n in range(200)}), walk({0: 0.0, 1: 1.0}, player="Mei")
    players, played = table(ana, mei), spanning(*((n, n + 1) for n in range(0, 200, 2)))
    moved = statistics.distances(players, clock(map(float, range(200))), played)
    assert moved.rows() == [*(("Ana", rally, 3) for rally in range(1, 101)), ("Mei", 1, 1)]
    assert statistics.coverage(players, played, cell_m=1)["frames"].sum() == 202


def test_coverage_joins_both_ends_and_ignores_rests():
    near = walk({0: 1.2, 1: 1.7, 2: -0.1, 9: 4.0}, y_m=-5.2)
    far = walk({3: -1.2}, side="far", y_m=5.2)
    assert statistics.coverage(table(near, far), spanning((0, 3)), cell_m=1).rows() == [
        # player, rally, right, ahead, frames
        ("Ana", 1, -0.5, -5.5, 1),
        ("Ana", 1, 1.5, -5.5, 3),
    ]
