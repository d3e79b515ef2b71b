"""What an app relies on."""

import datetime
import errno
import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from made_up_videos import marked, write_video
from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.api.analyzer import AnalysisOptions
from rallysdk.errors import OutputError, SettingsError
from rallysdk.output import Output
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.timeline.schemas import TABLES
from rallysdk.vision import observer


def test_cancelling_stops_the_run_and_leaves_no_thread(analyzer, short_film, tmp_path):
    cancel, done_s, threads = threading.Event(), [], threading.active_count()

    def progress(seconds, total_s):
        done_s.append(seconds)
        assert total_s == pytest.approx(short_film[0].duration_s, abs=0.1)
        if seconds > 1:
            cancel.set()

    with pytest.raises(rallysdk.Cancelled):
        analyzer.analyze(short_film[1], out=tmp_path, progress=progress, cancel=cancel)
    assert done_s == sorted(done_s)
    assert 1 < done_s[-1] < 1.3
    assert threading.active_count() == threads


def test_threads_that_share_an_analyzer_get_the_same_tables(analyzer, short_film, stored_match):
    with ThreadPoolExecutor(2) as threads:
        matches = list(threads.map(lambda _: analyzer.analyze(short_film[1], near="Ann", far="Bo"), range(2)))
    for match in matches:
        for table in TABLES:
            assert_frame_equal(getattr(match, table.name), getattr(rallysdk.load(stored_match), table.name))


@pytest.mark.parametrize("chunk_frames", [1800, 25])
def test_a_part_keeps_the_videos_own_frames_and_times(analyzer, short_film, stored_match, monkeypatch, chunk_frames):
    monkeypatch.setattr(observer, "CHUNK_FRAMES", chunk_frames)
    whole = rallysdk.load(stored_match)
    start_s, end_s = whole.shots["hit_time_s"][1] - 0.6, whole.shots["hit_time_s"][2] + 1.5
    part = analyzer.analyze(short_film[1], start_s=start_s, end_s=end_s)
    assert part.shots["hit_frame"].to_list() == pytest.approx(whole.shots["hit_frame"][1:].to_list(), abs=1)
    assert_frame_equal(part.frames["frame", "time_s"], whole.frames.filter(pl.col("time_s") < end_s)["frame", "time_s"])
    assert part.about.match_id != whole.about.match_id  # two matches on one recording stay two in a season
    assert part.frames.filter(pl.col("time_s") < start_s)["ball_x"].count() == 0


def test_a_misspelt_option_is_refused_and_every_detail_is_an_option(analyzer):
    with pytest.raises(TypeError, match="'nera'"):
        analyzer.analyze("match.mp4", nera="Ann")
    assert {field.name for field in fields(MatchInfo)} - AnalysisOptions.__optional_keys__ == {"capture_fps"}


@pytest.mark.parametrize(("start_s", "end_s"), [(-1, None), (2, 2), (float("nan"), None)])
def test_an_impossible_part_is_refused_before_the_video_is_read(analyzer, start_s, end_s):
    with pytest.raises(SettingsError, match="must start at 0 or later, and end after that"):
        analyzer.analyze("absent.mp4", start_s=start_s, end_s=end_s)


def test_a_part_after_the_videos_end_is_refused(analyzer, short_film):
    with pytest.raises(SettingsError, match="part to analyse"):
        analyzer.analyze(short_film[1], start_s=500)


def test_the_library_logs_and_never_prints(analyzer, short_film, tmp_path, capfd, caplog):
    with caplog.at_level(logging.INFO, "rallysdk"):
        for _ in range(2):
            analyzer.analyze(short_film[1], out=tmp_path, end_s=0.5)
    assert capfd.readouterr() == ("", "")
    assert "already holds" in caplog.messages[-1]


def test_importing_changes_nothing(tmp_path):
    probe = """if True:
        import logging, os, threading
        state = lambda: (dict(os.environ), logging.root.handlers[:], threading.active_count(), os.listdir())
        import cv2, polars  # which set variables of their own
        before = state()
        from rallysdk import *
        assert state() == before
    """
    done = subprocess.run([sys.executable, "-P", "-c", probe], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_a_notebook_shows_the_match_with_names_as_text(stored_match):
    timeline = rallysdk.load(stored_match).timeline
    players = [replace(timeline.about.players[0], name="</script><b>"), timeline.about.players[1]]
    shown = rallysdk.Match(replace(timeline, about=replace(timeline.about, players=players)))._repr_html_()
    assert "&lt;/script&gt;&lt;b&gt;" in shown
    assert "<code>.shots</code></td><td>3</td>" in shown


@pytest.mark.parametrize("name", ["seen_frames.parquet", "frames-0"])
def test_a_full_disk_is_named_and_the_earlier_match_stays(
    analyzer, short_film, stored_match, tmp_path, monkeypatch, name
):
    folder, write = shutil.copytree(stored_match, tmp_path / "match"), Path.write_bytes

    def until_full(path, content):
        if path.name == name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(rallysdk.RallyError, match="cannot be written: No space left"):
        analyzer.analyze(short_film[1], out=folder, end_s=0.3, force=True)
    assert len(rallysdk.load(folder).shots) == 3


@pytest.fixture
def blank(tmp_path):
    return write_video(tmp_path / "blank.mp4", [marked()] * 3)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("video", b"a.mp4"),
        ("video", [3]),
        ("out", 3),
        ("near", [1]),
        ("far", "B\udcff"),
        ("hands", ["left"]),
        ("score", 0),
        ("date", "31 May"),
        ("event", 2026),
        ("court_points", [(1, 2)]),
        ("start_s", "1"),
        ("settings", {"device": "cpu"}),
    ],
)
def test_an_argument_of_the_wrong_type_is_named_before_anything_is_written(blank, tmp_path, name, value):
    with pytest.raises(SettingsError, match=f"`{name}`"):
        rallysdk.analyze(**{"video": blank, "out": tmp_path / "match", name: value})
    assert not (tmp_path / "match").exists()


@pytest.mark.parametrize(
    ("name", "value"), [("threads", "2"), ("pose", "no"), ("capture_fps", "60"), ("ball_model", 3)]
)
def test_a_setting_of_the_wrong_type_is_named(name, value):
    with pytest.raises(SettingsError, match=f"`{name}`"):
        rallysdk.Settings(**{name: value})


def test_numpys_numbers_and_a_datetime_are_stored_as_plain_values(blank, tmp_path):
    settings = rallysdk.Settings(device="cpu", line_tolerance_m=np.float64(0.1), capture_fps=np.int64(60))
    played = datetime.datetime(2026, 5, 31, 9)
    about = rallysdk.analyze(blank, out=tmp_path / "match", date=played, end_s=np.inf, settings=settings).about
    assert (about.date, about.settings["capture_fps"], about.settings["end_s"]) == ("2026-05-31", 60, None)
    (tmp_path / "match" / "corrections.json").unlink()
    assert rallysdk.Review(tmp_path / "match").match.about == about


def test_a_report_does_not_replace_a_video_with_a_reports_name(analyzer, blank):
    content, video = blank.read_bytes(), blank.rename(blank.with_suffix(".html"))
    with pytest.raises(OutputError, match="the video itself"):
        analyzer.analyze(video).report(video)
    assert video.read_bytes() == content


def test_deleted_observations_are_made_again_as_the_error_advises(analyzer, blank, tmp_path):
    analyzer.analyze(blank, out=(folder := tmp_path / "match"))
    shutil.rmtree(folder / "observations")
    analyzer.analyze(blank, out=folder)
    assert len(list(folder.glob("observations/*/000000/state.json"))) == 1


def test_checking_an_awkward_path_leaves_nothing_and_raises_only_our_error(tmp_path):
    Output(tmp_path / "new" / ".." / "report.html", "a report").check()
    with pytest.raises(OutputError, match="cannot be written"):
        Output(tmp_path / ("long" * 80) / "report.html", "a report").check()
    assert list(tmp_path.iterdir()) == []
