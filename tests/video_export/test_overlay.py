"""What is drawn on the video, and the two commands."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import rallysdk
from rallysdk.cli.commands import app
from rallysdk.errors import OutputError
from rallysdk.geometry.camera import on_ground
from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.typesetting import text_mask
from rallysdk.video.reader import Video
from rallysdk.video_export.annotations import AnnotationReader
from rallysdk.video_export.clips import write_overlay
from rallysdk.video_export.overlay import BALL, RING, TEAM_COLOURS, Overlay


@pytest.fixture(scope="module")
def timeline(stored_match):
    return rallysdk.load(stored_match).timeline


@pytest.fixture
def labels(monkeypatch):
    """Every text that is drawn."""
    texts = []
    monkeypatch.setattr(
        "rallysdk.video_export.canvas.text_mask", lambda text, size: texts.append(text) or text_mask(text, size)
    )
    return texts


def painted(timeline, time_s, size=(1280, 720), **options):
    picture = np.zeros((size[1], size[0], 3), np.uint8)
    Overlay(timeline, size, **options).paint(picture, time_s)
    return picture


def has(picture, pixel, colour, within=1):
    x, y = np.round(pixel).astype(int)
    near = picture[y - within : y + within + 1, x - within : x + within + 1].astype(int)
    return np.abs(near - colour).max(-1).min() < 70


def test_every_bounce_is_marked_in_the_picture_and_on_the_mini_court(timeline, short_film):
    bounces = timeline.events.filter(kind="bounce").collect().head(3)
    picture = painted(timeline, bounces["time_s"][-1] + 0.1)
    places_m = bounces["x_m", "y_m"].to_numpy()
    assert [has(picture, pixel, BALL) for pixel in short_film[0].camera.project(on_ground(places_m))] == [True] * 3
    px_per_m = 110 / (1.35 * 11.885)
    middle = (1264 - 1.45 * 5.485 * px_per_m, 126)
    assert [has(picture, middle + place * (px_per_m, -px_per_m), BALL) for place in places_m] == [True] * 3
    assert not has(painted(timeline, 2.0), middle + places_m[0] * (px_per_m, -px_per_m), BALL)


def test_a_hidden_bounce_is_shown_as_estimated(timeline, labels):
    after_s = timeline.events.filter(kind="bounce").collect()["time_s"][0] + 0.1
    painted(timeline, after_s)
    assert not any("estimated" in text for text in labels)
    painted(replace(timeline, events=timeline.events.with_columns(source=pl.lit("inferred"))), after_s)
    assert any(text.startswith("in") and text.endswith("estimated") for text in labels)


@pytest.mark.parametrize("scale", [1, 1.5])
def test_the_ball_and_the_players_are_drawn_where_they_are_in_that_frame(timeline, scale):
    frame = timeline.frames.filter(frame=112).collect().row(0, named=True)
    picture = painted(timeline, frame["time_s"], (int(1280 * scale), int(720 * scale)))
    ring = np.array([frame["ball_x"], frame["ball_y"]]) + RING * np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
    assert all(has(picture, scale * pixel, BALL) for pixel in ring)
    for side, pose in timeline.players.filter(frame=112).collect()["side", "pose"].rows():
        assert has(picture, scale * np.array(pose[11][:2]), TEAM_COLOURS[side], within=2)


def test_the_score_changes_when_a_point_ends_and_later_minutes_are_read(labels):
    match = simulated_timeline("badminton", names=["</script><b>", "=1+1", '#read("x")', "Новак"], points=9)
    points, annotations = match.points.collect(), AnnotationReader(match)
    assert points["end_s"][-1] > 100
    for before, point in zip([None, *points["score"]], points.iter_rows(named=True), strict=False):
        assert [annotations.at(point["end_s"] + step_s).score for step_s in (-0.1, 0.1)] == [before, point["score"]]
        frame, time_s = match.frames.filter(pl.col("time_s") > point["start_s"]).collect()["frame", "time_s"].row(0)
        assert len(annotations.at(time_s).players) == len(match.players.filter(frame=frame).collect()) >= 3
    painted(match, points["start_s"][-1] + 0.1, units="mph")
    assert {"</script><b> / =1+1", '#read("x") / Новак', points["score"][-2]} <= set(labels)
    assert any(text.endswith(" mph") for text in labels)


def test_a_letter_that_no_font_has_leaves_no_video(timeline, tmp_path):
    players = [replace(player, name=f"{player.name}\U0010fffd") for player in timeline.about.players]
    with pytest.raises(OutputError, match=r"10fffd.*Install a font"):
        write_overlay(replace(timeline, about=replace(timeline.about, players=players)), tmp_path / "overlay.mp4")
    assert not list(tmp_path.iterdir())


def test_a_match_without_a_court_or_play_is_left_bare(timeline):
    tables = {name: table.head(0) for name, table in vars(timeline).items() if name != "about"}
    assert not painted(replace(timeline, about=replace(timeline.about, sport=None, players=[]), **tables), 1).any()


def test_the_commands_write_the_overlay_and_the_chosen_clips(stored_match, short_film, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def rally(command, *options):
        return CliRunner().invoke(app, [command, str(stored_match), *options], catch_exceptions=False).stdout

    assert rally("overlay") == "Overlay: match.overlay.mp4\n"
    overlay = Video(tmp_path / "match.overlay.mp4")
    assert overlay.simulated
    for drawn, plain in zip(overlay.frames(), Video(short_film[1]).frames(), strict=True):
        assert drawn.time_s == pytest.approx(plain.time_s, abs=1e-4)
        assert 0.005 < (np.abs(drawn.luma[::4].astype(int) - plain.luma[::4]) > 12).mean() < 0.1
    assert rally("clips", "--player", "BO", "--rally", "1", "--length", "2-4") == "1 clip: match.clips\n"
    assert [path.name for path in (tmp_path / "match.clips").glob("*.mp4")] == ["rally-001-shot-02.mp4"]
    assert rally("clips", "--stroke", "serve", "--overlay", "--out", "serves.mp4") == "Reel: serves.mp4\n"
    assert Video(tmp_path / "serves.mp4").duration_s == pytest.approx(3.5, abs=0.1)
