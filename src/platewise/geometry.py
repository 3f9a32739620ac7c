"""Boxes, quadrilaterals and perspective.

Coordinates are continuous: a picture spans 0..width and 0..height, so pixel centres lie on halves.
A box is `x1, y1, x2, y2`. A quad is a 4x2 array that runs clockwise from the plate's top left.
"""

import math
from collections.abc import Sequence
from typing import Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.results import Box

Floats: TypeAlias = NDArray[np.floating]
Size: TypeAlias = tuple[int, int]  # width, height

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


def quad_of(box: Sequence[float]) -> Floats:
    x1, y1, x2, y2 = box
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], np.float32)


def frame_of(image: Shaped) -> Box:
    return Box(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))


def bounds(quad: Floats) -> Box:
    xs, ys = quad.T.tolist()
    return Box(min(xs), min(ys), max(xs), max(ys))


def sides(quad: Floats) -> tuple[float, float]:
    """The mean length of a quad's top and bottom edges, and of its left and right ones."""
    a, b, c, d = quad.tolist()
    top, right, bottom, left = math.dist(a, b), math.dist(b, c), math.dist(c, d), math.dist(d, a)
    return (top + bottom) / 2, (left + right) / 2


def rotation(degrees: float) -> Floats:
    """For row vectors: `points @ rotation(d)`."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]], np.float32)


def homography(source: Floats, target: Floats) -> Floats:
    matrix = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    return np.asarray(matrix, np.float64)


def project(points: Floats, matrix: Floats) -> Floats:
    """Send Nx2 points through a homography."""
    return np.asarray(cv2.perspectiveTransform(points.astype(np.float32)[None], matrix)[0], np.float32)


def within(quad: Floats, points: Floats) -> Floats:
    """Where `points`, given from -1 to 1 across the quad's own plane, lie in the picture."""
    return project(points, homography(SQUARE, quad))


def grow(quad: Floats, by: tuple[float, float]) -> Floats:
    """The quad made `by` times as wide and as high, in its own plane."""
    return within(quad, SQUARE * np.array(by, np.float32))
