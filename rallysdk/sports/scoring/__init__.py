"""Score machines: the rules of counting, serving and changing ends, and how a coach writes formats and scores."""

from rallysdk.sports.scoring.games import GamesAndSets
from rallysdk.sports.scoring.rally_points import RallyPoints
from rallysdk.sports.scoring.score import TEAMS, Format, Score
from rallysdk.sports.scoring.scoring import Scoring, Start

__all__ = ["TEAMS", "Format", "GamesAndSets", "RallyPoints", "Score", "Scoring", "Start"]
