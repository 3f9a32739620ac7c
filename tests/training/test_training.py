"""The recipes and the export, on a small rendered training folder."""

import functools
import json
import re
import zlib
from importlib.util import find_spec
from random import Random
from types import SimpleNamespace

import cv2
import pytest

import platewise
from platewise.geometry import quad_of
from platewise.synthetic.plates import random_plate
from platewise.synthetic.scenes import car, park, street
from platewise.vision import models
from platewise.vision.shapes import LATIN

NETWORKS = ("detector", "corners", "reader", "colours", "words", "cars", "plates", "published-plates", "digits")
pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the 'train' extra")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    import pyarrow as pa
    import pyarrow.parquet as pq

    def jpeg(image):
        return cv2.imencode(".jpg", image)[1].tobytes()

    folder, random, scenes, crops = tmp_path_factory.mktemp("data"), Random(0), [], []
    cars = [car(random_plate(random).text, (40 * shade, 90, 200 - 40 * shade)) for shade in range(5)]
    for index in range(60):
        image, x, width = street(480, 320, index), random.uniform(150, 330), random.uniform(150, 260)
        box = park(image, cars[index % 5], (x, 180), width)
        plates = [{"box": list(box), "corners": quad_of(box).tolist()}]
        body = platewise.Box(x, 180, x, 180).sized(width * 0.92, width * 0.82)
        vehicles = [{"box": list(body), "kind": "car", "score": 1.0}]
        scenes.append({"source": "drawn", "image": jpeg(image), "plates": plates, "vehicles": vehicles})
    for plate in (random_plate(random) for _ in range(120)):
        box = [0, 0, *plate.image.shape[1::-1]]
        crops.append({"source": "drawn", "image": jpeg(plate.image), "box": box, "text": plate.text})
    pq.write_table(pa.Table.from_pylist(scenes), folder / "scenes.parquet")
    pq.write_table(pa.Table.from_pylist(crops * 2), folder / "crops.parquet")
    return folder


@pytest.fixture(autouse=True)
def colour_labels(monkeypatch):
    """The package's labels are of real scenes."""
    from platewise.training import colours

    def labelled(scene):
        box = scene.vehicles[0][0]
        blue, _, red = scene.decode()[round(box.centre[1]), round(box.x1 + 0.2 * box.width)]
        return [(box, "red" if red > blue else "blue")]

    monkeypatch.setattr(colours, "labelled", labelled)


@pytest.fixture
def new_run(data, tmp_path, monkeypatch):
    from platewise.training import loop
    from platewise.training.data import Data

    monkeypatch.setattr(loop, "VALIDATION_BATCHES", 1)
    return lambda name, out="run", **plan: loop.Run(
        name, Data(data), Data(data, True), tmp_path / out, loop.Plan(**plan), loop.Machine(threads=2)
    )


def test_no_plate_is_in_both_parts(data):
    from platewise.training.data import Data

    training, validation = ({crop.text for crop in Data(data, part).crops} for part in (False, True))
    assert len(training) > len(validation) > 0 and not training & validation


@pytest.mark.parametrize(("name", "rate"), [(name, 3e-3 if name == "detector" else 1e-3) for name in NETWORKS])
def test_each_recipe_learns_from_random_weights(new_run, monkeypatch, name, rate):
    from platewise.training import checkpoints
    from platewise.training.recipe import Recipe

    monkeypatch.setattr(checkpoints, "load_backbone", lambda detector: None)  # it would download
    if name in ("words", "cars", "plates", "published-plates", "digits"):
        # Making these batches costs far more than learning them, so five come round. Validation is still unseen.
        batch = functools.cache(Recipe.batch)
        monkeypatch.setattr(Recipe, "batch", lambda recipe, seed: batch(recipe, seed % 5))
    first, *_, last = new_run(name, steps=30, start="scratch", rate=rate).train()
    assert last.step == 30 and last.validation["loss"] < 0.92 * first.validation["loss"]


def test_a_run_stopped_by_its_deadline_resumes_to_the_same_weights(new_run, tmp_path):
    list(new_run("corners", "whole", steps=4).train())
    assert list(new_run("corners", "pieces", steps=4).train(deadline=0))[-1].step == 1
    with pytest.raises(platewise.UsageError, match="--steps 4"):
        new_run("corners", "pieces", steps=9)
    assert [progress.step for progress in new_run("corners", "pieces", steps=4).train()] == [1, 4]
    assert (tmp_path / "whole/corners.safetensors").read_bytes() == (
        tmp_path / "pieces/corners.safetensors"
    ).read_bytes()


def test_train_export_and_read_through_the_command(cli, data, photo):
    assert "step 2 of 2" in cli("train", "corners", "--data", data, "--out", "run", "--steps", 2, "--rate", 1e-6).stdout
    assert "agrees with torch" in cli("train", "export", "run", "--data", data, "--out", "models").stdout
    assert "KT58 WXB" in cli("read", photo, "--models", "models").stdout
    assert re.search(
        r"plates found: (\d+) of \1 ", cli("train", "validate", "--data", data, "--models", "models").stdout
    )


@pytest.mark.parametrize("name", NETWORKS)
def test_the_shipped_models_are_the_shipped_checkpoints(data, name):
    from platewise.training import export, loop
    from platewise.training.data import Data
    from platewise.vision import networks

    recipe, exported = loop.RECIPES[name](Data(data)), models.load_network(models.SHIPPED, name)
    network = recipe.network().eval()
    assert not export.agreement(network, exported, recipe) > 0.5
    networks.load_checkpoint(network, models.checkpoint_in(models.SHIPPED, name))
    assert export.agreement(network, exported, recipe) > 0.93


def test_an_export_that_disagrees_with_torch_writes_nothing(data, tmp_path, monkeypatch):
    from platewise.training import export
    from platewise.training.data import Data

    monkeypatch.setattr(export, "agreement", lambda *_: 0.5)
    with pytest.raises(platewise.ModelError, match="detector agrees with torch on only 50%"):
        export.export(models.SHIPPED, Data(data), Data(data, True), tmp_path / "models")
    assert not (tmp_path / "models").exists()


def test_one_command_trains_every_network_and_writes_a_model_folder(cli, data, photo, tmp_path):
    printed = cli("train", "all", "--data", data, "--out", "models", "--minutes", 0.02).stdout
    stages = re.findall(r"^(\w+, \w+), step [1-9]", printed, re.M)
    assert stages == [
        "reader, learn",
        "reader, settle",
        "reader, printing",
        "detector, learn",
        "detector, settle",
        "corners, learn",
    ]
    made = models.ModelFolder(tmp_path / "models")
    assert made.model("reader") != models.ModelFolder(models.SHIPPED).model("reader")
    assert "KT58WXB" in cli("read", photo, "--models", "models", "--format", "csv").stdout


def test_pruning_takes_the_channels_that_are_not_missed(data, monkeypatch):
    import torch

    from platewise.training import loop, pruning
    from platewise.training.data import Data
    from platewise.vision import networks

    monkeypatch.setattr(pruning, "BATCHES", 2)
    recipe = loop.RECIPES["detector"](Data(data))
    networks.load_checkpoint(network := recipe.network().eval(), models.checkpoint_in(models.SHIPPED, "detector"))
    _, (maker, norm, _), (reader, _, _), *_ = network.stride8
    with torch.no_grad():
        # Half of one layer's channels now repeat the others, and are still read. Only a refit makes up for them.
        for each in (maker.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var):
            each[16:] = each[:16]
        pictures = recipe.normalise(recipe.batch(9)["picture"])
        before, cost = network(pictures)[0], pruning.cost_of(network)
    pruning.prune(network, recipe, cost - 1)
    assert reader.in_channels == 16 and pruning.cost_of(network) < cost
    assert (network(pictures)[0] - before).abs().mean() < 0.01


def test_a_detector_over_its_budget_is_pruned_and_exported(data, photo, cli, tmp_path, monkeypatch):
    from platewise.training import export, loop, programme, pruning
    from platewise.training.data import Data

    monkeypatch.setattr(pruning, "BATCHES", 3)
    monkeypatch.setattr(loop, "VALIDATION_BATCHES", 1)
    monkeypatch.setitem(programme.BUDGETS, "detector", programme.BUDGETS["detector"] * 0.95)
    parts, reports = (Data(data), Data(data, True)), []
    arguments = tmp_path / "run", models.SHIPPED, 0.01, loop.Machine()
    assert programme.train_all(["detector"], *parts, *arguments, lambda *report: reports.append(report))
    taught = {stage.name: "imitation" in progress.validation for stage, progress in reports}
    assert taught == {"prune": True, "recover": True, "kinds": False}
    (made,) = export.export(tmp_path / "run", *parts, tmp_path / "models")
    assert made.size < len(models.ModelFolder(models.SHIPPED).model("detector"))
    assert platewise.Recognizer(models=tmp_path / "models").read(photo).plates[0].text == "KT58WXB"
    wider = models.checkpoint_in(models.SHIPPED, "detector")
    assert (
        "pruned further" in cli("train", "average", "detector", wider, made.checkpoint, "--out", "a", status=2).stderr
    )


def test_one_command_fits_the_scores_anew(cli, data, photo, tmp_path):
    from tuning import write_fleet

    # The fleet's strange letters give the wrong texts, and its labels, once its plates are left out, the false finds.
    fleet = write_fleet(tmp_path / "fleet", 12)
    rows = [json.loads(line) for line in fleet.read_text().splitlines()]
    (bare := fleet.with_name("bare.jsonl")).write_text("\n".join(json.dumps(row | {"plates": []}) for row in rows[:8]))
    known = tmp_path / "known.jsonl"
    known.write_text((json.dumps({"image": str(photo), "plates": [{"text": "KT58WXB"}]}) + "\n") * 8)
    cli("train", "scores", "--data", data, "--photos", fleet, "--photos", bare, "--photos", known, "--out", "models")
    assert (tmp_path / "models" / "scores.json").read_bytes() != (models.SHIPPED / "scores.json").read_bytes()
    assert "KT58WXB" in cli("read", photo, "--models", "models", "--format", "csv").stdout
    assert "is not empty" in cli("train", "scores", "--data", data, "--out", "models", status=2).stderr


def test_a_programme_that_is_stopped_goes_on_and_trains_no_stage_twice(data, tmp_path, monkeypatch):
    from platewise.training import loop, programme
    from platewise.training.data import Data

    def train():
        steps, parts = [], (Data(data), Data(data, True))
        arguments = tmp_path, models.SHIPPED, 0.03, loop.Machine()
        return programme.train_all(["corners"], *parts, *arguments, lambda _, at: steps.append(at.step)), steps

    monkeypatch.setattr(loop, "VALIDATION_BATCHES", 1)
    with monkeypatch.context() as stopped:
        stopped.setattr(loop, "Event", lambda: SimpleNamespace(is_set=lambda: True))
        stopped.setattr(loop.Run, "share_done", 0.5)
        assert train() == (False, [0, 1]) and not (tmp_path / "corners.safetensors").exists()
    finished, steps = train()
    assert finished and steps[0] == 1 and (tmp_path / "corners.safetensors").exists()
    assert train() == (True, steps[-1:])


def test_sources_and_corrections_choose_what_is_learnt(data, tmp_path, monkeypatch):
    from platewise.training import data as tables

    first = tables.Data(data).crops[0]
    (tmp_path / "corrections.json").write_text(f'{{"{zlib.crc32(first.encoded):08x}": "KM123"}}')
    monkeypatch.setattr(tables, "CORRECTIONS", tmp_path / "corrections.json")
    assert tables.Data(data, sources=["drawn"]).crops[0].text == "KM123"
    with pytest.raises(platewise.UsageError, match="has no crops"):
        _ = tables.Data(data, sources=["other"]).crops


def test_a_stored_run_of_a_reader_with_four_verdicts_resumes(new_run, monkeypatch):
    from safetensors.torch import load_file, save_file

    from platewise.vision import networks

    with monkeypatch.context() as before:
        stored = new_run("reader", steps=2, start="scratch")
        before.setattr(networks, "Verdict", range(4))
        stored.network = stored.average.module = networks.Reader(LATIN)
        stored._save()
    save_file({k: v for k, v in load_file(stored.checkpoint).items() if "printing" not in k}, stored.checkpoint)
    assert [progress.step for progress in new_run("reader", steps=2, start="scratch").train()] == [0, 2]


def test_a_teacher_changes_what_is_learnt_and_an_average_lies_between(new_run, cli, tmp_path):
    import torch
    from safetensors.torch import load_file

    shipped = models.checkpoint_in(models.SHIPPED, "reader")
    alone, taught = (new_run("reader", steps=1, start="scratch", teacher=file) for file in ("", str(shipped)))
    assert taught.progress().validation["loss"] > 1.1 * alone.progress().validation["loss"]
    alone._save()
    cli("train", "average", "reader", alone.checkpoint, shipped, "--share", 0.25, "--out", "mean.safetensors")
    one, other, mean = (
        load_file(file)["head.bias"] for file in (alone.checkpoint, shipped, tmp_path / "mean.safetensors")
    )
    assert torch.allclose(mean, 0.25 * one + 0.75 * other, atol=1e-5)
