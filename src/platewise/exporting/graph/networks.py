"""A model folder's networks as parts of a larger graph, with one copy of their weights however often they are used."""

from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper, numpy_helper

from platewise.exporting.graph.tracing import Value, add, once, op, value

SHARED_FROM = 64
"""In numbers. Smaller constants stand beside their nodes, where ONNX Runtime looks for shapes and scales."""
OPAQUE = 255


class Network:
    """From one RGB picture, height x width x 3, to the network's outputs."""

    def __init__(self, model: bytes, outputs: int) -> None:
        """Only the first `outputs` are worked out."""
        graph = onnx.load_from_string(model).graph
        self._input, self._outputs = graph.input[0].name, [output.name for output in graph.output[:outputs]]
        self._channels = graph.input[0].type.tensor_type.shape.dim[3].dim_value
        self._makers = {name: node for node in graph.node for name in node.output}
        tensors = {tensor.name: tensor for tensor in graph.initializer}
        tensors |= {name: node.attribute[0].t for name, node in self._makers.items() if node.op_type == "Constant"}
        self._constants = {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()}
        convolutions = [node for node in graph.node if node.op_type == "Conv"]
        self._take_rgb(self._makers[convolutions[0].input[1]].input[0])
        # WebAssembly has no fast 8-bit code for depthwise layers, and floats take half the time there.
        self._in_floats = {name for node in convolutions if _is_depthwise(node) for name in node.input[1:]}
        self._nodes = self._needed(map(self._fused, graph.node))

    def _take_rgb(self, kernel: str) -> None:
        """The first layer's channels are those of one pixel or of several, each in BGR order."""
        order = np.arange(self._constants[kernel].shape[1]).reshape(-1, self._channels)
        order[:, [0, 2]] = order[:, [2, 0]]
        self._constants[kernel] = self._constants[kernel][:, order.ravel()]

    def _fused(self, node: onnx.NodeProto) -> onnx.NodeProto:
        """A convolution and its steps from and to 8 bits as one node. Left to the runtime, this slows its start."""
        layer = self._makers.get(node.input[0]) if node.op_type == "QuantizeLinear" else None
        if not layer or layer.op_type != "Conv" or _is_depthwise(layer):
            return node
        pixels, kernel, bias = (self._makers[name].input for name in layer.input)
        fused = helper.make_node("QLinearConv", [*pixels, *kernel, *node.input[1:], bias[0]], node.output)
        fused.attribute.extend(layer.attribute)
        return fused

    def _needed(self, nodes: Iterable[onnx.NodeProto]) -> list[onnx.NodeProto]:
        wanted, known, kept = set(self._outputs), self._constants.keys() | self._in_floats, []
        for node in reversed(list(nodes)):
            if wanted.intersection(node.output):
                wanted |= set(node.input) - known
                kept.append(node)
        return kept[::-1]

    def __call__(self, picture: Value) -> list[Value]:
        if self._channels > 3:
            picture = op("Pad", picture, [0, 0, 0, 0, 0, self._channels - 3], np.uint8(OPAQUE))
        names = {"": "", self._input: picture[None].name}
        for node in self._nodes:
            inputs = [names[name] if name in names else self._constant(name).name for name in node.input]
            names |= {name: Value(np.float32).name for name in node.output}
            copy = helper.make_node(node.op_type, inputs, [names[name] for name in node.output])
            copy.attribute.extend(node.attribute)
            add(copy)
        return [Value(np.float32, names[name])[0] for name in self._outputs]

    def _constant(self, name: str) -> Value:
        if name in self._in_floats:
            # The file keeps the whole numbers. ONNX Runtime multiplies them out once, as it loads it.
            weights, scales = (self._constants[each] for each in self._makers[name].input[:2])
            return once(lambda: value(weights).astype(np.float32) * scales.reshape(-1, *[1] * (weights.ndim - 1)))
        array = self._constants[name]
        return once(lambda: value(array)) if array.size >= SHARED_FROM else value(array)


def _is_depthwise(layer: onnx.NodeProto) -> bool:
    return any(attribute.name == "group" and attribute.i > 1 for attribute in layer.attribute)
