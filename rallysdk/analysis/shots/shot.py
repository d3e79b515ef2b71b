"""A shot, and a rally of shots whose flights are fitted. These are stored, since fitting is the slow part."""

from dataclasses import dataclass, replace
from typing import Any, Self

from msgspec import Struct

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies.rally import Rally, ShotContacts
from rallysdk.analysis.shots.strokes.swings import swing_frames
from rallysdk.arrays import Floats


@dataclass(frozen=True)
class Shot:
    """A row of `SHOTS`, which says what each field means, before it is numbered and its stroke is named."""

    hit_frame: int
    hit_time_s: float
    player: str | None
    side: str
    hit_x_m: float
    hit_y_m: float
    stroke: str | None = None
    stroke_corrected: bool = False
    call: str | None = None
    call_corrected: bool = False
    close: bool | None = None
    margin_m: float | None = None
    landing_error_m: float | None = None
    end_kind: str | None = None
    end_frame: int | None = None
    end_x_m: float | None = None
    end_y_m: float | None = None
    landing_x_m: float | None = None
    landing_y_m: float | None = None
    flight_s: float | None = None
    span_m: float | None = None
    planar_speed_kmh: float | None = None
    null_reason: str | None = None
    launch_speed_kmh: float | None = None
    launch_speed_error_kmh: float | None = None
    contact_height_m: float | None = None
    contact_height_error_m: float | None = None
    net_clearance_m: float | None = None
    net_clearance_error_m: float | None = None
    apex_m: float | None = None
    apex_error_m: float | None = None
    flight_null_reason: str | None = None

    @property
    def plainly_out(self) -> bool:
        return self.call == "out" and (self.margin_m or 0) < -2 * (self.landing_error_m or 0) - 0.2

    def called_either_way(self, other: Self) -> Self:
        """For when `other`'s lines may count instead: a call only if the two agree, with the narrower margin."""
        if self.call != other.call:
            return replace(self, call=None, close=None, margin_m=None, landing_error_m=None)
        narrower = min(self, other, key=lambda shot: abs(shot.margin_m or 0))
        return replace(self, close=narrower.close, margin_m=narrower.margin_m, landing_error_m=narrower.landing_error_m)

    def played_on(self) -> "Shot":
        """Nobody plays on after a plain miss, so if both ends did, only this shot's hit can be believed."""
        if self.call_corrected or not (self.plainly_out or self.call == "net"):
            return self
        hit = self.hit_frame, self.hit_time_s, self.player, self.side, self.hit_x_m, self.hit_y_m
        reason = "implausible"
        return Shot(*hit, self.stroke, self.stroke_corrected, null_reason=reason, flight_null_reason=reason)


class FittedShot(Struct, frozen=True, rename={"contacts": "stroke"}):
    contacts: ShotContacts
    shot: Shot
    as_serve: Shot | None = None
    """For a rally's first shot, what it is if it turns out to be a serve."""

    def with_values(self, **values: Any) -> "FittedShot":
        """With those fields of `Shot` changed, whether or not it is a serve."""
        as_serve = self.as_serve and replace(self.as_serve, **values)
        return FittedShot(self.contacts, replace(self.shot, **values), as_serve)


class FittedRally(Struct, frozen=True, rename={"shots": "flown"}):
    shots: list[FittedShot]
    lead_in: list[CourtContact]
    added_s: list[float] = []
    """The times of the contacts that corrections added."""
    endings: Floats | None = None

    @property
    def rally(self) -> Rally:
        return Rally([fitted.contacts for fitted in self.shots], self.lead_in, self.endings)

    def shots_in_play(self, *, served: bool | None) -> list[Shot]:
        """The shots up to the one that decided the rally. Sending back a ball that was plainly out is no shot.

        `served` is None if the first may be a serve, or the return of one that was missed.
        """
        shots = [self._first_shot(served), *(fitted.shot for fitted in self.shots[1:])]
        shots[1:-2] = [shot.played_on() for shot in shots[1:-2]]
        for count, shot in enumerate(shots, 1):
            if shot.call_corrected and shot.call != "in":
                return shots[:count]
        if len(shots) > 1 and shots[-2].plainly_out and shots[-1].hit_time_s not in self.added_s:
            return shots[:-1]
        return shots

    def _first_shot(self, served: bool | None) -> Shot:
        shot = self.shots[0].shot
        serve = self.shots[0].as_serve or shot
        if shot.stroke_corrected:
            served = shot.stroke == "serve"
        return serve.called_either_way(shot) if served is None else serve if served else shot


def hit_frames(rallies: list[FittedRally]) -> set[int]:
    """The frames at and around the hits, in which the strokes are read."""
    shots = (fitted.shot for rally in rallies for fitted in rally.shots)
    return {frame for shot in shots for frame in swing_frames(shot.hit_frame, shot.hit_time_s)}
