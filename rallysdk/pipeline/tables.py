"""From predictions and corrections to the tables: the quick part of an analysis, which each correction repeats."""

from dataclasses import dataclass, replace

from rallysdk.analysis.corrected.events import EventEditor
from rallysdk.analysis.corrected.log import CorrectionLog, nearest
from rallysdk.analysis.corrected.players import PlayerNames, as_tracked, corrected_names
from rallysdk.analysis.corrected.points import known_scores, known_winners
from rallysdk.analysis.corrected.shots import with_calls_and_strokes
from rallysdk.analysis.score import score_match
from rallysdk.analysis.shots.builder import ShotBuilder
from rallysdk.analysis.shots.flight.clock import contradicts_gravity
from rallysdk.analysis.shots.shot import hit_frames
from rallysdk.corrections import Correction, SetCall, SetStroke
from rallysdk.errors import CorrectionError
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.observed_video import ObservedVideo
from rallysdk.pipeline.predictions import Predictions
from rallysdk.pipeline.warnings import WRONG_CLOCK, quality_warnings
from rallysdk.timeline.schemas import RALLIES
from rallysdk.timeline.timeline import Timeline, Unmatched


@dataclass(frozen=True)
class TableBuilder:
    video: ObservedVideo
    predictions: Predictions
    info: MatchInfo
    tolerance_m: float
    log: CorrectionLog

    def build(self, timeline: Timeline) -> tuple[Timeline, PlayerNames]:
        """Fill in the tables of play and the rest of `about`, given the frames, the players and the courts."""
        video, found, log, names = self.video, self.predictions, self.log, PlayerNames([], [], [])
        about = replace(timeline.about, sport=video.sport.name if video.sport else None, doubles=bool(found.doubles))
        timeline = replace(timeline, about=about)
        if video.sport:
            builder = ShotBuilder(video.sport, video.views, found.doubles, self.tolerance_m, found.sightings)
            timeline, names = self._with_play(timeline, builder)
        else:
            log.apply(Correction, _no_court)
        warnings = [*timeline.about.warnings, *quality_warnings(timeline, video.found_sport), *found.warnings]
        warnings += [WRONG_CLOCK] * contradicts_gravity(timeline.shots.collect(), found.sightings, video.views)
        unmatched = [Unmatched(*entry) for entry in sorted(log.unmatched.items())]
        if unmatched:
            counts = f"{len(unmatched)} of {len(log.corrections)}"
            warnings.append(f"Corrections that no longer match anything are left out: {counts}. See `rally review`.")
        applied = len(log.corrections) - len(unmatched)
        about = replace(timeline.about, warnings=warnings, corrections=applied, unmatched=unmatched)
        return replace(timeline, about=about), names

    def _with_play(self, timeline: Timeline, builder: ShotBuilder) -> tuple[Timeline, PlayerNames]:
        found, log, tracked, sport = self.predictions, self.log, as_tracked(timeline.players), builder.sport
        editor = EventEditor(builder, self.video.frame_at, lambda at: found.players_at({at}, tracked), found.refitted)
        fitted = editor.edited(found.rallies, log)
        names = corrected_names(found.players, self.info.hands, fitted, log)
        fitted = with_calls_and_strokes([names.of_rally(rally) for rally in fitted], log, sport)

        at_hits = names.of_table(found.players_at(hit_frames(fitted), tracked).lazy())
        hands = {player.name: player.hand for player in names.players if player.hand}
        events, (shots, found_hands), rallies = builder.tables_with_strokes(fitted, at_hits, hands)
        # A shot after its rally's end is in no table, so a correction of it is unmatched.
        kept = [(time_s, None) for time_s in shots["hit_time_s"]]
        log.apply(SetCall | SetStroke, lambda correction: nearest(kept, correction.time_s, "shot"))

        format, score = self.info.format, self.info.score
        winners, scores = known_winners(rallies, shots, log), known_scores(rallies, log, sport, format)
        scored = score_match(
            shots, rallies, names.players, sport, format=format, score=score, winners=winners, scores=scores
        )
        players = [replace(player, hand=player.hand or found_hands.get(player.name)) for player in names.players]
        warnings = [*timeline.about.warnings, *scored.warnings]
        about = replace(timeline.about, players=players, format=scored.format, warnings=warnings)
        per_frame = timeline.frames, names.of_table(timeline.players), timeline.courts
        play = events, shots, RALLIES.conform(scored.rallies), scored.points
        return Timeline(about, *per_frame, *(table.lazy() for table in play)), names


def _no_court(_: Correction) -> None:
    raise CorrectionError("No court was found in this video. Analyse it again with --sport and --point.")
