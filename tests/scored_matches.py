"""Simulated matches taken through the rules, without pictures."""

import numpy as np

from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.sightings import PLAYERS, as_contacts
from rallysdk.timeline.schemas import TABLES
from rallysdk.timeline.timeline import MatchMetadata, Source, Timeline


def tables(sport, rallies, *, doubles=False, wrong=0.0):
    """Shots and rallies, from each rally's true contacts."""
    view, touches = CourtView(sport, broadcast_camera(sport.court)), [touch for rally in rallies for touch in rally]
    contacts = as_contacts(touches, view, np.random.default_rng(0), wrong=wrong)
    builder = ShotBuilder(sport, Views.fixed(view), doubles)
    return builder.tables(builder.fit(RallyDecoder(sport, doubles).rallies(contacts)))[1:]


def scored(sport, rallies, *, doubles=False, wrong=0.0, **settings):
    found = tables(sport, rallies, doubles=doubles, wrong=wrong)
    return score_match(*found, PLAYERS[: 4 if doubles else 2], sport, **settings)


def timeline_of(sport, players, **given):
    """With those tables, and the others empty."""
    about = MatchMetadata("", sport.name, Source("", [], "", 1280, 720, 0, 0), list(players))
    return Timeline(about, **{table.name: given.get(table.name, table.from_rows()).lazy() for table in TABLES})
