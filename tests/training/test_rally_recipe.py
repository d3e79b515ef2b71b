"""The rally network's examples and its loss."""

from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from rallysdk.analysis.rallies import decoder  # noqa: E402
from rallysdk.geometry.view import CourtView  # noqa: E402
from rallysdk.inference import Model  # noqa: E402
from rallysdk.simulate.cameras import broadcast_camera  # noqa: E402
from rallysdk.simulate.match import invent_match  # noqa: E402
from rallysdk.simulate.sightings import as_contacts, sketch  # noqa: E402
from rallysdk.sports import BADMINTON  # noqa: E402
from rallysdk.training import loop  # noqa: E402
from rallysdk.training.rallies import contacts, model, recipe  # noqa: E402


def test_a_trained_network_reads_rallies_and_their_endings(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    sampler = model.RallySampler([(1, [one for _ in range(4) for one in contacts.from_match(BADMINTON, rng)])])
    torch.manual_seed(0)
    network = model.RallyNet(sampler.feature_count)
    loop.train(network, sampler, model.loss, replace(recipe.SCHEDULE, steps=120, batch_size=6), tmp_path / "a.pt")
    model.export_model(network, sampler.feature_count, tmp_path / "a.onnx")
    monkeypatch.setattr(decoder, "rally_model", lambda: Model("rallies", tmp_path / "a.onnx"))

    rallies = sketch(invent_match(BADMINTON, rng, script=[(3, "net"), (6, "in")]))
    view = CourtView(BADMINTON, broadcast_camera(BADMINTON.court))
    found = decoder.RallyDecoder(BADMINTON).rallies(as_contacts([t for own in rallies for t in own], view, rng))
    assert [(len(rally.shots), rally.endings.sum(0).argmax()) for rally in found] == [(3, 2), (6, 0)]
