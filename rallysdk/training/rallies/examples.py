"""Recordings as the rally network's examples."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import EventScorer, find_contacts
from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.contacts.placing import CourtContact, place
from rallysdk.analysis.rallies.moments import Moments
from rallysdk.analysis.rallies.rally import ENDS
from rallysdk.analysis.rallies.surroundings import surroundings
from rallysdk.geometry.view import CourtView
from rallysdk.timeline.schemas import BOX
from rallysdk.training.rallies.labels import Example, true_labels
from rallysdk.training.rallies.recordings import Recording


def from_recording(recording: Recording, scorer: EventScorer, rng: np.random.Generator) -> Iterator[Example]:
    """Through the event model, of whose candidates some are dropped at times. Nothing, if none is left."""
    evidence, view = recording.evidence, next(filter(None, recording.evidence.views.views))
    dropped = rng.uniform(0, 0.25) * (rng.random() < 0.2)
    if contacts := [placed for placed in placed_contacts(recording, scorer) if rng.random() >= dropped]:
        moments = Moments.of(contacts)
        around = surroundings(evidence, recording.takes, np.array([placed.time_s for placed in contacts]))
        features = moments.features(view.sport, around, doubles=recording.doubles).astype(np.float16)
        true = true_labels(moments, recording.rallies, touches_known=recording.touches_known)
        yield Example(features, moments.possible(view.sport), true)


def placed_contacts(recording: Recording, scorer: EventScorer) -> Iterator[CourtContact]:
    evidence, takes = recording.evidence, recording.takes
    for contact in find_contacts(evidence, scorer):
        row, view = int(evidence.frames.searchsorted(contact.frame)), evidence.views.at(contact.frame)
        assert view is not None
        since_cut_s = contact.time_s - evidence.times_s[takes.searchsorted(takes[row])]
        yield from filter(None, [place(contact, view, _players(evidence, row, view), takes[row], since_cut_s)])


def _players(evidence: Evidence, row: int, view: CourtView) -> pl.DataFrame:
    known = np.isfinite(evidence.boxes[row, ..., 0])
    boxes, sides = evidence.boxes[row][known], [ENDS[1 - end] for end in np.nonzero(known)[0]]
    feet_m = view.camera.to_ground(np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]]))
    columns = dict(zip([*BOX, "x_m", "y_m"], np.hstack([boxes, feet_m]).T, strict=True))
    return pl.DataFrame(columns | dict.fromkeys(["player", "side"], pl.Series(sides, dtype=pl.String)))
