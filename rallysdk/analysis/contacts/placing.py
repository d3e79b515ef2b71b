"""Put a contact on the court: a bounce where it met the ground, a hit where its player stood."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView
from rallysdk.timeline.schemas import BOX

USUAL_HIT_HEIGHT_M = 1.1


@dataclass(frozen=True)
class CourtContact:
    """A contact on the court."""

    contact: Contact
    side: str
    x_m: float
    """NaN if unknown, as is `y_m`."""
    y_m: float
    take: int
    """How many cuts the video has before it."""
    since_cut_s: float
    player: str | None = None

    @property
    def time_s(self) -> float:
        return self.contact.time_s


def place(
    contact: Contact, view: CourtView, players: pl.DataFrame, take: int, since_cut_s: float
) -> CourtContact | None:
    """`players` are that frame's rows of `PLAYERS`. None for a bounce or net contact in an impossible place."""
    camera, court = view.camera, view.sport.court
    if contact.side is not None:
        if (own := players.filter(side=contact.side)).is_empty():
            x, y = _under_ball(contact, view)
            return CourtContact(contact, contact.side, x, y, take, since_cut_s)
        boxes = own[list(BOX)].to_numpy()
        gaps = np.linalg.norm((boxes[:, :2] + boxes[:, 2:]) / 2 - contact.ball_px, axis=1) / (boxes[:, 3] - boxes[:, 1])
        name, x, y = own["player", "x_m", "y_m"].fill_null(np.nan).row(int(np.nan_to_num(gaps).argmin()))
        return CourtContact(contact, contact.side, x, y, take, since_cut_s, name)
    if contact.kind == "net":
        ray = camera.rays(contact.ball_px)
        x, _, z = camera.position_m - ray * camera.y_m / ray[1]
        on_net = abs(x) < court.net_post_x_m and z < court.net_post_height_m + 0.4
        return CourtContact(contact, "near", float(x), 0.0, take, since_cut_s) if on_net else None
    x, y = camera.to_ground(contact.ball_px, view.sport.ball.radius_m).tolist()
    near_court = (view.outside_m(np.array([x, y])) < 1.5 * np.array(court.run_off_m)).all()
    return CourtContact(contact, "far" if y > 0 else "near", x, y, take, since_cut_s) if near_court else None


def _under_ball(contact: Contact, view: CourtView) -> Floats:
    """Without a player, take the ball at its usual height, if that puts it somewhere a player could be."""
    ground = view.camera.to_ground(contact.ball_px, USUAL_HIT_HEIGHT_M)
    at_own_end = (ground[1] > 0) == (contact.side == "far")
    return ground if at_own_end and (view.outside_m(ground) < view.sport.court.run_off_m).all() else np.full(2, np.nan)
