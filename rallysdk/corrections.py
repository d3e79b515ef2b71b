"""What a coach can put right. Give one to `Review.add`.

A correction states a fact about the video, not a change to one analysis, so it holds for the next analysis too.
`time_s` is the tables' `time_s`: seconds of the video.
"""

from typing import Annotated, Literal

import msgspec

End = Literal["near", "far"]
Seat = Literal["near", "far", "near2", "far2"]
"""A player, whatever their name: by the end where they start, with 2 for the second of a pair in `about.players`."""
Kind = Literal["hit", "bounce", "net"]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e7)]
Pixel = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Text = Annotated[str, msgspec.Meta(max_length=200)]


class _Correction(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    pass


class AboutPlayers(_Correction, frozen=True, kw_only=True, omit_defaults=True):
    part_start_s: Seconds | None = None
    """Set by `Review.add` if the analysis started later than the video: who starts at which end depends on it."""


class SetCall(_Correction, frozen=True):
    """The shot hit at that time was in, out or netted. The last two end its rally."""

    time_s: Seconds
    call: Literal["in", "out", "net"]


class SetStroke(_Correction, frozen=True):
    """The shot hit at that time was this one of the sport's strokes."""

    time_s: Seconds
    stroke: Text


class SetWinner(_Correction, frozen=True):
    """The rally at that time ended a point, won by whoever was then at this end of the picture."""

    time_s: Seconds
    end: End


class AddEvent(_Correction, frozen=True):
    """There was a contact at that time. A hit needs the `side` that it came from."""

    time_s: Seconds
    kind: Kind
    side: End | None = None


class DeleteEvent(_Correction, frozen=True):
    """There was no such contact at that time."""

    time_s: Seconds
    kind: Kind


class DropRally(_Correction, frozen=True):
    """The rally at that time was no play."""

    time_s: Seconds


class NamePlayers(AboutPlayers, frozen=True):
    """These are the players' names. The others keep theirs."""

    names: dict[Seat, Text]


class SwapPlayers(AboutPlayers, frozen=True):
    """The shot at that time was hit by `hitter`: the two ends, or two partners, are swapped from its rally on."""

    time_s: Seconds
    hitter: Seat


class SetHand(AboutPlayers, frozen=True):
    """The player holds the racket in this hand."""

    player: Seat
    hand: Literal["left", "right"]


class SetScore(_Correction, frozen=True):
    """The score before the rally at that time, or else the next one. It is written as for `--score` and `--format`.

    `Review.add` stores a server's name as the end where they start, so that it outlasts a renaming.
    """

    time_s: Seconds
    score: Text
    format: Text | None = None


class MoveCourt(_Correction, frozen=True):
    """Four or more court points, named as for `--point`, are at these pixels at that time, and whenever the camera
    has the same view.
    """

    time_s: Seconds
    points: dict[Text, tuple[Pixel, Pixel]]


Correction = (
    SetCall
    | SetStroke
    | SetWinner
    | AddEvent
    | DeleteEvent
    | DropRally
    | NamePlayers
    | SwapPlayers
    | SetHand
    | SetScore
    | MoveCourt
)
