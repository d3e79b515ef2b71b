from itertools import product

from rallysdk.sports.scoring import GamesAndSets, Scoring
from rallysdk.sports.scoring.games import FAST4_TIE_BREAK, LONG_TIE_BREAK, TIE_BREAK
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
        footprint_radius_m=0.0335,
        drag_length_m=54.0,
        restitution=0.78,
        bounce_grip=0.68,
        top_speed_kmh=270,
        colour=(215, 235, 80),
    ),
    serve_attempts=2,
    scoring=Scoring(
        usual=(
            GamesAndSets(share=0.3),
            GamesAndSets(best_of=5, share=0.03),
            GamesAndSets(final_set="match tie-break", share=0.3),
            GamesAndSets(no_ad=True, share=0.05),
            GamesAndSets(no_ad=True, final_set="match tie-break", share=0.1),
        ),
        rarer=(
            GamesAndSets(best_of=1, share=0.08),
            GamesAndSets(best_of=1, no_ad=True, share=0.03),
            GamesAndSets(games=4, tie_break_at=4, share=0.006),
            GamesAndSets(games=4, tie_break_at=4, no_ad=True, share=0.003),
            GamesAndSets(games=4, tie_break_at=3, tie_break=FAST4_TIE_BREAK, no_ad=True, share=0.008),
            GamesAndSets(best_of=1, games=8, tie_break_at=8, share=0.02),
            GamesAndSets(best_of=1, games=8, tie_break_at=8, no_ad=True, share=0.008),
            GamesAndSets(tie_break_at=None, share=0.005),
            GamesAndSets(final_set="advantage final set", share=0.005),
            GamesAndSets(final_set="10-point final tie-break", share=0.01),
            GamesAndSets(best_of=5, final_set="10-point final tie-break", share=0.01),
            GamesAndSets(tie_break=LONG_TIE_BREAK, share=0.003),
        ),
        house_rules=tuple(
            GamesAndSets(best_of, share=0.0005, house_rule=True, no_ad=no_ad, games=games, tie_break_at=at)
            for best_of, no_ad, games in product((1, 3), (False, True), (3, 5, 6, 7, 9, 10))
            for at in (games - 1, games)
            if (games, at) != (6, 6)
        ),
        presets={
            "fast(4|four)": {"games": 4, "tie_break_at": 3, "tie_break": FAST4_TIE_BREAK, "no_ad": True},
            "shortsets?|sets?to(4|four)(games)?": {"games": 4, "tie_break_at": 4},
            "(?<=proset)(with|and)?a?(10|ten)pointtiebreak(er)?at8(8|all)": {"final_set": "10-point final tie-break"},
            "((8|eight)game)?prosets?(to(8|eight))?": {"best_of": 1, "games": 8, "tie_break_at": 8},
        },
        options={
            "(with|and)?(ad(vantage)?(final|third|fifth)set|finalsetadvantage)": {"final_set": "advantage final set"},
            "(with|and)?(advantagesets?|notiebreaks?)": {"tie_break_at": None},
            "(with|and)?a?(10|ten)pointtiebreak(er)?s?(at6(6|all))?in(every|each)set": {"tie_break": LONG_TIE_BREAK},
            "(with|and)?a?(10|ten)point(final(set)?tiebreak(er)?(at6(6|all))?|tiebreak(er)?at6(6|all))": {
                "final_set": "10-point final tie-break"
            },
            "(with|and)?a?(match|super|(10|ten)point)tiebreak(er)?": {"final_set": "match tie-break"},
            "(with|and)?a?((7|seven)pointtiebreaks?|tiebreaks?to(7|seven))": {"tie_break": TIE_BREAK},
            **{f"(with|and)?a?tiebreaks?at{n}({n}|all)": {"tie_break_at": n} for n in range(3, 9)},
            "(with|and)?coman(tiebreaks?|order)?": {"coman": True},
            "(bestof|bo)(1|one)(set)?|(1|one|single)set": {"best_of": 1},
            "(bestof|bo)(3|three)(sets)?|(3|three)sets": {"best_of": 3},
            "(bestof|bo)(5|five)(sets)?|(5|five)sets": {"best_of": 5},
            "(with|and)?noad(vantage|s)?": {"no_ad": True},
            "(with|and)?ad(vantage)?": {"no_ad": False},
            "(with|and)?tiebreaks?": {},
        },
        format_examples="'best of 3', 'best of 3, no-ad, match tie-break', 'short sets', 'Fast4' or 'pro set'",
        score_examples=("0-0", "6-4 3-2", "6-4 3-2 30-15"),
    ),
    strokes=("serve", "forehand", "backhand", "volley", "overhead"),
)
