"""Analyse a video, or a stream of frames."""

import datetime
import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from typing import TypedDict, Unpack

from rallysdk.analysis.contacts.detection import EventScorer
from rallysdk.api.match import Match
from rallysdk.arrays import Picture
from rallysdk.errors import SettingsError
from rallysdk.pipeline.arguments import StrPath, StrPaths, as_path, as_paths
from rallysdk.pipeline.job import Job
from rallysdk.pipeline.match_info import MatchInfo, info_changes
from rallysdk.pipeline.models import LoadedModels
from rallysdk.pipeline.running import run_job
from rallysdk.pipeline.settings import Settings
from rallysdk.pipeline.streaming import Update, stream
from rallysdk.progress import Progress
from rallysdk.units import Units
from rallysdk.video.identity import SourceFiles
from rallysdk.vision.backends import BallDetector, CourtFinder, PeopleDetector, PoseEstimator
from rallysdk.vision.court.given import CourtPoints


class AnalysisOptions(TypedDict, total=False):
    """The keyword arguments of an analysis. `out` keeps the details from `sport` to `units`, and the capture rate,
    until they are given anew or named in `forget`.
    """

    out: StrPath | None
    """The match folder, where a later run reuses or resumes what still holds. Without it, no files are kept."""
    sport: str | None
    near: str | Sequence[str]
    """Who starts at that end. In doubles give two, the one on the camera's left first."""
    far: str | Sequence[str]
    hands: Mapping[str, str] | None
    """`left` or `right`, by name."""
    format: str | None
    score: str | None
    """At the first point. It and `format` are as in docs/score.md."""
    date: datetime.date | None
    event: str | None
    court_points: CourtPoints | None
    """Four or more named points in pixels, for when no court is found. They need `sport`."""
    start_s: float | None
    end_s: float | None
    units: Units | None
    forget: str | Sequence[str]
    force: bool
    """Replace another video's match, or another part's, in `out`."""
    progress: Progress | None
    cancel: threading.Event | None
    """Setting it stops the run with `Cancelled`."""


class Analyzer:
    """Keeps the models loaded, for any number of videos and threads. An app can give any stage of its own."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        court: CourtFinder | None = None,
        people: PeopleDetector | None = None,
        pose: PoseEstimator | None = None,
        ball: BallDetector | None = None,
        events: EventScorer | None = None,
    ) -> None:
        self.settings = settings = settings or Settings()
        if not isinstance(settings, Settings):
            raise SettingsError(f"`settings` must be a rallysdk.Settings, not {type(settings).__name__}.")
        self._models = LoadedModels(settings, court, people, pose, ball, events)
        self.device = self._models.device
        """The device really used: `cpu` or `cuda`."""

    def analyze(self, video: StrPaths, **options: Unpack[AnalysisOptions]) -> Match:
        """As `rallysdk.analyze`."""
        if unknown := options.keys() - AnalysisOptions.__optional_keys__:
            raise TypeError(f"analyze() got an unexpected keyword argument {min(unknown)!r}")
        changes = info_changes(capture_fps=self.settings.capture_fps, **options)
        out = None if options.get("out") is None else as_path("out", options["out"])
        job = Job(SourceFiles(as_paths(video)), out, changes, options.get("force", False))
        return Match(run_job(job, self._models, options.get("progress"), options.get("cancel")))

    def stream(self, frames: Iterable[tuple[float, Picture]], *, sport: str | None = None) -> Generator[Update]:
        """Analyse an app's own frames as they come: each a time in seconds and an upright RGB picture.

        A frame's rows come at most `rallysdk.pipeline.streaming.DELAY_S` later. Times count from the first frame.
        """
        MatchInfo(sport).check()
        return stream(frames, self._models, sport)


def analyze(video: StrPaths, *, settings: Settings | None = None, **options: Unpack[AnalysisOptions]) -> Match:
    """Analyse a video, or a list of its chapters. The sport, the court and the players are found without help.

    Raises a `RallyError` if the video cannot be read or `out` cannot be written.
    """
    return Analyzer(settings).analyze(video, **options)
