import numpy as np
import pytest

from rallysdk.analysis import statistics
from rallysdk.timeline.schemas import FRAMES, PLAYERS, RALLIES, SHOTS


def shots(*rows):
    return SHOTS.from_rows({"hit_frame": n, "player": "Ana"} | row for n, row in enumerate(rows)).lazy()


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


def test_overview():
    played = rallies(
        {"shots": 2, "start_s": 1.0, "end_s": 3.0},
        {"shots": 5, "start_s": 10.0, "end_s": 16.0},
        {"shots": 5, "start_s": 20.0, "end_s": 24.0},
    )
    assert statistics.overview(shots({"close": True}, {"close": False}, {}), played) == statistics.Overview(
        rallies=3, shots=3, close_calls=1, rally_time_s=12, mean_rally_shots=4, longest_rally=2, longest_rally_shots=5
    )


def test_without_play_nothing_is_measured():
    assert statistics.overview(shots(), rallies()) == statistics.Overview(0, 0, 0, None, None, None, None)
    assert statistics.tracking(clock([0.0]), rallies()).share is None
    standing = table(walk({0: 1.0, 1: 2.0}))
    assert statistics.distances(standing, clock([0.0, 1.0]), rallies()).is_empty()
    assert statistics.coverage(standing, rallies(), cell_m=1).is_empty()


def test_tracking_counts_only_frames_in_rallies():
    sources = ["measured", "measured", "inferred", None, "measured", None]
    frames = FRAMES.from_rows({"frame": n, "ball_source": source} for n, source in enumerate(sources)).lazy()
    tracking = statistics.tracking(frames, spanning((1, 4)))
    assert (tracking, tracking.share) == (statistics.Tracking(frames=4, measured=2, inferred=1), 0.75)


@pytest.mark.parametrize(
    ("side", "end_m", "seen_m"),
    [
        pytest.param("near", (3.0, 9.0), (3, 9), id="deep-right-from-the-near-end"),
        pytest.param("far", (-3.0, -9.0), (3, 9), id="the-same-shot-from-the-far-end"),
        pytest.param("far", (1.0, 0.5), (-1, -0.5), id="short-of-the-net"),
        pytest.param("near", (None, None), (None, None), id="end-unseen"),
        pytest.param(None, (3.0, 9.0), (None, None), id="side-unknown"),
    ],
)
def test_placement_is_as_the_hitter_sees_it(side, end_m, seen_m):
    placed = statistics.placements(shots({"side": side, "end_x_m": end_m[0], "end_y_m": end_m[1]}))
    assert placed.select("right_m", "ahead_m").row(0) == seen_m


@pytest.mark.parametrize(
    ("call", "end_kind", "outcome"),
    [
        ("in", "bounce", "in"),
        ("out", "bounce", "out"),
        ("net", "net", "net"),
        (None, "next_hit", "played"),
        (None, "bounce", "unknown"),
        (None, None, "unknown"),
    ],
)
def test_outcome(call, end_kind, outcome):
    counts = statistics.outcomes(statistics.placements(shots({"call": call, "end_kind": end_kind}))).row(0, named=True)
    assert counts == {"player": "Ana", "shots": 1, "close": 0} | dict.fromkeys(statistics.OUTCOMES, 0) | {outcome: 1}


def test_speeds_keep_serves_apart_and_skip_untimed_shots():
    rally_shots = ({"planar_speed_kmh": speed} for speed in (40.0, 50.0, 60.0, 70.0, 130.0, None))
    serve = {"stroke": "serve", "planar_speed_kmh": 150.0}
    assert statistics.speeds(shots(*rally_shots, serve, {"player": "Mei"}))[:, :8].rows() == [
        # player, serve, shots, timed, lower quartile, median, upper quartile, fastest
        ("Ana", False, 6, 5, 50, 60, 70, 130),
        ("Ana", True, 1, 1, 150, 150, 150, 150),
        ("Mei", False, 1, 0, None, None, None, None),
    ]


def test_the_fastest_launch_is_not_a_doubtful_one():
    launches = ((200.0, 10.0), (250.0, 20.0), (300.0, 110.0), (None, None))
    table = shots(*({"launch_speed_kmh": speed, "launch_speed_error_kmh": error} for speed, error in launches))
    assert statistics.speeds(table)["fitted", "median_launch_kmh", "fastest_launch_kmh"].rows() == [(3, 250, 250)]


@pytest.mark.parametrize(
    ("walks", "spans", "metres", "seconds"),
    [
        pytest.param([walk({0: 0.0, 1: 2.0, 2: 0.0})], [(0, 2)], 4, 2, id="there-and-back"),
        pytest.param([walk({0: 0.0}), walk({1: 3.0}, y_m=-1.0)], [(0, 1)], 5, 1, id="diagonal"),
        pytest.param([walk({0: 1.0, 1: 1.0})], [(0, 1)], 0, 1, id="standing-still"),
        pytest.param([walk({0: 0.0, 1: 1.0, 3: 5.0, 4: 6.0})], [(0, 4)], 2, 2, id="out-of-view"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: None, 3: 5.0, 4: 6.0})], [(0, 4)], 2, 2, id="position-unknown"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: 3.0, 3: 5.0, 4: 6.0})], [(0, 1), (3, 4)], 2, 2, id="between-rallies"),
        pytest.param([walk({0: 0.0, 1: 1.0, 2: 5.0, 3: 6.0})], [(0, 1), (2, 3)], 2, 2, id="rallies-back-to-back"),
        pytest.param([walk({0: 0.0, 1: 1.0}), walk({2: 1.0}, side="far", y_m=2.0)], [(0, 2)], 1, 1, id="other-end"),
        pytest.param([walk({0: -8.0, 1: -7.0, 2: 8.0})], [(0, 2)], 1, 1, id="faster-than-any-sprinter"),
    ],
)
def test_distance_at_a_frame_a_second(walks, spans, metres, seconds):
    moved = statistics.distances(table(*walks), clock(map(float, range(5))), spanning(*spans))
    assert moved.select("distance_m", "followed_s").rows() == [(metres, seconds)]


@pytest.mark.parametrize("fps", [25, 60])
def test_jitter_is_not_running(fps):
    times_s = np.arange(4 * fps + 1) / fps
    shaky = walk(dict(enumerate(2 * times_s + 0.1 * (np.arange(len(times_s)) % 2))))
    moved = statistics.distances(table(shaky), clock(times_s), spanning((0, 4 * fps)))
    assert moved["distance_m"].item() == pytest.approx(8, abs=0.1)


def test_a_long_match_adds_up_for_each_player():
    ana, mei = walk({n: n % 2 * 3.0 for n in range(200)}), walk({0: 0.0, 1: 1.0}, player="Mei")
    players, played = table(ana, mei), spanning(*((n, n + 1) for n in range(0, 200, 2)))
    assert statistics.distances(players, clock(map(float, range(200))), played).rows() == [
        # player, distance, per rally, seconds followed, rallies
        ("Ana", 300, 3, 100, 100),
        ("Mei", 1, 1, 1, 1),
    ]
    assert statistics.coverage(players, played, cell_m=1)["frames"].to_list() == [100, 100, 1, 1]


def test_coverage_joins_both_ends_and_ignores_rests():
    near = walk({0: 1.2, 1: 1.7, 2: -0.1, 9: 4.0}, y_m=-5.2)
    far = walk({3: -1.2}, side="far", y_m=5.2)
    assert statistics.coverage(table(near, far), spanning((0, 3)), cell_m=1).rows() == [
        # player, right, ahead, frames, share
        ("Ana", -0.5, -5.5, 1, 0.25),
        ("Ana", 1.5, -5.5, 3, 0.75),
    ]


def test_partners_win_rallies_together():
    played = [(1, "Ana"), (4, "Bo"), (5, "Mei"), (8, None), (9, None)]
    results = statistics.rally_results(
        rallies(*({"shots": count, "winner": winner} for count, winner in played)),
        {"Ana": "Ana & Bo", "Bo": "Ana & Bo"},
    )
    assert statistics.rally_lengths(results) == [
        statistics.RallyLength(1, 4, rallies=2, won={"Ana & Bo": 2}, winner_unknown=0),
        statistics.RallyLength(5, 8, rallies=2, won={"Mei": 1}, winner_unknown=1),
        statistics.RallyLength(9, None, rallies=1, won={}, winner_unknown=1),
    ]
