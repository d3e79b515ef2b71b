"""Simulated rallies, seen with noise, through the flight fit."""

from dataclasses import replace

import numpy as np
import pytest

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.flight.clock import contradicts_gravity
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera, random_camera
from rallysdk.simulate.rally import Aim, play
from rallysdk.sports import BADMINTON, TENNIS
from rallysdk.timeline.schemas import SHOTS

SERVE = Aim((-2, 5, 0), 0.45, 3.0, returned_at_m=12)
SHORT_SERVE = Aim((-1, 2.5, 1.0), 0.9)


class Scene:
    """True contacts and noisy sightings, for a test to spoil."""

    def __init__(self, sport, *aims, slowing=1, camera=None):
        rng, self.view = np.random.default_rng(0), CourtView(sport, camera or broadcast_camera(sport.court))
        self.rally = play(sport, (1, -11.6, 2.8) if sport is TENNIS else (0.5, -2.2, 1.1), aims, rng)
        self.times_s = np.arange(0, self.rally.duration_s * slowing, 1 / 30)
        self.pixels = self.view.camera.project(self.rally.ball_m(self.times_s / slowing))
        self.pixels += rng.normal(0, 1, self.pixels.shape)
        self.contacts = [self.placed(c.kind, c.time_s * slowing, c.position_m) for c in self.rally.contacts]

    def placed(self, kind, time_s, point_m):
        side, serve = "far" if point_m[1] > 0 else "near", time_s <= self.rally.hits[0].time_s
        pixel = self.view.camera.project(np.add(point_m, (0, 0, self.view.sport.ball.radius_m)))
        contact = Contact(time_s, round(30 * time_s), kind, side, 0.9, serve, pixel, 0, True)
        y_m = point_m[1] + 0.4 * np.sign(point_m[1]) * (kind == "hit")
        return CourtContact(contact, side, point_m[0], y_m, 0, 0.5, side)

    def judged(self):
        seen = self.view.camera.shows(self.pixels)
        sightings = Sightings(np.flatnonzero(seen), self.times_s[seen], self.pixels[seen])
        builder = ShotBuilder(self.view.sport, Views.fixed(self.view), sightings=sightings)
        rally = Rally([], [])
        for placed in self.contacts:
            if placed.contact.kind == "hit":
                rally.shots.append(ShotContacts(placed))
            else:
                (rally.shots[-1].touches if rally.shots else rally.lead_in).append(placed)
        self.events, shots, _ = builder.tables(builder.fit([rally] if rally.shots else []))
        return shots.to_dicts()

    def truth(self, number):
        start_s = self.rally.hits[number].time_s
        end_s = next(contact.time_s for contact in self.rally.contacts if contact.time_s > start_s)
        path = self.rally.ball_m(np.arange(start_s, end_s, 0.001))
        at_net = path[np.abs(path[:, 1]).argmin()]
        return {
            "launch_speed_kmh": 3600 * np.linalg.norm(path[2] - path[1]),
            "contact_height_m": path[0, 2],
            "apex_m": path[:, 2].max(),
            "net_clearance_m": at_net[2] - 0.03 - self.view.sport.court.net_height_m(at_net[0]),
        }


def assert_measured(shot, truth):
    for name, value in truth.items():
        error = shot["_error_".join(name.rsplit("_", 1))]
        assert abs(shot[name] - value) < error < (0.35 * value if "speed" in name else 0.3 + 0.25 * value), name


def test_a_serve_and_a_topspin_return_are_measured():
    scene = Scene(TENNIS, SERVE, Aim((2, -9, 0), 1.0, 4.0))
    for number, (shot, landing) in enumerate(zip(scene.judged(), [(-2, 5), (2, -9)], strict=True)):
        assert_measured(shot, scene.truth(number))
        assert (shot["landing_x_m"], shot["landing_y_m"]) == pytest.approx(landing, abs=0.1)
        assert shot["launch_speed_kmh"] > 1.1 * shot["planar_speed_kmh"]


def test_a_false_point_changes_nothing():
    scene = Scene(TENNIS, SERVE)
    (clean,) = scene.judged()
    scene.pixels[scene.contacts[0].contact.frame + 3, 0] += 500
    assert scene.judged()[0]["launch_speed_kmh"] == pytest.approx(clean["launch_speed_kmh"], rel=0.01)


def test_a_shuttle_that_leaves_the_picture_is_one_shot():
    scene = Scene(BADMINTON, Aim((-1, 6, 0), 2.5))
    assert not scene.view.camera.shows(scene.pixels).all()
    (shot,) = scene.judged()
    assert_measured(shot, scene.truth(0))
    assert shot["call"] == "in"


def test_a_missed_bounce_is_inferred():
    scene = Scene(TENNIS, SERVE, Aim((2, -9, 0), 1.0))
    del scene.contacts[1]
    assert scene.judged()[0]["landing_y_m"] == pytest.approx(5, abs=0.2)
    assert scene.events["kind", "source", "confidence"].row(1) == ("bounce", "inferred", None)


def test_a_volley_gets_no_bounce():
    scene = Scene(TENNIS, SERVE, Aim((1, -4, 0.9), 0.7), Aim((3, 6, 0), 0.7))
    assert [shot["end_kind"] for shot in scene.judged()] == ["bounce", "next_hit", "bounce"]


def test_a_shuttle_that_falls_from_the_net_is_net_though_no_contact_was_found():
    scene = Scene(BADMINTON, SHORT_SERVE, Aim((1, 0, 1.3), 0.6))
    del scene.contacts[2:]
    assert scene.judged()[-1]["call"] == "net"


def test_another_balls_bounce_gives_no_call():
    scene = Scene(TENNIS, SERVE, Aim((4, -9, 0), 1.1))
    hit_s = scene.contacts[2].time_s
    scene.pixels[scene.times_s > hit_s + 0.7] = np.nan
    scene.contacts[3:] = [scene.placed("bounce", hit_s + 1.2, (-4, -3, 0))]
    last = scene.judged()[-1]
    assert (last["call"], last["null_reason"]) == (None, "end_unseen")


@pytest.mark.parametrize(("sport", "aim"), [(TENNIS, SERVE), (BADMINTON, Aim((-1, 4, 0), 1.3))])
def test_slow_motion_gives_no_speeds(sport, aim):
    (shot,) = Scene(sport, aim, slowing=2 + 2 * (sport is TENNIS)).judged()[:1]
    assert (shot["launch_speed_kmh"], shot["planar_speed_kmh"]) == (None, None)
    assert shot["flight_null_reason"] == shot["null_reason"] == "wrong_clock"


@pytest.mark.parametrize("slowing", [1, 4])
@pytest.mark.parametrize(("sport", "aim"), [(TENNIS, SERVE), (BADMINTON, Aim((-1, 4, 0), 1.3))])
def test_slow_motion_shows_in_the_track_even_without_shots(sport, aim, slowing):
    scene = Scene(sport, aim, slowing=slowing)
    sightings = Sightings(np.arange(len(scene.times_s)), scene.times_s, scene.pixels)
    assert contradicts_gravity(SHOTS.from_rows(), sightings, Views.fixed(scene.view)) == (slowing > 1)


@pytest.mark.parametrize("seed", range(10))
def test_scattered_sightings_give_no_flight_and_leave_the_calls(seed):
    scene = Scene(TENNIS, SERVE, Aim((2, -9, 0), 1.0))
    scene.pixels = np.random.default_rng(seed).uniform(0, 720, scene.pixels.shape)
    assert [(shot["call"], shot["launch_speed_kmh"]) for shot in scene.judged()] == [("in", None)] * 2


@pytest.mark.parametrize("seed", range(20))
def test_spoilt_contacts_from_any_camera_give_tables_that_agree(seed):
    rng, sport = np.random.default_rng(seed), (TENNIS, BADMINTON)[seed % 2]
    first = SERVE if sport is TENNIS else SHORT_SERVE
    scene = Scene(sport, first, Aim((2, -6, 0), 1.0), camera=random_camera(sport.court, (1280, 720), rng))
    scene.pixels[rng.random(len(scene.pixels)) < rng.random()] = rng.choice([np.nan, 300])
    for time_s in rng.uniform(1, 6, 3):
        point_m = rng.uniform((-3, -7, 0), (3, 7, 0.5))
        scene.contacts.append(scene.placed(str(rng.choice(["hit", "bounce", "net"])), time_s, point_m))
    unknown = np.full(2, np.nan)
    scene.contacts = [
        replace(c, x_m=np.nan, y_m=np.nan, contact=replace(c.contact, ball_px=unknown, doubt_px=np.nan))
        if c.contact.kind == "hit" and rng.random() < 0.2
        else c
        for c in sorted(scene.contacts, key=lambda c: c.time_s)
        if rng.random() > 0.15
    ]
    for shot in scene.judged():
        assert (shot["launch_speed_kmh"] is None) == (shot["flight_null_reason"] is not None)
        assert (shot["launch_speed_kmh"] is None) == (shot["launch_speed_error_kmh"] is None)
        assert shot["flight_s"] is None or shot["flight_s"] > 0
    assert scene.events["time_s"].is_sorted()


def test_a_returned_ball_that_only_reappears_at_its_bounce_has_no_call():
    scene = Scene(TENNIS, SERVE, Aim((2, -9, 0), 1.0, 4.0, returned_at_m=12), Aim((-2, 9, 0), 1.0, 4.0))
    bounce_s = [contact.time_s for contact in scene.rally.contacts if contact.kind == "bounce"][1]
    scene.pixels[(scene.times_s > bounce_s - 0.6) & (scene.times_s < bounce_s)] = -1
    assert [shot["call"] for shot in scene.judged()] == ["in", None, "in"]
