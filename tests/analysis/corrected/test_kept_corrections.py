"""Stored corrections outlast a new analysis, another video and a kill."""

import shutil
from pathlib import Path
from typing import get_args

import polars as pl
import pytest
from corrected_matches import analysed_again
from stored_copies import STORED, corrected_copy, files

import rallysdk
from rallysdk import corrections as fix
from rallysdk.api.review import Review
from rallysdk.simulate.film import Film
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import TABLES


def test_the_stored_match_opens_whole(tmp_path):
    match, review = rallysdk.load(STORED), Review(folder := corrected_copy(tmp_path / "match"))
    assert {type(one) for one in review.corrections} == set(get_args(fix.Correction))
    assert (match.about.corrections, review.unmatched) == (len(review.corrections), [])
    assert all(len(getattr(match, table.name)) for table in TABLES) and len(match.statistics)
    assert match.points["winner", "score"].rows() == [("Ann", "6-4 2-1 15-0"), ("Ann", "6-4 2-1 30-0")]
    assert "Bea" in match.report(tmp_path / "report.html").read_text("utf-8")
    review.add(fix.SetWinner(match.rallies["start_s"][0], "far"))
    assert review.match.points["score"][-1] == "6-4 2-1 15-15"
    review.undo()
    assert review.match.points["winner", "score"].equals(match.points["winner", "score"])
    assert analysed_again(folder).about.corrections == len(review.corrections)
    assert sum(map(len, files(STORED).values())) < 300_000
    assert [chapter.path for chapter in match.about.source.chapters] == ["match.mp4"]


def test_corrections_outlast_other_names(tmp_path):
    match = analysed_again(corrected_copy(tmp_path / "match"), near="Cy", far="Di")
    assert [(player.name, player.hand) for player in match.about.players][1] == ("Bea", "left")
    assert (match.points["winner"].to_list(), match.about.unmatched) == (["Cy", "Cy"], [])


def test_one_that_fits_no_more_is_reported_and_kept(tmp_path):
    folder = corrected_copy(tmp_path / "match")
    match = analysed_again(folder, near="Bea")
    assert [told for told, _ in Review(folder).unmatched] == [fix.NamePlayers({"far": "Bea"})]
    assert any("left out: 1 of 11" in warning for warning in match.warnings)
    assert analysed_again(folder).about.corrections == 11


def test_those_of_another_video_are_set_aside_and_come_back(stored_match, short_film, analyzer, tmp_path):
    folder = Path(shutil.copytree(stored_match, tmp_path / "match"))
    Review(folder).add(fix.NamePlayers({"near": "Zoe"}))
    shutil.copytree(folder / "observations", tmp_path / "observations")
    film = Film.invent(SPORTS["tennis"], ((1, "near", "net"),))
    film.write(other := tmp_path / "other.mp4", fps=15)
    assert "Zoe" not in analyzer.analyze(other, out=folder, force=True).players["player"]
    assert (Review(folder).corrections, Review(folder).set_aside) == ([], 1)
    shutil.copytree(tmp_path / "observations", folder / "observations", dirs_exist_ok=True)
    assert analyzer.analyze(short_film[1], out=folder, force=True).shots["player"][0] == "Zoe"


@pytest.mark.parametrize("survived", [0, 1, 4, 8])
def test_a_kill_leaves_the_tables_and_the_corrections_in_step(folder, review, hits, monkeypatch, survived):
    moves = iter(range(survived))

    def dying(move):
        return lambda *paths: move(*paths) if paths[0] == paths[1] or next(moves, None) is not None else exit_now()

    def exit_now():
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", dying(Path.rename))
        patch.setattr(Path, "replace", dying(Path.replace))
        review.add(fix.DropRally(hits[0][0]))
    assert (len(review.corrections), len(review.match.rallies)) == ((1, 2) if survived else (0, 3))
    review.add(fix.DropRally(hits[1][0]))
    assert len(pl.read_parquet(folder / "rallies.parquet", glob=False)) == 3 - len(review.corrections)
