"""Load the models that the settings choose, for each stage that an app does not give itself."""

import uuid
from pathlib import Path

from rallysdk.analysis.contacts.detection import EventNetwork, EventScorer
from rallysdk.analysis.rallies.decoder import rally_model
from rallysdk.analysis.shots.strokes import strokes_model
from rallysdk.digests import digest
from rallysdk.inference import Model, choose_device
from rallysdk.pipeline.settings import Settings
from rallysdk.vision.backends import Backends, BallDetector, CourtFinder, PeopleDetector, PoseEstimator
from rallysdk.vision.ball.network import BallNetwork
from rallysdk.vision.court.finder import CourtNetwork
from rallysdk.vision.extras.rtmpose import RtmPose
from rallysdk.vision.extras.yolo import YoloPeople
from rallysdk.vision.observer import OBSERVER_VERSION
from rallysdk.vision.people import PeopleNetwork
from rallysdk.vision.pose import PoseNetwork

TABLE_MODELS = ("events", "rallies", "strokes")
"""They see no pixels, so observations do not depend on them, and they are too small to gain from a GPU."""


class LoadedModels:
    def __init__(
        self,
        settings: Settings,
        court: CourtFinder | None = None,
        people: PeopleDetector | None = None,
        pose: PoseEstimator | None = None,
        ball: BallDetector | None = None,
        events: EventScorer | None = None,
    ) -> None:
        self.settings, self.device = settings, choose_device(settings.device)
        self.sha256s: dict[str, str] = {}
        self._reusable = all(stage is None for stage in (court, people, pose, ball, events))

        def load(role: str, kind: str | None = None, path: Path | None = None) -> Model:
            model = Model(
                kind or role,
                path and Path(path),
                device="cpu" if role in TABLE_MODELS else self.device,
                threads=settings.threads,
            )
            self.sha256s[role] = model.sha256
            return model

        if people is None and settings.yolo_model is not None:
            people = YoloPeople(settings.yolo_model, device=self.device)
            self.sha256s["yolo"] = people.sha256
        if pose is None and settings.pose and settings.rtmpose_model is not None:
            pose = RtmPose(Path(settings.rtmpose_model), device=self.device)
            self.sha256s["rtmpose"] = pose.sha256
        ball = ball or BallNetwork(load("ball", path=settings.ball_model))
        self.backends = Backends(
            court=court or CourtNetwork(load("court")),
            people=people or PeopleNetwork(load("players")),
            pose=(pose or PoseNetwork(load("pose"))) if settings.pose else None,
            search_ball=BallNetwork(load("search", "ball", settings.search_model)) if settings.search_model else ball,
            tight_ball=ball,
            vote_ball=BallNetwork(load("vote", "ball", settings.vote_model)) if settings.vote_model else None,
        )
        self.scorer = events or EventNetwork(load("events"))
        self.sha256s["rallies"] = rally_model().sha256
        self.sha256s["strokes"] = strokes_model().sha256

    def observations_key(self, *about_video: object) -> str:
        """Stands for all that observations depend on. An app's backend may change unseen, so it allows no reuse."""
        models = {role: sha256 for role, sha256 in self.sha256s.items() if role not in TABLE_MODELS}
        return digest(OBSERVER_VERSION, about_video, models, self.settings.recovery, self._reusable or uuid.uuid4().hex)
