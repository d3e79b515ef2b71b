"""The published tables. Pixels are those of the upright picture; metres count from the ground under
the middle of the net, x to the camera's right and y towards the far end. Unknown is null.
"""

import polars as pl

from rallysdk.sports import CORNER_NAMES
from rallysdk.sports.skeleton import JOINTS
from rallysdk.timeline.points import POINTS, RALLY_SCORING
from rallysdk.timeline.strokes import STROKE_COLUMNS
from rallysdk.timeline.table import MATCH_ID, Column, Table

FRAME = {"frame": Column(pl.Int32, "Index of the decoded frame, from 0")}
TIME = {"time_s": Column(pl.Float64, "Seconds since the first frame, by presentation timestamps")}
BOX = {
    f"box_{edge}": Column(pl.Float32, f"The {edge} edge of the person's box, in pixels")
    for edge in ("left", "top", "right", "bottom")
}
CAMERA = {
    "focal_px": Column(pl.Float64, "Focal length, in pixels"),
    **{f"camera_{axis}_m": Column(pl.Float64, f"The camera's {axis}, in metres") for axis in "xyz"},
    "yaw_rad": Column(pl.Float64, "The camera's turn to the right, in radians"),
    "pitch_rad": Column(pl.Float64, "Its tilt downwards, in radians"),
    "roll_rad": Column(pl.Float64, "Its roll, in radians"),
    "distortion": Column(pl.Float64, "k of the division model, radii in half diagonals; negative is barrel"),
    **{
        f"shift_{axis}_px": Column(pl.Float64, f"The optical axis from the middle, in pixels of {axis}")
        for axis in "xy"
    },
    "stretch": Column(pl.Float64, "Horizontal over vertical scale"),
}
FITTED = {
    "launch_speed_kmh": "Speed off the racket in km/h, as a radar reads it",
    "contact_height_m": "The height of the hit, in metres",
    "net_clearance_m": "Metres between the ball and the top of the net; negative is below it",
    "apex_m": "The greatest height between the hit and the end, in metres",
}
"""What the 3D flight gives, each with its `error_column`."""


def error_column(name: str) -> str:
    return "_error_".join(name.rsplit("_", 1))


POSE_POINTS = pl.Array(pl.Float32, (len(JOINTS), 3))

FRAMES = Table(
    "frames",
    "a decoded frame",
    {
        **MATCH_ID,
        **FRAME,
        **TIME,
        "ball_x": Column(pl.Float32, "The ball's x in pixels; null unless it is inside the picture and moving"),
        "ball_y": Column(pl.Float32, "Its y in pixels"),
        "ball_source": Column(pl.String, "`measured`, or `inferred` along the flight"),
        "ball_confidence": Column(pl.Float32, "The network's score, 0 to 1; null where inferred"),
        "recovery": Column(pl.String, "How the frame was searched: `search`, `tight`, `calibration`; null if skipped"),
    },
)

PLAYERS = Table(
    "players",
    "a player in a frame",
    {
        **MATCH_ID,
        **FRAME,
        "player": Column(pl.String, "The player's name"),
        "tracked_as": Column(pl.String, "The name that the analysis gave, if a correction changed it; else null"),
        "side": Column(pl.String, "`near` or `far`: the end they are at"),
        "x_m": Column(pl.Float32, "Where they stand, in metres across"),
        "y_m": Column(pl.Float32, "Where they stand, in metres along"),
        **BOX,
        "box_source": Column(pl.String, "`measured` on a keyframe, or `interpolated`"),
        "pose": Column(POSE_POINTS, "17 COCO points, each x and y in pixels and a score"),
        "pose_source": Column(pl.String, "`measured`, `interpolated` between two poses, or `carried` from one"),
        "pose_confidence": Column(pl.Float32, "The mean score of the 12 body joints, 0 to 1"),
        "pose_age_s": Column(pl.Float32, "Seconds to the nearest measured pose"),
    },
)

COURTS = Table(
    "courts",
    "a court fit, valid from its frame until the next row's",
    {
        **MATCH_ID,
        **FRAME,
        **{
            f"{corner}_{axis}": Column(
                pl.Float32,
                f"{axis} of the outer {corner.replace('_', ' ')} corner, px; null if no court, or behind the camera",
            )
            for corner in CORNER_NAMES
            for axis in "xy"
        },
        "error_px": Column(pl.Float32, "Root mean square distance from the fit to the painted lines, in pixels"),
        **CAMERA,
        "corrected": Column(pl.Boolean, "Whether a correction placed it; `error_px` is then to the given points"),
    },
)

EVENTS = Table(
    "events",
    "a contact",
    {
        **MATCH_ID,
        **FRAME,
        "time_s": Column(pl.Float64, "The moment of contact in seconds, finer than a frame"),
        "kind": Column(pl.String, "`hit`, `bounce` (a shuttle's landing too) or `net`"),
        "side": Column(pl.String, "`near` or `far`"),
        "confidence": Column(pl.Float32, "The probability that it is real; null if only the flight shows it"),
        "source": Column(
            pl.String, "`measured`, `inferred` when the ball was hidden or only its flight shows it, or `corrected`"
        ),
        "rally": Column(pl.Int32, "The rally that it belongs to"),
        "ball_x": Column(pl.Float32, "The ball's x at the contact, in pixels"),
        "ball_y": Column(pl.Float32, "Its y, in pixels"),
        "x_m": Column(pl.Float32, "Metres across: of the bounce, the place on the net, or the hitter's feet"),
        "y_m": Column(pl.Float32, "Metres along"),
    },
)

SHOTS = Table(
    "shots",
    "a hit and its flight",
    {
        **MATCH_ID,
        "hit_frame": Column(pl.Int32, "The frame of the hit"),
        "hit_time_s": Column(pl.Float64, "Its time, in seconds"),
        "rally": Column(pl.Int32, "The rally's number, from 1"),
        "shot": Column(pl.Int32, "The shot's number in the rally, from 1"),
        "player": Column(pl.String, "Who hit it"),
        "side": Column(pl.String, "`near` or `far`: the end it was hit from"),
        **STROKE_COLUMNS,
        "call": Column(pl.String, "`in`, `out` or `net`; null if played before landing, or unknown"),
        "call_corrected": Column(pl.Boolean, "Whether a correction gave the call; it then has no margin"),
        "close": Column(pl.Boolean, "Whether the landing is too near a line to be sure of the call"),
        "margin_m": Column(pl.Float32, "Metres from the landing to the nearest boundary; negative is outside"),
        "landing_error_m": Column(pl.Float32, "Half the 90% interval of `margin_m`, in metres"),
        "hit_x_m": Column(pl.Float32, "Where the hitter stood, in metres across"),
        "hit_y_m": Column(pl.Float32, "Where the hitter stood, in metres along"),
        "end_kind": Column(pl.String, "`bounce`, `next_hit` or `net`; null if the end was not seen"),
        "end_frame": Column(pl.Int32, "The frame where the flight ends"),
        "end_x_m": Column(pl.Float32, "Where it ends, in metres across"),
        "end_y_m": Column(pl.Float32, "Where it ends, in metres along"),
        "landing_x_m": Column(pl.Float32, "Where it bounced, in metres across; null unless it did"),
        "landing_y_m": Column(pl.Float32, "Where it bounced, in metres along"),
        "flight_s": Column(pl.Float32, "Seconds from the hit to the end"),
        "span_m": Column(pl.Float32, "Metres over the ground from the hit to the end"),
        "planar_speed_kmh": Column(pl.Float32, "Span over flight time, in km/h: an average, well below a radar's"),
        "null_reason": Column(
            pl.String, "Why there is no planar speed: `end_unseen`, `position_unknown`, `implausible` or `wrong_clock`"
        ),
        **{
            column: Column(pl.Float32, text)
            for name, meaning in FITTED.items()
            for column, text in ((name, meaning), (error_column(name), f"Half the 90% interval of `{name}`"))
        },
        "flight_null_reason": Column(
            pl.String,
            "Why there is no launch speed: `few_sightings`, `no_fit`, `implausible`, `vague` or `wrong_clock`",
        ),
    },
)

RALLIES = Table(
    "rallies",
    "a rally",
    {
        **MATCH_ID,
        "rally": Column(pl.Int32, "Its number, from 1"),
        "start_frame": Column(pl.Int32, "The frame of its first hit"),
        "end_frame": Column(pl.Int32, "The frame of its last contact"),
        "start_s": Column(pl.Float64, "The time of its first hit, in seconds"),
        "end_s": Column(pl.Float64, "The time of its last contact, in seconds"),
        "shots": Column(pl.Int32, "How many hits it has"),
        "server": Column(pl.String, "Who served; null if the serve was not seen"),
        "winner": Column(pl.String, "Who won the point that it ended; in doubles, one of the pair; null if unknown"),
        **RALLY_SCORING,
    },
)

TABLES = (FRAMES, PLAYERS, COURTS, EVENTS, SHOTS, RALLIES, POINTS)
