"""Whole batches, with real worker processes."""

import shutil
import subprocess
import threading

import pytest
from batch_helpers import clip, command, statuses

import rallysdk
from rallysdk.api.review import Review
from rallysdk.batch import local
from rallysdk.batch.run import analyze_folder
from rallysdk.corrections import SetStroke
from rallysdk.errors import Cancelled, DataError, ModelError, OutputError

CPU = rallysdk.Settings(device="cpu")


def batch(root, **options):
    return analyze_folder(root / "season", root / "out", **{"settings": CPU, "jobs": 1} | options)


def test_a_season_from_the_command_line(tmp_path, short_film, stored_match):
    season, out = tmp_path / "season", tmp_path / "season.rally"
    for shade, name in enumerate(["a/final.mp4", "b/final.mp4", "b/Final.mov", "GH011552.MP4", "GH031552.MP4"]):
        clip(season / name, shade)
    shutil.copy(short_film[1], season / "[red]rally.mp4")
    shutil.copy(season / "a/final.mp4", season / "a/final copy.mp4")
    shutil.copy(season / "GH031552.MP4", season / "GH031552 (1).MP4")
    rallysdk.load(stored_match).clips(season / "reel.mp4")
    (season / "broken.mp4").write_text("not a video")
    (tmp_path / "sheet.csv").write_text("file;near;far;date;fee\n[red]rally;Ann;=1+1;31/05/2026;5\n")

    arguments = command("season", "--sheet", "sheet.csv", "--jobs", 2, "--device", "cpu")
    ran = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    lines = [" ".join(line.split()) for line in ran.stdout.splitlines()]
    assert ran.returncode == 1
    assert "were not read: fee." in ran.stderr
    assert any(line.startswith("[red]rally.mp4 analysed tennis, 1 rally, 3 shots") for line in lines)
    assert "Chapters are missing, and their play with them: GH021552." in lines
    assert "a/final copy.mp4 copy The same as a/final.mp4." in lines
    assert lines[-3].startswith("broken.mp4 failed") and "is not a video" in lines[-3]
    assert lines[-2] == "5 analysed, 2 copy, 1 failed"

    index = (out / "index.html").read_text("utf-8")
    assert "broken.mp4 is not a video" in index and tmp_path.name not in index

    folders = {"(red)rally", "GH011552", "a-final", "b-Final", "b-final-2"}
    assert {path.name for path in out.iterdir() if not path.name.startswith(".")} == {*folders, "index.html"}
    assert all((out / name / "report.html").is_file() for name in folders)
    about = rallysdk.load(out / "(red)rally").about
    assert ([player.name for player in about.players], about.date) == (["Ann", "=1+1"], "2026-05-31")
    assert rallysdk.load(out / "GH011552").frames["time_s"].to_list() == pytest.approx(
        [frame / 30 for frame in range(12)], abs=1e-3
    )

    (season / "broken.mp4").unlink()
    written = {file: file.stat().st_mtime_ns for file in out.glob("[!.]*/*")}
    again = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "2 copy, 5 unchanged" in again.stdout
    assert {file: file.stat().st_mtime_ns for file in out.glob("[!.]*/*")} == written


def test_only_what_changed_is_redone(tmp_path, monkeypatch):
    videos = [clip(tmp_path / "season" / f"{name}.mp4", shade) for shade, name in enumerate("abcdef")]
    (sheet := tmp_path / "sheet.csv").write_text("file,date\na,2026-01-01\nb,2026-01-02\n")
    told = []
    assert set(statuses(batch(tmp_path, sheet=sheet, progress=told.append)).values()) == {"analysed"}
    shares = [state.share for state in told if state.stage == "analysing"]
    assert shares == sorted(shares) and (shares[-1], told[-1].videos_done, told[-1].videos) == (1, 6, 6)

    with monkeypatch.context() as patch:
        patch.delattr(local, "ProcessWorker")
        videos[0].touch()
        assert set(statuses(batch(tmp_path, jobs=3)).values()) == {"unchanged"}

    sheet.write_text("file,date\nb,2026-02-02\nf,2026-03-03\n")
    clip(videos[2], 9)
    (tmp_path / "out/d/report.html").unlink()
    (table := tmp_path / "out/e/shots.parquet").write_bytes(table.read_bytes()[::-1])
    videos[5].unlink()
    clip(tmp_path / "season/A.mov", 10)
    result = batch(tmp_path, sheet=sheet)
    assert [(each.video, each.status, each.folder.name, each.summary.date) for each in result.outcomes] == [
        ("A.mov", "analysed", "A-2", None),
        ("a.mp4", "unchanged", "a", "2026-01-01"),
        ("b.mp4", "analysed", "b", "2026-02-02"),
        ("c.mp4", "analysed", "c", None),
        ("d.mp4", "updated", "d", None),
        ("e.mp4", "analysed", "e", None),
        ("f.mp4", "kept", "f", None),
    ]
    assert not result.failed
    fast = rallysdk.Settings(device="cpu", recovery="fast")
    assert list(statuses(batch(tmp_path, settings=fast)).values()) == [*["analysed"] * 6, "kept"]


@pytest.mark.usefixtures("batch_in_process")
def test_a_match_follows_its_video_and_keeps_its_corrections(tmp_path, short_film):
    (video := tmp_path / "season/final.mp4").parent.mkdir()
    shutil.copy(short_film[1], video)
    [first] = batch(tmp_path).outcomes
    correction = SetStroke(rallysdk.load(first.folder).shots["hit_time_s"][1], "overhead")
    Review(first.folder).add(correction)
    report = (first.folder / "report.html").read_bytes()
    assert statuses(batch(tmp_path)) == {"final.mp4": "updated"}
    assert (first.folder / "report.html").read_bytes() != report

    seen = {file: file.stat().st_mtime_ns for file in first.folder.glob("observations/*/*/*")}
    moved = video.rename(tmp_path / "season/renamed.mp4")
    clip(video, 1)
    (first.folder / ".batch.json").unlink()
    assert {each.video: each.folder.name for each in batch(tmp_path).outcomes} == {
        "final.mp4": "final-2",
        "renamed.mp4": "final",
    }
    assert seen and {file: file.stat().st_mtime_ns for file in seen} == seen
    assert rallysdk.load(first.folder).shots["stroke"][1] == "overhead"

    clip(moved, 2)
    replaced = batch(tmp_path).outcomes[1]
    assert (replaced.folder, replaced.summary.shots, "has changed" in replaced.notes[0]) == (first.folder, 0, True)
    shutil.copy(short_film[1], moved)
    batch(tmp_path)
    assert Review(first.folder).corrections == [correction]
    assert rallysdk.load(first.folder).shots["stroke"][1] == "overhead"


@pytest.mark.usefixtures("batch_in_process")
def test_another_video_of_the_same_name_neither_inherits_nor_destroys_the_match(tmp_path):
    video = clip(tmp_path / "season/00000.mp4", 1)
    (sheet := tmp_path / "sheet.csv").write_text("file,event\n00000,First week\n")
    batch(tmp_path, sheet=sheet)
    clip(video, 2)
    [second] = batch(tmp_path).outcomes
    [archive] = (tmp_path / "out").glob("*.zip")
    assert second.summary.event is None and archive.name in second.notes[0]
    shutil.unpack_archive(archive, tmp_path / "out/first")
    outcomes = batch(tmp_path).outcomes
    assert {each.status: each.summary.event for each in outcomes} == {"unchanged": None, "kept": "First week"}


@pytest.mark.usefixtures("batch_in_process")
def test_court_points_given_by_hand_outlast_a_changed_row_but_not_the_video(tmp_path):
    video = clip(tmp_path / "season/a.mp4", 1)
    [first] = batch(tmp_path).outcomes
    points = {"far_left": [50, 20], "far_right": [110, 20], "near_right": [140, 85], "near_left": [20, 85]}
    rallysdk.analyze(video, out=first.folder, sport="tennis", court_points=points, settings=CPU)
    (sheet := tmp_path / "sheet.csv").write_text("file,event\na,Cup\n")
    batch(tmp_path, sheet=sheet)
    about = rallysdk.load(first.folder).about
    assert (about.event, about.sport, about.settings["court_points"]) == ("Cup", "tennis", points)
    clip(video, 2)
    assert batch(tmp_path).outcomes[0].summary.sport is None


@pytest.mark.usefixtures("batch_in_process")
def test_a_chapter_that_comes_later_joins_its_match(tmp_path):
    clip(tmp_path / "season/GH021552.MP4", 1)
    (sheet := tmp_path / "sheet.csv").write_text("file,date\nGH021552,2026-01-01\n")
    [half] = batch(tmp_path, sheet=sheet).outcomes
    clip(tmp_path / "season/GH011552.MP4", 2)
    [whole] = batch(tmp_path).outcomes
    assert "GH011552" in half.summary.warnings[0] and whole.folder == half.folder
    assert (len(rallysdk.load(whole.folder).frames), whole.summary.date) == (12, "2026-01-01")


def test_chapters_that_have_a_match_each_stay_apart_until_one_is_moved_away(tmp_path, batch_in_process):
    first = clip(tmp_path / "season/GH011552.MP4", 0)
    batch(tmp_path)
    rallysdk.analyze(clip(first.with_stem("GH021552"), 1), out=tmp_path / "out/GH021552", settings=CPU)
    apart = batch(tmp_path)
    assert statuses(apart) == {"GH011552.MP4": "unchanged", "GH021552.MP4": "analysed"}
    assert "GH011552.MP4 runs on into GH021552.MP4" in apart.warnings[0]
    shutil.move(tmp_path / "out/GH021552", tmp_path)
    [whole] = batch(tmp_path).outcomes
    assert len(rallysdk.load(whole.folder).frames) == 12


def test_nothing_is_written_for_a_bad_sheet_or_into_a_folder_that_is_not_ours(tmp_path):
    (tmp_path / "season").mkdir()
    with pytest.raises(DataError, match="holds no videos"):
        batch(tmp_path)
    clip(tmp_path / "season/a.mp4", 1)
    (sheet := tmp_path / "sheet.csv").write_text("file,near\nb.mp4,Ann\n")
    with pytest.raises(DataError, match="names no video"):
        batch(tmp_path, sheet=sheet)
    for out in (tmp_path, tmp_path / "season", sheet):
        with pytest.raises(OutputError, match="not a batch's folder"):
            analyze_folder(tmp_path / "season", out)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.mp4", "season", "sheet.csv"]


def test_a_second_run_is_refused_while_the_first_holds_the_folder(tmp_path):
    clip(tmp_path / "season/a.mp4", 1)
    cancel = threading.Event()

    def run_another(state):
        with pytest.raises(OutputError, match="Another run"):
            batch(tmp_path)
        cancel.set()

    with pytest.raises(Cancelled):
        batch(tmp_path, progress=run_another, cancel=cancel)


def test_a_bad_model_stops_the_run_with_one_error(tmp_path):
    video = clip(tmp_path / "season/a.mp4", 1)
    with pytest.raises(ModelError, match="not an ONNX model"):
        batch(tmp_path, settings=rallysdk.Settings(device="cpu", ball_model=video))


@pytest.mark.parametrize(
    ("cores", "gpus", "jobs", "tasks", "threads", "expected"),
    [
        (2, "", None, 50, 1, [None] * 2),
        (8, "", None, 50, 2, [None] * 4),
        (32, "", None, 50, 8, [None] * 4),
        (8, "", None, 1, 8, [None]),
        (1, "", 2, 50, 1, [None] * 2),
        (12, "3,5", 3, 50, 4, ["3", "5", "3"]),
        (32, "0,1,2,3,4,5,6,7", None, 50, 4, list("01234567")),
    ],
)
def test_cores_and_gpus_are_shared_out(monkeypatch, cores, gpus, jobs, tasks, threads, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", gpus)
    monkeypatch.setattr(local, "ProcessWorker", dict)
    with local.local_workers(jobs, tasks, "auto") as (environments, given):
        assert ([each.get("CUDA_VISIBLE_DEVICES") for each in environments], given) == (expected, threads)
