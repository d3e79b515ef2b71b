"""Run a job, from its video to a stored match, and reuse what its folder already holds."""

import json
import logging
import math
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from rallysdk.digests import code_digest, digest
from rallysdk.errors import OutputError, VideoError
from rallysdk.pipeline.job import Job
from rallysdk.pipeline.models import LoadedModels
from rallysdk.pipeline.publishing import INFO_FIELDS, AnalysisState, Publisher
from rallysdk.progress import Progress, cancellable
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.timeline import Chapter, MatchMetadata, Source, Timeline
from rallysdk.video.reader import Video
from rallysdk.video.split_recordings import missing_chapters
from rallysdk.vision.court.given import refuse_side_view
from rallysdk.vision.court.turning import upright
from rallysdk.vision.observer import Observer

logger = logging.getLogger(__name__)


def run_job(
    job: Job, models: LoadedModels, progress: Progress | None = None, cancel: threading.Event | None = None
) -> Timeline:
    info, settings = job.info, models.settings
    choices = json.loads(json.dumps(asdict(settings), default=str)) | info.as_stored()
    key = models.observations_key(
        job.recording.sha256, info.sport, info.court_points, info.capture_fps, info.start_s, info.end_s
    )
    deciding = {name: value for name, value in choices.items() if name not in ("device", "threads", "units")}
    recipe = digest(key, models.sha256s, deciding, job.recording.resolved, code_digest())
    if cached := _cached(job, recipe, key):
        return cached

    video = Video(*job.recording.paths, threads=settings.threads, hardware=models.device == "cuda")
    if video.is_still:
        raise VideoError(f"{video.path} is a picture, not a video. `rally court` checks a picture's court.")
    video, court = upright(video, models.backends.court, info.sport, info.court_points, info.start_s)
    refuse_side_view(court)
    backends = replace(models.backends, court=court)
    slowing = (info.capture_fps or video.fps) / video.fps
    with _locked_folder(job) as folder:
        observations = folder.observations(key)
        observer = Observer(backends, settings.recovery, info.sport, info.start_s, info.end_s or math.inf, slowing)
        summary = observer.observe(video, observations, cancellable(progress, cancel, video.path))
        logger.info("Saw %d frames on the %s; GPU decoding: %s", summary.frames, models.device, video.used_hardware)
        chapters = [Chapter(str(path.resolve()), *times_s) for path, *times_s in video.chapters]
        missing = ", ".join(missing_chapters(path for path, *_ in video.chapters))
        extent = *video.size, summary.frames, summary.duration_s
        name = Path(chapters[0].path).name
        about = MatchMetadata(
            job.match_id,
            info.sport,
            Source(name, chapters, job.recording.sha256, *extent, video.simulated, video.quarter_turns),
            date=choices["date"],
            event=info.event,
            models=models.sha256s,
            settings=choices,
            device=models.device,
            recipe=recipe,
            warnings=[f"Chapters are missing, and their play with them: {missing}."] * bool(missing) + summary.warnings,
        )
        details = {name: choices[name] for name in INFO_FIELDS}
        state = AnalysisState(key, details, settings.line_tolerance_m, slowing, about.warnings)
        publisher = Publisher(folder, state, about, lambda: models.scorer, cancellable(None, cancel, video.path))
        publisher.publish(job.corrections(folder))
        observations.drop_others()
        return folder.read()


def _cached(job: Job, recipe: str, key: str) -> Timeline | None:
    """The stored result of this same analysis, with the units that the job asks for."""
    if not job.out or not (stored := (folder := MatchFolder(job.out)).read_if_current(recipe, key)):
        return None
    logger.info("%s already holds this analysis", job.out)
    if stored.about.settings["units"] == job.info.units:
        return stored
    with folder.writing():
        folder.set_units(job.info.units)
        return folder.read()


@contextmanager
def _locked_folder(job: Job) -> Iterator[MatchFolder]:
    """The job's folder, or else a temporary one. Another video's match in it is archived first."""
    with (
        nullcontext(job.out) if job.out else tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as path,
        (folder := MatchFolder(Path(path))).writing(),
    ):
        if (now := folder.about_if_any()) and now.recipe != (job.stored and job.stored.recipe):
            raise OutputError(f"Another run has just written {job.out}. Run this one again.")
        if now and now.source.sha256 != job.recording.sha256 and not folder.archive_path.exists():
            logger.warning("The earlier video's match is kept in %s.", folder.archive())
        yield folder
