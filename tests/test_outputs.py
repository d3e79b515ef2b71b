"""One rule for every command and call that writes: it replaces only its own, unedited output of the same match."""

import os
import shutil
import stat
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import polars as pl
import pytest
from made_up_videos import marked, numbered, write_video
from stored_copies import files
from video_export.made_up_matches import with_rallies

import rallysdk
from rallysdk import atomic
from rallysdk.errors import OutputError
from rallysdk.output import Output
from rallysdk.simulate.film import Film
from rallysdk.simulate.timeline import store_timeline
from rallysdk.vision.observer import Observer


@pytest.fixture(scope="module")
def matches(tmp_path_factory):
    """Two folders, each with a tiny video, a picture and a stored match of one rally."""
    roots = []
    for first in (0, 100):
        (root := tmp_path_factory.mktemp("match")).joinpath("videos").mkdir()
        timeline = with_rallies([write_video(root / "videos/m.mp4", numbered(9, first))], (0, 0.1))
        about = replace(timeline.about, match_id=timeline.about.source.sha256[:16])
        store_timeline(replace(timeline, about=about), root / "m.rally")
        cv2.imwrite(root / "m.png", marked())
        roots.append(root)
    return roots


@pytest.fixture(autouse=True)
def quick(monkeypatch, analyzer, batch_in_process):
    """Models that are loaded once, and a demo of a few frames."""
    monkeypatch.setattr("rallysdk.pipeline.models.LoadedModels", lambda _: analyzer._models)
    monkeypatch.setattr(Film, "pictures", lambda film, fps: [marked(1280, 720)] * 3)


def load(root):
    return rallysdk.load(root / "m.rally")


def batch(root, **options):
    if failed := rallysdk.analyze_folder(root / "videos", "s", pdf=True, **options).failed:
        raise OutputError(failed[0].notes[0])


EXPORTS = {"csv": "csv", "xlsx": "xlsx", "json": "json", "tracknet": "csv"}
EXPORTS |= {"cvat": "xml", "sportscode": "xml", "webvtt": "vtt"}
WRITERS = [
    # The file, and the command or the call that writes it for the match at `root`.
    ("a.html", "analyze {root}/videos/m.mp4 --out {root.name} --report a.html"),
    ("a.html", "report {root}/m.rally --report a.html"),
    ("a.pdf", "report {root}/m.rally --report a.pdf"),
    ("a.video.js", "report {root}/m.rally --report a.html"),
    ("a.rallies.mp4", "report {root}/m.rally --report a.html --playable"),
    ("a/rally-001.mp4", "clips {root}/m.rally --out a"),
    ("a.mp4", "clips {root}/m.rally --out a.mp4"),
    ("a.mp4", "overlay {root}/m.rally --out a.mp4"),
    *((f"a.{end}", f"export {{root}}/m.rally --format {name} --out a.{end}") for name, end in EXPORTS.items()),
    *((f"a.{end}", f"query {{root}} SELECT(1) --out a.{end}") for end in ("csv", "xlsx", "json", "parquet")),
    ("a.html", "season {root} --report a.html"),
    ("a.pdf", "season {root} --report a.pdf"),
    ("m.court.jpg", "court {root}/m.png"),
    ("tennis.mp4", "demo --out ."),
    ("tennis.html", "demo --out ."),
    ("s/index.html", "batch {root}/videos --out s"),
    ("s/m/report.html", "batch {root}/videos --out s --units mph"),
    ("a.html", lambda root, **force: load(root).report("a.html", **force)),
    ("a.mp4", lambda root, **force: load(root).clips("a.mp4", **force)),
    ("a.mp4", lambda root, **force: load(root).overlay("a.mp4", **force)),
    ("a.csv", lambda root, **force: load(root).export("a.csv", **force)),
    ("a.csv", lambda root, **force: rallysdk.Season(root).save_query("FROM shots", "a.csv", **force)),
    ("a.html", lambda root, **force: rallysdk.Season(root).report("a.html", **force)),
    ("s/m/report.pdf", batch),
]


@pytest.mark.parametrize(("name", "writer"), WRITERS, ids=lambda it: it if isinstance(it, str) else "sdk")
def test_only_its_own_unedited_output_is_replaced(name, writer, matches, rally, tmp_path, monkeypatch):
    file, (own, other) = tmp_path / name, matches

    def write(root, force=False):
        """Gives the refusal, if any."""
        if name.startswith("s/m/"):  # so that the batch has this report to write
            for record in Path("s/m").glob(".batch.json"):
                os.utime(record.with_name("shots.parquet"))
        if isinstance(writer, str):
            status, *said = rally(*(word.format(root=root) for word in writer.split()), *["--force"] * force)
            return "".join(said) if status else None
        try:
            writer(root, force=force)
        except OutputError as error:
            return str(error)

    def assert_refused(root):
        content = file.read_bytes()
        with monkeypatch.context() as patch:  # before any work
            patch.delattr(Observer, "observe")
            if not name.startswith("s/m/"):  # a batch goes on to its index
                patch.delattr(Output, "writing")
            refusal = write(root)
        assert ("--force" in refusal, file.read_bytes()) == (True, content)
        return refusal

    assert write(own) is None
    assert write(own) is None
    for content in (file.read_bytes() + b"\n", b"a stranger's"):
        file.write_bytes(content)
        if content == b"a stranger's":
            Output(file, "")._receipts_path.unlink()
        assert file.name in assert_refused(own)
    assert write(own, force=True) is None
    assert file.read_bytes() != content
    if not name.startswith(("s/", "tennis.")):  # each match has a folder of its own in a batch, and there is one demo
        assert "of something else" in assert_refused(other)
    assert not list(tmp_path.rglob(".draft-*"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("export {}/m.rally --out a.csv", "export {}/m.rally --out a.csv --format tracknet"),
        ("export {}/m.rally --out a.csv", "query {} SELECT(1) --out a.csv"),
        ("report {}/m.rally --report a.html", "season {} --report a.html"),
        ("overlay {}/m.rally --out a.mp4", "clips {}/m.rally --out a.mp4"),
        ("report {}/m.rally --report tennis.html", "demo --out ."),
        ("analyze {}/videos/m.mp4 --out tennis.rally", "demo --out ."),
    ],
)
def test_another_kind_of_output_is_not_replaced(rally, matches, tmp_path, first, second):
    def run(command):
        return rally(*(word.format(matches[0]) for word in command.split()))[0]

    assert run(first) == 0
    before = files(tmp_path)
    assert (run(second), files(tmp_path)) == (1, before)


@pytest.mark.parametrize("by", ["command", "sdk"])
@pytest.mark.parametrize(
    ("video", "part", "cause"),
    [
        (1, {}, "another video"),
        (0, {"start": 0.1}, "not from 0.1 s"),
        (0, {"end": 0.2}, "to 0.2 s"),
        (0, {}, "has changed"),
    ],
)
def test_a_match_folder_gives_way_only_by_force(rally, analyzer, matches, tmp_path, by, video, part, cause):
    def analyze(video, part, force=False):
        video = matches[video] / "videos/m.mp4"
        if by == "sdk":
            analyzer.analyze(video, out="m.rally", force=force, **{f"{name}_s": at for name, at in part.items()})
        elif (
            done := rally(
                "analyze", video, "--out=m.rally", *(f"--{k}={v}" for k, v in part.items()), *["--force"] * force
            )
        )[0]:
            raise OutputError(done[2])

    analyze(0, {})
    if cause == "has changed":
        pl.read_parquet("m.rally/frames.parquet").with_columns(note=1).write_parquet("m.rally/frames.parquet")
    before = files(tmp_path)
    with pytest.raises(OutputError, match=rf"m\.rally.*{cause}.*--force"):
        analyze(video, part)
    assert files(tmp_path) == before
    analyze(video, part, force=True)
    assert files(tmp_path) != before and len(rallysdk.load("m.rally").frames)


@pytest.mark.parametrize("force", [False, True])
def test_a_replaced_video_goes_into_its_old_folder_and_the_earlier_match_is_kept(analyzer, tmp_path, force):
    analyzer.analyze(write_video(tmp_path / "m.mp4", numbered(3)), out=tmp_path / "m.rally", event="First week")
    second = analyzer.analyze(write_video(tmp_path / "m.mp4", numbered(4)), out=tmp_path / "m.rally", force=force)
    (archive,) = tmp_path.glob("m.rally.*.zip")
    shutil.unpack_archive(archive, tmp_path / "first")
    first = rallysdk.load(tmp_path / "first")
    assert [(len(match.frames), match.about.event) for match in (first, second)] == [(3, "First week"), (4, None)]


def test_a_batch_folder_without_receipts_keeps_its_pages_under_other_names(matches, rally, tmp_path):
    batch(matches[0])
    for receipts in list(tmp_path.rglob(".rally-outputs")):
        shutil.rmtree(receipts)
    Path("s/m/report.html").write_text("edited")
    batch(matches[0])
    assert Path("s/m/report.old.html").read_text() == "edited"
    assert "Match report" in Path("s/m/report.html").read_text("utf-8")


def test_a_batch_spares_a_report_that_is_edited_while_its_video_is_analysed(matches, rally, monkeypatch):
    batch(matches[0])
    observe = Observer.observe
    monkeypatch.setattr(Observer, "observe", lambda *given: Path("s/m/report.html").write_text("x") and observe(*given))
    with pytest.raises(OutputError, match="has changed"):
        batch(matches[0], sport="tennis")
    assert Path("s/m/report.html").read_text() == "x"


def test_force_replaces_an_edited_file_and_that_of_another_match(tmp_path):
    def write(subject):
        with Output(tmp_path / "a.csv", "an export", subject, force=True).writing() as draft:
            draft.write_text(subject)
        return (tmp_path / "a.csv").read_text()

    assert [write("first"), write("second")] == ["first", "second"]
    (tmp_path / "a.csv").write_text("edited")
    assert write("second") == "second"


def test_an_edit_during_the_work_is_not_lost(tmp_path):
    output = Output(tmp_path / "a.csv", "an export")
    with pytest.raises(OutputError, match="no record"), output.writing() as draft:
        draft.write_text("ours")
        output.path.write_text("theirs")
    assert output.path.read_text() == "theirs"


@contextmanager
def held_open(monkeypatch, name, tries):
    """As Windows does while another program has the file or the folder open."""
    left, rename = iter(range(tries)), os.replace

    def refusing(source, target):
        if name in (Path(source).name, Path(target).name) and next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refusing)
        patch.setattr(atomic.time, "sleep", lambda _: None)
        yield


@pytest.mark.parametrize("held", ["a.html", "shots.parquet", "match.json", "draft"])
def test_what_is_held_open_is_tried_again_and_then_left_whole(rally, matches, tmp_path, monkeypatch, held):
    command = "analyze", matches[0] / "videos/m.mp4", "--report", "a.html", "--event"
    with held_open(monkeypatch, held, tries=3):
        assert rally(*command, "First")[0] == 0
    before = files(tmp_path)
    with held_open(monkeypatch, held, tries=1000):
        status, _, errors = rally(*command, "Second")
    assert (status, "Close the program that has it open" in errors, files(tmp_path)) == (1, True, before)


def test_a_draft_is_made_with_the_permissions_of_any_new_folder(tmp_path):
    """On Windows a file inherits its folder's, and keeps them when it is moved."""
    (tmp_path / "plain").mkdir()
    with atomic.drafting(tmp_path / "a.html") as draft:
        assert stat.S_IMODE(draft.parent.stat().st_mode) == stat.S_IMODE((tmp_path / "plain").stat().st_mode)
