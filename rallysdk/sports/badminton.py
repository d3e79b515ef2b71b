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
        radius_m=0.03,
        footprint_radius_m=0.005,
        drag_length_m=4.8,
        restitution=0.0,
        bounce_grip=0.0,
        top_speed_kmh=570,
        colour=(245, 245, 240),
    ),
    serve_attempts=1,
    scoring=Scoring(
        usual=(RallyPoints(share=0.4), RallyPoints(target=15, cap=21, share=0.45)),
        rarer=(
            RallyPoints(target=11, cap=15, share=0.02),
            RallyPoints(best_of=5, target=11, cap=15, share=0.02),
            RallyPoints(best_of=1, share=0.06),
            RallyPoints(best_of=1, target=15, cap=21, share=0.04),
            RallyPoints(best_of=1, target=11, cap=15, share=0.005),
        ),
        house_rules=tuple(
            RallyPoints(best_of, share=0.0005, house_rule=True, target=target, cap=target + 9)
            for best_of in (1, 3, 5)
            for target in range(7, 32)
            if target not in (11, 15, 21)
        ),
        presets={},
        options={
            "(bestof|bo)(1|one)(game)?|(1|one|single)game(only)?": {"best_of": 1},
            "(bestof|bo)(3|three)(games)?|(3|three)games": {"best_of": 3},
            "(bestof|bo)(5|five)(games)?|(5|five)games": {"best_of": 5},
            **{f"{games}x(?=[12])": {"best_of": games} for games in (1, 3, 5)},
            "(to)?21(points)?": {"target": 21, "cap": 30},
            "(to)?15(points)?": {"target": 15, "cap": 21},
            "(to)?11(points)?": {"target": 11, "cap": 15},
        },
        format_examples="'3x15', '3x21', '5x11' or '1x21'",
        score_examples=("0-0", "11-9", "21-17 11-9"),
    ),
    strokes=("serve", "clear", "drop", "smash", "drive", "lift", "net", "push"),
)
