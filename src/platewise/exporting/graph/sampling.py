"""Scaled and warped copies of a picture, which is uint8, height x width x 3, at a cost that follows their size."""

import numpy as np

from platewise.exporting.graph.arrays import arange, concatenate, floats, floor, integers, maximum, minimum
from platewise.exporting.graph.geometry import bounds, frame_of, homography, sides
from platewise.exporting.graph.tracing import Operand, Value, branch, once, op, value
from platewise.geometry import SQUARE, Size

ALIASES_UNDER = 0.4
"""At a smaller scale than this, a pixel is the mean of four samples."""
FOUR_SAMPLES_FROM = 1.75
"""The same for a warp, in pixels of the picture for each one that is made."""
MOST_DETAIL = 4
"""A warp takes no more pixels than this across each one that it makes."""


def cut(picture: Value, start: Value, stop: Value, step: Operand = (1, 1)) -> Value:
    """The pixels from one `x, y` to another."""
    return op("Slice", picture, integers(start), integers(stop), [1, 0], value(step, np.int64))


def resize(picture: Value, size: Value) -> Value:
    size = integers(size)
    much_smaller = floats(size[0]) < ALIASES_UNDER * floats(picture.shape[1])
    (picture,) = branch(much_smaller, lambda: [_shrunk(picture, size)], [picture])
    # ONNX Runtime's code for bytes wants a first axis, and only copies what has the size already.
    return op("Resize", picture[None], None, None, concatenate([1], size[[1, 0]], [3]).reshape(4), mode="linear")[0]


def _shrunk(picture: Value, size: Value) -> Value:
    """Whole rows are quick to pick and to add, so the columns are turned into rows for it."""

    def pairs_added(rows: Value, count: Value) -> Value:
        picked = rows[(arange(2 * count) * 2 + 1) * rows.shape[0] / (4 * count)]
        return op("Reshape", floats(picked), concatenate(count[None], [2, -1])).sum(1)

    columns = op("Reshape", pairs_added(picture, size[1]).transpose(1, 0), concatenate([-1, 3], size[1:]))
    small = (pairs_added(columns, size[0]) / 4 + 0.5).astype(np.uint8)
    return op("Reshape", small, concatenate([-1], size[1:])).transpose(1, 0).reshape(0, -1, 3)


def flatten(picture: Value, quad: Value, size: Size) -> Value:
    """Warp what lies in `quad` to an upright picture of `size`. Borders replicate."""
    matrix, detail = homography(quad), sides(quad) / size
    four = np.vstack([(SQUARE / size / 2).T, np.zeros(4)])
    (offsets,) = branch(detail.max() >= FOUR_SAMPLES_FROM, lambda: [four], [np.zeros((3, 1))])
    points = (matrix @ once(lambda: _centres(size)))[:, None] + (matrix @ offsets)[..., None]
    step = maximum(floor(detail.min() / MOST_DETAIL), 1)
    samples = sample(picture, points[:2] / points[2], bounds(quad), step)
    return (samples.mean(1) + 0.5).astype(np.uint8).transpose(1, 0).reshape(size[1], size[0], 3)


def sample(picture: Value, points: Value, box: Value, step: Value) -> Value:
    """The colours, 3 x rows x columns in floats, at `points`, which are 2 x rows x columns and lie in `box`.

    Only every `step`th pixel of the box is turned into floats.
    """
    last = frame_of(picture)[2:] - 1
    start = minimum(maximum(floor(box[:2]) - 2, 0), last)
    part = cut(picture, start, maximum(box[2:] + 3, start + 1), step * [1, 1])
    extent = frame_of(part)[2:] * step
    middle = start + (1 - step) / 2 + extent / 2
    grid = ((points - middle[:, None, None]) * (2 / extent)[:, None, None]).transpose(1, 2, 0)
    return op("GridSample", floats(part.transpose(2, 0, 1))[None], grid[None], padding_mode="border")[0]


def _centres(size: Size) -> Value:
    """`x, y, 1` of each pixel, from -1 to 1. They are worked out as the file loads, which keeps them out of it."""
    across, down = ((np.arange(side) + 0.5) / side * 2 - 1 for side in size)
    x, y = value(across[None]) + np.zeros((size[1], 1)), value(down[:, None]) + np.zeros(size[0])
    return concatenate(x.reshape(1, -1), y.reshape(1, -1), (x * 0 + 1).reshape(1, -1))
