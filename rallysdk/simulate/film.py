"""Film simulated rallies, one after another, as a video file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from rallysdk.arrays import Picture
from rallysdk.geometry.camera import Camera
from rallysdk.simulate.athletes import Athlete, athletes
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.figures import Kit, draw_ball, draw_figure
from rallysdk.simulate.match import invent_match
from rallysdk.simulate.rally import SimulatedRally, play
from rallysdk.simulate.repertoires import invent_aims, invent_rally
from rallysdk.simulate.scene import Venue, draw_court
from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS
from rallysdk.video.reader import SIMULATED_TAG
from rallysdk.video.writer import writing_video

SHUTTER_S = 1 / 200
KITS = (
    Kit(shirt=(215, 60, 50), shorts=(240, 240, 240)),
    Kit(shirt=(245, 245, 245), shorts=(30, 35, 60)),
    Kit(shirt=(250, 150, 30), shorts=(40, 40, 40)),
    Kit(shirt=(40, 40, 45), shorts=(150, 60, 160)),
)
DEMO_POINTS = ((5, "in"), (4, "out"), (6, "in"), (3, "net"))
"""Shots and ending, from 0-0: tennis reaches 30-30, and badminton 3-1."""


@dataclass(frozen=True)
class FilmedRally:
    start_s: float
    rally: SimulatedRally
    players: list[tuple[Athlete, Kit]]


@dataclass(frozen=True)
class Film:
    """A short match, with its truth."""

    sport: Sport
    camera: Camera
    points: list[FilmedRally]

    @classmethod
    def invent(
        cls,
        sport: Sport,
        points: tuple[tuple[int, str, str], ...] | None = None,
        *,
        camera: Camera | None = None,
        per_side: int = 1,
        change_ends_after: int | None = None,
        seed: int = 0,
    ) -> Self:
        """Each of `points` is its shots, its server's end and its ending. Without them, the start of a legal match."""
        rng, filmed, start_s = np.random.default_rng(seed), [], 0.0

        def given() -> Iterator[tuple[SimulatedRally, Sequence[int]]]:
            for number, (shots, server, ending) in enumerate(points or ()):
                near = int(change_ends_after is not None and number >= change_ends_after)
                lineup = [team + 2 * partner for team in (near, 1 - near) for partner in range(per_side)]
                yield invent_rally(sport, rng, shots=shots, server=server, ending=ending), lineup

        for rally, lineup in _demo_rallies(sport, rng, doubles=per_side > 1) if points is None else given():
            kits = [KITS[player] for player in lineup]
            filmed.append(FilmedRally(start_s, rally, list(zip(athletes(rally, rng, per_side), kits, strict=True))))
            start_s += rally.duration_s
        return cls(sport, camera or broadcast_camera(sport.court), filmed)

    @property
    def duration_s(self) -> float:
        return self.points[-1].start_s + self.points[-1].rally.duration_s

    def pictures(self, fps: float) -> Iterator[Picture]:
        camera, court = self.camera, self.sport.court
        venue = Venue(floor_m=(2.2 * court.doubles_half_width_m, 1.6 * court.half_length_m), paint_width=1.2)
        empty = draw_court(
            court, camera, venue, np.full((camera.height_px, camera.width_px, 3), (28, 48, 62), np.uint8)
        )
        clock_s = np.arange(0, self.duration_s, 1 / fps)
        clocks_s = np.split(clock_s, clock_s.searchsorted([point.start_s for point in self.points[1:]]))
        for point, own_s in zip(self.points, clocks_s, strict=True):
            times_s = own_s - point.start_s
            figures = [(player.joints_m(times_s), kit) for player, kit in point.players]
            streaks = point.rally.ball_m(times_s[:, None] + (-0.8 * SHUTTER_S, 0.2 * SHUTTER_S))
            for index, streak in enumerate(streaks):
                picture = empty.copy()
                things = [(joints[index, 0, 1], joints[index], kit) for joints, kit in figures]
                for _, shape, kit in sorted([*things, (streak[0, 1], streak, None)], key=lambda thing: -thing[0]):
                    if kit is None:
                        draw_ball(picture, camera, self.sport.ball, shape)
                    else:
                        draw_figure(picture, camera, shape, kit)
                yield picture

    def write(self, path: Path, fps: int = 30) -> None:
        """As H.264, tagged so that its analysis and report say that it is simulated."""
        size = self.camera.width_px, self.camera.height_px
        with writing_video(path, size, fps, {"comment": SIMULATED_TAG}) as writer:
            for picture in self.pictures(fps):
                writer.add(picture, 1 / fps)


def _demo_rallies(
    sport: Sport, rng: np.random.Generator, *, doubles: bool
) -> Iterator[tuple[SimulatedRally, Sequence[int]]]:
    """`DEMO_POINTS`, each served from where the rules say, with its `Exchange.lineup`."""
    match, planned = invent_match(sport, np.random.default_rng(0), doubles=doubles, script=DEMO_POINTS), []
    for (shots, ending), exchange in zip(DEMO_POINTS, match.exchanges, strict=True):
        server, from_right = TEAMS[exchange.shots[0].feet_m[1] > 0], match.format.from_right(exchange.score)
        aims = invent_aims(
            sport, rng, shots=shots, server=server, ending=ending, from_right=from_right, doubles=doubles
        )
        planned.append((aims, exchange.lineup))
        rng.random()  # skipping a number keeps the rallies that the demo has always shown
    for aims, lineup in planned:
        yield play(sport, *aims, rng), lineup
