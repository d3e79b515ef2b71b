import pytest

from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.statistics.definitions import endings, placement, played_shots
from rallysdk.statistics.match import totals
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.schemas import RALLIES, SHOTS


def played(*shots, role="point", **point):
    """One rally, in which Ana and Mei hit in turn."""
    rows = [
        {"hit_frame": n, "rally": 1, "shot": n, "player": ("Mei", "Ana")[n % 2]} | s for n, s in enumerate(shots, 1)
    ]
    return played_shots(
        POINTS.from_rows([{"point": 1, "rally": 1} | point]),
        SHOTS.from_rows(rows),
        RALLIES.from_rows([{"rally": 1, "point": 1, "role": role}]),
    )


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
    assert played({"side": side, "end_x_m": end_m[0], "end_y_m": end_m[1]})["right_m", "ahead_m"].row(0) == seen_m


IN, VOLLEYED, CLOSE = {"call": "in"}, {"end_kind": "next_hit"}, {"call": "in", "close": True}


@pytest.mark.parametrize(
    ("shots", "point", "outcomes"),
    [
        pytest.param([IN, VOLLEYED, IN], {"ending": "winner", "ended_by": "Ana"}, ["in", "in", "winner"], id="winner"),
        pytest.param([IN], {"ending": "ace", "ended_by": "Ana"}, ["winner"], id="ace"),
        pytest.param([IN, CLOSE], {"ending": "out", "ended_by": "Mei"}, ["in", "out"], id="the-score-says-out"),
        pytest.param([IN, {"end_kind": "bounce"}, {}], {}, ["in", None, None], id="unseen"),
        pytest.param([{"call": "net"}, IN], {"role": "fault"}, ["net"], id="a-reply-to-a-fault"),
        pytest.param([IN, {"call": "out"}, {}], {}, ["in", "out", None], id="out-and-knocked-back"),
        pytest.param([{"call": "out"}, IN, IN], {}, [None, "in", "in"], id="out-but-both-played-on"),
        pytest.param([{"call": "out"}, IN, IN], {"role": "fault"}, ["out"], id="a-fault-that-was-played-on"),
        pytest.param([IN], {"role": "fault"}, [None], id="a-fault-is-no-good-serve"),
        pytest.param([IN, IN], {"role": "let"}, [], id="let"),
        pytest.param([IN, IN], {"role": "other"}, [], id="warm-up"),
    ],
)
def test_outcomes(shots, point, outcomes):
    assert played(*shots, **point)["outcome"].to_list() == outcomes


def test_a_net_shot_that_goes_out_is_not_an_error_into_the_net():
    samples = endings(played({"stroke": "net", "call": "out"}, ending="out", ended_by="Ana"), BADMINTON)
    counts = dict(totals(samples)["statistic", "count"].rows())
    assert counts == {"winners": 0, "errors": 1, "errors_out": 1, "errors_net": 0, "errors_net_shot": 1}


def test_an_unreturned_badminton_serve_is_a_winner():
    samples = endings(played({"stroke": "serve", "call": "in"}, ending="ace", ended_by="Ana"), BADMINTON)
    assert samples.filter("passed")["statistic"].to_list() == ["winners", "winners_serve"]


@pytest.mark.parametrize(
    ("x_m", "zone"), [(0.2, "t"), (-1.3, "t"), (1.45, "body"), (-2.7, "body"), (2.8, "wide"), (-4.1, "wide")]
)
def test_a_service_box_is_cut_into_thirds_of_137_centimetres(x_m, zone):
    serve = played({"stroke": "serve", "call": "in", "end_kind": "bounce", "end_x_m": x_m})
    assert placement(serve, TENNIS).filter("passed")["statistic"].to_list() == [f"serves_{zone}"]


@pytest.mark.parametrize(
    ("y_m", "zone"), [(-2.0, "front"), (3.9, "front"), (6.4, "mid"), (-8.0, "rear"), (13.0, "rear")]
)
def test_a_winner_counts_in_the_third_of_the_court_that_it_was_hit_from(y_m, zone):
    winner = played({"call": "in", "hit_y_m": y_m}, ending="winner", ended_by="Ana")
    assert endings(winner, TENNIS).filter("passed")["statistic"].to_list() == ["winners", f"winners_{zone}"]
