"""From checkpoints to a model folder: ONNX in int8, checked against torch."""

import io
import logging
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from platewise.errors import ModelError, UsageError
from platewise.media.files import write_whole
from platewise.media.pixels import Pixels
from platewise.training.data import Data
from platewise.training.loop import RECIPES
from platewise.training.recipe import Recipe
from platewise.training.streamlining import streamlined
from platewise.vision import models, networks, scores
from platewise.vision.networks import PIXEL_MEAN, PIXEL_STD, Detector
from platewise.vision.shapes import ALPHABET

CALIBRATION_BATCHES, CHECK_BATCHES = 4, 4
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Exported:
    name: str
    checkpoint: Path
    size: int
    agreement: float
    """The share of decisions on validation samples that int8 makes as torch does."""


def export(run: Path, training: Data, validation: Data, out: Path, base: Path = models.SHIPPED) -> list[Exported]:
    """Write a whole model folder. A network that `run` has no checkpoint for is that of `base`, unchanged."""
    trained = {name: file for name in RECIPES if (file := models.checkpoint_in(run, name)).exists()}
    if not trained:
        raise UsageError(f"{run} holds no checkpoint: give the --out folder of a training run")
    origins = {name: models.ModelFolder(base) for name in RECIPES if name not in trained}
    origins = {
        name: origin if name in origin else models.ModelFolder(models.SHIPPED) for name, origin in origins.items()
    }
    files = {name: origin.model(name) for name, origin in origins.items()}
    report = []
    for name, checkpoint in trained.items():
        network = RECIPES[name].network().eval()
        networks.load_checkpoint(network, checkpoint)
        files[name] = quantised(network, RECIPES[name](training))
        share = agreement(network, models.onnx_network(files[name]), RECIPES[name](validation))
        if not share >= LEAST_AGREEMENT:
            raise ModelError(f"the int8 {name} agrees with torch on only {share:.0%} of decisions: nothing was written")
        report.append(Exported(name, checkpoint, len(files[name]), share))
    for name, content in files.items():
        write_whole(out / f"{name}.onnx", content)
        # For a GPU, and for further tuning.
        if source := trained.get(name) or origins[name].own_checkpoint(name):
            write_whole(models.checkpoint_in(out, name), source.read_bytes())
    write_whole(out / scores.FILE, scores.load_scores(base).encoded())
    alphabet = ALPHABET if "reader" in trained else origins["reader"].alphabet
    write_whole(out / models.MANIFEST, models.manifest_for({name: files[name] for name in RECIPES}, alphabet))
    return report


@torch.no_grad()
def agreement(network: nn.Module, exported: models.Network, recipe: Recipe) -> float:
    pictures = _pictures(recipe, CHECK_BATCHES)
    found = [torch.from_numpy(np.stack(each)) for each in zip(*map(exported, pictures.numpy()), strict=True)]
    return recipe.agreement(network(recipe.normalise(pictures)), tuple(found)).float().mean().item()


def _pictures(recipe: Recipe, batches: int) -> Tensor:
    return torch.cat([recipe.batch(seed)["picture"] for seed in range(batches)])


class _FromBytes(nn.Module):
    """The network with its normalisation inside, so that callers hand over raw pixels."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        super().__init__()
        self.network, self.normalise = network, recipe.normalise

    def forward(self, picture: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(self.normalise(picture)))


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, pictures: Tensor) -> None:
        self._feeds = ({"picture": picture[None]} for picture in pictures.numpy())

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def traced(network: nn.Module, example: Tensor, outputs: tuple[str, ...], any_size: bool = False) -> onnx.ModelProto:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter: the newer one writes source paths into the model.
        torch.onnx.export(
            network.eval(), (example,), buffer,  # type: ignore[arg-type]
            input_names=["picture"], output_names=list(outputs),
            dynamic_axes={"picture": {1: "height", 2: "width"}} if any_size else None,
            opset_version=17, dynamo=False,
        )  # fmt: skip
    return onnx.load_from_string(buffer.getvalue())


def quantised(network: nn.Module, recipe: Recipe) -> bytes:
    pictures = _pictures(recipe, CALIBRATION_BATCHES)
    model = traced(_FromBytes(network, recipe), pictures[:1], recipe.outputs, recipe.any_size)
    nodes = list(model.graph.node)
    heads = [node.name for node in nodes if "head" in node.name]
    # The first pass splits a linear layer in two. Its sum stays in float: 256 levels cannot span a box and logits.
    heads += [f"{name}_Add" for name in heads]
    # Sums inside the attention layers stay in float; their products are quantised on the fly below.
    outside = [node.name for node in nodes if node.op_type == "Add" and not _among_convolutions(node, network)]
    stem = next(node for node in nodes if node.op_type == "Conv").input[0]
    exact = {"scale": np.array(1 / PIXEL_STD, np.float32), "zero_point": np.array(PIXEL_MEAN, np.uint8)}
    # Weights keep 7 bits, because 8 overflow the 16-bit sums of x86 processors without VNNI.
    weights = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.onnx")
            onnx.save(model, file)
            quantization.quantize_dynamic(file, file, ["MatMul", "Gemm"], nodes_to_exclude=heads, **weights)
            quantization.quantize_static(
                file, file, _Calibration(pictures),
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
                nodes_to_exclude=heads + outside,
                extra_options={"TensorQuantOverrides": {stem: [exact]}} if isinstance(network, Detector) else {},
                **weights,
            )  # fmt: skip
            model = onnx.load(file)
    finally:
        logging.disable(logging.NOTSET)
    if isinstance(network, Detector):
        model = streamlined(model)
    return bytes(model.SerializeToString())


def _among_convolutions(node: onnx.NodeProto, network: nn.Module) -> bool:
    return "/features/" in node.name or (hasattr(network, "stride8") and node.name.startswith("/network/"))
