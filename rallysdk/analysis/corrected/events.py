"""Added and deleted contacts, and dropped rallies. The shots that they change are fitted again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest

import numpy as np
import polars as pl

from rallysdk.analysis.contacts.detection import Contact
from rallysdk.analysis.contacts.features import RATE_HZ
from rallysdk.analysis.contacts.placing import CourtContact, place
from rallysdk.analysis.corrected.log import CONTACT_TOLERANCE_S, CorrectionLog, gap_s, nearest, rally_at
from rallysdk.analysis.rallies.grammar import kind_of
from rallysdk.analysis.rallies.rally import MAX_EXCHANGE_S, MAX_FLIGHT_S, SERVE_SCORE, ShotContacts
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.shot import FittedRally, FittedShot
from rallysdk.analysis.tracking.curves import corner
from rallysdk.corrections import AddEvent, DeleteEvent, DropRally
from rallysdk.errors import CorrectionError
from rallysdk.timeline.packing import packed_digest

MIN_APART_S = 0.02
SEEN_WITHIN_S = 0.1
"""An added contact has a place only if the ball was seen this near it."""


@dataclass
class _RallyDraft:
    """A rally as a list of contacts, in order of time."""

    contacts: list[CourtContact]
    origins: list[FittedRally]
    added_s: list[float] = field(default_factory=list)
    fixed_s: list[float] = field(default_factory=list)
    """When a bounce or a net contact was added or deleted."""
    edited: bool = False

    @property
    def span_s(self) -> tuple[float, float]:
        return self.contacts[0].time_s, self.contacts[-1].time_s

    @property
    def hits(self) -> list[CourtContact]:
        return [placed for placed in self.contacts if placed.contact.kind == "hit"]

    def edit(self, correction: AddEvent | DeleteEvent, remove: CourtContact | None, add: CourtContact | None) -> None:
        kept = [placed for placed in self.contacts if placed is not remove]
        self.contacts, self.edited = sorted([*kept, *filter(None, [add])], key=lambda placed: placed.time_s), True
        self.added_s += [add.time_s] if add else []
        self.fixed_s += [correction.time_s] * (correction.kind != "hit")


@dataclass
class EventEditor:
    builder: ShotBuilder
    frame_at: Callable[[float], int]
    players_at: Callable[[int], pl.DataFrame]
    refitted: dict[str, FittedShot]
    """Shots that were fitted for earlier corrections. Those fitted now are added."""
    _drafts: list[_RallyDraft] = field(default_factory=list)

    def edited(self, rallies: list[FittedRally], log: CorrectionLog) -> list[FittedRally]:
        self._drafts = [_RallyDraft(one.rally.contacts, [one]) for one in rallies]
        log.apply(AddEvent | DeleteEvent | DropRally, self._edit)
        return [self._fitted(draft) if draft.edited else draft.origins[0] for draft in self._drafts if draft.hits]

    def _edit(self, correction: AddEvent | DeleteEvent | DropRally) -> None:
        if isinstance(correction, AddEvent):
            self._add(correction)
        elif isinstance(correction, DropRally):
            rally_at(((draft.span_s, draft) for draft in self._drafts), correction.time_s).contacts = []
        else:
            alike = ((p.time_s, (d, p)) for d in self._drafts for p in d.contacts if p.contact.kind == correction.kind)
            draft, false = nearest(alike, correction.time_s, correction.kind)
            draft.edit(correction, remove=false, add=None)
        self._drafts = sorted((draft for draft in self._drafts if draft.contacts), key=lambda draft: draft.span_s)

    def _add(self, correction: AddEvent) -> None:
        """The contact replaces any like it, since a later analysis may find it too."""
        draft = self._rally_for(correction)
        hitter = next((hit for hit in reversed(draft.hits) if hit.time_s < correction.time_s), None)
        added = self._placed(correction, hitter)
        if beside := min(draft.contacts, key=lambda placed: abs(placed.time_s - added.time_s), default=None):
            added = replace(
                added, take=beside.take, since_cut_s=max(0, beside.since_cut_s + added.time_s - beside.time_s)
            )
        alike = (p for p in draft.contacts if p.contact.kind == correction.kind)
        duplicate = next((p for p in alike if abs(p.time_s - added.time_s) < CONTACT_TOLERANCE_S), None)
        if any(abs(p.time_s - added.time_s) < MIN_APART_S for p in draft.contacts if p is not duplicate):
            raise CorrectionError("Another contact is at that very time. Delete it first.")
        if duplicate:
            added = replace(added, contact=replace(added.contact, serve_score=duplicate.contact.serve_score))
        if not draft.contacts:
            self._drafts.append(draft)
        draft.edit(correction, remove=duplicate, add=added)
        if correction.kind == "hit":
            self._join_across(added.time_s)

    def _rally_for(self, correction: AddEvent) -> _RallyDraft:
        """The nearest, or a new one for a hit that is far from any."""
        reach_s = MAX_EXCHANGE_S if correction.kind == "hit" else MAX_FLIGHT_S
        near = [draft for draft in self._drafts if gap_s(draft.span_s, correction.time_s) <= reach_s]
        if correction.kind == "hit" and correction.side is None:
            raise CorrectionError("A hit needs the side that it came from: near or far.")
        if correction.kind != "hit" and not near:
            raise CorrectionError("There is no rally at that time. Add its hit first.")
        return min(near, key=lambda draft: gap_s(draft.span_s, correction.time_s), default=_RallyDraft([], []))

    def _join_across(self, time_s: float) -> None:
        """A missed hit breaks a rally in two, of which the second has no serve."""
        near = sorted((d for d in self._drafts if gap_s(d.span_s, time_s) <= MAX_EXCHANGE_S), key=lambda d: d.span_s)
        for first, second in pairwise(near):
            if first.span_s[1] <= time_s <= second.span_s[0] and all(
                hit.contact.serve_score < SERVE_SCORE for hit in second.hits[:2]
            ):
                for name in ("contacts", "origins", "added_s", "fixed_s"):
                    getattr(first, name).extend(getattr(second, name))
                first.edited, second.contacts = True, []
                return

    def _placed(self, correction: AddEvent, hitter: CourtContact | None) -> CourtContact:
        seen, time_s, pixel, doubt_px = self.builder.sightings, correction.time_s, np.full(2, np.nan), math.nan
        if turn := corner(seen.times_s, seen.pixels, time_s, 1 / RATE_HZ):
            time_s, pixel, doubt_px = turn
        elif len(seen.times_s) and np.abs(seen.times_s - time_s).min() < SEEN_WITHIN_S:
            at_s = time_s, time_s + 1 / RATE_HZ
            pixel, later = np.column_stack([np.interp(at_s, seen.times_s, axis) for axis in seen.pixels.T])
            doubt_px = float(np.linalg.norm(later - pixel))
        if (view := self.builder.views.at(frame := self.frame_at(time_s))) is None:
            raise CorrectionError("No court is in view at that time.")
        own_side = correction.side if correction.kind == "hit" else None
        contact = Contact(float(time_s), frame, correction.kind, own_side, 1.0, 0.0, pixel, float(doubt_px), True)
        beyond = "near" if hitter and hitter.side == "far" else "far"
        side = hitter.side if correction.kind == "net" and hitter else correction.side
        found = place(contact, view, self.players_at(frame), 0, 0.0)
        if found and (correction.kind == "net" or side in (found.side, None)):
            return replace(found, side=side or found.side)
        return CourtContact(contact, side or beyond, math.nan, math.nan, 0, 0.0)

    def _fitted(self, draft: _RallyDraft) -> FittedRally:
        lead_in, shots = list[CourtContact](), list[ShotContacts]()
        for placed in draft.contacts:
            if placed.contact.kind == "hit":
                shots.append(ShotContacts(placed))
            else:
                (shots[-1].touches if shots else lead_in).append(placed)
        unchanged = {
            packed_digest(old.contacts, after and after.contacts.hit, old.as_serve is not None, False): old
            for origin in draft.origins
            for old, after in zip_longest(origin.shots, origin.shots[1:])
        }
        fitted = []
        for shot, after in zip_longest(shots, shots[1:]):
            returned, first = after.hit if after else None, shot is shots[0]
            until_s = returned.time_s if returned else math.inf
            fixed = any(shot.hit.time_s < at_s < until_s for at_s in draft.fixed_s)
            key = packed_digest(shot, returned, first, fixed)
            if key not in unchanged and key not in self.refitted:
                self.refitted[key] = self.builder.fit_shot(shot, returned, first=first, fixed=fixed)
            fitted.append(unchanged.get(key) or self.refitted[key])
        # The decoder read the ending with the ball's track, which it would not have again.
        ended_alike = (old for old in draft.origins if _alike(old.shots[-1].contacts, shots[-1]))
        return FittedRally(fitted, lead_in, draft.added_s, next((old.endings for old in ended_alike), None))


def _alike(one: ShotContacts, other: ShotContacts) -> bool:
    own, others = ([shot.hit, *shot.touches] for shot in (one, other))
    return len(own) == len(others) and all(
        kind_of(a) == kind_of(b) and abs(a.time_s - b.time_s) < CONTACT_TOLERANCE_S
        for a, b in zip(own, others, strict=True)
    )
