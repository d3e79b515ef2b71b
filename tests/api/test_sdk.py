"""What an app relies on."""

import errno
import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.errors import SettingsError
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
    with ThreadPoolExecutor(3) as threads:
        matches = list(threads.map(lambda _: analyzer.analyze(short_film[1], near="Ann", far="Bo"), range(3)))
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


@pytest.mark.parametrize(("start_s", "end_s"), [(-1, None), (2, 2), (float("nan"), None), (500, None)])
def test_an_impossible_part_is_refused(analyzer, short_film, start_s, end_s):
    with pytest.raises(SettingsError, match="part to analyse"):
        analyzer.analyze(short_film[1], start_s=start_s, end_s=end_s)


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
        analyzer.analyze(short_film[1], out=folder, end_s=0.3)
    assert len(rallysdk.load(folder).shots) == 3
