"""Corrected winners and scores, as facts for the score search."""

import polars as pl

from rallysdk.analysis.correcting.ledger import RALLY_TOLERANCE_S, Ledger, rally_at
from rallysdk.corrections import SetScore, SetWinner
from rallysdk.errors import CorrectionError
from rallysdk.sports import Sport
from rallysdk.sports.scoring import Start


def known_winners(rallies: pl.DataFrame, ledger: Ledger) -> dict[int, str]:
    """The end that won, by rally."""
    spans, winners = _spans(rallies), dict[int, str]()
    ledger.apply(SetWinner, lambda told: winners.update({rally_at(spans, told.time_s): told.end}))
    return winners


def known_scores(rallies: pl.DataFrame, ledger: Ledger, sport: Sport, format: str | None) -> dict[int, list[Start]]:
    """The score before a rally, by rally. One without a format has that of the last one made with a format."""
    spans, scores = _spans(rallies), dict[int, list[Start]]()

    def set_score(told: SetScore) -> None:
        nonlocal format
        rally = next((number for (_, end_s), number in spans if told.time_s <= end_s + RALLY_TOLERANCE_S / 2), None)
        if rally is None:
            raise CorrectionError("There is no rally at or after that time.")
        scores[rally], format = sport.scoring.starts(told.format or format, told.score), told.format or format

    ledger.apply(SetScore, set_score)
    return scores


def _spans(rallies: pl.DataFrame) -> list[tuple[tuple[float, float], int]]:
    return [((start_s, end_s), number) for number, start_s, end_s in rallies["rally", "start_s", "end_s"].rows()]
