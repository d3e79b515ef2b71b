"""Candidate contacts gathered into moments, and what the rally network reads about each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.analysis.rallies import surroundings
from rallysdk.analysis.rallies.grammar import KINDS, LABELS, kind_of, labels_with
from rallysdk.arrays import Bools, Floats, Ints
from rallysdk.sports import Sport

SAME_MOMENT_S = 0.07
"""The ball meets only one thing within this time."""
WINDOWS_S = np.array([-8, -4, -2, -1, -0.2, 0.2, 0.8, 1.6, 2.6, 4.5])
"""The network is told how many contacts of each kind lie between these times from a moment."""
KIND_OF_LABEL = np.array([(*KINDS, None).index(label.kind) for label in LABELS])


@dataclass(frozen=True)
class Moments:
    contacts: Sequence[CourtContact]
    rivals: Ints
    """(moments, `KINDS`): the index of each moment's contact of that kind, or -1. One of them at most is real."""

    @classmethod
    def of(cls, contacts: Sequence[CourtContact]) -> Self:
        """`contacts` are in order of time."""
        rivals, start_s = list[list[int]](), -np.inf
        for index, placed in enumerate(contacts):
            if placed.time_s - start_s > SAME_MOMENT_S:
                rivals.append([-1] * len(KINDS))
                start_s = placed.time_s
            rivals[-1][KINDS.index(kind_of(placed))] = index
        return cls(contacts, np.array(rivals, int).reshape(-1, len(KINDS)))

    def __len__(self) -> int:
        return len(self.rivals)

    def per_kind(self, values: Sequence[float] | Floats) -> Floats:
        """(moments, `KINDS`), from a value for each contact; zero for what is absent or unknown."""
        return np.asarray(np.nan_to_num(np.append(values, 0))[self.rivals])

    @cached_property
    def likeliest(self) -> Ints:
        """The index of each moment's most confident contact."""
        return self.rivals[np.arange(len(self)), np.where(self.rivals < 0, -1, self.confidences).argmax(1)]

    @cached_property
    def times_s(self) -> Floats:
        return np.array([self.contacts[index].time_s for index in self.likeliest])

    @cached_property
    def confidences(self) -> Floats:
        """A contact that only its flight shows has none, and counts as sure."""
        return self.per_kind(np.nan_to_num([placed.contact.confidence for placed in self.contacts], nan=1))

    def possible(self, sport: Sport) -> Bools:
        """(moments, `LABELS`): which labels each moment has a contact for, and the sport allows."""
        played_on = labels_with(role=("landing",), fate=("returned", "unseen")) | labels_with(role=("lead_in",))
        present = np.pad(self.rivals >= 0, ((0, 0), (0, 1)), constant_values=True)[:, KIND_OF_LABEL]
        return np.asarray(present & (sport.ball.plays_on_after_bounce | ~played_on))

    def features(self, sport: Sport, around: Floats | None, *, doubles: bool) -> Floats:
        """(moments, count). `around` has each contact's `surroundings`, if the ball's track is at hand."""
        court, contacts, confidences = sport.court, self.contacts, self.confidences
        x_m, y_m = self.per_kind([c.x_m for c in contacts]), self.per_kind([c.y_m for c in contacts])
        serves = (self.per_kind([c.contact.serve_score for c in contacts]) * confidences)[:, :2].max(1, keepdims=True)
        across_m, along_m = x_m[:, 2:4].sum(1), np.abs(y_m[:, 2:4]).max(1)
        half_width_m = court.doubles_half_width_m if doubles else court.singles_half_width_m
        service_m = court.singles_service_depth_m[0] or court.singles_service_depth_m[1]
        to_lines_m = [across_m, half_width_m - np.abs(across_m), along_m, service_m - along_m]
        to_lines_m.append(court.half_length_m - along_m)

        counted = np.pad(np.hstack([confidences, serves]).cumsum(0), ((1, 0), (0, 0)))
        nearby = np.diff(counted[self.times_s.searchsorted(self.times_s[:, None] + WINDOWS_S)], axis=1)
        takes, since_cut_s = np.array([(contacts[i].take, contacts[i].since_cut_s) for i in self.likeliest]).T
        gaps_s, cuts = np.diff(self.times_s, prepend=-np.inf, append=np.inf), np.diff(takes, prepend=-1, append=-1) != 0
        waits_s = np.column_stack([gaps_s[:-1], gaps_s[1:], since_cut_s])
        columns = [
            np.tile([sport.ball.plays_on_after_bounce, doubles], (len(self), 1)),
            self.rivals >= 0,
            2 * confidences,
            np.where(self.rivals >= 0, np.arctanh(0.99 * (2 * confidences - 1)), 0),
            2 * serves,
            self.per_kind([c.contact.seen for c in contacts]).max(1),
            x_m / court.doubles_half_width_m,
            y_m / court.half_length_m,
            *((along_m > 0) * np.arcsinh(5 * metres) / 2 for metres in to_lines_m),
            nearby.reshape(len(self), -1).clip(max=2),
            *(2 * np.exp(-waits_s / scale_s) for scale_s in (0.4, 1.5, 5)),
            cuts[:-1],
            cuts[1:],
            np.zeros((len(self), surroundings.COUNT)) if around is None else around[self.likeliest],
        ]
        return np.column_stack(columns).astype(np.float32)
