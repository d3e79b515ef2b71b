"""Corrected winners and scores, as facts for the score search."""

import polars as pl

from rallysdk.analysis.corrected.log import CONTACT_TOLERANCE_S, RALLY_TOLERANCE_S, CorrectionLog, rally_at
from rallysdk.corrections import SetCall, SetScore, SetWinner
from rallysdk.errors import CorrectionError
from rallysdk.sports import Sport
from rallysdk.sports.scoring import TEAMS, Start
from rallysdk.sports.scoring.typed import read_score
from rallysdk.timeline.timeline import Timeline


def known_winners(rallies: pl.DataFrame, shots: pl.DataFrame, log: CorrectionLog) -> dict[int, str]:
    """The end that won, by rally. A later call on the rally's last shot decides in its place."""
    spans, winners = _spans(rallies), dict[int, str]()
    last_hits_s = dict(shots["rally", "hit_time_s"].rows())

    def settle(correction: SetWinner | SetCall) -> None:
        rally = rally_at(spans, correction.time_s)
        if isinstance(correction, SetWinner):
            winners[rally] = correction.end
        elif abs(correction.time_s - last_hits_s[rally]) <= CONTACT_TOLERANCE_S:
            winners.pop(rally, None)

    log.apply(SetWinner | SetCall, settle)
    return winners


def known_scores(rallies: pl.DataFrame, log: CorrectionLog, sport: Sport, format: str | None) -> dict[int, list[Start]]:
    """The score before a rally, by rally. One without a format has that of the last one made with a format."""
    scores = dict[int, list[Start]]()

    def set_score(correction: SetScore) -> None:
        nonlocal format
        rally = _next_rally(rallies, correction.time_s)
        scores[rally] = sport.scoring.starts(correction.format or format, correction.score)
        format = correction.format or format

    log.apply(SetScore, set_score)
    return scores


def refuse_mistaken_end(correction: SetScore, timeline: Timeline) -> None:
    """After a change of ends, `far serving` is easily typed for the player who is seen to serve there."""
    teams = timeline.about.teams
    if (typed := read_score(correction.score, teams)).by_name or typed.server is None:
        return
    end, rally = TEAMS[typed.server], _next_rally(timeline.rallies.collect(), correction.time_s)
    for name in timeline.shots.filter(rally=rally, stroke="serve", side=end).collect()["player"]:
        if teams.get(name, end) != end:
            raise CorrectionError(
                f"{name} serves at the {end} end here, but '{end} serving' means whoever started there."
                f" Name the server, as in '{typed.text}, {name} serving'."
            )


def _next_rally(rallies: pl.DataFrame, time_s: float) -> int:
    for (_, end_s), number in _spans(rallies):
        if time_s <= end_s + RALLY_TOLERANCE_S / 2:
            return number
    raise CorrectionError("There is no rally at or after that time.")


def _spans(rallies: pl.DataFrame) -> list[tuple[tuple[float, float], int]]:
    return [((start_s, end_s), number) for number, start_s, end_s in rallies["rally", "start_s", "end_s"].rows()]
