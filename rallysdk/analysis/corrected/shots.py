"""Corrected calls and strokes."""

from msgspec.structs import replace

from rallysdk.analysis.corrected.log import CorrectionLog, nearest
from rallysdk.analysis.shots.shot import FittedRally
from rallysdk.corrections import SetCall, SetStroke
from rallysdk.errors import CorrectionError
from rallysdk.sports import Sport


def hits(rallies: list[FittedRally]) -> list[tuple[float, tuple[int, int]]]:
    """Each hit's time, with the indices of its rally and of its shot."""
    return [
        (fitted.shot.hit_time_s, (rally, count))
        for rally, one in enumerate(rallies)
        for count, fitted in enumerate(one.shots)
    ]


def with_calls_and_strokes(rallies: list[FittedRally], log: CorrectionLog, sport: Sport) -> list[FittedRally]:
    shots, times = [list(rally.shots) for rally in rallies], hits(rallies)

    def set_call(correction: SetCall) -> None:
        rally, count = nearest(times, correction.time_s, "shot")
        shots[rally][count] = shots[rally][count].with_values(
            call=correction.call, call_corrected=True, close=False, margin_m=None, landing_error_m=None
        )

    def set_stroke(correction: SetStroke) -> None:
        (rally, count), stroke = nearest(times, correction.time_s, "shot"), correction.stroke
        if stroke not in sport.strokes:
            raise CorrectionError(f"{stroke!r} is no {sport.name} stroke. Choose from {', '.join(sport.strokes)}.")
        if stroke == "serve" and count:
            raise CorrectionError("Only a rally's first shot can be a serve. Delete the hits before it.")
        shots[rally][count] = shots[rally][count].with_values(stroke=stroke, stroke_corrected=True)

    log.apply(SetCall, set_call)
    log.apply(SetStroke, set_stroke)
    return [replace(rally, shots=own) for own, rally in zip(shots, rallies, strict=True)]
