"""The points of a match, and the columns that scoring adds to its rallies. A team is named by where it starts."""

import polars as pl

from rallysdk.sports.scoring import TEAMS
from rallysdk.timeline.table import MATCH_ID, Column, Table

RALLY_SCORING = {
    "point": Column(pl.Int32, "The point that it belongs to; null outside one"),
    "role": Column(pl.String, "`point`, `fault` (another serve follows), `let` (played again) or `other`"),
    "doubtful": Column(pl.Boolean, "Whether its point's winner is in doubt"),
}

POINTS = Table(
    "points",
    "a point, with its faults and lets",
    {
        **MATCH_ID,
        "point": Column(pl.Int32, "Its number, from 1"),
        "rally": Column(pl.Int32, "The rally that ended it; null if it was not seen, but the rules call for it"),
        "start_frame": Column(pl.Int32, "The frame of its first hit, a faulted serve included"),
        "end_frame": Column(pl.Int32, "The frame of its last contact"),
        "start_s": Column(pl.Float64, "The time of its first hit, in seconds"),
        "serve_s": Column(pl.Float64, "The time of its first hit after any faults and lets, in seconds"),
        "end_s": Column(pl.Float64, "The time of its last contact, in seconds"),
        "set": Column(pl.Int32, "The set's number (badminton: the game's), from 1; null if unknown"),
        "server": Column(pl.String, "Who served"),
        "server_team": Column(pl.String, "`near` or `far`: the end where the server started the video"),
        "service_court": Column(pl.String, "`right` or `left`, as the server sees it"),
        "serve_number": Column(pl.Int32, "1, or 2 after a fault; null if a fault may have been cut out"),
        "shots": Column(pl.Int32, "How many hits it has, faults and lets aside"),
        "ending": Column(pl.String, "`ace`, `double_fault`, `winner`, `out` or `net`; null if not seen"),
        "ended_by": Column(pl.String, "Who hit that last shot"),
        "winner": Column(pl.String, "Who won it; in doubles, one of the pair; null if unknown"),
        "winner_team": Column(pl.String, "`near` or `far`: the end where the winner started the video"),
        "winner_corrected": Column(pl.Boolean, "Whether a corrected winner or call decided it"),
        "confidence": Column(pl.Float32, "The estimated probability, 0 to 1, that the likelier winner won"),
        "doubtful": Column(pl.Boolean, "Whether `confidence` is below 0.9"),
        "break_point": Column(pl.Boolean, "Whether the receiver could win the game; null without service games"),
        **{
            f"{team}_{unit}": Column(pl.Int32, f"The {unit} of the team that starts {team}, before it; null if unknown")
            for unit in ("sets", "games", "points")
            for team in TEAMS
        },
        "score": Column(pl.String, "As much as is known of the score after it, near team first: `6-4 3-2 30-15`"),
        "score_corrected": Column(pl.Boolean, "Whether a correction gave the score before it"),
    },
)
