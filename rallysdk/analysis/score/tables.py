"""Write the decoded score into the rallies and points tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, pairwise, takewhile

import polars as pl

from rallysdk.analysis.score.decoding import MIN_RALLIES, DecodedScore, decode_score
from rallysdk.analysis.score.evidence import MergedRally, RallyResult, ShotEvidence, merge_rallies
from rallysdk.analysis.score.search import Step
from rallysdk.analysis.shots.outcome import OUTCOME_COLUMNS, SURE
from rallysdk.sports import Sport
from rallysdk.sports.scoring import LOVE, TEAMS, Start, only_format
from rallysdk.sports.scoring.score import plus
from rallysdk.timeline.points import POINTS
from rallysdk.timeline.timeline import Player

SURE_OF_A_SET = 0.98
_ROLES = dict(zip(RallyResult, ("point", "point", "fault", "let", "other"), strict=True))
_ROLE_COLUMNS = {"rally": pl.Int32, "point": pl.Int32, "role": pl.String}


@dataclass(slots=True)
class Point:
    """A row of `POINTS`, which says what the fields mean."""

    point: int | None = None
    rally: int | None = None
    start_frame: int | None = None
    end_frame: int | None = None
    start_s: float | None = None
    serve_s: float | None = None
    end_s: float | None = None
    set: int | None = None
    server: str | None = None
    server_team: str | None = None
    service_court: str | None = None
    serve_number: int | None = None
    shots: int | None = None
    ending: str | None = None
    ended_by: str | None = None
    winner: str | None = None
    winner_team: str | None = None
    winner_corrected: bool = False
    confidence: float = 0
    doubtful: bool = True
    break_point: bool | None = None
    near_sets: int | None = None
    far_sets: int | None = None
    near_games: int | None = None
    far_games: int | None = None
    near_points: int | None = None
    far_points: int | None = None
    score: str | None = None
    score_corrected: bool = False


@dataclass(frozen=True)
class Scored:
    rallies: pl.DataFrame
    points: pl.DataFrame
    format: str | None
    """Its name, if it was given or the play shows it."""
    warnings: list[str]


def score_match(
    shots: pl.DataFrame,
    rallies: pl.DataFrame,
    players: Sequence[Player],
    sport: Sport,
    *,
    format: str | None = None,
    score: str | None = None,
    winners: Mapping[int, str] = {},
    scores: Mapping[int, Sequence[Start]] = {},
) -> Scored:
    """Fill in the rallies' `winner` and `RALLY_SCORING`, and list the points.

    `format` and `score`, which is that at the first point, are as `Scoring.starts` takes them. Raises `SettingsError`.
    Corrections give, by rally, the end that won in `winners`, and the score before it in `scores`.
    """
    teams = {player.name: player.starts for player in players}
    starts = sport.scoring.starts(format, score)
    merged = merge_rallies(shots, rallies, teams, sport, winners)
    rallies = rallies.drop(OUTCOME_COLUMNS)
    parts = list(_parts(merged, starts, scores, score_given=score is not None))
    decoded, given = parts[-1], scores[max(scores)] if scores else starts
    points, attempts, numbers = list[Point](), list[Step](), dict[Step, int]()
    score_corrected = False
    for step, point in chain(*(zip(part.steps, _with_scores(part), strict=True) for part in parts)):
        score_corrected |= bool(step.rally and any(piece.rally in scores for piece in step.rally.pieces))
        if step.result in (RallyResult.FAULT, RallyResult.LET):
            attempts.append(step)
        elif step.result != RallyResult.OTHER:
            own = [attempt for attempt in attempts if step.before or _same_serve(attempt.rally, step.rally)]
            point.point, point.score_corrected = len(points) + 1, score_corrected
            _add_play(point, step, own, teams, sport)
            points.append(point)
            numbers |= dict.fromkeys([*own, step], point.point)
            attempts, score_corrected = [], False
    table = POINTS.from_rows(map(asdict, points)).with_columns(match_id=pl.lit(rallies["match_id"].first(), pl.String))
    steps = [step for part in parts for step in part.steps]
    rules = only_format(given) or decoded.format
    name = rules.name if rules else None
    return Scored(_with_roles(rallies, steps, numbers, table), table, name, _warnings(decoded, table))


def _parts(
    rallies: Sequence[MergedRally], starts: Sequence[Start], scores: Mapping[int, Sequence[Start]], *, score_given: bool
) -> Iterator[DecodedScore]:
    """The count starts afresh at each corrected score. What comes before the first stays as it was without it."""
    holders = {piece.rally: index for index, rally in enumerate(rallies) for piece in rally.pieces}
    restarts = {holders[number]: scores[number] for number in sorted(scores)}
    if 0 not in restarts:
        decoded = decode_score(rallies, starts, score_given=score_given)
        cuts = [rallies[index] for index in restarts]
        yield replace(decoded, steps=list(takewhile(lambda step: step.rally not in cuts, decoded.steps)))
    for first, end in pairwise([*restarts, len(rallies)]):
        yield decode_score(rallies[first:end], restarts[first], score_given=True, under_way=True)


def _same_serve(fault: MergedRally | None, rally: MergedRally | None) -> bool:
    return bool(
        fault
        and rally
        and rally.served
        and (fault.first_end, fault.right > 0.5) == (rally.first_end, rally.right > 0.5)
    )


def _with_roles(
    rallies: pl.DataFrame, steps: Sequence[Step], numbers: Mapping[Step, int], points: pl.DataFrame
) -> pl.DataFrame:
    """The winner goes on a point's last rally only, so that counting winners counts points."""
    roles = [(piece.rally, numbers.get(s), _ROLES[s.result]) for s in steps if s.rally for piece in s.rally.pieces]
    winners = points["rally", "winner", "doubtful"]
    added = pl.DataFrame(roles, _ROLE_COLUMNS, orient="row").join(winners, "rally", "left")
    completed = rallies.drop(added.columns[1:], strict=False).join(added, "rally", "left", maintain_order="left")
    return completed.select(*dict.fromkeys([*rallies.columns, "winner", *added.columns]))


def _add_play(point: Point, step: Step, attempts: Sequence[Step], teams: Mapping[str, str], sport: Sport) -> None:
    """Who served and who won, when, and how. `attempts` are the point's faults and lets."""
    rally, before = step.rally, step.before
    swapped = before.score.swapped if before else bool(rally and rally.swapped)
    shots, served = (rally.shots, rally.served) if rally else ([], False)
    faults = sum(attempt.result == RallyResult.FAULT for attempt in attempts)

    def member(team: int, seen: Sequence[ShotEvidence]) -> str | None:
        names = [name for name, starts in teams.items() if starts == TEAMS[team]]
        return next((shot.player for shot in seen if shot.player in names), names[0] if names else None)

    given = rally.corrected if rally and rally.winner_given else None
    point.confidence, winning_end = (step.confidence, step.result) if given is None else (1.0, given)
    point.doubtful, point.winner_corrected = point.confidence < SURE, bool(rally and rally.corrected is not None)
    server = before.score.server if before else rally.first_end ^ swapped if rally and served else None
    if rally and served and server != rally.first_end ^ swapped:
        server = None  # the score and the serve that was seen disagree, and either may be wrong
    if server is not None:
        right = before.format.from_right(before.score) if before else None
        if right is None and rally and abs(rally.right - 0.5) >= SURE - 0.5:
            right = rally.right > 0.5
        named = len(teams) <= len(TEAMS) or served  # in doubles only the serve itself tells the partners apart
        point.server, point.server_team = member(server, shots[:1]) if named else None, TEAMS[server]
        point.service_court = None if right is None else "right" if right else "left"
    if before or not point.doubtful:
        point.winner, point.winner_team = member(step.result ^ swapped, shots[::-1]), TEAMS[step.result ^ swapped]
    if faults or (rally and before) or sport.serve_attempts == 1:
        point.serve_number = min(1 + faults, sport.serve_attempts)
    if rally:
        first, last = next(attempt.rally for attempt in (*attempts, step) if attempt.rally).pieces[0], rally.pieces[-1]
        point.start_frame, point.start_s, point.serve_s = first.start_frame, first.start_s, rally.pieces[0].start_s
        point.rally, point.end_frame, point.end_s, point.shots = last.rally, last.end_frame, last.end_s, len(shots)
        if point.winner_team:
            point.ending, point.ended_by = _ending(rally, winning_end, sport)
        if point.ending == "double_fault":
            point.serve_number = sport.serve_attempts


def _ending(rally: MergedRally, winning_end: int, sport: Sport) -> tuple[str | None, str | None]:
    """How it ended and whose shot that was; neither unless what was seen agrees with who won."""
    last, serve = rally.shots[-1], rally.shots[0]
    if rally.served and winning_end != rally.first_end and _was_fault(rally, winning_end, sport):
        return "double_fault", serve.player
    won = last.side == TEAMS[winning_end]
    if won and len(rally.shots) > 1 and rally.shots[-2].call == "out":
        last, won = rally.shots[-2], False
    if won and (last.call == "in" or last.close):
        return "ace" if rally.served and last is serve else "winner", last.player
    if not won and (last.call in ("out", "net") or last.close):
        return "net" if last.call == "net" else "out", last.player
    return None, None


def _was_fault(rally: MergedRally, winning_end: int, sport: Sport) -> bool:
    if rally.corrected is None:
        return bool(rally.probs[RallyResult.FAULT] > rally.probs[winning_end])
    missed = sport.serve_attempts > 1 and rally.shots[0].call in ("out", "net")
    return rally.corrected == RallyResult.FAULT or (missed and not rally.shots[-1].call_corrected)


def _with_scores(decoded: DecodedScore) -> Iterator[Point]:
    """A row for each step, with only its score. Without the start, the points of a game count from when they are first
    sure, and the score of a set only while it is.
    """
    sets = decoded.start.sets if decoded.start else ()
    whole, points_known = decoded.start is not None, decoded.start_given
    for index, step in enumerate(decoded.steps):
        counted = decoded.counted is None or index < decoded.counted
        if step.before is None or step.result > RallyResult.FAR_WINS or not counted:
            yield Point()
            continue
        rules, score = step.before
        if rules.has_games:
            points_known |= step.points_prob >= SURE or (whole and score.games != LOVE)
        else:
            points_known = whole or step.points_prob >= SURE_OF_A_SET
        games_known = whole or (points_known and step.games_prob >= SURE_OF_A_SET)
        score = score._replace(sets=sets) if whole else score
        after = rules.after(score, step.result ^ score.swapped)
        point = Point()
        if decoded.sets_known:
            point.near_sets, point.far_sets = score.sets_won
        if games_known and rules.has_games:
            point.near_games, point.far_games = score.games
        if whole:
            point.set, sets = len(sets) + 1 if decoded.sets_known else None, after.sets
        if points_known:
            point.near_points, point.far_points = score.points
            if not whole:  # only the set in play is shown
                rules = replace(rules, sets_before=plus(rules.sets_before, score.sets_won))
                score, after = score._replace(sets=()), after._replace(sets=after.sets[len(score.sets) :])
            point.score, point.break_point = rules.write(after, games_known=games_known), rules.is_break_point(score)
        yield point


def _starts_inside_a_game(decoded: DecodedScore) -> bool:
    first, (rules, score) = next((step, step.before) for step in decoded.steps if step.before)
    return rules.has_games and (score.points != LOVE or first.points_prob < SURE)


def _warnings(decoded: DecodedScore, points: pl.DataFrame) -> list[str]:
    scored, warnings = decoded.start is not None, []
    served = [
        (step.rally.first_end, step.before.score)
        for step in decoded.steps
        if step.rally and step.rally.served and step.before
    ]
    against = sum(end ^ score.swapped != score.server for end, score in served)
    if decoded.counted is not None:
        how_far = " to the end" * bool(decoded.counted)
        warnings.append(f"No score is kept{how_far}, as no one format fits the play. Check --format and --score.")
    elif scored and (not decoded.follows_rules or 4 * against > len(served)):
        warnings.append(
            "The serves do not follow from the score given, so it is unreliable. Check --score and --format."
        )
    elif scored and not decoded.start_given and _starts_inside_a_game(decoded):
        warnings.append("The video may start inside the first game. Give the score at its start with --score.")
    elif scored and not decoded.sets_known:
        warnings.append("The play does not show whether sets came before the video. If none did, give --score 0-0.")
    elif not scored and decoded.follows_rules:
        warnings.append("The play does not show the score at which the video starts. Give it with --score.")
    elif not scored and len(points) >= MIN_RALLIES:
        warnings.append(
            "No score is kept, as the serves do not follow one. If this is a whole match, give --score 0-0."
        )
    if scored and (doubtful := points["doubtful"].sum()):
        warnings.append(f"The winner of {doubtful} of {len(points)} points is in doubt, so the score may be off.")
    after_end = next((count for count, step in enumerate(reversed(decoded.steps)) if step.before), 0)
    if scored and after_end >= MIN_RALLIES:
        warnings.append(f"{after_end} rallies come after the end of the match and are not scored. Check --format.")
    return warnings
