from rallysdk.sports.scoring import GamesAndSets, Scoring
from rallysdk.sports.sport import Ball, Court, Sport, crosswise, lengthwise

TENNIS = Sport(
    name="tennis",
    ball_name="ball",
    court=Court(
        half_length_m=11.885,
        doubles_half_width_m=5.485,
        singles_half_width_m=4.115,
        line_width_m=0.05,
        lines=(
            *(lengthwise(x, -11.885, 11.885) for x in (-5.46, -4.09, 4.09, 5.46)),
            *(crosswise(y, 5.485) for y in (-11.85, 11.85)),  # baselines are 5 to 10 cm wide
            *(crosswise(y, 4.115) for y in (-6.375, 6.375)),
            lengthwise(0.0, -6.40, 6.40),
        ),
        singles_service_depth_m=(0.0, 6.40),
        doubles_service_depth_m=(0.0, 6.40),
        doubles_service_half_width_m=4.115,
        net_centre_height_m=0.914,
        net_post_height_m=1.07,
        net_post_x_m=6.399,
        net_bottom_m=0.0,
        run_off_m=(3.2, 8.0),
    ),
    ball=Ball(
        radius_m=0.0335,
        drag_length_m=54.0,
        restitution=0.78,
        bounce_grip=0.68,
        top_speed_kmh=270,
        colour=(215, 235, 80),
    ),
    serve_attempts=2,
    scoring=Scoring(
        formats=(
            GamesAndSets(),
            GamesAndSets(best_of=5),
            GamesAndSets(match_tie_break=True),
            GamesAndSets(no_ad=True),
            GamesAndSets(no_ad=True, match_tie_break=True),
        ),
        options={
            "(bestof|bo)(3|three)(sets)?|(3|three)sets": {"best_of": 3},
            "(bestof|bo)(5|five)(sets)?|(5|five)sets": {"best_of": 5},
            "(with|and)?noad(vantage|s)?": {"no_ad": True},
            "(with|and)?ad(vantage)?": {"no_ad": False},
            "(with|and)?a?(match|super|10point)tiebreak(er)?": {"match_tie_break": True},
            "(with|and)?tiebreaks?": {},
        },
        format_examples="'best of 3', 'best of 5' or 'best of 3, no-ad, match tie-break'",
        score_examples="'0-0', '6-4 3-2' or '6-4 3-2 30-15, far serving'",
    ),
    strokes=("serve", "forehand", "backhand", "volley", "overhead"),
)
