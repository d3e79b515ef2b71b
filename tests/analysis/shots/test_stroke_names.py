"""Strokes, hands, direction and depth, from made-up tables seen through a camera."""

import numpy as np
import polars as pl
import pytest

from rallysdk.analysis.shots.strokes import name_strokes
from rallysdk.analysis.shots.strokes.swings import swing_frames
from rallysdk.analysis.tracking.views import Views
from rallysdk.errors import SettingsError
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import aimed_camera, broadcast_camera
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.sports.skeleton import JOINTS, MIRRORED
from rallysdk.timeline.schemas import BOX, EVENTS, PLAYERS, SHOTS
from rallysdk.timeline.strokes import STROKE_COLUMNS

SIZE_PX = (1280, 720)
CAMERAS = {
    "broadcast": lambda court: broadcast_camera(court, SIZE_PX),
    "tripod": lambda court: aimed_camera(court, SIZE_PX, (0.5, -1.6 * court.half_length_m, 1.7), 1.0),
}


def body(ball, *moments, lean_m=0.0):
    """A right-hander before, at and after a hit, in metres to their right and above the ground. Each moment is their
    left wrist and their right one.
    """
    poses = []
    for wrists in moments:
        pose = dict.fromkeys(JOINTS, (lean_m, 1.65)) | {"ball": ball, "top": (-0.4, 1.8), "bottom": (0.4, 0)}
        for side, sign, wrist in zip(("left", "right"), (-1, 1), wrists, strict=True):
            shoulder = np.array([0.17 * sign + lean_m, 1.45 - 0.5 * sign * lean_m])
            arm = {"shoulder": shoulder, "elbow": (shoulder + wrist) / 2, "wrist": wrist}
            leg = {"hip": (0.11 * sign, 0.95), "knee": (0.2 * sign, 0.5), "ankle": (0.25 * sign, 0.08)}
            pose |= {f"{side}_{joint}": place for joint, place in (arm | leg).items()}
        poses.append(pose)
    return poses


FOREHAND = body((1.1, 1.0), [(-0.1, 1.3), (0.5, 1.0)], [(-0.3, 1.2), (0.6, 1.1)], [(-0.35, 1.3), (0.1, 1.5)])
BACKHAND = body((-0.8, 1.0), [(-0.4, 0.9), (-0.35, 0.9)], [(-0.4, 1.1), (-0.35, 1.1)], [(0.0, 1.5), (0.05, 1.5)])
HIGH = body((-0.1, 2.85), [(-0.3, 1.5), (0.3, 1.7)], [(-0.25, 1.2), (0, 2.1)], [(-0.3, 1.1), (0.1, 1.4)], lean_m=-0.15)


def with_ball(swing, ball):
    return [pose | {"ball": ball} for pose in swing]


def shot(swing=FOREHAND, from_net_m=12.5, **columns):
    return {"swing": swing, "from_net_m": from_net_m, "end_kind": "bounce", "hit_x_m": 1.5} | columns


def named(sport, *rally, first="near", left_handed=False, posed=True, hands=None, view="broadcast"):
    """Ann is at the near end and Bea at the far one, and they hit in turn unless a shot has its `side`."""
    camera, shots, events, players = CAMERAS[view](sport.court), [], [], []
    for number, given in enumerate(rally):
        side = given.get("side", "near" if (number % 2 == 0) == (first == "near") else "far")
        forwards, frame, x_m = 1 if side == "near" else -1, 25 * (number + 1), given["hit_x_m"]
        who, y_m = {"player": "Ann" if side == "near" else "Bea", "side": side}, -forwards * given["from_net_m"]
        across = -forwards if left_handed else forwards
        for step, moment in zip((-3, 0, 3), given["swing"], strict=True):
            px = {
                name: camera.project(np.array([x_m + across * beside_m, y_m + 0.4 * forwards * (name == "ball"), z_m]))
                for name, (beside_m, z_m) in moment.items()
            }
            pose = np.array([[*px[joint], 0.9] for joint in JOINTS])[list(MIRRORED) if left_handed else slice(None)]
            box = dict(zip(BOX, np.sort([px["top"], px["bottom"]], 0).ravel(), strict=True))
            players.append({"frame": frame + step, "pose": pose.tolist() if posed else None} | who | box)
        columns = {name: value for name, value in given.items() if name in SHOTS.columns}
        shots.append({"hit_frame": frame, "hit_time_s": frame / 25, "rally": 1, "hit_y_m": y_m} | who | columns)
        events.append({"frame": frame, "kind": "hit", "ball_x": px["ball"][0], "ball_y": px["ball"][1]})
    tables = SHOTS.from_rows(shots), EVENTS.from_rows(events), PLAYERS.from_rows(players).lazy()
    return name_strokes(*tables, Views.fixed(CourtView(sport, camera)), sport=sport, hands=hands)


@pytest.mark.parametrize("view", CAMERAS)
@pytest.mark.parametrize("first", ["near", "far"])
@pytest.mark.parametrize("hand", ["left", "right"])
def test_a_tennis_point_from_either_end_with_either_hand(first, hand, view):
    point = [
        ("serve", shot(HIGH, 11.8)),
        ("backhand", shot(BACKHAND)),
        ("forehand", shot()),
        ("forehand", shot(end_kind="next_hit")),
        ("volley", shot(BACKHAND, 4)),
        ("backhand", shot(BACKHAND, end_kind="next_hit")),
        ("overhead", shot(HIGH, 5)),
    ]
    shots, hands = named(TENNIS, *(row for _, row in point), first=first, left_handed=hand == "left", view=view)
    assert shots["stroke"].to_list() == [stroke for stroke, _ in point]
    assert 0.9 < shots["stroke_confidence"].mean() <= 1
    assert hands == {"Ann": hand, "Bea": hand}


@pytest.mark.parametrize(
    ("rally", "expected"),
    [
        pytest.param([shot()], "forehand", id="clip-starts-mid-rally"),
        pytest.param([shot(HIGH, 5)], "overhead", id="clip-starts-with-a-smash"),
        pytest.param([shot(), shot(HIGH, 11.8)], "overhead", id="smash-from-the-baseline"),
        pytest.param([shot(stroke="serve")], "serve", id="underarm-serve-already-seen"),
        pytest.param([shot(end_kind="next_hit"), shot()], "forehand", id="missed-bounce-at-the-baseline"),
        pytest.param([shot(), shot(from_net_m=3)], "forehand", id="drop-shot-run-down"),
        pytest.param([shot(with_ball(FOREHAND, (0, 1)))], "forehand", id="hit-timed-late"),
        pytest.param([shot(hit_y_m=None)], "forehand", id="feet-outside-the-picture"),
        pytest.param([shot(), shot(with_ball(FOREHAND, (4, 1)))], None, id="ball-out-of-reach"),
        pytest.param([shot(), shot(player=None)], None, id="hitter-unseen"),
    ],
)
def test_the_last_tennis_stroke(rally, expected):
    last = named(TENNIS, *rally).shots.row(-1, named=True)
    assert last["stroke"] == expected
    assert (last["stroke_confidence"] is None) == (expected is None)


def test_without_poses_the_hand_is_unknown_until_it_is_given():
    rally = shot(HIGH, 11.8), shot(), shot()
    assumed = named(TENNIS, *rally, posed=False)
    assert assumed.hands == {"Ann": None, "Bea": None}
    assert assumed.shots["stroke"].to_list() == ["serve", "forehand", "forehand"]
    given = named(TENNIS, *rally, posed=False, hands={"Bea": "left"})
    assert given.hands == {"Ann": None, "Bea": "left"}
    assert given.shots["stroke"].to_list() == ["serve", "backhand", "forehand"]
    assert given.shots["stroke_confidence"][1] > assumed.shots["stroke_confidence"][1]


@pytest.mark.parametrize(("frame", "time_s", "step"), [(500, 20, 3), (1200, 20, 7), (2400, 20, 14), (0, 0, 4)])
def test_a_swing_is_as_long_at_any_frame_rate(frame, time_s, step):
    assert swing_frames(frame, time_s) == (max(0, frame - step), frame, frame + step)


def test_a_hand_is_left_or_right():
    with pytest.raises(SettingsError, match="Ann must be left or right"):
        named(TENNIS, shot(), hands={"Ann": "both"})


@pytest.mark.parametrize("first", ["near", "far"])
@pytest.mark.parametrize("hand", ["left", "right"])
def test_a_badminton_rally_from_either_end_with_either_hand(first, hand):
    rally = [  # stroke, swing, feet across and from the net, seconds in the air
        ("serve", FOREHAND, 0.2, 2.5, 0.75),
        ("net", FOREHAND, -0.5, 2.4, 0.85),
        ("lift", FOREHAND, -0.8, 2.0, 1.5),
        ("clear", HIGH, 1.3, 5.8, 1.5),
        ("drop", HIGH, 1.3, 5.8, 0.9),
        ("lift", FOREHAND, -1.2, 2.6, 1.5),
        ("smash", HIGH, 1.0, 5.3, 0.4),
        ("net", FOREHAND, 1.4, 4.0, 0.95),
        (None, FOREHAND, 0.8, 2.2, None),
    ]
    rows = []
    for number, (_, swing, x_m, from_net_m, flight_s) in enumerate(rally[:-1]):
        forwards, receiver = (1 if (number % 2 == 0) == (first == "near") else -1), rally[number + 1]
        end = {"end_kind": "next_hit", "end_x_m": receiver[2], "end_y_m": forwards * receiver[3]}
        rows.append(shot(swing, from_net_m, hit_x_m=x_m, flight_s=flight_s, **end))
    shots, hands = named(BADMINTON, *rows, first=first, left_handed=hand == "left")
    assert shots["stroke"].to_list() == [row[0] for row in rally[:-1]]
    assert hands["Ann" if first == "near" else "Bea"] == hand  # who plays most of the high strokes
    assert set(hands.values()) <= {hand, None}
    assert named(BADMINTON, *rows[3:], first="far" if first == "near" else "near").shots["stroke"][0] == "clear"


@pytest.mark.parametrize(
    ("sport", "x_m", "y_m", "columns", "expected"),
    [
        pytest.param(TENNIS, -3.0, 10.5, {}, ("cross", "deep"), id="deep-cross-court"),
        pytest.param(TENNIS, 3.0, 8.0, {}, ("straight", "mid"), id="down-the-line"),
        pytest.param(TENNIS, -1.0, 6.0, {}, ("middle", "short"), id="inside-the-service-line"),
        pytest.param(TENNIS, -3.0, 6.0, {"stroke": "serve"}, ("cross", None), id="serve"),
        pytest.param(TENNIS, -3.0, 4.0, {"end_kind": "next_hit"}, ("cross", None), id="volleyed"),
        pytest.param(TENNIS, 3.0, 0.0, {"call": "net"}, (None, None), id="netted"),
        pytest.param(TENNIS, None, None, {"end_kind": None}, (None, None), id="end-unseen"),
        pytest.param(BADMINTON, 2.0, 6.0, {}, ("straight", "deep"), id="back-corner"),
        pytest.param(BADMINTON, -0.8, 2.5, {}, ("middle", "mid"), id="lands"),
        pytest.param(BADMINTON, -0.8, 2.5, {"end_kind": "next_hit"}, ("cross", "short"), id="met-with-a-lunge"),
    ],
)
def test_direction_and_depth_from_the_right_of_the_court(sport, x_m, y_m, columns, expected):
    shots, _ = named(sport, shot(from_net_m=6, end_x_m=x_m, end_y_m=y_m, **columns))
    assert shots["direction", "depth"].row(0) == expected


@pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
def test_no_play_gives_an_empty_table(sport):
    tables = SHOTS.from_rows(), EVENTS.from_rows(), PLAYERS.from_rows().lazy(), Views(np.array([0]), [None])
    shots, hands = name_strokes(*tables, sport=sport)
    assert shots.is_empty() and hands == {}
    assert shots.select(*STROKE_COLUMNS).schema == pl.Schema({n: c.dtype for n, c in STROKE_COLUMNS.items()})
