"""The whole path, against the simulator's truth."""

import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from made_up_videos import marked, write_video
from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.film import Film
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.timeline.schemas import TABLES
from rallysdk.vision import observer
from rallysdk.vision.ball.network import BallNetwork


def true_contacts(film, kind):
    return [(point.start_s + c.time_s, c) for point in film.points for c in point.rally.contacts if c.kind == kind]


@pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
def test_a_match_with_a_change_of_ends(tmp_path, analyzer, sport):
    film = Film.invent(sport, ((3, "near", "out"), (2, "near", "net")), change_ends_after=1, seed=1)
    film.write(tmp_path / "a.mp4")
    match = analyzer.analyze(tmp_path / "a.mp4", near="Ann", far="Bo")
    assert (match.sport, match.warnings, match.about.source.simulated) == (sport.name, [], True)
    assert match.shots["hit_time_s"].to_list() == pytest.approx([t for t, _ in true_contacts(film, "hit")], abs=0.1)
    assert match.shots["player"].to_list() == ["Ann", "Bo", "Ann", "Bo", "Ann"]
    assert match.shots.group_by("rally", maintain_order=True).last()["call"].to_list() == ["out", "net"]
    assert match.rallies["server", "winner"].rows() == [("Ann", "Bo"), ("Bo", "Bo")]
    for shot in match.shots.drop_nulls("landing_x_m").filter(pl.col("call") != "net").to_dicts():
        truth = next(c for time_s, c in true_contacts(film, "bounce") if time_s > shot["hit_time_s"])
        assert (shot["landing_x_m"], shot["landing_y_m"]) == pytest.approx(tuple(truth.position_m[:2]), abs=0.3)


def test_the_ball_the_court_and_the_players_are_where_they_were(short_film, stored_match):
    film, match = short_film[0], rallysdk.load(stored_match)
    point = film.points[0]
    flying = match.frames.filter(pl.col("time_s").is_between(point.rally.hits[0].time_s, point.rally.hits[-1].time_s))
    truth = film.camera.project(point.rally.ball_m(flying["time_s"].to_numpy()))
    assert (np.linalg.norm(flying["ball_x", "ball_y"].to_numpy() - truth, axis=1) < 4).mean() > 0.9
    corners = match.courts.select(pl.col("^(far|near)_.*$")).to_numpy().reshape(-1, 4, 2)
    assert np.abs(corners - film.camera.project(TENNIS.court.corners)).max() < 1
    for (athlete, _), name in zip(point.players, ("Ann", "Bo"), strict=True):
        rows = match.players.filter(player=name)
        assert len(rows) > 0.95 * len(match.frames)
        assert np.median(np.abs(rows["x_m", "y_m"].to_numpy() - athlete.feet_m(rows["frame"].to_numpy() / 30))) < 0.3


def test_the_same_rally_at_480p_and_24_frames_a_second_gives_the_same_shots(
    tmp_path, analyzer, short_film, stored_match
):
    film = Film(TENNIS, broadcast_camera(TENNIS.court, (854, 480)), short_film[0].points)
    write_video(tmp_path / "a.mp4", film.pictures(24), times_s=[index / 24 for index in range(2000)])
    shots, usual = analyzer.analyze(tmp_path / "a.mp4").shots, rallysdk.load(stored_match).shots
    assert shots["side", "call"].rows() == usual["side", "call"].rows()
    np.testing.assert_allclose(shots["end_x_m", "end_y_m"], usual["end_x_m", "end_y_m"], atol=0.35)
    np.testing.assert_allclose(shots["planar_speed_kmh"], usual["planar_speed_kmh"], rtol=0.08)


def test_a_broken_run_resumes_to_the_same_tables(tmp_path, analyzer, short_film, monkeypatch):
    monkeypatch.setattr(observer, "CHUNK_FRAMES", 70)
    unbroken, done_s = analyzer.analyze(short_film[1]), []

    def interrupt(seconds, _total):
        if seconds > 5.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyzer.analyze(short_film[1], out=tmp_path, progress=interrupt)
    resumed = analyzer.analyze(short_film[1], out=tmp_path, progress=lambda seconds, _total: done_s.append(seconds))
    assert min(done_s) == pytest.approx(139 / 30)  # the last frame of the second chunk
    assert len(resumed.shots) == 3
    for table in TABLES:
        assert_frame_equal(getattr(resumed, table.name), getattr(unbroken, table.name))


def test_a_rerun_is_judged_by_the_videos_content(tmp_path, analyzer, short_film, stored_match, monkeypatch):
    folder, video = (
        shutil.copytree(stored_match, tmp_path / "match"),
        shutil.copy(short_film[1], tmp_path / "moved.mp4"),
    )
    with monkeypatch.context() as patch:
        patch.delattr(BallNetwork, "peaks")
        assert set(analyzer.analyze(video, out=folder, near="Cy").shots["player"]) == {"Cy", "Bo"}
    write_video(video, [marked()] * 5)
    assert len(analyzer.analyze(video, out=folder).frames) == 5


@pytest.mark.parametrize("frames", [1, 2, 30])
def test_a_video_without_a_court_is_done_with_a_warning(tmp_path, analyzer, frames):
    match = analyzer.analyze(write_video(tmp_path / "a.mp4", [marked()] * frames))
    assert (match.sport, len(match.frames)) == (None, frames)
    assert match.about.source.duration_s == pytest.approx(frames / 30, abs=0.001)
    assert [len(table) for table in (match.courts, match.players, match.events, match.shots, match.rallies)] == [0] * 5
    assert "No tennis or badminton court" in match.warnings[0]
    assert "No tennis or badminton court" in match.report(tmp_path / "a.html").read_text("utf-8")


def test_an_empty_court_has_no_play_and_a_wrong_sport_is_pointed_out(tmp_path, analyzer, short_film):
    film = short_film[0]
    empty = Film(TENNIS, film.camera, [type(film.points[0])(0, film.points[0].rally, [])])
    write_video(tmp_path / "a.mp4", [next(empty.pictures(30))] * 20)
    assert "No play was found" in analyzer.analyze(tmp_path / "a.mp4").warnings[0]
    declared = analyzer.analyze(tmp_path / "a.mp4", sport="badminton")
    assert "looks like a tennis court" in declared.warnings[0]
    assert declared.courts.is_empty()


def test_nothing_is_kept_without_out(tmp_path, short_film, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert len(rallysdk.analyze(short_film[1], end_s=1).frames) == 30
    assert list(tmp_path.iterdir()) == []


def test_importing_loads_nothing_heavy():
    probe = (
        "import sys, rallysdk.cli.commands; print({'numpy', 'polars', 'av', 'onnxruntime', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", probe], text=True) == "set()\n"
