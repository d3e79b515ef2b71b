"""A rally: its contacts, and how it probably ended."""

from dataclasses import dataclass, field

from rallysdk.analysis.contacts.placing import CourtContact
from rallysdk.arrays import Floats

MAX_FLIGHT_S = 3.0
MAX_EXCHANGE_S = 4.2
"""The longest wait between two hits of a rally."""
SERVE_SCORE = 0.5
ENDS = ("near", "far")
ENDINGS = ("in", "out", "net", "unseen")
"""Of a rally's last shot. After an `unseen` one, play went on beyond a cut, the video's end or the ball's track."""


@dataclass
class ShotContacts:
    """A hit, and what the ball touched before the next one."""

    hit: CourtContact
    touches: list[CourtContact] = field(default_factory=list)


@dataclass(frozen=True)
class Rally:
    shots: list[ShotContacts]
    lead_in: list[CourtContact]
    """The bounce before the first hit, when the video joins a rally midway."""
    endings: Floats | None = None
    """The probability that the last shot came from each of `ENDS` and had each of `ENDINGS`. What they leave of 1 is
    the probability that this was no play at all. None if the decoder has not weighed these contacts.
    """

    @property
    def served(self) -> bool:
        return self.shots[0].hit.contact.serve_score >= SERVE_SCORE

    @property
    def contacts(self) -> list[CourtContact]:
        return [*self.lead_in, *(placed for shot in self.shots for placed in (shot.hit, *shot.touches))]
