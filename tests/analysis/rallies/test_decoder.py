from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.calls import call_landing, target_area
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.sightings import Touch, detected
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.timeline.timeline import Player


@pytest.mark.parametrize(
    ("sport", "doubles", "serve_from_x_m", "landing", "expected", "close"),
    [
        pytest.param(TENNIS, False, None, (0, 6), "in", False, id="mid-court"),
        pytest.param(TENNIS, False, None, (-5, 6), "out", False, id="alley in singles"),
        pytest.param(TENNIS, True, None, (-5, 6), "in", False, id="alley in doubles"),
        pytest.param(TENNIS, False, None, (0, 11.9), "in", True, id="touches the baseline"),
        pytest.param(TENNIS, False, None, (0, 11.98), "out", True, id="just long"),
        pytest.param(TENNIS, False, None, (0, -3), "out", False, id="own half"),
        pytest.param(TENNIS, False, 1, (-2, 5), "in", False, id="serve to the diagonal box"),
        pytest.param(TENNIS, False, 1, (2, 5), "out", False, id="serve to the wrong box"),
        pytest.param(TENNIS, False, 1, (0.02, 5), "in", True, id="serve on the centre line"),
        pytest.param(TENNIS, False, 1, (-2, 7), "out", False, id="long serve"),
        pytest.param(TENNIS, True, 1, (-5, 5), "out", False, id="doubles serve in the alley"),
        pytest.param(BADMINTON, False, 1, (-1, 1.5), "out", False, id="short service"),
        pytest.param(BADMINTON, False, 1, (-1, 6.3), "in", False, id="deep singles service"),
        pytest.param(BADMINTON, True, 1, (-1, 6.3), "out", False, id="deep doubles service"),
        pytest.param(BADMINTON, True, 1, (-2.8, 4), "in", False, id="wide doubles service"),
    ],
)
def test_calls(sport, doubles, serve_from_x_m, landing, expected, close):
    area = target_area(sport.court, from_side="near", doubles=doubles, serve_from_x_m=serve_from_x_m)
    call = call_landing(sport, area, np.array(landing), np.empty((0, 2)))
    assert (call.call, call.close) == (expected, close)


def test_a_call_within_its_own_error_is_close_and_a_tolerance_widens_the_court():
    area = target_area(TENNIS.court, from_side="far", doubles=False)
    assert call_landing(TENNIS, area, np.array([0, -11.5]), np.array([[0, -12.1]])).close
    assert call_landing(TENNIS, area, np.array([0, -12.0]), np.empty((0, 2)), tolerance_m=0.12).call == "in"


def play(sport, *script, cut_s=99, doubles=False, seen_s=(), looks_served=(), decoded=True):
    """Each entry is (seconds, `serve`, `hit`, `bounce` or `net`, x, y) and perhaps a confidence. `seen_s` are the
    times at which the ball was seen.
    """
    view, contacts = CourtView(sport, broadcast_camera(sport.court)), []
    for time_s, what, x, y, *confidence in script:
        kind, side = "hit" if what == "serve" else what, "far" if y > 0 else "near"
        pixel = view.camera.project(np.array([x, y, 0.0]))
        contact = Contact(time_s, round(30 * time_s), kind, side, *confidence or [0.9], what == "serve", pixel, 0, True)
        contacts.append(CourtContact(contact, side, x, y, int(time_s > cut_s), time_s, side))
    builder = ShotBuilder(sport, Views.fixed(view), doubles)
    lone_shot = Rally([ShotContacts(placed, contacts[1:]) for placed in contacts[:1]], [])
    played = builder.fit(RallyDecoder(sport, bool(doubles)).rallies(contacts) if decoded else [lone_shot])
    builder = replace(builder, sightings=Sightings(times_s=np.array(seen_s)))
    events, shots, rallies = builder.tables(played, looks_served)
    return (
        events,
        shots,
        score_match(shots, rallies, [Player(end, end) for end in ("near", "far")], sport).rallies,
    )


SERVE = (10.0, "serve", 1, -12), (10.5, "bounce", -2, 5), (11.0, "hit", -3, 12)


def test_a_hit_is_paired_with_its_bounce():
    _, shots, _ = play(TENNIS, *SERVE, (12.0, "bounce", 2, -9))
    assert shots["stroke", "call", "end_kind", "landing_x_m", "landing_y_m"].rows() == [
        ("serve", "in", "bounce", -2, 5),
        (None, "in", "bounce", 2, -9),
    ]
    assert shots["span_m"][0] == pytest.approx(17.26, abs=0.01)
    assert shots["planar_speed_kmh"][0] == pytest.approx(124.3, abs=0.1)


def test_a_volleyed_ball_ends_at_the_next_hit_and_has_no_call():
    _, shots, _ = play(TENNIS, *SERVE, (11.7, "hit", 0, -3), (12.3, "bounce", 3, 6))
    assert shots["call", "end_kind", "end_y_m", "landing_y_m"].row(1) == (None, "next_hit", -3, None)


@pytest.mark.parametrize(
    ("ending", "call", "winner"),
    [
        pytest.param([(12.0, "bounce", 2, -9), (13.0, "bounce", 3, -16)], "in", "far", id="winner"),
        pytest.param([(12.0, "bounce", 2, -9)], "in", None, id="video ends first"),
        pytest.param([(12.0, "bounce", 2, -13)], "out", "near", id="long"),
        pytest.param([(12.0, "bounce", 2, -11.97)], "out", None, id="too close to say"),
        pytest.param([(11.6, "net", 0, 0)], "net", "near", id="net"),
        pytest.param([(12.0, "bounce", 2, -13), (12.4, "hit", 2, -15)], "out", "near", id="long, and knocked back"),
        pytest.param([], None, None, id="lost"),
    ],
)
def test_endings(ending, call, winner):
    _, shots, rallies = play(TENNIS, *SERVE, *ending)
    assert (shots["call"].to_list(), rallies["server", "winner"].rows()) == (["in", call], [("near", winner)])


def test_a_faulted_tennis_serve_loses_nothing_yet_but_a_badminton_one_does():
    assert play(TENNIS, (10, "serve", 1, -12), (10.5, "bounce", -2, 8))[2]["winner"].to_list() == [None]
    assert play(BADMINTON, (10, "serve", 1, -2.4), (11, "bounce", -1, 1.2))[2]["winner"].to_list() == ["far"]


@pytest.mark.parametrize(
    ("kind", "seen_s", "landing", "call"),
    [
        pytest.param("serve", (0.5, 1.1), (-1, 1.2), "out", id="a short serve, seen from the hand"),
        pytest.param("serve", (1.1, 1.2), (-1, 1.2), None, id="or a net shot, if the track starts at the hit"),
        pytest.param("hit", (0.5, 1.1), (-1, 1.2), None, id="or if only its stroke looks like a serve"),
        pytest.param("hit", (0.5, 1.1), (1, 4), None, id="the wrong box, or a good return"),
        pytest.param("hit", (0.5, 1.1), (-1, 4), "in", id="good either way"),
        pytest.param("hit", (0.5, 1.1), (-1, 7.5), "out", id="long either way"),
    ],
)
def test_what_may_be_the_return_of_a_missed_serve_is_not_called_a_service_fault(kind, seen_s, landing, call):
    script = (1, kind, 0.5, -2.6), (2, "bounce", *landing)
    _, shots, _ = play(BADMINTON, *script, seen_s=seen_s, looks_served=[1] * (kind == "hit"), decoded=False)
    assert shots["stroke", "call", "landing_y_m"].rows() == [("serve", call, pytest.approx(landing[1]))]
    assert (shots["margin_m"][0] is None) == (call is None)


@pytest.mark.parametrize(
    ("x_m", "singles", "doubles", "unknown"),
    [(3, "in", "in", "in"), (4.8, "out", "in", None), (6, "out", "out", "out")],
)
def test_a_ball_in_the_alley_has_no_call_while_it_may_be_doubles(x_m, singles, doubles, unknown):
    calls = [play(TENNIS, *SERVE, (12, "bounce", x_m, -9), doubles=one)[1]["call"][1] for one in (False, True, None)]
    assert calls == [singles, doubles, unknown]


def test_every_bounce_of_a_dead_ball_is_a_row():
    events, _, _ = play(TENNIS, *SERVE, (12, "bounce", 2, -3), (12.7, "bounce", 2, -6), (13.2, "bounce", 2, -8))
    assert events["kind"].to_list() == ["hit", "bounce", "hit", "bounce", "bounce", "bounce"]


def test_bouncing_before_the_serve_and_knocking_the_ball_back_make_no_shots():
    routine, knock = [(7, "bounce", 1, -12), (7.6, "bounce", 1, -12)], [(22, "hit", 4, 14), (24, "bounce", 1, -8)]
    events, shots, _ = play(TENNIS, *routine, *SERVE, (12.0, "bounce", 2, -13), *knock)
    assert (len(shots), events["time_s"].min(), events["time_s"].max()) == (2, 10, 12)


def test_a_weak_hit_counts_only_where_the_rally_needs_one():
    script = [
        (10, "serve", 0, -2),
        (11, "hit", 0, 2, 0.1),
        (12, "hit", 0, -2),
        (13, "hit", 0, 5),
        (14, "bounce", 0, -5),
        (14.5, "hit", 0, -5, 0.1),
    ]
    assert play(BADMINTON, *script)[1]["hit_time_s"].to_list() == [10, 11, 12, 13]


def test_an_impossible_speed_is_null_with_a_reason():
    _, shots, _ = play(TENNIS, (10, "serve", 1, -12), (10.15, "bounce", -2, 5))
    assert shots["planar_speed_kmh", "null_reason"].row(0) == (None, "implausible")


CONTACTS = st.tuples(
    st.floats(0, 20),
    st.sampled_from(["serve", "hit", "hit", "bounce", "net"]),
    st.floats(-6, 6),
    st.floats(-14, 14),
    st.floats(0.04, 1),
)


@given(st.sampled_from([TENNIS, BADMINTON]), st.lists(CONTACTS, max_size=30))
def test_any_contacts_give_tables_that_agree(sport, script):
    events, shots, rallies = play(sport, *sorted(script))
    assert events["time_s"].is_sorted()
    assert events.filter(kind="hit")["time_s"].to_list() == shots["hit_time_s"].to_list()
    assert rallies["shots"].sum() == len(shots)
    assert (shots["flight_s"].drop_nulls() > 0).all()
    assert (shots["planar_speed_kmh"].is_null() == shots["null_reason"].is_not_null()).all()


def test_a_bounce_counts_when_the_rally_runs_on_through_a_seeming_cut():
    _, shots, _ = play(TENNIS, *SERVE, (12.0, "bounce", 2, -9), cut_s=10.2)
    assert shots["call"].to_list() == ["in", "in"]


def test_a_landing_before_a_cut_ends_the_rally_however_soon_play_resumes():
    first = (10, "serve", 1, -2.4), (11, "hit", 0, 2), (12, "bounce", 1, -3)
    second = [(12.6 + index, "hit" if index else "serve", 0.5, 2 if index % 2 else -2) for index in range(4)]
    assert play(BADMINTON, *first, *second, cut_s=12.3)[2]["shots"].to_list() == [2, 4]


@pytest.mark.parametrize(
    ("y_m", "call"),
    [pytest.param(0.8, "net", id="at the foot of the net"), pytest.param(8, None, id="from a return that was missed")],
)
def test_a_bounce_on_the_hitters_own_side(y_m, call):
    _, shots, _ = play(TENNIS, *SERVE, (12.0, "bounce", 1, y_m))
    assert shots["call"].to_list() == ["in", call]


def test_sound_tips_a_doubtful_hit():
    view, contacts = CourtView(BADMINTON, broadcast_camera(BADMINTON.court)), []
    for index, confidence in enumerate((0.9, 0.9, 0.9, 0.45)):
        touch = Touch(10 + index, "hit" if index else "serve", 0.5, 2.4 if index % 2 else -2.4)
        contacts.append(detected(touch, view, (touch.x_m, touch.y_m), (touch.x_m, touch.y_m, 1), confidence))
    loud, silent = (RallyDecoder(BADMINTON).rallies(contacts, heard=np.array([0, 0, 0, last])) for last in (6, -6))
    assert [len(rally.shots) for rally in (*loud, *silent)] == [4, 3]
