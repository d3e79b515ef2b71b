"""Which checkpoint a run carries on from, and which files it replaces."""

import shutil
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from made_up_corpora import POSE, Fixed, made_up_bank, made_up_swings, write_people, write_rally, write_rally_tables
from typer.testing import CliRunner

torch = pytest.importorskip("torch")

import timm  # noqa: E402

from rallysdk.cli.commands import app  # noqa: E402
from rallysdk.errors import DataError, OutputError  # noqa: E402
from rallysdk.inference import MODELS  # noqa: E402
from rallysdk.training import court, loop, players, quantize  # noqa: E402
from rallysdk.training.ball import recipe as ball  # noqa: E402
from rallysdk.training.corpus import Corpus  # noqa: E402
from rallysdk.training.events import model as events  # noqa: E402
from rallysdk.training.pose import recipe as pose  # noqa: E402
from rallysdk.training.run import TrainingRun  # noqa: E402
from rallysdk.training.strokes import recipe as strokes  # noqa: E402

BRIEF = loop.Schedule(steps=3, batch_size=2, device="cpu")


@pytest.fixture(autouse=True)
def checkpoint_every_step(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", -1)


def counting(loss, dies_after=99):
    """`loss`, interrupted after so many steps."""

    def counted(*arguments):
        if mock.call_count > dies_after:
            raise KeyboardInterrupt
        return loss(*arguments)

    return (mock := Mock(side_effect=counted))


def steps_taken(folder, *, dies_after=99, schedule=BRIEF, data="a", start=0.5, finish=True):
    run, network = TrainingRun(folder / "a.onnx", "a model", schedule), torch.nn.Linear(3, 1, bias=False)
    torch.nn.init.constant_(network.weight, start)
    loss = counting(lambda network, batch: network(batch["x"]).square().mean(), dies_after)
    run.train(network, lambda rng: {"x": rng.random(3, np.float32)}, loss, data=data)
    with run.writing() as draft:
        if not finish:
            raise KeyboardInterrupt
        draft.write_text(repr(network.weight))
    return loss.call_count


@pytest.mark.parametrize(
    ("second", "steps"),
    [
        pytest.param({}, 1, id="the-same"),
        pytest.param({"schedule": replace(BRIEF, device="auto")}, 1, id="another-device"),
        pytest.param({"data": "b"}, 3, id="other-data"),
        pytest.param({"start": 0.4}, 3, id="other-starting-weights"),
        pytest.param({"schedule": replace(BRIEF, seed=1)}, 3, id="another-seed"),
        pytest.param({"schedule": replace(BRIEF, learning_rate=0.1)}, 3, id="another-rate"),
        pytest.param({"schedule": replace(BRIEF, steps=2)}, 2, id="another-length"),
    ],
)
def test_only_the_same_run_carries_on(tmp_path, second, steps):
    with pytest.raises(KeyboardInterrupt):
        steps_taken(tmp_path, dies_after=2)
    assert steps_taken(tmp_path, **second) == steps
    assert (tmp_path / "a.onnx.training").exists() == (steps > 1)


def test_the_checkpoint_lasts_until_the_model_is_written(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        steps_taken(tmp_path, finish=False)
    assert (steps_taken(tmp_path), steps_taken(tmp_path)) == (0, 3)


def write_data(folder, version=0):
    """The versions have the same file names, and differ only in their pictures and in ShuttleSet's frame rate."""
    folder.mkdir(exist_ok=True)
    for part in ("ball", "corpus"):
        (folder / part).mkdir(exist_ok=True)
    write_rally(folder / "ball", radius_px=2 + version)
    write_people(folder / "corpus", grey=version)
    write_rally_tables(folder / "corpus", fps=25 + version)
    return folder


@pytest.fixture
def light_recipes(monkeypatch, tmp_path):
    """Without downloads, the teacher, or the examples that take minutes to gather."""
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, **options: create(name, **options | {"pretrained": False}))
    for recipe in (court, players):
        monkeypatch.setattr(recipe, "load_pictures", lambda _: made_up_bank())
    shapes = {"features": (8, 4), "targets": (8, 5), "weights": (8, 5)}
    examples = Mock(feature_count=4, return_value={name: np.ones(shape, np.float32) for name, shape in shapes.items()})
    monkeypatch.setattr(events, "gather", lambda *_: examples)
    monkeypatch.setattr(strokes, "real_shots", made_up_swings)
    monkeypatch.setattr(pose, "Teacher", lambda _: Fixed(POSE))
    (tmp_path / "teacher.tflite").write_text("one")


@pytest.mark.parametrize("recipe", [ball, court, players, events, strokes, pose], ids=lambda recipe: recipe.__name__)
def test_every_recipe_knows_its_data_by_content(recipe, light_recipes, tmp_path, monkeypatch):
    loss, out = recipe.loss, tmp_path / "runs" / "a.onnx"
    fit = partial(pose.fit, teacher=tmp_path / "teacher.tflite") if recipe is pose else recipe.fit

    def steps_saved_after_one_more(data):
        monkeypatch.setattr(recipe, "loss", counting(loss, dies_after=1))
        with pytest.raises(KeyboardInterrupt):
            fit(data / "ball" if recipe is ball else Corpus(data / "corpus"), out, BRIEF)
        return sorted(torch.load(file)["step"] for file in out.parent.rglob("*.pt"))

    assert steps_saved_after_one_more(write_data(tmp_path / "data")) == [1]
    moved = shutil.copytree(tmp_path / "data", tmp_path / "moved", copy_function=shutil.copy)
    assert steps_saved_after_one_more(moved) == [2]
    assert steps_saved_after_one_more(write_data(moved, version=1)) == [1, 2]


def test_pose_labels_are_kept_for_the_same_pictures_and_teacher(light_recipes, tmp_path, monkeypatch):
    monkeypatch.setattr(pose, "label", label := Mock(side_effect=pose.label))
    labels, teacher = partial(pose._labels, write_people(tmp_path), tmp_path / "out"), tmp_path / "teacher.tflite"
    assert labels(teacher) == labels(teacher) == labels(None)
    assert label.call_count == 1
    teacher.write_text("another")
    labels(teacher)
    assert label.call_count == 2
    write_people(tmp_path, grey=9)
    with pytest.raises(DataError, match="Give the teacher"):
        labels(None)


def test_spawned_workers_share_the_pictures_and_make_the_same_batches(monkeypatch):
    examples = court.CourtSampler(made_up_bank())
    alone = next(loop._batches(examples, BRIEF, 0, torch.device("cpu")))
    monkeypatch.setattr(loop, "DataLoader", partial(loop.DataLoader, multiprocessing_context="spawn"))
    spawned = next(loop._batches(examples, replace(BRIEF, workers=1), 0, torch.device("cpu")))
    assert all(torch.equal(alone[name], spawned[name]) for name in alone)
    pickled, *_ = loop._Examples(examples, 0)._in_shared_memory
    assert len(pickled) < examples.bank.pictures[0].rgb.nbytes / 10


def rally_train(command):
    return CliRunner().invoke(app, ["train", *command.split()])


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("ball absent --out a.onnx", "a.onnx"),
        ("ball absent --out a.onnx", "a.safetensors"),
        ("court absent --out a.onnx", "a.onnx"),
        ("players absent --out a.onnx", "a.onnx"),
        ("players absent --yolo absent.yaml --out a.pt", "a.pt"),
        ("events absent --out a.onnx", "a.onnx"),
        ("strokes absent --out a.onnx", "a.onnx"),
        ("pose absent --out .", "pose.onnx"),
        ("quantize ball a.onnx absent.mp4", "a.int8.onnx"),
        ("quantize players a.onnx absent.mp4", "a.fp16.onnx"),
    ],
)
def test_a_strangers_file_is_refused_before_any_data_is_read(command, file, light_recipes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for recipe in (court, players):
        monkeypatch.setattr(recipe, "load_pictures", Mock(side_effect=DataError))
    monkeypatch.setattr(events, "gather", Mock(side_effect=DataError))
    (tmp_path / file).write_text("mine")
    refusal = rally_train(command).exception
    assert isinstance(refusal, OutputError)
    assert str(refusal).startswith(f"{file} exists")
    assert not isinstance(rally_train(f"{command} --force").exception, OutputError)  # it goes on to the absent data
    assert (tmp_path / file).read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("strokes corpus --steps 2 --out a.onnx", "a.onnx"),
        ("ball ball --steps 1 --out a.onnx", "a.safetensors"),
        ("quantize players mine.onnx ball/rally.mp4", "mine.int8.onnx"),
    ],
)
def test_its_own_output_is_replaced_unless_edited(command, file, tmp_path, monkeypatch):
    """Without the slow conversions to ONNX, which other tests run."""
    monkeypatch.chdir(write_data(tmp_path))
    monkeypatch.setattr(ball, "export_model", lambda _, path: path.write_text("a model"))
    monkeypatch.setattr(strokes, "real_shots", made_up_swings)
    monkeypatch.setattr(strokes, "export", lambda net, _, __, path, **___: loop.save(net.state_dict(), path))
    monkeypatch.setattr(quantize, "_calibration_inputs", lambda *_: [None])
    for name in ("_write_int8", "_write_fp16"):
        monkeypatch.setattr(quantize, name, lambda *given: given[-1].write_text("a quantized model"))
    monkeypatch.setattr(ball, "SCHEDULE", BRIEF)
    shutil.copy(MODELS / "players.onnx", "mine.onnx")
    assert rally_train(command).exit_code == 0
    first = (tmp_path / file).read_bytes()

    write_data(tmp_path, version=1)
    assert rally_train(command).exit_code == 0
    second = (tmp_path / file).read_bytes()
    assert (first != second) == ("quantize" not in command)

    (tmp_path / file).write_bytes(second + b" ")
    assert f"{file} has changed" in str(rally_train(command).exception)
    assert (tmp_path / file).read_bytes() == second + b" "
    assert rally_train(f"{command} --force").exit_code == 0
    assert (tmp_path / file).read_bytes() == second


def test_one_kind_of_model_does_not_replace_another(tmp_path):
    steps_taken(tmp_path)
    with pytest.raises(OutputError, match="is a model, not a strokes model"):
        strokes.fit(Corpus(tmp_path), tmp_path / "a.onnx")
