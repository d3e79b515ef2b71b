from rallysdk.sports.scoring import RallyPoints, Scoring
from rallysdk.sports.sport import Ball, Court, Sport, crosswise, lengthwise

BADMINTON = Sport(
    name="badminton",
    ball_name="shuttle",
    court=Court(
        half_length_m=6.70,
        doubles_half_width_m=3.05,
        singles_half_width_m=2.59,
        line_width_m=0.04,
        lines=(
            *(lengthwise(x, -6.70, 6.70) for x in (-3.03, -2.57, 2.57, 3.03)),
            *(crosswise(y, 3.05) for y in (-6.68, -5.92, -2.0, 2.0, 5.92, 6.68)),
            lengthwise(0.0, -6.70, -1.98),
            lengthwise(0.0, 1.98, 6.70),
        ),
        singles_service_depth_m=(1.98, 6.70),
        doubles_service_depth_m=(1.98, 5.94),
        doubles_service_half_width_m=3.05,
        net_centre_height_m=1.524,
        net_post_height_m=1.55,
        net_post_x_m=3.05,
        net_bottom_m=0.76,
        run_off_m=(1.0, 2.6),
    ),
    ball=Ball(
        radius_m=0.03, drag_length_m=4.8, restitution=0.0, bounce_grip=0.0, top_speed_kmh=570, colour=(245, 245, 240)
    ),
    serve_attempts=1,
    scoring=Scoring(
        formats=(RallyPoints(), RallyPoints(target=15, cap=21)),
        options={
            "(bestof|bo)(3|three)(games)?": {"best_of": 3},
            "(3x|to)?21(points)?": {"target": 21, "cap": 30},
            "(3x|to)?15(points)?": {"target": 15, "cap": 21},
        },
        format_examples="'3x21' or '3x15'",
        score_examples="'0-0', '11-9' or '21-17 11-9, far serving'",
    ),
    strokes=("serve", "clear", "drop", "smash", "drive", "lift", "net", "push"),
)
