"""Points and scores of simulated and replayed matches, and the Roland-Garros tracks split into rallies:
points.py CORPUS [PART...] [--tuning]

The parts are those of `PARTS`. Neither the format nor the score is given. `--tuning` takes the seeds, the matches and
the half of the tracks that the settings were chosen on, in place of those set aside.
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from real_matches import Truth, hawkeye, shuttleset

from rallysdk.analysis.contacts.detection import EventNetwork, find_contacts
from rallysdk.analysis.contacts.features import Evidence
from rallysdk.analysis.contacts.placing import CourtContact, place
from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.rallies.rally import Rally
from rallysdk.analysis.rallies.surroundings import surroundings
from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.tracking.views import Views
from rallysdk.arrays import Floats
from rallysdk.geometry.view import CourtView
from rallysdk.inference import Model
from rallysdk.simulate import sightings
from rallysdk.simulate.athletes import athletes
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.match import Exchange, SimulatedMatch, invent_match
from rallysdk.simulate.rally import Aim, play
from rallysdk.simulate.tracker import observe
from rallysdk.sports import BADMINTON, SPORTS, TENNIS, Sport
from rallysdk.timeline.schemas import PLAYERS
from rallysdk.training.corpus import Corpus
from rallysdk.training.events import examples

WRONG = 0.05


def broadcast(sport: Sport) -> CourtView:
    return CourtView(sport, broadcast_camera(sport.court))


def tally(
    sport: Sport, truth: Truth, contacts: list[CourtContact], around: Floats | None = None, *, doubles: bool = False
) -> Counter:
    builder = ShotBuilder(sport, Views.fixed(broadcast(sport)), doubles)
    tables = builder.tables(builder.fit(RallyDecoder(sport, doubles).rallies(contacts, around)))[1:]
    began_s = time.perf_counter()
    points = score_match(*tables, sightings.PLAYERS[: 4 if doubles else 2], sport).points
    counts = Counter(matches=1, seconds=time.perf_counter() - began_s, scored=points["set"].count() > 0)
    counts.update(complete=truth.complete, exact=truth.complete and points["score"].last() == truth.score)
    found = by_true_rally(points, truth)
    for index, winner in enumerate(truth.winners):
        if winner is not None:
            row = found.get(index, {})
            right, flagged = row.get("winner_team") == ("near", "far")[winner], row.get("doubtful", False)
            counts.update(points=1, right=right, flagged=flagged, wrong_unflagged=bool(row) and not (right or flagged))
    return counts


def by_true_rally(points: pl.DataFrame, truth: Truth) -> dict[int, dict]:
    """A seen point goes to the rally in which it ends, and an unseen one to the next point that has none."""
    starts_s, rows = [touches[0].time_s - 1.6 for touches in truth.rallies], points.to_dicts()
    places = [None if row["end_s"] is None else int(np.searchsorted(starts_s, row["end_s"])) - 1 for row in rows]
    found, last = dict(zip(places, rows, strict=True)), -1
    for index, row in zip(places, rows, strict=True):
        last = index if index is not None else next((i for i in truth.points if i > last), last)
        found.setdefault(last, row)
    return found


def show(name: str, tallies: list[Counter]) -> None:
    n = sum(tallies, Counter())
    right, flagged, unflagged = (n[key] / n["points"] for key in ("right", "flagged", "wrong_unflagged"))
    print(
        f"{name}: {right:.1%} of {n['points']} points right, {flagged:.1%} flagged, {unflagged:.1%} wrong unflagged;"
        f" {n['scored']} of {n['matches']} matches scored, {n['exact']} of {n['complete']} complete ones exactly;"
        f" at most {max(t['seconds'] for t in tallies):.1f} s each"
    )


def invented(sport: Sport, count: int, tuning: bool) -> Iterator[tuple[SimulatedMatch, np.random.Generator]]:
    """Each usual format in turn; a third are doubles."""
    for number in range(count):
        rng, formats = np.random.default_rng(number + 1000 * (not tuning)), sport.scoring.usual
        yield invent_match(sport, rng, format=formats[number % len(formats)], doubles=number % 3 == 2), rng


def truth_of(match: SimulatedMatch, rallies: list[list[sightings.Touch]]) -> Truth:
    """A knock-back counts as part of the rally before it."""
    kept = [(touches, e.winner) for touches, e in zip(rallies, match.exchanges, strict=True) if e.role != "other"]
    return Truth(*map(list, zip(*kept, strict=True)), match.format.write(match.final))


def spoilt(sport: Sport, rallies: list[list[sightings.Touch]], rng: np.random.Generator) -> list[CourtContact]:
    return sightings.as_contacts([touch for rally in rallies for touch in rally], broadcast(sport), rng, wrong=WRONG)


def simulated(sport: Sport, _: Corpus, tuning: bool) -> None:
    tallies = []
    for match, rng in invented(sport, 20 if tuning else 50, tuning):
        rallies = sightings.sketch(match)
        tallies.append(tally(sport, truth_of(match, rallies), spoilt(sport, rallies, rng), doubles=match.doubles))
    show(f"simulated {sport.name}", tallies)


def replayed(corpus: Corpus, tuning: bool) -> None:
    for name, sport, truths in (("ShuttleSet", BADMINTON, shuttleset(corpus)), ("Hawk-Eye", TENNIS, hawkeye(corpus))):
        rng = np.random.default_rng(0)
        chosen = [truth for number, truth in enumerate(truths) if (number % 3 == 0) == tuning]
        show(name, [tally(sport, truth, spoilt(sport, truth.rallies, rng)) for truth in chosen])


def contacts_in(evidence: Evidence, network: EventNetwork, start_s: float = 0) -> list[CourtContact]:
    view, nobody, found = evidence.views.at(0), PLAYERS.from_rows(), find_contacts(evidence, network)
    moved = [replace(c, time_s=c.time_s + start_s, frame=c.frame + round(sightings.FPS * start_s)) for c in found]
    return [placed for contact in moved if (placed := place(contact, view, nobody, 0, contact.time_s))]


def around_contacts(contacts: list[CourtContact], evidence: Evidence, start_s: float = 0) -> Floats:
    times_s = np.array([placed.time_s - start_s for placed in contacts])
    return surroundings(evidence, np.zeros(len(evidence.frames), int), times_s)


def decoded(contacts: list[CourtContact], evidence: Evidence) -> list[Rally]:
    return RallyDecoder(TENNIS).rallies(contacts, around_contacts(contacts, evidence))


def observed(match: SimulatedMatch, rng: np.random.Generator) -> Iterator[tuple[Exchange, float, Evidence]]:
    """Each exchange flown with drag and tracked, with the time in the match from which its evidence counts."""
    start_s, view = 0.0, broadcast(match.sport)
    for exchange in match.exchanges:
        legs = [(shot.legs[0], shot.legs[-1]) for shot in exchange.shots]
        aims = [Aim(first.to_m, first.end_s - first.start_s, returned_at_m=abs(last.to_m[1])) for first, last in legs]
        rally = play(match.sport, legs[0][0].from_m, aims, rng)
        start_s += max(0, exchange.pause_s - rally.hits[0].time_s)
        yield exchange, start_s, observe(rally, athletes(rally, rng, 1 + match.doubles), view, sightings.FPS, rng)
        start_s += rally.duration_s


def tracked(_: Corpus, tuning: bool) -> None:
    """Through the tracker's noise and the event model, without the players' positions."""
    network = EventNetwork(Model("events"))
    for sport in SPORTS.values():
        tallies = []
        for match, rng in invented(sport, 2, tuning):
            rallies, contacts, around = [], [], []
            for exchange, start_s, evidence in observed(match, rng):
                rallies.append([sightings.Touch(start_s + 1.6, "serve", 0, 0, ())])
                own = [sightings.named(p, exchange.lineup) for p in contacts_in(evidence, network, start_s)]
                contacts += own
                around.append(around_contacts(own, evidence, start_s))
            tallies.append(tally(sport, truth_of(match, rallies), contacts, np.concatenate(around)))
        show(f"tracked {sport.name}", tallies)


def uncut(corpus: Corpus, tuning: bool) -> None:
    """Only the rally that ends each point is labelled, so other rallies may be faulted serves or may be false."""
    tracks = examples.roland_garros_table(corpus)
    view, network, n = examples.likely_view(tracks), EventNetwork(Model("events")), Counter()
    for point in tracks.filter((pl.col("point") % 2 == 0) == tuning).partition_by("point"):
        recording = examples.from_track(point, view)
        if not (hits_s := [time_s for time_s, name in recording.contacts if name.endswith("hit")]):
            continue
        rallies = decoded(contacts_in(recording.evidence, network), recording.evidence)
        own = [
            r for r in rallies if r.shots[0].hit.time_s < hits_s[-1] + 0.3 and r.shots[-1].hit.time_s > hits_s[0] - 0.3
        ]
        n.update(points=1, whole=len(own) == 1, split=len(own) > 1, missed=not own, others=len(rallies) - len(own))
        n.update(faults=sum(r.served and len(r.shots) < 3 and r.contacts[-1].time_s < hits_s[0] for r in rallies))
        if len(own) == 1:
            n.update(start=abs(own[0].shots[0].hit.time_s - hits_s[0]) < 0.3, served=own[0].served)
            n.update(length=abs(len(own[0].shots) - len(hits_s)) <= 1)
    print(
        f"Roland-Garros: of {n['points']} rallies {n['whole']} whole, {n['split']} split, {n['missed']} missed;"
        f" {n['start']} start at the first labelled hit, {n['served']} with a serve, {n['length']} are within one hit;"
        f" {n['others']} other rallies, of which {n['faults']} look like faults"
    )


PARTS = {name: partial(simulated, sport) for name, sport in SPORTS.items()}
PARTS |= {"replayed": replayed, "tracked": tracked, "uncut": uncut}

if __name__ == "__main__":
    for part in [name for name in sys.argv[2:] if name != "--tuning"] or PARTS:
        PARTS[part](Corpus(Path(sys.argv[1])), "--tuning" in sys.argv)
