"""The training loop, and the court, player and event recipes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from made_up_corpora import made_up_bank

torch = pytest.importorskip("torch")

from rallysdk.analysis.contacts.detection import EventNetwork, find_contacts  # noqa: E402
from rallysdk.inference import Model  # noqa: E402
from rallysdk.simulate.rally import play  # noqa: E402
from rallysdk.simulate.repertoires import invent_rally  # noqa: E402
from rallysdk.sports import TENNIS  # noqa: E402
from rallysdk.training import court, loop, players  # noqa: E402
from rallysdk.training.corpus import Corpus  # noqa: E402
from rallysdk.training.events import examples, replays  # noqa: E402
from rallysdk.training.events import model as events  # noqa: E402


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    def run(checkpoint, dies_after=99):
        torch.manual_seed(0)
        network, steps = torch.nn.Linear(3, 1), iter(range(dies_after))

        def loss(network, batch):
            if next(steps, None) is None:
                raise KeyboardInterrupt
            return (network(batch["x"] + torch.randn(4, 3)) - 1).square().mean()

        schedule = loop.Schedule(steps=10, batch_size=4, device="cpu")
        loop.train(network, lambda rng: {"x": rng.random(3, np.float32)}, loss, schedule, tmp_path / checkpoint)
        return network.weight

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        run("broken.pt", dies_after=4)
    assert torch.equal(run("broken.pt", dies_after=6), run("whole.pt"))


@pytest.mark.parametrize(
    ("recipe", "kind", "sampler_kind", "name"),
    [
        (court, court.CourtNet, court.CourtSampler, "court"),
        (players, players.PlayersNet, players.PlayersSampler, "players"),
    ],
)
def test_a_picture_network_learns_and_exports_as_it_is(tmp_path, recipe, kind, sampler_kind, name):
    torch.manual_seed(0)
    network, sampler = kind(pretrained=False), sampler_kind(made_up_bank())
    batch = torch.utils.data.default_collate([sampler(np.random.default_rng(seed)) for seed in range(4)])
    before = recipe.loss(network, batch).item()
    loop.train(
        network,
        sampler,
        recipe.loss,
        replace(recipe.SCHEDULE, steps=20, batch_size=2, reuse=1, learning_rate=0.01),
        tmp_path / "a.pt",
    )
    recipe.export_model(network, tmp_path / "a.onnx")
    pictures = batch["picture"][:1, :96, :160].contiguous()
    expected = network(pictures).detach()
    given = pictures if name == "court" else torch.nn.functional.pad(pictures, (0, 1), value=255)
    (exported,) = Model(name, tmp_path / "a.onnx")(given.numpy())
    np.testing.assert_allclose(exported, expected.sigmoid() if name == "court" else expected, atol=0.01, rtol=0.01)
    assert recipe.loss(network.train(), batch).item() < before
    assert b"training" not in (tmp_path / "a.onnx").read_bytes()  # no source paths


def test_the_event_network_learns_hits_from_25_steps(tmp_path):
    rng = np.random.default_rng(0)
    *learnt, unseen = (examples.simulated(invent_rally(TENNIS, rng, shots=6), rng) for _ in range(80))
    sampler = events.EventsSampler([(1, learnt)])
    torch.manual_seed(0)
    network = events.EventsNet(sampler.feature_count)
    loop.train(network, sampler, events.loss, replace(events.SCHEDULE, steps=300, batch_size=12), tmp_path / "a.pt")
    events.export_model(network, sampler.feature_count, tmp_path / "a.onnx")
    found = find_contacts(unseen.evidence, EventNetwork(Model("events", tmp_path / "a.onnx")))
    sure = [contact for contact in found if contact.confidence > 0.4]
    right = [
        any(abs(c.time_s - time_s) < 0.1 and name.endswith(c.kind) for time_s, name in unseen.contacts) for c in sure
    ]
    assert sum(right) >= 7
    assert np.mean(right) > 0.8

    steps = torch.randn(1, 60, sampler.feature_count, requires_grad=True)
    network(steps)[0, 30].sum().backward()
    assert steps.grad[0].abs().sum(1).nonzero().ravel().tolist() == list(range(18, 43))


@pytest.mark.parametrize("replay", [replays.tennis_rallies, replays.badminton_rallies])
def test_the_tables_replay_as_rallies(real_corpus, replay):
    rng = np.random.default_rng(0)
    rallies = [play(*one, rng) for one in replay(Corpus(real_corpus), 40, rng)]
    sides = [[hit.side for hit in rally.hits] for rally in rallies]
    assert len(rallies) > 15
    assert np.mean([all(a != b for a, b in pairwise(own)) for own in sides]) > 0.9
    assert all(np.isfinite(rally.path_m).all() for rally in rallies)
