"""Draw what was found on a frame: the court, the players, the ball, its contacts, a mini court and the score."""

import numpy as np

from rallysdk.arrays import Floats, Picture
from rallysdk.geometry.camera import on_ground, scale_to_720p
from rallysdk.sports import SPORTS, Court
from rallysdk.sports.skeleton import BONES, MIN_JOINT_SCORE
from rallysdk.timeline.timeline import Timeline
from rallysdk.units import Units, speed_unit
from rallysdk.video_export.annotations import AnnotationReader, Annotations, DrawnEvent, DrawnPlayer
from rallysdk.video_export.canvas import WHITE, Canvas, Colour

TEAM_COLOURS = {"near": (95, 165, 255), "far": (255, 160, 77)}
BALL, FAULT, COURT, MINI_LINES = (244, 249, 90), (255, 122, 184), (159, 243, 228), (140, 152, 172)
EVENT_S = 0.7
MARGIN, MINI_HEIGHT, RING = 16, 220, 8


class Overlay:
    """For pictures of the whole frame, scaled to `size`."""

    def __init__(self, timeline: Timeline, size: tuple[int, int], units: Units = "kmh") -> None:
        about = timeline.about
        self._reader, self._units = AnnotationReader(timeline), speed_unit(units)
        self._court = SPORTS[about.sport].court if about.sport else None
        self._scale = np.array(size) / (about.source.width_px, about.source.height_px)
        self._unit_px = 1 / scale_to_720p(size)
        self._colours = {player.name: TEAM_COLOURS[player.starts] for player in about.players}
        self._teams = {
            team: [player.name for player in about.players if player.starts == team] for team in TEAM_COLOURS
        }

    def paint(self, picture: Picture, time_s: float) -> None:
        canvas, shown = Canvas(picture, self._unit_px), self._reader.at(time_s)
        if self._court and shown.camera:
            ends_m = np.array(self._court.lines)
            along_m = np.linspace(ends_m[:, 0], ends_m[:, 1], 13, axis=1)  # a wide lens bends the lines
            canvas.lines(self._scaled(shown.camera.project(on_ground(along_m))), COURT)
        for player in shown.players:
            self._player(canvas, player)
        self._ball(canvas, self._scaled(shown.trail_px))
        for event in shown.events:
            self._event(canvas, event, shown)
        if self._court and shown.camera:
            self._mini_court(canvas, self._court, shown)
        self._headings(canvas, shown)

    def _scaled(self, pixels: Floats) -> Floats:
        return np.asarray((pixels + 0.5) * self._scale - 0.5)

    def _player(self, canvas: Canvas, player: DrawnPlayer) -> None:
        colour, pose = self._colours.get(player.name, WHITE), player.pose
        left, top, right, bottom = player.box_px
        paths = np.where(pose[:, 2:] >= MIN_JOINT_SCORE, pose[:, :2], np.nan)[np.array(BONES)]
        if not np.isfinite(paths).all((1, 2)).any():
            paths = np.array([[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]])
        canvas.lines(self._scaled(paths), colour, 1.8)
        above = self._scaled(np.array([(left + right) / 2, top])) - (0, 26 * canvas.unit_px)
        canvas.label(player.name, above, colour, 12)

    def _ball(self, canvas: Canvas, trail_px: Floats) -> None:
        if len(trail_px):
            in_ring = np.linalg.norm(trail_px - trail_px[-1], axis=1, keepdims=True) < RING * canvas.unit_px
            canvas.lines(np.where(in_ring, np.nan, trail_px)[None], BALL, 1.5)
            canvas.circle(trail_px[-1], RING, BALL, 1.5)

    def _event(self, canvas: Canvas, event: DrawnEvent, shown: Annotations) -> None:
        age, pixel = max(0, shown.time_s - event.time_s) / EVENT_S, event.pixel
        if event.kind == "bounce" and shown.camera and np.isfinite(event.place_m).all():
            pixel = shown.camera.project(on_ground(event.place_m))
        pixel, colour = self._scaled(pixel), _colour(event)
        if event.kind == "bounce":
            _mark(canvas, pixel, event, 3.5)
        if age < 1:
            canvas.circle(pixel, 9 + 8 * age, colour, 1.2)
            if event.kind != "hit":
                canvas.label(_call(event), pixel + np.array([0, 20 * canvas.unit_px]), colour, 12)

    def _mini_court(self, canvas: Canvas, court: Court, shown: Annotations) -> None:
        reach_m = court.corners[1, :2] * (1.45, 1.35)
        half_px = reach_m * (px_per_m := MINI_HEIGHT * canvas.unit_px / 2 / reach_m[1])
        margin_px = MARGIN * canvas.unit_px
        middle = np.array([canvas.picture.shape[1] - margin_px - half_px[0], margin_px + half_px[1]])

        def placed(places_m: Floats) -> Floats:
            return np.asarray(middle + np.clip(places_m, -0.95 * reach_m, 0.95 * reach_m) * (px_per_m, -px_per_m))

        canvas.panel(*(middle - half_px), *(2 * half_px))
        canvas.lines(placed(np.array(court.lines)), MINI_LINES, 0.8)
        canvas.lines(placed(np.array([[(-court.net_post_x_m, 0), (court.net_post_x_m, 0)]])), WHITE, 1.2)
        for event in shown.events:
            if event.kind != "hit":
                _mark(canvas, placed(event.place_m), event, 2.8)
        for player in shown.players:
            canvas.circle(placed(player.place_m), 5, self._colours.get(player.name, WHITE))

    def _headings(self, canvas: Canvas, shown: Annotations) -> None:
        corner = np.full(2, round(MARGIN * canvas.unit_px), float)
        names = [(" / ".join(names), TEAM_COLOURS[team]) for team, names in self._teams.items() if names]
        for text, colour in names + ([(shown.score, WHITE)] if shown.score else []):
            corner[0] += canvas.label(text, corner, colour, 18, align=0)
        if (shot := shown.shot) is None:
            return
        corner = np.array([round(MARGIN * canvas.unit_px), (MARGIN + 30) * canvas.unit_px])
        kmh, (unit, factor) = shot.speed_kmh, self._units
        speed = f"{kmh * factor:.0f} {unit}" if kmh else None
        corner[0] += canvas.label(f"Rally {shot.rally}, shot {shot.number}", corner, WHITE, 14, align=0)
        for text in filter(None, (shot.player, shot.stroke, speed)):
            corner[0] += canvas.label(text, corner, self._colours.get(shot.player or "", WHITE), 14, align=0)


def _colour(event: DrawnEvent) -> Colour:
    if event.kind == "hit":
        return WHITE
    return FAULT if event.kind == "net" or event.call == "out" else BALL


def _mark(canvas: Canvas, pixel: Floats, event: DrawnEvent, radius: float) -> None:
    """Hollow if the place is an estimate."""
    canvas.circle(pixel, radius, _colour(event), 1 if event.inferred else None)


def _call(event: DrawnEvent) -> str:
    doubts = ["close"] * bool(event.close) + ["estimated"] * event.inferred
    return ", ".join([event.call or event.kind, *doubts])
