"""Boxes and quads. A box is the last axis of a value, `x1, y1, x2, y2`, and a size is `width, height`."""

import numpy as np

from platewise.exporting.graph.arrays import concatenate, floats, maximum, minimum, sqrt
from platewise.exporting.graph.tracing import Operand, Value, op
from platewise.geometry import SQUARE

NEXT = [1, 2, 3, 0]
TINY = 1e-6
"""Keeps a division by an empty box's area finite."""


def frame_of(picture: Value) -> Value:
    return concatenate([0, 0], floats(picture.shape[[1, 0]]))


def size_of(box: Value) -> Value:
    return box[..., 2:4] - box[..., :2]


def width_of(box: Value) -> Value:
    return box[..., 2] - box[..., 0]


def centre_of(box: Value) -> Value:
    return (box[..., 2:4] + box[..., :2]) / 2


def area_of(box: Value) -> Value:
    size = maximum(size_of(box), 0)
    return size[..., 0] * size[..., 1]


def box_at(centre: Value, size: Value) -> Value:
    half = size / 2
    return concatenate(centre - half, centre + half, axis=-1)


def grown(box: Value, by: Operand) -> Value:
    return box_at(centre_of(box), size_of(box) * by)


def clipped(box: Value, to: Value) -> Value:
    return concatenate(maximum(box[..., :2], to[..., :2]), minimum(box[..., 2:4], to[..., 2:4]), axis=-1)


def share_in(box: Value, other: Value) -> Value:
    return area_of(clipped(box, other)) / maximum(area_of(box), TINY)


def iou(box: Value, other: Value) -> Value:
    shared = area_of(clipped(box, other))
    return shared / maximum(area_of(box) + area_of(other) - shared, TINY)


def distinct(rows: Value, overlap: float) -> Value:
    """Best first, without those that overlap a better one. Each row starts with a box and its score."""
    most = [np.iinfo(np.int32).max]
    kept = op("NonMaxSuppression", rows[None, :, :4], rows[None, None, :, 4], most, [overlap], dtype=np.int64)
    return rows[kept[:, 2]]


def quad_of(box: Value) -> Value:
    return box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def bounds(quad: Value) -> Value:
    corners = [quad[..., index, :] for index in range(4)]
    return concatenate(minimum(*corners), maximum(*corners), axis=-1)


def sides(quad: Value) -> Value:
    """The mean length of the top and bottom edges, and of the left and right ones."""
    edges = quad[NEXT] - quad
    return sqrt((edges * edges).sum(1)).reshape(2, 2).mean(0)


def turns(quad: Value) -> Value:
    """For each corner, twice the area of the triangle of the other three. All are positive if it runs clockwise."""
    edges = quad[[2, 3, 0, 1]] - quad[NEXT]
    return (edges * edges[NEXT][:, [1, 0]]) @ [1, -1]


def homography(quad: Value) -> Value:
    """The matrix that takes `x, y, 1`, from -1 to 1 across the quad's own plane, to the picture.

    Weighted by their `turns`, the corners in homogeneous coordinates are those of a parallelogram.
    """
    weights = turns(quad)
    corners = concatenate(quad, np.ones((4, 1)), axis=1) * (weights / weights.sum())[:, None]
    return corners.transpose(1, 0) @ np.column_stack([SQUARE, np.ones(4)])


def grow(quad: Value, by: Value) -> Value:
    """The quad made `by` times as wide and as high, in its own plane."""
    points = concatenate(SQUARE * by, np.ones((4, 1)), axis=1) @ homography(quad).transpose(1, 0)
    return points[:, :2] / points[:, 2:]
