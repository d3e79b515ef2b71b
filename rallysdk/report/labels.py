"""What the match's and the season's charts call each statistic, in the order of their rows."""

from rallysdk.sports import Sport
from rallysdk.statistics.display_names import stroke_key, stroke_name

OVERVIEW = {
    "points_won": "Points won",
    "service_points_won": "Won on serve",
    "return_points_won": "Won on return",
    "break_points_converted": "Break points won",
    "winners": "Winners",
    "errors": "Errors",
}
SERVE = {
    "first_serves_in": "First serves in",
    "first_serve_won": "Won on first serve",
    "second_serve_won": "Won on second serve",
    "break_points_saved": "Break points saved",
}
SERVE_ZONES = {"serves_wide": "Wide", "serves_body": "Body", "serves_t": "T"}
RETURNS = {"returns_deep": "Deep", "returns_medium": "Mid-court", "returns_short": "Short"}
DEPTHS = {name.replace("returns", "shots"): label for name, label in RETURNS.items()}
DIRECTIONS = {"shots_cross": "Cross-court", "shots_middle": "Middle", "shots_straight": "Straight"}
LENGTHS = {"short_rallies_won": "Up to 4 shots", "medium_rallies_won": "5 to 8 shots", "long_rallies_won": "9 or more"}
ENDINGS = {
    "aces": "Aces",
    "winners": "Winners",
    "errors_out": "Hit out",
    "errors_net": "Hit the net",
    "double_faults": "Double faults",
}
ZONES = {"front": "From the front", "mid": "From mid-court", "rear": "From the back"}
RETURNED = "One that was returned counts where the opponent stood."
_COUNTED = {
    "serves": "Good serves, by third of the box.",
    "returns": "Good returns.",
    "shots": "Good shots, serves aside.",
}


def placement_note(sport: Sport, kind: str) -> str:
    """What a chart of the direction or depth of `serves`, `returns` or `shots` counts."""
    return _COUNTED[kind] if sport.ball.plays_on_after_bounce else f"{_COUNTED[kind]} {RETURNED}"


def strokes(sport: Sport) -> dict[str, str]:
    return {stroke_key(stroke): stroke_name(stroke).capitalize() for stroke in sport.strokes}
