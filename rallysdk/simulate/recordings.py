"""Simulated matches as the score search meets them: whole, or with their start cut off."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rallysdk.analysis.rallies.decoder import RallyDecoder
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.tracking.views import Views
from rallysdk.geometry.view import CourtView
from rallysdk.simulate.cameras import broadcast_camera
from rallysdk.simulate.match import SimulatedMatch
from rallysdk.simulate.sightings import as_contacts, sketch
from rallysdk.sports.scoring import LOVE


@dataclass(frozen=True)
class ScoringCase:
    tables: tuple[pl.DataFrame, pl.DataFrame]
    """Shots and rallies."""
    sets: list[str]
    """How each set of the whole match ended, with whoever is near as the recording starts first."""


def late_starts(match: SimulatedMatch, *, between_games: bool) -> list[int]:
    """The exchanges that open a later game, or else those that open a point inside a game."""
    firsts = {exchange.score: index for index, exchange in reversed([*enumerate(match.exchanges)])}
    return sorted(index for score, index in firsts.items() if index and (score.points == LOVE) == between_games)


def record(match: SimulatedMatch, rng: np.random.Generator, *, first: int = 0, wrong: float = 0.05) -> ScoringCase:
    """From that exchange on, with the share `wrong` of contacts missing or false."""
    sport, swapped = match.sport, match.exchanges[first].score.swapped
    view = CourtView(sport, broadcast_camera(sport.court))
    touches = [
        replace(touch, lineup=tuple(player ^ swapped for player in touch.lineup))
        for rally in sketch(match)[first:]
        for touch in rally
    ]
    builder = ShotBuilder(sport, Views.fixed(view), match.doubles)
    rallies = RallyDecoder(sport, match.doubles).rallies(as_contacts(touches, view, rng, wrong=wrong))
    tables = builder.tables(builder.fit(rallies))[1:]
    return ScoringCase(tables, [f"{games[swapped]}-{games[not swapped]}" for games in match.final.sets])
