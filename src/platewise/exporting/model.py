"""The ONNX files: a picture in, and plates with their text and confidence out."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from platewise.exporting.graph.ctc import LONGEST
from platewise.exporting.graph.detector import VEHICLE
from platewise.exporting.graph.live import read_next
from platewise.exporting.graph.pipeline import Pipeline
from platewise.exporting.graph.tracing import IR_VERSION, OPSET, Value, declared, trace

PICTURE = declared("picture", np.uint8, [1, "height", "width", 3])
PLATES = (
    declared("corners", np.float32, ["plates", 4, 2]),
    declared("text", np.int32, ["plates", LONGEST]),
    declared("confidence", np.float32, ["plates"]),
)
ABOUT = (
    "Finds and reads licence plates. The picture is RGB. For each plate, best first: its corners in pixels, from its "
    "top left; its text as Unicode code points, padded with 0; and the probability that the whole text is right."
)


def whole_model(models: Path) -> bytes:
    """The default engine, with the networks and scores of a model folder."""
    pipeline = Pipeline(models)
    return _model(lambda picture: pipeline.read(picture[0]), [PICTURE], PLATES, ABOUT)


def live_model(models: Path) -> bytes:
    """The app's own, for its camera. Other frames take the place of reading an unsure plate again."""
    pipeline = Pipeline(models, rereads=False)
    last = (
        declared("last_corners", np.float32, ["last_plates", 4, 2]),
        declared("last_vehicles", np.float32, ["last_vehicles", VEHICLE]),
        declared("last_count", np.int64, []),
    )
    kept = declared("vehicles", np.float32, ["vehicles", VEHICLE]), declared("count", np.int64, [])
    about = "The platewise app's model for a camera. Each input last_NAME is the output NAME of the frame before."
    return _model(lambda picture, *rest: read_next(pipeline, picture[0], *rest), [PICTURE, *last], PLATES + kept, about)


def _model(
    body: Callable[..., Sequence[Value]],
    inputs: Sequence[onnx.ValueInfoProto],
    outputs: Sequence[onnx.ValueInfoProto],
    about: str,
) -> bytes:
    arguments = [Value(helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type), each.name) for each in inputs]
    graph, _ = trace(lambda: body(*arguments), [])
    graph.name = "platewise"
    graph.input.extend(inputs)
    # A traced graph ends with a node for each output.
    for node, output, named in zip(graph.node[-len(outputs) :], graph.output, outputs, strict=True):
        node.output[0] = named.name
        output.CopyFrom(named)
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
    model.producer_name, model.producer_version, model.doc_string = "platewise", version("platewise"), about
    return bytes(model.SerializeToString())
