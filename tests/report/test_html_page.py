"""The report as a browser shows it."""

import os
import shutil
from dataclasses import replace

import pytest
from made_up_matches import FOLDER, made_up_match, timeline_of
from playwright.sync_api import sync_playwright

from rallysdk.report.html import render_html
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.timeline.schemas import RALLIES, SHOTS
from rallysdk.timeline.timeline import Player

AWKWARD_NAMES = ("</script><b>", "=1+1", "戴資穎", '"><img src=x>{{ 7 * 7 }}')
PLAYERS = (Player("Ana", "near"), Player("Mei", "far"))


def one_rally(*shots, sport=TENNIS):
    rows = [{"hit_frame": n, "rally": 1, "shot": n, "player": "Ana"} | shot for n, shot in enumerate(shots, 1)]
    rally = {"rally": 1, "start_frame": 0, "end_frame": 90, "shots": len(rows)}
    return timeline_of(sport, PLAYERS, shots=SHOTS.from_rows(rows), rallies=RALLIES.from_rows([rally]))


def landing(x_m, y_m, side="near", **more):
    return {"side": side, "end_x_m": x_m, "end_y_m": y_m, "end_kind": "bounce", "call": "in"} | more


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a timeline's report on a phone, and fails the test on any console error or outside request."""
    file, problems = tmp_path / "report.html", []
    page = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith((file.as_uri(), "data:")) or problems.append(request.url))

    def open_report(timeline):
        file.write_text(render_html(timeline), encoding="utf-8")
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: made_up_match(TENNIS, simulated=True, warnings=["x" * 200]), id="tennis"),
        pytest.param(lambda: made_up_match(BADMINTON, AWKWARD_NAMES), id="badminton-doubles"),
        pytest.param(lambda: made_up_match(TENNIS, ("W" * 60, "Mei"), lengths=[3]), id="long-name"),
        pytest.param(lambda: made_up_match(TENNIS, lengths=[4] * 70), id="many-rallies"),
        pytest.param(lambda: one_rally({"player": None}), id="nothing-measured"),
        pytest.param(lambda: timeline_of(TENNIS, PLAYERS), id="no-play"),
        pytest.param(lambda: timeline_of(None), id="no-court"),
    ],
)
def test_the_page_stands_alone_and_fits_every_screen(show, make):
    page = show(make())
    page.evaluate("document.querySelectorAll('details').forEach(list => list.open = true)")
    for width in (360, 700, 1280):
        page.set_viewport_size({"width": width, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert "final.mp4" in page.inner_text("header")
    assert FOLDER not in page.content()
    assert not {"None", "nan", "null"} & set(page.inner_text("body").split())


def test_names_and_warnings_stay_text(show):
    timeline = made_up_match(BADMINTON, AWKWARD_NAMES, warnings=AWKWARD_NAMES)
    source = replace(timeline.about.source, name="</title><b>.mp4")
    page = show(replace(timeline, about=replace(timeline.about, source=source)))
    for where in ("h1 .name", ".warnings li", "#placement .name", "#speed .name", "#movement .name"):
        assert texts(page, where) == list(AWKWARD_NAMES)
    assert set(texts(page, "#shots td:nth-child(4)")) == set(AWKWARD_NAMES)
    assert page.title().startswith(source.name)
    assert page.locator("script, b:not([class]), img:not(.portrait)").count() == 0


@pytest.mark.parametrize(("sport", "word", "other"), [(TENNIS, "Ball", "shuttle"), (BADMINTON, "Shuttle", "ball")])
def test_the_summary_speaks_each_sports_language(show, sport, word, other):
    page = show(made_up_match(sport, lengths=[3, 7, 1]))
    assert texts(page, "#summary dt") == ["Rallies", "Shots", "Longest rally", f"{word} tracked"]
    assert texts(page, "#summary .value")[:3] == ["3", "11", "7 shots"]
    assert page.locator("h1 img").count() == 2
    assert page.locator("#shots tbody tr").count() == 11
    assert other not in page.inner_text("body").lower()


@pytest.mark.parametrize("simulated", [True, False])
def test_only_a_simulated_match_says_so(show, simulated):
    assert ("Simulated match" in show(timeline_of(TENNIS, simulated=simulated)).inner_text("body")) == simulated


@pytest.mark.parametrize(("sport", "message"), [(None, "No court was found"), (TENNIS, "No play was found")])
def test_an_empty_match_says_why(show, sport, message):
    assert texts(show(timeline_of(sport)), "h2") == [message]


@pytest.mark.parametrize("sport", [TENNIS, BADMINTON], ids=lambda sport: sport.name)
def test_a_shot_to_the_deep_right_corner_is_drawn_there_from_either_end(show, sport):
    x_m, y_m = sport.court.singles_half_width_m, sport.court.half_length_m
    page = show(one_rally(landing(x_m, y_m), landing(-x_m, -y_m, "far"), sport=sport))
    court = page.locator(".surface").first.bounding_box()
    marks = [mark.bounding_box() for mark in page.locator(".shot").all()]
    middles = [(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2) for mark in marks]
    assert middles == [pytest.approx((court["x"] + court["width"], court["y"]), abs=1)] * 2


def test_a_wild_shot_stays_on_the_map(show):
    page = show(one_rally(landing(30.0, 40.0, call="out")))
    drawing, mark = (page.locator(selector).first.bounding_box() for selector in (".court", ".shot"))
    assert mark["y"] >= drawing["y"]
    assert mark["x"] + mark["width"] <= drawing["x"] + drawing["width"]


def test_outcomes_differ_in_shape(show):
    calls = ({"call": "in"}, {"call": "out", "close": True}, {"call": "net"}, {"call": None, "end_kind": "next_hit"})
    page = show(one_rally(*(landing(0.0, 5.0, **call) for call in calls)))
    shapes = page.locator(".shot use").evaluate_all(
        "marks => marks.map(mark => document.querySelector(mark.href.baseVal).outerHTML.replace(/id=\\S+/, ''))"
    )
    assert len(set(shapes)) == len(shapes) == 5
    assert texts(page, "#shots td:nth-child(5)") == ["In", "Out, close call", "Net", "Played before landing"]


def test_what_was_not_measured_reads_unknown(show):
    page = show(one_rally({}))
    assert texts(page, "#shots td") == ["1", "1", "unknown", "Ana", *["unknown"] * 4]
    assert texts(page, "#speed td.n") == ["unknown"] * 4
    assert texts(page, "#movement .value") == ["unknown"] * 2
    assert texts(page, "#summary .value")[-1] == "unknown"
    assert "Not on the maps: 1 shot" in texts(page, "#placement .note")[0]
