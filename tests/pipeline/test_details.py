"""What a user told us stays told, until they say otherwise."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from made_up_videos import numbered, write_video

import rallysdk
from rallysdk.batch import plan, records
from rallysdk.corrections import NamePlayers, SetHand, SetScore, SetStroke, SwapPlayers
from rallysdk.errors import SettingsError
from rallysdk.pipeline import running
from rallysdk.pipeline.match_info import MatchInfo

pytestmark = pytest.mark.usefixtures("batch_in_process")
OPTIONS = ["--near=Ann", "--far=Bo", "--hand=Ann=left", "--date=2026-05-31", "--event=Cup", "--format=best of 3"]
OPTIONS += ["--score=6-4 2-2 0-0, near serving", "--start=0.1", "--end=9", "--capture-fps=30", "--units=mph"]
TOLD = {"names": {"near": ["Ann"], "far": ["Bo"]}, "hands": {"Ann": "left"}, "date": "2026-05-31", "event": "Cup"}
TOLD |= {"format": "best of 3", "score": "6-4 2-2 0-0, near serving", "start_s": 0.1, "end_s": 9}
TOLD |= {"capture_fps": 30, "units": "mph"}


def details(folder):
    return MatchInfo.from_stored(rallysdk.load(folder).about.settings)


def batch(sheet=None, **options):
    if sheet:
        Path("sheet.csv").write_text(sheet)
    outcomes = rallysdk.analyze_folder("videos", "season", sheet=sheet and "sheet.csv", **options).outcomes
    assert "failed" not in [outcome.status for outcome in outcomes], outcomes
    return outcomes


def tiny(name, first=0):
    Path("videos").mkdir(exist_ok=True)
    return write_video(Path("videos", name), numbered(9, first))


def test_every_detail_survives_each_step_after_each_other(rally, short_film):
    video = Path(shutil.copy(short_film[1], tiny("m.mp4")))
    batch()
    assert rally("analyze", video, "--out=season/m", "--force", *OPTIONS)[0] == 0
    review, strokes = rallysdk.Review("season/m"), itertools.cycle(["volley", "overhead"])
    for number, step in enumerate("aabbmmrrambrbarmaba" + "mb"):  # holds every pair of steps
        if step == "a":
            assert rally("analyze", video, "--out=season/m", "--report=out.html")[0] == 0
        elif step == "b":
            batch()
        elif step == "m":
            video = video.rename(video.with_stem(f"moved {number}"))
        else:
            review.add(SetStroke(review.match.shots["hit_time_s"][1], next(strokes)))
        match = rallysdk.load("season/m")
        assert {name: match.about.settings[name] for name in TOLD} == TOLD, number
        assert match.points["server", "score"].rows() == [("Ann", "6-4 2-2 15-0")]
        assert (match.about.players[0].hand, match.about.event) == ("left", "Cup")
    for page in (Path("out.html"), Path("season/m/report.html")):
        assert "mph" in page.read_text("utf-8") and "km/h" not in page.read_text("utf-8")


def test_a_server_named_in_the_score_outlasts_a_renaming(rally):
    video = tiny("m.mp4")
    assert "not one of the players" in rally("analyze", video, "--score=2-0, Bo serving")[2]
    assert rally("analyze", video, "--near=Ann", "--far=Bo", "--score=2-0, Bo serving")[0] == 0
    assert rally("analyze", video, "--near=far", "--far=Cy")[0] == 0
    assert details("m.rally").score == "2-0, far serving"
    assert rally("analyze", video, "--score=3-0, far serving")[0] == 0
    assert details("m.rally").score == "3-0, near serving"
    batch("file,near,far,start score\nm.mp4,Di,Eve,1-0 Eve serving")
    batch("file,far\nm.mp4,Flo")
    assert (details("season/m").far, details("season/m").score) == (["Flo"], "1-0, far serving")


def test_one_detail_is_changed_or_forgotten_alone(rally):
    video = tiny("m.mp4")
    rally("analyze", video, *OPTIONS)
    assert (
        rally("analyze", video, "--near=Cy", "--hand=Bo=right", "--forget=Event,score", "--forget=capture-fps")[0] == 0
    )
    now = details("m.rally")
    assert (now.near, now.far, now.hands, now.format) == (["Cy"], ["Bo"], {"Bo": "right"}, "best of 3")
    assert (now.event, now.score, now.capture_fps, now.start_s) == (None, None, None, 0.1)
    assert "--forget" in rally("analyze", video, "--near=Bo")[2]
    assert rally("analyze", video, "--forget=weather")[0] == 2
    assert rally("analyze", video, "--forget=all", "--force")[0] == 0
    assert details("m.rally") == MatchInfo()
    with pytest.raises(SettingsError, match="cannot be forgotten"):
        rallysdk.analyze(video, forget="weather")


def test_a_renamed_video_keeps_its_default_folder(rally):
    rally("analyze", video := tiny("m.mp4"), "--event=Cup")
    assert "Timeline: m.rally" in rally("analyze", video.rename("final.mp4"))[1]
    assert (details("m.rally").event, rallysdk.load("m.rally").about.source.name) == ("Cup", "final.mp4")


def test_a_backup_of_a_match_folder_is_left_as_it_is(rally):
    tiny("m.mp4")
    batch()
    shutil.copytree("season/m", "season/m copy")
    batch("file,event\nm,Cup\n")
    assert sorted(outcome.status for outcome in batch()) == ["kept", "unchanged"]


def test_the_ends_and_the_score_do_not_carry_over_to_another_start(rally):
    rally("analyze", video := tiny("m.mp4"), *OPTIONS)
    rally("analyze", video, "--start=0", "--force")
    now = details("m.rally")
    assert (now.near, now.far, now.hands, now.score, now.event) == ([], [], {}, None, "Cup")


def test_a_sheet_changes_only_what_it_newly_says(rally):
    video = tiny("m.mp4")
    first = "file,near,far,date\nm,Ann,Bo,2026-05-31\n"
    batch(first)
    batch("file,event\nm,Cup\n")
    batch("file,near,date,event\nm,,,\n")
    rally("analyze", video, "--out=season/m", "--far=Bob")
    batch(first)
    now = details("season/m")
    assert (now.near, now.far, str(now.date), now.event) == (["Ann"], ["Bob"], "2026-05-31", "Cup")
    batch("file,near,far,event\nm,(clear),Di,(clear)\n")
    now = details("season/m")
    assert (now.near, now.far, str(now.date), now.event) == ([], ["Di"], "2026-05-31", None)


def test_a_row_that_contradicts_the_match_fails_only_that_run(rally):
    tiny("m.mp4")
    batch("file,near,far\nm,Ann,Bo\n")
    Path("sheet.csv").write_text("file,near\nm,Bo\n")
    assert rallysdk.analyze_folder("videos", "season", sheet="sheet.csv").failed
    batch("file,hands\nm,Ann=left\n")
    assert details("season/m") == MatchInfo(near=["Ann"], far=["Bo"], hands={"Ann": "left"})


def test_ends_and_a_score_that_were_told_for_a_later_chapter_do_not_hold_for_an_earlier_one(rally):
    tiny("GH020001.MP4")
    batch("file,near,start score,event\nGH020001,Ann,6-4 3-2,Cup\n")
    tiny("GH010001.MP4", 9)
    assert details(batch()[0].folder) == MatchInfo(event="Cup")


def test_a_sheets_row_waits_for_a_video_that_failed(rally, monkeypatch):
    tiny("m.mp4")
    batch()
    Path("sheet.csv").write_text("file,event\nm,Cup\n")
    with monkeypatch.context() as patch:
        patch.delattr("rallysdk.pipeline.running.Publisher")
        assert rallysdk.analyze_folder("videos", "season", sheet="sheet.csv").failed
    assert batch()[0].summary.event == "Cup"


def test_a_batch_keeps_its_report_options_for_old_and_new_videos(rally, short_film):
    shutil.copy(short_film[1], tiny("a.mp4"))
    batch(units="mph", playable=True, pdf=True)
    assert [outcome.status for outcome in batch()] == ["unchanged"]
    rallysdk.Review("season/a").add(NamePlayers({"near": "Zoe"}))
    tiny("b.mp4")
    assert [outcome.status for outcome in batch()] == ["updated", "analysed"]
    page = Path("season/a/report.html").read_text("utf-8")
    assert all(word in page for word in ("Zoe", "mph", "report.rallies.mp4"))
    assert (details("season/b").units, Path("season/b/report.pdf").exists()) == ("mph", True)
    assert [outcome.status for outcome in batch(units="kmh", playable=False)] == ["updated", "updated"]
    page = Path("season/a/report.html").read_text("utf-8")
    assert ("km/h" in page, "report.rallies.mp4" in page) == (True, False)

    rallysdk.load("season/a").report("season/a/report.html", units="mph", playable=True)
    rallysdk.Review("season/a").undo()
    batch()
    page = Path("season/a/report.html").read_text("utf-8")
    assert [word in page for word in ("Zoe", "mph", "report.rallies.mp4")] == [False, True, True]


def test_each_part_of_a_recording_follows_it_and_the_sheet_is_about_the_batchs_own(rally):
    video = tiny("m.mp4")
    batch()
    rally("analyze", video, "--out=season/a part", "--start=0.1", "--near=Cy")
    video.rename("videos/n.mp4")
    batch("file,near\nn,Ann\n")
    found = [(details(folder), rallysdk.load(folder).about.source.name) for folder in ("season/m", "season/a part")]
    assert [(told.near, told.start_s, name) for told, name in found] == [(["Ann"], 0, "n.mp4"), (["Cy"], 0.1, "n.mp4")]


def test_the_name_or_hand_that_was_given_last_holds(stored_match, short_film, analyzer, tmp_path):
    def near(**told):
        player = analyzer.analyze(short_film[1], out=folder, **told).about.players[0]
        return player.name, player.hand

    review = rallysdk.Review(folder := shutil.copytree(stored_match, tmp_path / "match"))
    review.add(NamePlayers({"near": "Zoe"}))
    review.add(SetHand("near", "left"))
    assert near(near="Ann", far="Bo", event="The same names as before the review") == ("Zoe", "left")
    assert near(near="Zoë Lee", hands={"Zoë Lee": "right"}) == ("Zoë Lee", "right")


def test_names_that_change_ends_take_their_corrections_with_them(stored_match, short_film, analyzer, tmp_path):
    review = rallysdk.Review(folder := shutil.copytree(stored_match, tmp_path / "match"))
    review.add(SwapPlayers(review.match.shots["hit_time_s"][0], "far"))  # it was Bo who served from the near end
    review.add(SetHand("far", "left"))
    match = analyzer.analyze(short_film[1], out=folder, near="Bo", far="Ann")
    assert match.shots["player", "side"].row(0) == ("Bo", "near")
    assert [player.name for player in match.about.players if player.hand == "left"] == ["Bo"]


def test_later_details_know_the_reviews_names_and_overrule_its_first_score(
    stored_match, short_film, analyzer, tmp_path
):
    review = rallysdk.Review(folder := shutil.copytree(stored_match, tmp_path / "match"))
    review.add(NamePlayers({"near": "Cy"}))
    review.add(SetScore(0, "3-0 0-0, Cy serving"))
    match = analyzer.analyze(short_film[1], out=folder, hands={"Cy": "left"}, score="1-4 0-0, Cy serving")
    assert (match.about.players[0].name, match.about.players[0].hand) == ("Cy", "left")
    assert match.points["score"].to_list() == ["1-4 15-0"]


def test_changed_code_is_run_again_whatever_the_version(rally, monkeypatch):
    tiny("m.mp4")
    batch()
    recipe = rallysdk.load("season/m").about.recipe
    for module in (plan, records, running):
        monkeypatch.setattr(module, "code_digest", lambda: "other code")
    assert batch()[0].status == "analysed"
    assert rallysdk.load("season/m").about.recipe != recipe


def test_a_released_batchs_record_is_read_and_overrules_nothing(rally):
    video = tiny("m.mp4")
    batch("file,near,event\nm,Ann,Cup\n")
    record = json.loads(Path("season/m/.batch.json").read_text())
    record = {name: record[name] for name in ("video", "paths", "contents", "reported", "summary")} | {"recipe": "0"}
    said = {"near": ["Ann"], "far": [], "hands": {}, "event": "Cup"} | dict.fromkeys(
        ["date", "format", "score", "sport"]
    )
    Path("season/m/.batch.json").write_text(json.dumps(record | {"details": said}))
    rally("analyze", video, "--out=season/m", "--far=Bo")
    assert batch()[0].status == "analysed"
    assert details("season/m") == MatchInfo(near=["Ann"], far=["Bo"], event="Cup")
