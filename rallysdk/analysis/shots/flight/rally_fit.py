"""Fit each shot's flight, and correct its contacts where the flight is sure."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import MAX_FLIGHT_S, Rally, ShotContacts
from rallysdk.analysis.shots.flight.fitting import REBOUND_S, FlightFit, fit_flight
from rallysdk.analysis.shots.flight.observations import Anchor, FlightObservations
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView

SHORT_OF_NET_M = 2.0
"""A ball that lands this near the net on its hitter's side was netted. Further back, a return was missed."""


def end_of(shot: ShotContacts, returned: CourtContact | None) -> CourtContact | None:
    """The contact that ends the shot's flight, if it was seen."""
    hit = shot.hit
    if shot.touches:
        end = shot.touches[0]
        came_back = end.contact.kind == "bounce" and end.side == hit.side and not abs(end.y_m) < SHORT_OF_NET_M
        return None if came_back else end
    return returned if returned and returned.side != hit.side and returned.time_s - hit.time_s <= MAX_FLIGHT_S else None


@dataclass(frozen=True)
class RallyFitter:
    views: Views
    sightings: Sightings

    def fit(self, rally: Rally) -> tuple[Rally, list[FlightFit]]:
        """The rally as its flights show it, and the fit of each of its shots."""
        returns = [*(shot.hit for shot in rally.shots[1:]), None]
        fitted = [self.fit_shot(*pair) for pair in zip(rally.shots, returns, strict=True)]
        endings = None if fitted[-1][1].false_bounce else rally.endings  # they rested on that bounce
        return Rally([shot for shot, _ in fitted], rally.lead_in, endings), [fit for _, fit in fitted]

    def fit_shot(self, shot: ShotContacts, returned: CourtContact | None) -> tuple[ShotContacts, FlightFit]:
        return self._corrected(shot, returned, fit_flight(self._observations(shot, returned)))

    def _corrected(
        self, shot: ShotContacts, returned: CourtContact | None, fit: FlightFit
    ) -> tuple[ShotContacts, FlightFit]:
        hit, view = shot.hit, self.views.at(shot.hit.contact.frame)
        assert view is not None
        flight, touches = fit.flight, shot.touches
        if flight and fit.netted:
            height_m = view.sport.court.net_centre_height_m + min(0, flight.net_clearance_m.value)
            net = self._inferred(hit, view, "net", flight.net_s, np.array([flight.net_x_m, 0, height_m]))
            touches = [net, *(touch for touch in touches if touch.side == hit.side and touch.time_s > net.time_s)]
        elif fit.netted:
            touches = [replace(touches[0], side=hit.side, contact=replace(touches[0].contact, confidence=math.nan))]
        elif fit.false_bounce:
            touches = []
        elif flight and flight.landing:
            (x_m, y_m), time_s = flight.landing.place_m.tolist(), flight.landing.time_s
            if fit.missed_bounce:
                touches = [self._inferred(hit, view, "bounce", time_s, np.array([x_m, y_m, 0]))]
            elif touches and end_of(shot, returned) is touches[0] and y_m * touches[0].y_m > 0:
                touches = [replace(touches[0], x_m=x_m, y_m=y_m), *touches[1:]]
        if touches and not hit.time_s < touches[0].time_s < (returned.time_s if returned else math.inf):
            return shot, FlightFit(reason="no_fit")
        return ShotContacts(hit, touches), fit

    def _observations(self, shot: ShotContacts, returned: CourtContact | None) -> FlightObservations:
        view = self.views.at(shot.hit.contact.frame)
        assert view is not None

        def reproject(own: CourtView, pixels: Floats) -> Floats:
            """Into the view at the hit, so that the camera may pan during a shot."""
            position_m = own.camera.position_m
            return view.camera.project(position_m + own.camera.rays(pixels) * np.linalg.norm(position_m))

        def anchor(placed: CourtContact) -> Anchor:
            contact, own = placed.contact, self.views.at(placed.contact.frame)
            pixel = contact.ball_px if own is None else reproject(own, contact.ball_px)
            return Anchor(placed.time_s, pixel, np.array([placed.x_m, placed.y_m]), contact.doubt_px)

        hit, end = shot.hit, end_of(shot, returned)
        kind = end.contact.kind if end else None
        following = [*shot.touches[1:], returned][0] if kind == "bounce" else returned
        until_s = min(following.time_s if following else math.inf, hit.time_s + MAX_FLIGHT_S + REBOUND_S)
        replied = returned and following is returned and returned.side != hit.side and kind in ("bounce", "hit")
        seen = self.sightings
        rows = slice(*seen.times_s.searchsorted((hit.time_s, until_s)))
        pixels = self.views.map(seen.frames[rows], seen.pixels[rows], 2, reproject)
        known = np.isfinite(pixels[:, 0])
        return FlightObservations(
            view,
            1 if hit.side == "near" else -1,
            seen.times_s[rows][known],
            pixels[known],
            anchor(hit),
            bounce=anchor(end) if end and kind == "bounce" else None,
            net=anchor(end) if end and kind == "net" else None,
            next_hit=anchor(returned) if returned and replied else None,
        )

    def _inferred(self, hit: CourtContact, view: CourtView, kind: str, time_s: float, point_m: Floats) -> CourtContact:
        frame = round(float(np.interp(time_s, self.sightings.times_s, self.sightings.frames)))
        contact = Contact(time_s, frame, kind, None, math.nan, 0.0, view.camera.project(point_m), 0.0, seen=False)
        side = hit.side if kind == "net" else "far" if point_m[1] > 0 else "near"
        return CourtContact(contact, side, float(point_m[0]), float(point_m[1]), hit.take, hit.since_cut_s)
