from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.doubles import on_doubles_court
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.tracking.positions import players_in_frames
from rallysdk.analysis.tracking.roster import make_roster
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.film import Film
from rallysdk.sports import TENNIS
from rallysdk.timeline.observations import OBSERVED_PEOPLE, OBSERVED_POSES
from rallysdk.timeline.schemas import BOX

CAMERA = broadcast_camera(TENNIS.court)
VIEWS = Views.fixed(CourtView(TENNIS, CAMERA))
RED, WHITE, BLUE, BLACK = ([130, 190, 170] * 2, [240, 128, 128] * 2, [90, 150, 70] * 2, [20, 128, 128] * 2)
NAMES = {"near": ["Ann"], "far": ["Bo"]}


def person(kit, x, y, *, sway=1.0, times_s=(0, 12), height_m=lambda time_s: 0, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for frame in range(30 * times_s[0], 30 * times_s[1], 6):
        feet = np.array([x + sway * np.sin(frame / 30), y - 0.2, height_m(frame / 30)])
        (u, v), tall = CAMERA.project(feet), 1.75 * CAMERA.px_per_m(feet)
        box = np.array([u - tall / 5, v - tall, u + tall / 5, v]) + rng.normal(0, 0.008 * tall, 4)
        rows.append({"frame": frame, **dict(zip(BOX, box, strict=True)), "score": 0.8, "kit": kit})
    return rows


def roster(*people, names=NAMES, cut_at_s=99):
    rows = OBSERVED_PEOPLE.from_rows(row for rows in people for row in rows).sort("frame")
    rows = rows.with_columns(time_s=pl.col("frame") / 30, take=(pl.col("frame") >= 30 * cut_at_s).cast(int))
    return make_roster(rows.drop("time_s", "take"), rows.unique("frame"), VIEWS, names)


def in_frames(found, poses=()):
    frames = pl.DataFrame({"frame": range(360)}, {"frame": pl.Int32}).with_columns(time_s=pl.col("frame") / 30, take=0)
    return players_in_frames(frames, found.keyframes, OBSERVED_POSES.from_rows(poses))


OFFICIALS = person(BLUE, 7, 0.5, sway=0), person(BLUE, -6.6, -0.5, sway=0), person(BLUE, 4, 18, sway=0)


def test_officials_are_never_players_even_when_alone():
    found = roster(*OFFICIALS, person(RED, 0, -12, times_s=(3, 12)), person(WHITE, 0, 15, times_s=(3, 12)))
    assert not found.doubles
    assert found.keyframes["time_s"].min() == 3
    depths = found.keyframes.group_by("player").agg(pl.col("y_m").mean().round(), pl.len()).sort("player")
    assert depths.rows() == [("Ann", -12, 45), ("Bo", 15, 45)]


@pytest.mark.parametrize(
    ("others", "names", "expected"),
    [
        pytest.param([], {}, ["Near player"], id="nobody"),
        pytest.param([person(BLUE, 0, 15, sway=3, times_s=(4, 7))], {}, ["Near player"], id="a passer-by"),
        pytest.param([person(RED, 0, 12, times_s=(35, 60))], {}, ["Near player"], id="they change ends"),
        pytest.param(
            [person(BLUE, 0, 16, sway=0.3, times_s=(0, 30))], {}, ["Near player", "Far player"], id="receiver"
        ),
        pytest.param([person(BLUE, 0, 15, times_s=(4, 7))], NAMES, ["Ann", "Bo"], id="an opponent is named"),
    ],
)
def test_someone_alone_has_no_opponent(others, names, expected):
    found = roster(person(RED, 0, -12, times_s=(0, 30)), *others, names=names)
    assert [player.name for player in found.players] == expected
    assert len(found.keyframes.filter(player=expected[0], side="near")) == 150


def test_a_head_is_no_opponent(real_corpus, analyzer):
    about = analyzer.analyze(real_corpus / "clips" / "tennis-indoor-dome-1.mp4").about
    assert [player.name for player in about.players] == ["Near player"]


def test_doubles_is_recognised_and_partners_keep_their_names_across_a_cut():
    first = [
        person(kit, x, y, times_s=(0, 6))
        for kit, x, y in ((RED, -2, -11), (BLUE, 2, -4), (WHITE, -2, 4), (BLACK, 2, 11))
    ]
    then = [
        person(kit, x, y, times_s=(6, 12))
        for kit, x, y in ((RED, 2, -4), (BLUE, -2, -11), (WHITE, -2, 4), (BLACK, 2, 11))
    ]
    found = roster(*OFFICIALS, *first, *then, names={}, cut_at_s=6)
    assert found.doubles
    assert found.keyframes.filter(player="Near player 1")["y_m"].round().unique(maintain_order=True).to_list() == [
        -11,
        -4,
    ]
    assert found.keyframes["player"].value_counts()["count"].to_list() == [60] * 4


@pytest.mark.parametrize("changed", [True, False])
def test_names_follow_the_people_through_a_change_of_ends(changed):
    near, far = (WHITE, RED) if changed else (RED, WHITE)
    before = person(RED, 0, -12, times_s=(0, 6)), person(WHITE, 0, 12, times_s=(0, 6))
    found = roster(*before, person(near, 0, -12, times_s=(6, 12)), person(far, 0, 12, times_s=(6, 12)), cut_at_s=6)
    assert found.keyframes.filter(player="Ann")["side"].to_list() == ["near"] * 30 + ["far" if changed else "near"] * 30
    assert found.warnings == []


def test_like_kit_is_flagged_where_a_swap_could_hide():
    found = roster(person(WHITE, 0, -12), person(WHITE, 0, 12), cut_at_s=6)
    assert found.warnings == ["Players wear such similar kit that their names may be swapped from 0:06 on."]


def test_someone_who_stands_and_jumps_covers_no_ground():
    def jump(time_s):
        return max(0, 0.45 - 4.9 * (time_s - 6) ** 2)

    rows = in_frames(roster(person(RED, 1, 9, sway=0, height_m=jump)))
    assert np.linalg.norm(np.diff(rows["x_m", "y_m"].to_numpy(), axis=0), axis=1).sum() < 0.3
    assert rows["y_m"].mean() == pytest.approx(9, abs=0.2)


def test_boxes_are_interpolated_and_an_absent_player_is_missing():
    rows = in_frames(roster(person(RED, 0, -12, times_s=(0, 4)), person(RED, 0, -12, times_s=(8, 12))))
    assert rows["box_source"].head(7).to_list() == ["measured", *["interpolated"] * 5, "measured"]
    assert rows.filter(pl.col("frame").is_between(121, 233)).is_empty()


def test_each_pose_says_where_it_came_from():
    keyframes = person(RED, 0, -12, sway=0)
    poses = [keyframes[index] | {"pose": [[600.0 + 12 * index, 500.0, 0.75]] * 17} for index in (0, 1)]
    rows = in_frames(roster(keyframes), poses).head(22)
    assert rows["pose_source"].to_list() == [
        "measured",
        *["interpolated"] * 5,
        "measured",
        *["carried"] * 12,
        *[None] * 3,
    ]
    assert rows["pose"][3][0].to_list() == pytest.approx([606, 500, 0.75], abs=0.3)
    assert rows["pose_age_s"][9] == pytest.approx(0.1)


def test_a_receiver_who_waits_far_back_is_still_the_player():
    waiting = person(WHITE, 0, 17.5, sway=0, times_s=(0, 5))
    coming = [row for step in range(7) for row in person(WHITE, 0, 17 - step, sway=0.2, times_s=(5 + step, 6 + step))]
    assert len(roster(*OFFICIALS, waiting, coming).keyframes) == 60


def test_a_change_of_ends_is_followed_while_ball_kids_stand_in():
    kids = person(BLUE, 3, -15, sway=0, times_s=(0, 40)), person(BLUE, -3, 15, sway=0, times_s=(0, 40))
    ann = person(RED, 0, -12, times_s=(0, 12)) + person(RED, 0, 12, times_s=(26, 40))
    bo = person(WHITE, 0, 12, times_s=(0, 15)) + person(WHITE, 0, -12, times_s=(23, 40))
    late = roster(*kids, ann, bo).keyframes.filter(pl.col("time_s") > 30)
    assert set(late["player", "side"].rows()) == {("Ann", "far"), ("Bo", "near")}


def test_one_name_at_each_end_means_singles():
    found = roster(person(RED, 0, -11), person(WHITE, 0, 11), person(BLUE, 3, -14.5), person(BLUE, -3, 14.5))
    assert found.keyframes.group_by("player").agg(pl.col("y_m").mean().round()).sort("player").rows() == [
        ("Ann", -11),
        ("Bo", 11),
    ]
    assert (found.doubles, "looks like doubles" in found.warnings[0]) == (False, True)


def hits_beside(*gaps_m):
    """A rally in which the ball is struck that far beside the tracked player."""
    pixels = [CAMERA.project(np.array([gap_m, -11, 1.0])) for gap_m in gaps_m]
    contacts = [Contact(0, 0, "hit", "near", 1, 0, pixel, 0, True) for pixel in pixels]
    return [Rally([ShotContacts(CourtContact(contact, "near", 0, -11, 0, 0, "Ann")) for contact in contacts], [])]


@pytest.mark.parametrize(
    ("others", "gaps_m", "names", "doubles"),
    [
        pytest.param([], [1] * 9, {}, False, id="singles"),
        pytest.param([], [1, 1, 4], {}, False, id="one hit is misplaced"),
        pytest.param([person(BLUE, 1, -15.5, sway=0.3)], [1] * 9, {}, False, id="a ball kid"),
        pytest.param([person(BLUE, 3, -4)], [1] * 9, {}, None, id="one partner is missed"),
        pytest.param([], [1, 4, 1, 1, -3, 1], {}, None, id="both are, but they hit"),
        pytest.param([person(BLUE, 3, -4)], [4, 4], NAMES, False, id="named as singles"),
        pytest.param([], [1] * 9, {"near": ["Ann", "Cy"]}, True, id="named as doubles"),
    ],
)
def test_two_tracked_players_are_singles_only_if_nothing_suggests_partners(others, gaps_m, names, doubles):
    found = roster(person(RED, 0, -11), person(WHITE, 0, 11), *others, names=names)
    assert on_doubles_court(found, hits_beside(*gaps_m), VIEWS) is doubles


def test_filmed_doubles_with_a_partner_out_of_sight_is_not_passed_as_singles(analyzer, tmp_path):
    film = Film.invent(TENNIS, ((3, "near", "in"),), per_side=2, seed=3)
    (point,) = film.points
    replace(film, points=[replace(point, players=point.players[:3])]).write(tmp_path / "a.mp4")
    about = analyzer.analyze(tmp_path / "a.mp4").about
    assert len(about.players) == 2
    assert any("may be doubles" in warning for warning in about.warnings)
