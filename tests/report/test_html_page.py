"""The report as a browser shows it."""

from dataclasses import replace

import polars as pl
import pytest

from rallysdk import words
from rallysdk.api.match import Match
from rallysdk.report.match.content import match_report
from rallysdk.simulate.timeline import simulated_timeline
from rallysdk.sports import BADMINTON, TENNIS

AWKWARD_NAMES = ("</script><b>", "=1+1", "戴資穎", '"><img src=x>{{ 7 * 7 }}')


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def row(page, label):
    return page.locator(".contest", has=page.get_by_text(label, exact=True)).first


def told(timeline, **about):
    return replace(timeline, about=replace(timeline.about, **about))


def unmeasured():
    timeline = simulated_timeline("tennis", points=2, per_frame=False)
    kept = "hit_frame", "hit_time_s", "rally", "shot"
    return replace(timeline, shots=timeline.shots.with_columns(pl.when(False).then(pl.exclude(kept)).name.keep()))


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: told(simulated_timeline("tennis", points=9), warnings=["x" * 200]), id="tennis"),
        pytest.param(lambda: simulated_timeline("badminton", names=AWKWARD_NAMES, points=9), id="badminton-doubles"),
        pytest.param(lambda: simulated_timeline("tennis", names=("W" * 60, "Mei"), points=3), id="long-name"),
        pytest.param(unmeasured, id="nothing-measured"),
        pytest.param(lambda: simulated_timeline("tennis", points=0), id="no-play"),
    ],
)
def test_the_page_fits_every_screen(show, make):
    page = show(make())
    for width in (360, 700, 1280):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not {"None", "NaN", "NaN%", "null", "undefined"} & set(page.inner_text("body").split())


def test_users_text_stays_text(show):
    timeline = simulated_timeline("badminton", names=AWKWARD_NAMES, points=12, event=AWKWARD_NAMES[0])
    page = show(told(timeline, warnings=list(AWKWARD_NAMES)))
    for where in ("h1 .member", ".warning", "#placement figcaption .name", "[name=player] option:not([value=''])"):
        assert texts(page, where) == list(AWKWARD_NAMES)
    assert page.title().startswith("</script><b> / =1+1 v 戴資穎")
    page.select_option("[name=player]", AWKWARD_NAMES[3])
    page.click("#play-filtered")
    assert set(texts(page, ".clip .name")) == {AWKWARD_NAMES[3]}
    assert page.locator("img, header b, .clip b").count() == 0


def test_the_first_screen(show, tennis_match):
    page = show(told(tennis_match, corrections=3))
    score = Match(tennis_match).points["score"][-1]
    assert " ".join(map("-".join, zip(texts(page, ".near .half"), texts(page, ".far .half"), strict=True))) == score
    assert "Club final · 31 May 2026" in page.text_content(".eyebrow")
    assert "Corrections applied: 3." in page.inner_text("#trust")
    assert 3 <= page.locator(".finding").count() <= 5
    for finding in page.locator(".finding").all():
        assert finding.bounding_box()["y"] < 740
        finding.click()
        assert page.locator(".clip").count() == int(finding.locator(".go").inner_text())


@pytest.mark.parametrize("number", [None, 2])
def test_the_figures_are_those_of_the_statistics_table(show, tennis_match, number):
    page, figures = show(tennis_match), Match(tennis_match).statistics.filter(pl.col("set").eq_missing(number))
    page.select_option("[name=set]", str(number or ""))
    for label, name in (("Points won", "points_won"), ("First serves in", "first_serves_in"), ("Wide", "serves_wide")):
        counts = figures.filter(statistic=name).sort("player")["count", "of"].rows()
        assert texts(row(page, label), ".note") == [f"{count}/{of}" for count, of in counts]


def test_the_page_rounds_shares_as_the_findings_and_the_season_do(show, tennis_match):
    shares = [(count, of) for of in (1, 8, 40, 200, 300) for count in range(of + 1)]
    shown = show(tennis_match).evaluate("shares => shares.map(share => percent(...share))", [*map(list, shares)])
    assert shown == [words.percent(count / of) for count, of in shares]


def test_errors_by_stroke_add_up_to_all_errors(show, tennis_match):
    page = show(tennis_match)
    chart = page.locator(".block", has_text="Errors by stroke")
    assert texts(chart, ".label")[-1] == "Stroke unsure"
    by_stroke = [str(sum(map(int, texts(chart, f".tally.{team} b")))) for team in ("near", "far")]
    assert by_stroke == texts(row(page, "Errors"), "b")


def test_time_spent_beyond_the_coverage_map_goes_to_cells_that_do_not_overlap():
    timeline = simulated_timeline("tennis", points=6)
    wandering = replace(timeline, players=timeline.players.with_columns(pl.col("x_m") * 4, pl.col("y_m") * 1.25))
    (movement,) = [section for section in match_report(wandering).sections if section.key == "movement"]
    (chart,) = movement.rows[-1]
    for axis, extent in enumerate(chart.diagram.size):
        edges = pl.Series([cell.corner[axis] for panel in chart.panels for cell in panel.cells]).unique().sort()
        assert edges.diff().min() >= chart.cell_size - 0.2
        assert extent - 2 * chart.cell_size < edges[-1] <= extent - chart.cell_size + 0.2


def test_filters_narrow_the_maps_the_counts_and_the_playlist(show, tennis_match):
    page, match = show(tennis_match), Match(tennis_match)
    ended = match.points.filter(ending="net", ended_by="Bea", set=1)
    netted = match.shots.join(ended, on="rally", how="semi").filter(player="Bea", stroke="backhand", call="net")
    everything = page.locator("#placement figure .mark").count()
    for facet, value in {"player": "Bea", "set": "1", "stroke": "backhand", "outcome": "net"}.items():
        page.select_option(f"[name={facet}]", value)
    assert page.locator("#placement figure .mark").count() == len(netted) > 1
    assert texts(row(page, "Hit the net"), "b") == ["–", str(len(netted))]
    page.click("#play-filtered")
    assert page.evaluate("player.list.map(span => span.start_s + 1)") == pytest.approx(netted["hit_time_s"], abs=1e-3)
    page.get_by_role("button", name="Clear").click()
    page.wait_for_selector("#placement figure.near")
    assert page.locator("#placement figure .mark").count() == everything


def test_a_dot_plays_by_keyboard_without_the_video(show):
    page = show(simulated_timeline("tennis", points=6))
    page.locator("#placement figcaption button").first.focus()
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#playing") == page.locator("#placement figure .mark").nth(1).text_content()
    page.wait_for_function("() => player.playing && player.time_s > player.list[0].start_s + 0.2 && player.frame > 0")
    page.keyboard.press("k")
    assert not page.evaluate("player.playing")


def test_on_a_phone_the_video_rises_when_asked_for(show, tennis_match):
    page = show(tennis_match)
    page.set_viewport_size({"width": 360, "height": 740})
    assert not page.is_visible("#player")
    row(page, "Points won").locator(".tally.far").click()
    assert set(texts(page, ".clip .name")) == {"Bea"}
    page.click("#close")
    assert not page.is_visible("#player")


@pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
def test_the_deep_right_corner_is_drawn_there_from_either_end(show, sport):
    timeline, toward = simulated_timeline(sport, points=4), pl.when(side="near").then(1).otherwise(-1)
    corner = {"end_x_m": toward * sport.court.singles_half_width_m, "end_y_m": toward * sport.court.half_length_m}
    page = show(replace(timeline, shots=timeline.shots.with_columns(**corner)))
    for side in ("near", "far"):
        court, mark = (
            page.locator(f"#placement figure.{side} {it}").first.bounding_box() for it in (".surface", "circle")
        )
        middle = mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2
        assert middle == pytest.approx((court["x"] + court["width"], court["y"]), abs=1)


def test_each_sport_has_its_own_words_and_either_unit(show):
    timeline = simulated_timeline("badminton", points=10)
    text = show(timeline, units="mph").inner_text("body")
    assert all(word in text for word in ("Shuttle tracked", "All games", "Net shot", "mph"))
    assert not any(word in text.lower() for word in ("ball", "km/h", "break point", "first serve"))
    fastest_kmh = Match(timeline).shots.filter(player="Ann", stroke="serve")["launch_speed_kmh"].max()
    assert f"Fastest serve\n{fastest_kmh / 1.609344:.0f}\N{NO-BREAK SPACE}mph" in text


@pytest.mark.parametrize(("sport", "message"), [(None, "No court was found"), ("tennis", "No play was found")])
def test_an_empty_match_says_why(show, sport, message):
    assert texts(show(told(simulated_timeline("tennis", points=0), sport=sport, players=[])), "h2") == [message]
