import json
import shutil
import sys
from importlib.metadata import version

import cv2
import numpy as np
import pytest
from made_up_videos import marked, write_video

import rallysdk
from rallysdk import inference
from rallysdk.simulate import film as films
from rallysdk.sports import CORNER_NAMES, TENNIS
from rallysdk.vision.observer import Observer


def test_analyze_writes_a_folder_and_a_report_that_can_be_made_again(rally, short_film, tmp_path):
    status, out, _ = rally(
        "analyze", short_film[1], "--report", "out.html", "--near", "<b>Ann", "--sport", "Tennis", "--device", "cpu"
    )
    assert (status, out.splitlines()[0]) == (0, "Tennis: 1 rally, 3 shots, analysed on the CPU.")
    assert "&lt;b&gt;Ann" in (tmp_path / "out.html").read_text("utf-8")
    assert rally("report", "a.rally", "--report", "again/out.html")[0] == 0
    assert (tmp_path / "again/out.html").read_bytes() == (tmp_path / "out.html").read_bytes()


def test_two_videos_of_one_name_do_not_share_a_folder(rally, tmp_path):
    for day, frames in (("card", 3), ("friday", 4), ("card", 5), ("copy", 3)):
        (tmp_path / day).mkdir(exist_ok=True)
        assert rally("analyze", write_video(tmp_path / day / "match.mp4", [marked()] * frames))[0] == 0
    assert [len(rallysdk.load(name).frames) for name in sorted(tmp_path.glob("*.rally"))] == [4, 5, 3]


@pytest.fixture(scope="module")
def earlier_files(stored_match, tmp_path_factory):
    """A match folder with its report, a video, and some files that are none."""
    folder = tmp_path_factory.mktemp("earlier")
    shutil.copytree(stored_match, folder / "kept")
    write_video(folder / "a.mp4", [marked()] * 3)
    cv2.imwrite(folder / "photo.png", marked())
    for name, text in (("empty.mp4", ""), ("notes.txt", "notes")):
        (folder / name).write_text(text)
    rallysdk.load(stored_match).report(folder / "out.html")
    return folder


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.mp4"], "does not exist"),
        (["empty.mp4"], "is empty"),
        (["notes.txt"], "is not a video"),
        (["photo.png"], "is a picture"),
        (["kept"], "is not a file"),
        (["long" * 80], "too long"),
        (["out.html"], "is the video itself"),
        (["a.mp4", "--report", "notes.txt"], "must end in .html"),
        (["a.mp4", "--report", "notes.txt/out.html"], "cannot be written"),
        (["a.mp4", "--out", "a.mp4"], "not a match folder"),
        (["a.mp4", "--out", "notes.txt/out"], "cannot be written"),
        (["a.mp4", "--near", "Ann", "--far", "Ann"], "name of their own"),
        (["a.mp4", "--near", "A", "--near", "B", "--near", "C"], "at most two"),
        (["a.mp4", "--ball-model", "notes.txt"], "not an ONNX model"),
        (["a.mp4", "--ball-model", inference.MODELS / "court.onnx"], "not a ball model"),
        (["a.mp4", "--near", "Ann", "--hand", "Anne=left"], "who is not named"),
        (["a.mp4", "--near", "Ann", "--hand", "Ann=both"], "left or right"),
        (["a.mp4", "--score", "love all over"], "is not the score"),
        (["a.mp4", "--far", "Near player"], "called by default"),
        (["missing.mp4", "--report", "new/deep/out.html"], "does not exist"),
        (["a.mp4", "--line-tolerance-m", "12"], "from 0 to 1"),
        (["a.mp4", "--device", "cuda"], "CUDA cannot be used"),
    ],
)
def test_bad_input_gets_one_line_before_any_work_and_harms_nothing(
    rally, tmp_path, earlier_files, monkeypatch, arguments, cause
):
    shutil.copytree(earlier_files, tmp_path, dirs_exist_ok=True)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    monkeypatch.delattr(Observer, "observe")
    monkeypatch.setattr(inference, "cuda_obstacle", lambda: "there is no driver.")
    status, out, errors = rally("analyze", "--out", "kept", "--report", "out.html", "--force", *arguments)
    assert (status, out, errors.count("\n")) == (1, "", 1)
    assert cause in errors
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize(
    "arguments", [[], ["a.mp4", "--sport", "padel"], ["a.mp4", "--point", "far_left=1"], ["a.mp4", "--playable"]]
)
def test_wrong_usage_exits_with_2(rally, arguments):
    assert rally("analyze", *arguments)[0] == 2


def test_court_answers_a_line_a_file_and_goes_on_after_a_bad_one(rally, short_film, tmp_path):
    cv2.imwrite(tmp_path / "wall.png", marked())
    status, out, errors = rally("court", "--json", "missing.jpg", short_film[1], "wall.png")
    court, wall = map(json.loads, out.splitlines())
    assert (status, "missing.jpg" in errors) == (1, True)
    assert (court["sport"], wall["sport"], wall["corners"]) == ("tennis", None, None)
    np.testing.assert_allclose(court["corners"], short_film[0].camera.project(TENNIS.court.corners), atol=1)


def test_court_draws_given_points_and_judges_the_position(rally, short_film, tmp_path):
    cv2.imwrite(tmp_path / "bare.png", np.zeros((720, 1280, 3), np.uint8))
    camera = short_film[0].camera
    points = [
        f"--point={name.upper()}={x}, {y}"
        for name, (x, y) in zip(CORNER_NAMES, camera.project(TENNIS.court.corners), strict=True)
    ]
    status, out, _ = rally("court", "bare.png", "--sport", "tennis", *points)
    assert (status, "Usable, but the painted lines do not confirm the points" in out) == (0, True)
    x, y = camera.project(np.array([0, -3.0, 0])).round().astype(int)
    assert cv2.imread(tmp_path / "bare.court.jpg")[y, x - 1 : x + 2].max() > 100


def test_the_demo_says_that_it_is_simulated_and_spares_a_real_video(rally, tmp_path, monkeypatch):
    invent = films.Film.invent
    monkeypatch.setattr(films.Film, "invent", lambda sport: invent(sport, ((3, "near", "in"),)))
    status, out, _ = rally("demo", "--sport", "badminton")
    assert (status, "simulated" in out, "Badminton: 1 rally, 3 shots" in out) == (0, True, True)
    assert "simulated" in (tmp_path / "rally-demo/badminton.html").read_text("utf-8").lower()
    write_video(tmp_path / "tennis.mp4", [marked()])
    assert "no record of writing it" in rally("demo", "--out", ".")[2]


def test_eval_scores_a_users_labels(rally, short_film, tmp_path):
    film, rally_ = short_film[0], short_film[0].points[0].rally
    shutil.copy(short_film[1], tmp_path / "a.mp4")
    frames = np.arange(round(30 * rally_.hits[0].time_s), round(30 * rally_.hits[-1].time_s))
    for shift_px, low, high in ((0, 0.9, 1), (30, 0, 0.05)):
        rows = (
            f"{f},1,{x + shift_px},{y}"
            for f, (x, y) in zip(frames, film.camera.project(rally_.ball_m(frames / 30)), strict=True)
        )
        (tmp_path / "a_ball.csv").write_text("\n".join(["Frame,Visibility,X,Y", *rows]))
        assert low <= float(rally("eval", "a_ball.csv")[1].split()[-2]) <= high


def test_a_given_score_and_hand_reach_the_tables_and_the_report(rally, short_film, stored_match, tmp_path):
    shutil.copytree(stored_match, tmp_path / "match")
    given = "--near", "Ann", "--hand", "Ann=Left", "--format", "best of 3", "--score", "6-4 2-2 0-0, near serving"
    assert rally("analyze", short_film[1], "--out", "match", "--report", "out.html", *given)[0] == 0
    match = rallysdk.load("match")
    assert match.about.players[0].hand == "left"
    assert match.points["server", "winner", "score"].rows() == [("Ann", "Ann", "6-4 2-2 15-0")]
    assert match.statistics.filter(player="Ann", statistic="first_serves_in", set=2)["count", "of"].rows() == [(1, 1)]
    assert "6-4 2-2 15-0" in (tmp_path / "out.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_in_another_encoding_and_a_report_deep_inside_the_folder(rally, tmp_path):
    video = write_video(tmp_path / "a.mp4", [marked()] * 3).rename(tmp_path / "caf\udce9.mp4")
    assert rally("analyze", video, "--out", "match", "--report", "match/reports/day/out.html")[0] == 0
    assert rallysdk.load("match").about.source.name == video.name


def test_a_season_or_a_video_in_place_of_a_match_is_pointed_out(rally, stored_match, short_film, tmp_path):
    shutil.copytree(stored_match, tmp_path / "season/final")
    assert "such as season" in rally("report", "season", "--report", "a.html")[2]
    assert "is a file" in rally("clips", short_film[1])[2]


def test_the_version(rally):
    assert rally("--version")[:2] == (0, f"rallysdk {version('rallysdk')}\n")
