"""Scenes that break trackers, through the whole path. The forms of files are in tests/video."""

import gc
import itertools
import os
import re
import shutil
import subprocess
import sysconfig
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from made_up_videos import marked, write_video

import rallysdk
from rallysdk.simulate import film as filming
from rallysdk.simulate.film import Film
from rallysdk.simulate.scene import Venue
from rallysdk.sports import TENNIS
from rallysdk.video.frame import Frame
from rallysdk.vision import observer
from rallysdk.vision.people import PeopleNetwork


def with_ball_only(film, shown, monkeypatch):
    """The film's pictures, in which the ball is drawn only at the times for which `shown` is true."""
    draw, clock = filming.draw_ball, itertools.count()
    monkeypatch.setattr(filming, "draw_ball", lambda *parts: shown(next(clock) / 30) and draw(*parts))
    return film.pictures(30)


@pytest.fixture(scope="module")
def uncut(tmp_path_factory, analyzer):
    """Rallies of 2, 5 and 8 shots with pauses between them, and the ball hidden at one bounce."""
    film = Film.invent(TENNIS, ((2, "near", "out"), (5, "near", "in"), (8, "near", "net")), seed=2)
    film = replace(film, points=[replace(p, start_s=p.start_s + 5 * n) for n, p in enumerate(film.points)])
    point = film.points[1]
    hidden_s = point.start_s + [c.time_s for c in point.rally.contacts if c.kind == "bounce"][1]
    looked_s, detect = [], PeopleNetwork.detect
    with pytest.MonkeyPatch.context() as patch:
        pictures = with_ball_only(film, lambda time_s: abs(time_s - hidden_s) > 0.12, patch)
        video = write_video(tmp_path_factory.mktemp("uncut") / "a.mp4", pictures)
        patch.setattr(PeopleNetwork, "detect", lambda *parts: looked_s.append(parts[1].time_s) or detect(*parts))
        return film, analyzer.analyze(video), hidden_s, np.array(looked_s)


def test_rallies_are_found_from_play_and_a_hidden_bounce_is_estimated(uncut):
    _, match, hidden_s, _ = uncut
    assert match.rallies["shots"].to_list() == [2, 5, 8]
    bounce = match.events.filter((pl.col("time_s") - hidden_s).abs() < 0.1)
    assert bounce["kind", "source"].rows() == [("bounce", "inferred")]
    assert rallysdk.Selection(length="5+").clips(match.timeline)[0].rally == 2


def test_people_are_looked_at_less_in_a_pause_but_never_lost(uncut):
    film, match, _, looked_s = uncut
    start_s = film.points[1].start_s
    assert 3 <= ((looked_s > start_s - 3) & (looked_s < start_s)).sum() <= 4
    assert len(match.players) > 0.97 * 2 * len(match.frames)


def test_every_stage_runs_by_default(uncut):
    _, match, _, _ = uncut
    shots = match.shots.filter(rally=3).head(6)
    assert shots["player", "call", "span_m", "launch_speed_kmh"].null_count().sum_horizontal().item() == 0
    assert (shots["stroke"][0], match.points["winner"].count()) == ("serve", 3)
    assert set(match.players["pose_source"]) >= {"measured", "interpolated"}


def test_a_ball_that_is_mostly_lost_on_worn_grass_gives_a_warning(tmp_path, analyzer, short_film, monkeypatch):
    film, grass = short_film[0], {"surface": (150, 150, 90), "surround": (110, 135, 70)}
    contacts_s = np.array([contact.time_s for contact in film.points[0].rally.hits])
    monkeypatch.setattr(filming, "Venue", lambda **rest: Venue(**rest | grass))
    pictures = with_ball_only(film, lambda time_s: np.abs(contacts_s - time_s).min() < 0.17, monkeypatch)
    match = analyzer.analyze(write_video(tmp_path / "a.mp4", pictures))
    assert match.sport == "tennis"
    assert any("The ball was followed for only" in warning for warning in match.warnings)


def test_other_balls_a_passer_by_and_a_replay_change_no_shot(tmp_path, analyzer, short_film, stored_match):
    film, plain = short_film[0], rallysdk.load(stored_match).shots

    def live():
        for index, picture in enumerate(film.pictures(30)):
            time_s = index / 30 + np.array([0, 0.004])
            stray = 7 - 3 * time_s, -4 + 0 * time_s, 0.04 + abs(np.cos(3 * time_s))
            next_court = -10 + 0 * time_s, 10 * np.cos(2.4 * time_s), 1 + abs(np.sin(2.4 * time_s))
            for streak_m in (stray, next_court, (2 + 0 * time_s, 0 * time_s - 1, 0 * time_s + 0.04)):
                filming.draw_ball(picture, film.camera, TENNIS.ball, np.column_stack(streak_m))
            yield picture

    pictures, empty = list(live()), next(film.pictures(30))
    pictures += [np.where(abs(np.arange(1280) - 60 * step)[:, None] < 300, 50, empty) for step in range(-5, 30)]
    replay = [np.zeros_like(empty)] * 3 + list(itertools.islice(film.pictures(60), 60, 190))
    match = analyzer.analyze(write_video(tmp_path / "a.mp4", pictures + replay))
    assert match.shots["side", "call"].rows() == plain["side", "call"].rows()
    assert match.shots["hit_time_s"].to_list() == pytest.approx(plain["hit_time_s"].to_list(), abs=0.1)
    (warning,) = match.warnings
    start_s, end_s = map(float, re.search(r"blocked from (\S+) s to (\S+) s", warning).groups())
    assert film.duration_s - 0.3 < start_s < film.duration_s + 0.5 < end_s < film.duration_s + 1.5


def test_a_player_who_leaves_for_ten_frames_is_missing(tmp_path, analyzer, short_film):
    film, gone = short_film[0], range(60, 70)
    alone = replace(film, points=[replace(film.points[0], players=film.points[0].players[1:])])
    both = zip(range(120), film.pictures(30), alone.pictures(30), strict=False)
    edge = 2 * int(film.camera.project(np.array([0, -10.5, 0]))[1] / 2)  # the near player's feet are below it
    match = analyzer.analyze(write_video(tmp_path / "a.mp4", (pair[index in gone][:edge] for index, *pair in both)))
    near = set(match.players.filter(side="near")["frame"])
    assert not near & set(gone[3:-3])  # people are looked for in every sixth frame
    assert near >= {*range(5, 56), *range(74, 115)}
    assert match.players["player"].n_unique() == 2


def test_a_ball_in_two_frames_with_no_display_and_no_input(tmp_path, short_film, monkeypatch):
    pictures = with_ball_only(short_film[0], lambda time_s: 1.49 < time_s < 1.55, monkeypatch)
    write_video(tmp_path / "a.mp4", itertools.islice(pictures, 60))
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    command = [shutil.which("rally", path=sysconfig.get_path("scripts")), "analyze", "a.mp4"]
    done = subprocess.run(command, cwd=tmp_path, env=bare, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, "No play was found" in done.stderr) == (0, True)
    assert rallysdk.load(tmp_path / "a.rally").events.is_empty()


def test_only_a_second_or_two_of_frames_is_ever_held(tmp_path, analyzer, monkeypatch):
    monkeypatch.setattr(observer, "CHUNK_FRAMES", 400)
    video, held = write_video(tmp_path / "a.mp4", (np.roll(marked(), 3 * n, 1) for n in range(900))), {}

    def count(done_s, _):
        if done_s // 8 not in held:
            held[done_s // 8] = sum(isinstance(thing, Frame) for thing in gc.get_objects())

    assert len(analyzer.analyze(video, progress=count).frames) == 900
    assert len(held) == 4
    assert max(held.values()) < 70
