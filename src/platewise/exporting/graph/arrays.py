"""The few NumPy functions that the stages need, for values of a graph."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from platewise.exporting.graph.tracing import Operand, Value, loop, op, ops, value

absolute, ceil, exp, floor, log, rounded, sigmoid, softmax, sqrt = (
    partial(op, kind) for kind in ("Abs", "Ceil", "Exp", "Floor", "Log", "Round", "Sigmoid", "Softmax", "Sqrt")
)


def _alike(operands: Sequence[Operand]) -> list[Value]:
    """Constants take the type of the first value among them."""
    dtype = next((each.dtype for each in operands if isinstance(each, Value)), np.dtype(np.float32))
    return [value(each, dtype) for each in operands]


def minimum(*operands: Operand) -> Value:
    return op("Min", *_alike(operands))


def maximum(*operands: Operand) -> Value:
    return op("Max", *_alike(operands))


def where(condition: Value, one: Operand, other: Operand) -> Value:
    one, other = _alike([one, other])
    return op("Where", condition, one, other, dtype=one.dtype)


def concatenate(*parts: Operand, axis: int = 0) -> Value:
    return op("Concat", *_alike(parts), axis=axis)


def stack(*parts: Operand, axis: int = -1) -> Value:
    return concatenate(*(op("Unsqueeze", part, [axis]) for part in _alike(parts)), axis=axis)


def integers(floats: Value) -> Value:
    return floats.astype(np.int64)


def floats(other: Value) -> Value:
    return other.astype(np.float32)


def length(rows: Value) -> Value:
    return rows.shape[0]


def arange(stop: Value) -> Value:
    return op("Range", value(0, stop.dtype), stop, value(1, stop.dtype))


def shaped_like(other: Value, filling: Operand) -> Value:
    return op("Expand", filling, other.shape)


def largest(scores: Value, most: Operand) -> tuple[Value, Value]:
    """The highest scores along the last axis, highest first, and their places."""
    best, places = ops("TopK", scores, value(most)[None], dtypes=[scores.dtype, np.int64])
    return best, places


def nothing(*row: int, dtype: type = np.float32) -> Value:
    """No rows of this shape."""
    return value(np.zeros((0, *row), dtype))


def collect(rows: Value, make: Callable[[Value], Sequence[Value]], *start: Value) -> list[Value]:
    """Add to each of `start` the rows that `make` gives for each of `rows`."""

    def step(index: Value, *so_far: Value) -> list[Operand]:
        return [True, *(concatenate(*pair) for pair in zip(so_far, make(rows[index]), strict=True))]

    return loop(length(rows), step, *start)
