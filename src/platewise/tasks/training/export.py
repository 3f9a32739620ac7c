"""From checkpoints to a model folder: ONNX in int8, checked against torch."""

import hashlib
import io
import json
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
from platewise.tasks.training import checkpoints
from platewise.tasks.training.data import Data
from platewise.tasks.training.loop import RECIPES
from platewise.tasks.training.networks import PIXEL_MEAN, PIXEL_STD, Detector
from platewise.tasks.training.recipe import Recipe
from platewise.vision import models

CALIBRATION_BATCHES, CHECK_BATCHES = 4, 4
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Exported:
    name: str
    checkpoint: Path
    size: int
    agreement: float
    """The share of decisions on validation samples that int8 makes as torch does."""


def export(run: Path, data: Path, out: Path) -> list[Exported]:
    """Write a whole model folder. A network that `run` has no checkpoint for is the shipped one, unchanged."""
    trained = {name: file for name in RECIPES if (file := checkpoints.checkpoint_in(run, name)).exists()}
    if not trained:
        raise UsageError(f"{run} holds no checkpoint: give the --out folder of a training run")
    files = {name: (models.SHIPPED / f"{name}.onnx").read_bytes() for name in RECIPES if name not in trained}
    training, validation = Data(data), Data(data, validation=True)
    report = []
    for name, checkpoint in trained.items():
        network = RECIPES[name].network().eval()
        checkpoints.load_checkpoint(network, checkpoint)
        files[name] = quantised(network, RECIPES[name](training))
        share = agreement(network, models.Network(files[name]), RECIPES[name](validation))
        if not share >= LEAST_AGREEMENT:
            raise ModelError(f"the int8 {name} agrees with torch on only {share:.0%} of decisions: nothing was written")
        report.append(Exported(name, checkpoint, len(files[name]), share))
    for name, content in files.items():
        write_whole(out / f"{name}.onnx", content)
    hashes = {name: hashlib.sha256(files[name]).hexdigest() for name in RECIPES}
    write_whole(
        out / models.MANIFEST, json.dumps({"format": models.FORMAT, "sha256": hashes}, indent=2).encode() + b"\n"
    )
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


def _in_float(network: nn.Module, recipe: Recipe, example: Tensor) -> onnx.ModelProto:
    any_size = {"picture": {1: "height", 2: "width"}} if recipe.any_size else None
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter: the newer one writes source paths into the model.
        torch.onnx.export(
            _FromBytes(network, recipe).eval(), (example,), buffer,  # type: ignore[arg-type]
            input_names=["picture"], output_names=list(recipe.outputs), dynamic_axes=any_size,
            opset_version=17, dynamo=False,
        )  # fmt: skip
    return onnx.load_from_string(buffer.getvalue())


def quantised(network: nn.Module, recipe: Recipe) -> bytes:
    pictures = _pictures(recipe, CALIBRATION_BATCHES)
    model = _in_float(network, recipe, pictures[:1])
    nodes = list(model.graph.node)
    heads = [node.name for node in nodes if "head" in node.name]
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
        model = _fed_directly(model, stem)
    return bytes(model.SerializeToString())


def _among_convolutions(node: onnx.NodeProto, network: nn.Module) -> bool:
    return "/features/" in node.name or (hasattr(network, "stride8") and node.name.startswith("/network/"))


def _fed_directly(model: onnx.ModelProto, stem: str) -> onnx.ModelProto:
    """Give the detector's first layer raw bytes, in four channels.

    Quantising the normalised picture would give back the very same bytes. The fourth channel has
    no weight: it is there because ONNX Runtime's fast convolution needs a multiple of four.
    """
    makers = {output: node for node in model.graph.node for output in node.output}
    name = makers[next(node for node in model.graph.node if node.op_type == "Conv").input[1]].input[0]
    weights = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    padded = np.pad(onnx.numpy_helper.to_array(weights), ((0, 0), (0, 1), (0, 0), (0, 0)))
    weights.CopyFrom(onnx.numpy_helper.from_array(padded, name))
    model.graph.input[0].type.tensor_type.shape.dim[3].dim_value = 4
    del model.graph.value_info[:]
    quantise = next(node for node in model.graph.node if node.op_type == "QuantizeLinear" and node.input[0] == stem)
    quantise.CopyFrom(onnx.helper.make_node("Transpose", ["picture"], quantise.output, perm=[0, 3, 1, 2]))
    return onnx.utils.Extractor(model).extract_model(["picture"], [output.name for output in model.graph.output])
