"""Writing an ONNX graph as array code: what is done to a `Value` adds nodes to the graph that is being traced."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 17, 8
"""Those of the networks."""
END = np.iinfo(np.int64).max

Operand: TypeAlias = "Value | ArrayLike"
Index: TypeAlias = "Value | int | list[int] | slice | EllipsisType | None"


@dataclass
class _Scope:
    """The whole graph, or the body of a loop or a branch."""

    outer: "_Scope | None"
    names: Iterator[int]
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: dict[tuple[object, ...], onnx.TensorProto] = field(default_factory=dict)
    made: dict[str, "Value"] = field(default_factory=dict)


_scope: ContextVar[_Scope | None] = ContextVar("scope", default=None)


def _binary(kind: str, dtype: DTypeLike | None = None, swapped: bool = False) -> Callable[["Value", Operand], "Value"]:
    def method(self: "Value", other: Operand) -> "Value":
        operands = self, value(other, self.dtype)
        return op(kind, *operands[:: -1 if swapped else 1], dtype=dtype)

    return method


def _reduction(kind: str) -> Callable[..., "Value"]:
    def method(self: "Value", axis: int = 0) -> "Value":
        assert axis >= 0
        return op(kind, self, axes=[axis], keepdims=0)

    return method


class Value:
    """A tensor of the graph. It broadcasts and is indexed as a NumPy array is."""

    __array_ufunc__ = None  # So that `array * value` comes here too.

    def __init__(self, dtype: DTypeLike, name: str | None = None) -> None:
        self.dtype, self.name = np.dtype(dtype), name or f"v{next(_current().names):x}"

    __add__ = __radd__ = _binary("Add")
    __mul__ = __rmul__ = _binary("Mul")
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", swapped=True)
    __pow__, __and__, __or__ = _binary("Pow"), _binary("And"), _binary("Or")
    __lt__, __le__ = _binary("Less", bool), _binary("LessOrEqual", bool)
    __gt__, __ge__ = _binary("Greater", bool), _binary("GreaterOrEqual", bool)
    equals = _binary("Equal", bool)

    def __invert__(self) -> "Value":
        return op("Not", self)

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the graph runs: use branch or where")

    def __getitem__(self, index: "Index | tuple[Index, ...]") -> "Value":
        parts = list(index) if isinstance(index, tuple) else [index]
        middle = parts.index(...) if ... in parts else len(parts)
        result = self
        # From the middle outwards, so that no step moves an axis that a later one counts on.
        for place in [*reversed(range(middle)), *range(middle + 1, len(parts))]:
            if place < middle:
                axis = sum(part is not None for part in parts[:place])
            else:
                axis = -1 - sum(part is not None for part in parts[place + 1 :])
            result = result._along(axis, parts[place])
        return result

    def _along(self, axis: int, part: Index) -> "Value":
        if part is None:
            return op("Unsqueeze", self, [axis])
        if isinstance(part, slice):
            whole = part.start is None and part.stop is None
            return self if whole else op("Slice", self, [part.start or 0], [part.stop or END], [axis])
        assert part is not ...
        return op("Compress" if isinstance(part, Value) and part.dtype == bool else "Gather", self, part, axis=axis)

    def astype(self, dtype: DTypeLike) -> "Value":
        return op("Cast", self, dtype=dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reshape(self, *shape: int) -> "Value":
        return op("Reshape", self, shape)

    def transpose(self, *axes: int) -> "Value":
        return op("Transpose", self, perm=axes)

    # The axes of reductions count from the first: many releases of ONNX Runtime misread others on an empty tensor.
    def sum(self, axis: int = 0) -> "Value":
        """Of booleans, their count as a float."""
        assert axis >= 0
        return op("ReduceSum", self.astype(np.float32) if self.dtype == bool else self, [axis], keepdims=0)

    def any(self, axis: int = 0) -> "Value":
        return self.sum(axis) > 0

    def argmax(self, axis: int = 0) -> "Value":
        assert axis >= 0
        return op("ArgMax", self, dtype=np.int64, axis=axis, keepdims=0)

    mean, max, min, prod = (_reduction(f"Reduce{kind}") for kind in ("Mean", "Max", "Min", "Prod"))

    @property
    def shape(self) -> "Value":
        return op("Shape", self, dtype=np.int64)


def _current() -> _Scope:
    scope = _scope.get()
    assert scope, "values exist only inside trace"
    return scope


def value(operand: Operand, dtype: DTypeLike | None = None) -> Value:
    """The operand as a value. A constant is of `dtype`, and floats are of 32 bits."""
    if isinstance(operand, Value):
        return operand if dtype is None or operand.dtype == dtype else operand.astype(dtype)
    array = np.asarray(operand, dtype)
    array = array.astype(np.float32) if array.dtype == np.float64 else array
    constants, key = _current().constants, (array.dtype, array.shape, array.tobytes())
    if key not in constants:
        constants[key] = numpy_helper.from_array(array, Value(array.dtype).name)
    return Value(array.dtype, constants[key].name)


def ops(kind: str, *inputs: "Operand | None", dtypes: Sequence[DTypeLike], **attributes: Any) -> list[Value]:
    """Add a node with an output for each of `dtypes`. None stands for an input that is left out."""
    names = ["" if each is None else value(each).name for each in inputs]
    outputs = [Value(dtype) for dtype in dtypes]
    add(helper.make_node(kind, names, [each.name for each in outputs], **attributes))
    return outputs


def op(kind: str, first: Operand, *rest: "Operand | None", dtype: DTypeLike | None = None, **attributes: Any) -> Value:
    """Add a node with one output, by default of its first input's type, unless the graph has the same one."""
    first, others = value(first), [None if each is None else value(each) for each in rest]
    names = [each.name if isinstance(each, Value) else "" for each in (first, *others)]
    made, key = _current().made, repr((kind, names, attributes))
    if key not in made:
        (made[key],) = ops(kind, first, *others, dtypes=[first.dtype if dtype is None else dtype], **attributes)
    return made[key]


def add(node: onnx.NodeProto) -> None:
    _current().nodes.append(node)


def once(make: Callable[[], Value]) -> Value:
    """Make a value in the outermost graph, where every loop and branch can share it."""
    scope = _current()
    while scope.outer:
        scope = scope.outer
    token = _scope.set(scope)
    try:
        return make()
    finally:
        _scope.reset(token)


def trace(
    body: Callable[..., Sequence[Operand]], inputs: Sequence[DTypeLike]
) -> tuple[onnx.GraphProto, list[np.dtype[Any]]]:
    """The graph of a function of values, and the types of its outputs. Inside another, it sees that one's values."""
    outer = _scope.get()
    token = _scope.set(scope := _Scope(outer, outer.names if outer else count()))
    try:
        arguments = [Value(dtype) for dtype in inputs]
        # An output must be made by a node of its own graph.
        results = [ops("Identity", each, dtypes=[each.dtype])[0] for each in map(value, body(*arguments))]
        name = Value(bool).name
    finally:
        _scope.reset(token)
    given, made = ([declared(each.name, each.dtype) for each in side] for side in (arguments, results))
    graph = helper.make_graph(scope.nodes, name, given, made, list(scope.constants.values()))
    return graph, [each.dtype for each in results]


def declared(name: str, dtype: DTypeLike, shape: Sequence[int | str] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)


def branch(condition: Value, then: Callable[[], Sequence[Operand]], otherwise: Sequence[Operand]) -> list[Value]:
    """What `then` gives if the condition holds, and else `otherwise`. Only in the first case is its work done."""
    taken, dtypes = trace(then, [])
    skipped, _ = trace(lambda: [value(each, dtype) for each, dtype in zip(otherwise, dtypes, strict=True)], [])
    return ops("If", condition, dtypes=dtypes, then_branch=taken, else_branch=skipped)


def loop(most: Operand, body: Callable[..., Sequence[Operand]], *state: Operand) -> list[Value]:
    """Run `body(step, *state)` at most so many times. It gives whether to go on, and then the next state."""
    values = [value(each) for each in state]
    dtypes = [each.dtype for each in values]
    graph, _ = trace(lambda step, _, *carried: body(step, *carried), [np.int64, bool, *dtypes])
    for scalar in graph.input[:2]:
        scalar.type.tensor_type.shape.SetInParent()
    return ops("Loop", most, True, *values, dtypes=dtypes, body=graph)
