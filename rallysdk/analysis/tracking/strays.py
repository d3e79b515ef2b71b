"""Tell the ball in play from other balls that move at the same time.

The candidates are linked into one track for each ball. The ball in play flies up and down the picture, and comes within
reach of a player at each end. A track is a stray if another, seen at the same time, does that far better.
"""

import itertools
import math
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d, uniform_filter1d

from rallysdk.analysis.tracking.ball_path import (
    CONTACT_COST,
    EVEN_SCORE,
    GAP_COST,
    MAX_GAP_STEPS,
    STEP_S,
    Candidates,
    turn_cost,
)
from rallysdk.arrays import Bools, Floats, Ints

MAX_LINK_COST = 2.0
SAME_BALL_PX = 30.0
"""This and other lengths are at 720p. A blurred ball gives several peaks, of which only the best is linked."""
BALL_SCORE, SURE_SCORE = 0.35, 0.5
"""A track whose median score is below the first may be a racket or a shoe. Below the second, a rival counts less."""
MIN_SIGHTINGS = 5
APART_PX = 50.0
"""Two tracks are two balls once they have been this far apart in that many sightings."""
WINDOW_SIGHTINGS = 91
"""About three seconds, which hold a whole flight."""
REACH_HEIGHTS = 1.5
"""From the middle of a player's box, in its heights."""
UNREACHED = 0.25
"""What an end counts for if the ball comes near nobody there. A winner does not, and a player may be hidden."""
CLEARLY_BETTER = 2.0


def find_strays(candidates: Candidates, distances_heights: Floats) -> Bools:
    """Which candidates are of a stray ball. `distances_heights` (n, 2) is to the nearest player at each end."""
    times_s, places, tracks = candidates.times_s, candidates.pixels @ (1, 1j), _link(candidates)
    likeness, rival_likeness = np.zeros((2, len(times_s)))
    certainty = np.minimum(candidates.scores / SURE_SCORE, 1)
    for track in tracks:
        likeness[track] = _play_likeness(candidates, distances_heights, track)
    for track, rival in itertools.permutations(tracks, 2):
        if track[0] < rival[-1] and rival[0] < track[-1]:
            rival_places = np.interp(times_s[track], times_s[rival], places[rival], np.nan, np.nan)
            apart = track[np.abs(rival_places - places[track]) > APART_PX]
            theirs = np.interp(times_s[apart], times_s[rival], likeness[rival] * certainty[rival])
            rival_likeness[apart] = np.maximum(rival_likeness[apart], theirs)
    strays = np.zeros(len(times_s), bool)
    for track in tracks:
        if len(lost := track[rival_likeness[track] > CLEARLY_BETTER * likeness[track]]) >= MIN_SIGHTINGS:
            # Where it is more like the winner than like itself here, the track has been linked to the ball in play.
            strays[track] = likeness[track] <= np.median(np.sqrt(likeness[lost] * rival_likeness[lost]))
    return strays


def _play_likeness(candidates: Candidates, distances_heights: Floats, track: Ints) -> Floats:
    """How much the track looks like the ball in play, around each of its sightings."""
    speeds_px_s = median_filter(np.abs(np.gradient(candidates.pixels[track, 1], candidates.times_s[track])), 3)
    reached = np.exp(-((minimum_filter1d(distances_heights[track], WINDOW_SIGHTINGS, axis=0) / REACH_HEIGHTS) ** 2))
    ends = (UNREACHED + reached).prod(1)
    return np.asarray(uniform_filter1d(speeds_px_s, WINDOW_SIGHTINGS) * ends * np.exp(-candidates.costs[track].mean()))


@dataclass
class _Track:
    candidates: list[int]
    step: float
    place: complex
    velocity: complex | None = None

    def link_cost(self, step: float, place: complex) -> float:
        elapsed = step - self.step
        turn = turn_cost(self.velocity, (place - self.place) / elapsed, elapsed)
        return turn + CONTACT_COST * (self.velocity is None) + GAP_COST * math.sqrt(max(0, elapsed - 1))

    def add(self, candidate: int, step: float, place: complex) -> None:
        self.velocity = (place - self.place) / (step - self.step)
        self.step, self.place = step, place
        self.candidates.append(candidate)


def _link(candidates: Candidates) -> list[Ints]:
    """The likely candidates' indices, for each ball. In each frame the cheapest links are made first."""
    steps, places = (candidates.times_s / STEP_S).tolist(), (candidates.pixels @ (1, 1j)).tolist()
    likely, takes = np.flatnonzero(candidates.scores > EVEN_SCORE).tolist(), candidates.takes.tolist()
    scores, tracks, live = candidates.scores.tolist(), list[_Track](), list[_Track]()
    for (step, take), in_frame in itertools.groupby(likely, lambda index: (steps[index], takes[index])):
        live = [track for track in live if step - track.step < MAX_GAP_STEPS and takes[track.candidates[0]] == take]
        free: list[int] = []
        for index in sorted(in_frame, key=scores.__getitem__, reverse=True):
            free += [index] * all(abs(places[index] - places[better]) > SAME_BALL_PX for better in free)
        links = [(track.link_cost(step, places[index]), index, track) for track in live for index in free]
        for cost, index, track in sorted(links, key=itemgetter(0)):
            if cost < MAX_LINK_COST and track.step < step and index in free:
                track.add(index, step, places[index])
                free.remove(index)
        new = [_Track([index], step, places[index]) for index in free]
        tracks += new
        live += new
    long = [np.array(track.candidates) for track in tracks if len(track.candidates) >= 2 * MIN_SIGHTINGS]
    return [track for track in long if np.median(candidates.scores[track]) > BALL_SCORE]
