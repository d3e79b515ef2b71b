import os
import shutil
from dataclasses import replace

import polars as pl
import pypdfium2
import pytest
from typer.testing import CliRunner

import rallysdk
from rallysdk.api.season import Season
from rallysdk.cli.commands import app
from rallysdk.errors import OutputError, SettingsError
from rallysdk.report.season.content import season_report
from rallysdk.simulate.styles import style_of
from rallysdk.simulate.timeline import simulated_timeline, store_timeline
from rallysdk.sports import SPORTS
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import Timeline
from rallysdk.words import percent

SINGLES = ["b/first", "a/second", "third", "fourth"]


@pytest.fixture(scope="module")
def season(season_folder):
    return Season(season_folder)


@pytest.fixture(scope="module")
def players(season):
    content = season_report(season._tables.season_matches, {}, "", [])
    return {(part.title, player.name): player for part in content.disciplines for player in part.players}


def test_sports_and_doubles_are_kept_apart(players):
    assert {title: row.matches for (title, name), row in players.items() if name == "Zoë Lee"} == {
        "Tennis singles": 4,
        "Tennis doubles": 1,
        "Badminton singles": 1,
    }
    assert not [name for _, name in players if "player" in name]


def test_the_table_says_why_a_figure_is_missing(tmp_path):
    store_timeline(simulated_timeline("tennis", points=3, per_frame=False), tmp_path / "short")
    (tennis,) = season_report(Season(tmp_path)._tables.season_matches, {}, "", []).disciplines
    assert tennis.players[0].cells[0] == "–"
    assert "A figure needs 8 points or shots" in tennis.note


def test_a_report_that_is_older_than_its_corrections_is_named(tmp_path):
    folder = store_timeline(simulated_timeline("tennis", points=3, per_frame=False), tmp_path / "final")
    (folder / "corrections.json").touch()
    (report := folder / "report.html").touch()
    assert "older than" not in Season(tmp_path).report(tmp_path / "season.html").read_text("utf-8")
    os.utime(report, (0, 0))
    assert "older than their corrections: final." in Season(tmp_path).report(tmp_path / "season.html").read_text(
        "utf-8"
    )


def test_trends_pool_the_matches_own_figures(season, players):
    page = players["Tennis singles", "Zoë Lee"].page
    own = season.statistics.filter(pl.col("match").is_in(SINGLES), player="Zoë Lee", statistic="points_won").collect()
    trend = page.trends[0]
    assert (trend.value, trend.basis) == (percent(own["count"].sum() / own["of"].sum()), f"of {own['of'].sum()} points")
    assert [about.split()[0] for *_, about in trend.dots] == [percent(value / 100) for value in own["value"]]
    assert [row.opponent for row in page.appearances] == ["Bea", "</script><b>", "戴資穎", "Bea"]
    assert page.appearances[0].result == ""
    for row in page.appearances[1:]:
        sets = [tuple(map(int, pair.split("-"))) for pair in row.score.split()]
        assert row.result == ("Won" if sum(own > other for own, other in sets) == 2 else "Lost")


@pytest.mark.parametrize(
    ("title", "labels"),
    [("Tennis singles", SINGLES), ("Badminton singles", ["shuttle"]), ("Tennis doubles", ["pairs"])],
)
def test_each_ending_is_counted_once(season, players, title, labels):
    teams = season.lineups.filter(pl.col("match").is_in(labels), player="Zoë Lee").select("match_id", "team")
    ended = season.points.drop_nulls("ending").join(teams, on="match_id").collect()
    won = (ended["winner_team"] == ended["team"]).sum()
    for chart, total in zip(players[title, "Zoë Lee"].page.topics[-1].charts, (won, len(ended) - won), strict=False):
        counts = [int(bar.detail.split()[0]) for bar in chart.bars]
        assert sum(counts) == total
        assert min(counts) > 0


def test_scouting_finds_the_players_true_style(tmp_path):
    style = style_of("Ann", SPORTS["tennis"])
    for seed, names in enumerate([("Ann", "Bo"), ("Cy", "Ann"), ("Ann", "Di")]):
        store_timeline(simulated_timeline("tennis", seed=seed, names=names, per_frame=False), tmp_path / str(seed))
    page = season_report(Season(tmp_path)._tables.season_matches, {}, "", []).disciplines[0].players[0].page
    assert any(text.startswith("Missed") and text.endswith(f"{style.weak_stroke}s") for text, _ in page.findings)
    serves = page.topics[0].charts
    assert [max(chart.bars, key=lambda bar: bar.share).label.lower() for chart in serves] == [style.favourite_serve] * 2


def test_too_little_play_shows_no_figure(season_folder):
    (bea,) = season_report(Season(season_folder / "y.rally")._tables.season_matches, {}, "", []).disciplines[0].players
    assert set(bea.cells) == {"–"}
    assert (bea.page.trends, bea.page.findings, bea.page.topics) == ([], [], [])


@pytest.mark.parametrize("width", [360, 1280])
def test_a_coach_clicks_from_the_season_to_a_player_and_a_match(season, season_folder, browser, width):
    page, problems = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("console", problems.append)
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
    page.goto(season.report(season_folder.parent / f"{width}.html", units="mph").as_uri())
    assert all(text in page.inner_text("body") for text in ("</script><b>", "=1+1", '#read("x")', "戴資穎", "mph"))
    assert page.locator("main a", has_text="Report").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.get_by_role("link", name="Zoë Lee").first.click()
    page.get_by_role("link", name="Scouting").click()
    assert page.locator("h1:visible").all_inner_texts() == ["Zoë Lee"]
    assert page.locator("h3:visible", has_text="Serve patterns").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == width
    link = page.get_by_role("link", name="Report")
    assert link.get_attribute("href").startswith("player%3Dx/")
    link.click()
    page.wait_for_url("**/report.html")
    assert page.title() == "The first match"
    assert problems == []


def test_the_pdf_covers_the_chosen_player_and_their_opponents(season_folder, tmp_path):
    season_folder = shutil.copytree(season_folder, tmp_path / "season", ignore=shutil.ignore_patterns("second.rally"))
    arguments = ["season", str(season_folder), "--report", str(out := tmp_path / "a.pdf"), "--player", "</SCRIPT><b>"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    text = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(out))
    assert all(word in text for word in ("</script><b>", '#read("x")', "Bea", "Serve patterns", "km/h"))
    assert text.count("Scouting") == 2
    assert "Badminton" not in text


@pytest.mark.parametrize("suffix", [".html", ".pdf"])
def test_what_is_left_out_is_named_in_the_report(season_folder, tmp_path, suffix):
    match = rallysdk.load(shutil.copytree(season_folder / "y.rally", tmp_path / "broken.rally"))
    (tmp_path / "broken.rally/shots.parquet").unlink()
    for sport in (None, "tennis"):
        about = replace(match.about, sport=sport, match_id=str(sport))
        store_timeline(Timeline(about, *(table.from_rows().lazy() for table in TABLES)), tmp_path / f"empty-{sport}")
    path = Season(tmp_path, skip_damaged=True).report(tmp_path / f"season{suffix}")
    text = (
        path.read_text("utf-8") if suffix == ".html" else pypdfium2.PdfDocument(path)[0].get_textpage().get_text_range()
    )
    assert all(word in text for word in ("Left out: broken.rally", "no court was found in empty-None"))
    assert str(tmp_path) not in text


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("a.txt", {}, OutputError, "must end in"),
        ("a.html", {"players": "Zoe"}, SettingsError, "called 'Zoe'. Choose from"),
        ("a.html", {"units": "knots"}, SettingsError, "kmh or mph"),
        ("b/first.rally/report.html", {}, OutputError, "no record of writing it"),
    ],
)
def test_refusals(season, season_folder, name, options, error, message):
    with pytest.raises(error, match=message):
        season.report(season_folder / name, **options)
