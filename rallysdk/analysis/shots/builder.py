"""Pair each hit with the end of its flight, and fill the events, shots and rallies tables."""

import math
from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass, field, replace

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.shots.calls import call_landing, landing_spread, target_area
from rallysdk.analysis.shots.flight.fitting import FlightFit
from rallysdk.analysis.shots.flight.measures import Landing
from rallysdk.analysis.shots.flight.observations import unit_px
from rallysdk.analysis.shots.flight.rally_fit import RallyFitter, end_of
from rallysdk.analysis.shots.outcome import OUTCOME_COLUMNS, outcome, with_inferred_call
from rallysdk.analysis.shots.shot import FittedRally, FittedShot, Shot
from rallysdk.analysis.shots.strokes import Strokes, name_strokes
from rallysdk.analysis.tracking.ball_track import Sightings
from rallysdk.analysis.tracking.views import Views
from rallysdk.sports import Sport
from rallysdk.timeline.schemas import EVENTS, RALLIES, SHOTS

BALL_ERROR_PX = 1.5
"""At 720p: how far off the middle of a blurred ball is, at best."""
MIN_PLANAR_SPEED_KMH = 1.0
MAX_SPEED_ERROR = 0.4
"""A launch speed whose error is a greater share of it says nothing."""
APPROACH_S = 0.35
"""If the ball was lost for this long before a bounce and play went on, it may have bounced anywhere meanwhile."""
TOSS_S = 0.3
"""Unless the ball is seen this long before a hit, the event model may take a return for a serve."""


@dataclass(frozen=True)
class ShotBuilder:
    sport: Sport
    views: Views
    doubles: bool | None = False
    """None if it is not known which sidelines count."""
    tolerance_m: float = 0.0
    sightings: Sightings = field(default_factory=Sightings)

    def fit(self, rallies: list[Rally]) -> list[FittedRally]:
        """Fit each rally's flights, which may correct its contacts."""
        return [self.from_fits(*RallyFitter(self.views, self.sightings).fit(rally)) for rally in rallies]

    def fit_shot(self, given: ShotContacts, returned: CourtContact | None, *, first: bool, fixed: bool) -> FittedShot:
        """Fit one shot alone. If its touches are `fixed` by a correction, the flight may not overrule them."""
        contacts, fit = RallyFitter(self.views, self.sightings).fit_shot(given, returned)
        if fixed and [(t.time_s, t.side) for t in contacts.touches] != [(t.time_s, t.side) for t in given.touches]:
            contacts, fit = given, FlightFit(reason="no_fit")
        return self._fitted(contacts, returned, fit, first=first)

    def from_fits(self, rally: Rally, fits: list[FlightFit]) -> FittedRally:
        returns = [*(shot.hit for shot in rally.shots[1:]), None]
        parts = enumerate(zip(rally.shots, returns, fits, strict=True))
        return FittedRally(
            [self._fitted(*part, first=not count) for count, part in parts], rally.lead_in, [], rally.endings
        )

    def tables(
        self, rallies: list[FittedRally], served: Collection[int] = ()
    ) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """`EVENTS`, `SHOTS`, and `RALLIES` with their `OUTCOME_COLUMNS`, before strokes and scoring. `served`
        numbers further rallies whose first stroke looks like a serve.
        """
        events, shots, summaries, outcomes = [], [], [], []
        decoder = RallyDecoder(self.sport, bool(self.doubles))
        for number, fitted in enumerate(rallies, 1):
            own = fitted.shots_in_play(served=None if number in served else self._served(fitted.rally))
            rally = replace(fitted.rally, shots=fitted.rally.shots[: len(own)])
            if (shortened := len(own) < len(fitted.shots)) or rally.endings is None:
                rally = replace(rally, endings=decoder.endings(rally, confirmed=shortened or bool(fitted.added_s)))
            own[-1], contacts = with_inferred_call(own[-1], rally), rally.contacts
            outcomes.append(astuple(outcome(rally, own, self.sport)))
            events += [event_row(placed, number, added=placed.time_s in fitted.added_s) for placed in contacts]
            shots += [vars(shot) | {"rally": number, "shot": count} for count, shot in enumerate(own, 1)]
            summaries.append(
                {
                    "rally": number,
                    "start_frame": own[0].hit_frame,
                    "end_frame": contacts[-1].contact.frame,
                    "start_s": own[0].hit_time_s,
                    "end_s": contacts[-1].time_s,
                    "shots": len(own),
                    "server": own[0].player if own[0].stroke == "serve" else None,
                }
            )
        chances = pl.DataFrame(outcomes, dict.fromkeys(OUTCOME_COLUMNS, pl.Float64), orient="row")
        return EVENTS.from_rows(events), SHOTS.from_rows(shots), RALLIES.from_rows(summaries).hstack(chances)

    def tables_with_strokes(
        self, rallies: list[FittedRally], players: pl.LazyFrame, hands: Mapping[str, str]
    ) -> tuple[pl.DataFrame, Strokes, pl.DataFrame]:
        """Like `tables`, with the shots' strokes named from the `PLAYERS` at the hits."""
        events, shots, summaries = self.tables(rallies)
        strokes = name_strokes(shots, events, players, self.views, sport=self.sport, hands=hands)
        # A serve that only its stroke gives away is called again, against the service box.
        late = strokes.shots.filter(pl.col("stroke").eq("serve") & shots["stroke"].is_null(), shot=1)["rally"]
        if len(late):
            events, shots, summaries = self.tables(rallies, served=set(late))
            strokes = name_strokes(shots, events, players, self.views, sport=self.sport, hands=hands)
        return events, strokes, summaries

    def _served(self, rally: Rally) -> bool | None:
        """Whether the rally starts with a serve. None if it seems so, but the ball's track only begins at the hit."""
        hit_s, seen_s = rally.shots[0].hit.time_s, self.sightings.times_s
        earlier, toss, later = seen_s.searchsorted(hit_s + TOSS_S * np.array([-2, -1, 2]))
        return None if rally.served and earlier == toss < later else rally.served

    def _fitted(self, shot: ShotContacts, returned: CourtContact | None, fit: FlightFit, *, first: bool) -> FittedShot:
        as_serve = self._shot(shot, returned, fit, stroke="serve") if first else None
        return FittedShot(shot, self._shot(shot, returned, fit, stroke=None), as_serve)

    def _shot(self, contacts: ShotContacts, returned: CourtContact | None, fit: FlightFit, stroke: str | None) -> Shot:
        hit, end = contacts.hit, end_of(contacts, returned)
        shot = _with_flight(Shot(hit.contact.frame, hit.time_s, hit.player, hit.side, hit.x_m, hit.y_m, stroke), fit)
        if end is None:
            return replace(shot, null_reason="end_unseen")
        kind = "next_hit" if end is returned else end.contact.kind
        span_m, flight_s = math.hypot(end.x_m - hit.x_m, end.y_m - hit.y_m), end.time_s - hit.time_s
        shot = replace(shot, end_kind=kind, end_frame=end.contact.frame, end_x_m=end.x_m, end_y_m=end.y_m)
        shot = replace(shot, flight_s=flight_s, span_m=span_m)
        if end.side == hit.side:
            shot = replace(shot, call="out" if abs(end.x_m) > self.sport.court.doubles_half_width_m else "net")
        if kind == "bounce" and math.isfinite(end.x_m) and not (returned and self._reappears(end.time_s)):
            shot = replace(shot, landing_x_m=end.x_m, landing_y_m=end.y_m)
            if shot.call is None:
                shot = self._called(shot, end, fit.flight.landing if fit.flight else None)
        if fit.reason == "wrong_clock":
            return replace(shot, null_reason=fit.reason)
        if MIN_PLANAR_SPEED_KMH <= (speed_kmh := 3.6 * span_m / flight_s) <= self.sport.ball.top_speed_kmh:
            return replace(shot, planar_speed_kmh=speed_kmh)
        return replace(shot, null_reason="implausible" if math.isfinite(span_m) else "position_unknown")

    def _reappears(self, time_s: float) -> bool:
        """Whether the ball is seen from about then on, after it was lost."""
        lost, found, later = self.sightings.times_s.searchsorted(time_s + np.array([-APPROACH_S, -0.05, 0.1]))
        return bool(lost == found < later)

    def _called(self, shot: Shot, landing: CourtContact, fitted: Landing | None) -> Shot:
        view = self.views.at(landing.contact.frame) or self.views.at(shot.hit_frame)
        assert view is not None
        camera, radius_m, place_m = view.camera, self.sport.ball.radius_m, np.array([landing.x_m, landing.y_m])
        error_px = view.error_px
        if fitted is None:
            error_px = math.hypot(error_px, BALL_ERROR_PX * unit_px(view), np.nan_to_num(landing.contact.doubt_px))
        nudges_m = np.nan_to_num(camera.to_ground(landing.contact.ball_px + np.eye(3, 2, -1), radius_m))
        blur_m = (nudges_m[1:] - nudges_m[0]) * error_px
        others_m = landing_spread(place_m, blur_m.T @ blur_m + (fitted.covariance_m2 if fitted else 0))
        serve_from_x_m = float(np.nan_to_num(shot.hit_x_m)) if shot.stroke == "serve" else None

        def called(doubles: bool) -> Shot:
            area = target_area(self.sport.court, from_side=shot.side, doubles=doubles, serve_from_x_m=serve_from_x_m)
            call = call_landing(self.sport, area, place_m, others_m, tolerance_m=self.tolerance_m)
            return replace(shot, call=call.call, close=call.close, margin_m=call.margin_m, landing_error_m=call.error_m)

        return called(False).called_either_way(called(True)) if self.doubles is None else called(self.doubles)


def _with_flight(shot: Shot, fit: FlightFit) -> Shot:
    if (flight := fit.flight) is None:
        return replace(shot, flight_null_reason=fit.reason)
    speed, height, clearance = flight.launch_speed_kmh, flight.contact_height_m, flight.net_clearance_m
    shot = replace(shot, contact_height_m=height.value, contact_height_error_m=height.error)
    shot = replace(shot, net_clearance_m=clearance.value, net_clearance_error_m=clearance.error)
    shot = replace(shot, apex_m=flight.apex_m.value, apex_error_m=flight.apex_m.error)
    if speed.error > MAX_SPEED_ERROR * speed.value:
        return replace(shot, flight_null_reason="vague")
    return replace(shot, launch_speed_kmh=speed.value, launch_speed_error_kmh=speed.error)


def event_row(placed: CourtContact, rally: int | None = None, *, added: bool = False) -> dict[str, object]:
    """The contact as a row of `EVENTS`."""
    contact = placed.contact
    return {
        "frame": contact.frame,
        "time_s": contact.time_s,
        "kind": contact.kind,
        "side": placed.side,
        "confidence": contact.confidence,
        "source": "corrected" if added else "measured" if contact.seen else "inferred",
        "rally": rally,
        "ball_x": contact.ball_px[0],
        "ball_y": contact.ball_px[1],
        "x_m": placed.x_m,
        "y_m": placed.y_m,
    }
