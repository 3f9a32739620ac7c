"""Boxes, quadrilaterals and warps.

Coordinates are continuous: a picture spans 0..width and 0..height, so pixel centres lie on halves.
A box is `x1, y1, x2, y2`. A quad is a 4x2 array that runs clockwise from the plate's top left.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from platewise.media.layered import Picture, at_least
from platewise.media.pixels import Pixels
from platewise.results import Box

Floats: TypeAlias = NDArray[np.floating]
Size: TypeAlias = tuple[int, int]  # width, height

ENOUGH_DETAIL = 0.6
"""A warp takes a reduced picture if that has so many pixels for each one that it makes."""
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32)


def quad_of(box: Sequence[float]) -> Floats:
    x1, y1, x2, y2 = box
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]], np.float32)


def frame_of(image: Picture) -> Box:
    return Box(0.0, 0.0, float(image.shape[1]), float(image.shape[0]))


def bounds(quad: Floats) -> Box:
    xs, ys = quad.T.tolist()
    return Box(min(xs), min(ys), max(xs), max(ys))


def sides(quad: Floats) -> tuple[float, float]:
    """The mean length of a quad's top and bottom edges, and of its left and right ones."""
    a, b, c, d = quad.tolist()
    top, right, bottom, left = math.dist(a, b), math.dist(b, c), math.dist(c, d), math.dist(d, a)
    return (top + bottom) / 2, (left + right) / 2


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


def resize(image: Pixels, size: Size) -> Pixels:
    """Scale a picture at a cost that follows the output's size and not the input's.

    Bilinear sampling alone aliases when it shrinks a lot, and an area filter reads every input pixel.
    Sampling at twice the size and then halving is close to the second at the price of the first.
    """
    width, height = size
    rows, columns = image.shape[:2]
    if 0.25 * columns <= width < 0.4 * columns and rows > 1:
        # OpenCV has a fast path for halving exactly.
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    elif width < 0.4 * columns:
        image = np.asarray(cv2.resize(image, (2 * width, 2 * height)))
    return np.asarray(cv2.resize(image, size))


def flatten(picture: Picture, quad: Floats, size: Size) -> Pixels:
    """Warp what lies in `quad` to an upright picture of `size`. Borders replicate."""
    across, down = sides(quad)
    image, wide, high = at_least(picture, ENOUGH_DETAIL * size[0] / max(across, 1))
    quad, across, down = quad * (wide, high), across * wide, down * high
    oversample = min(4, int(max(across / size[0], down / size[1]) + 0.25)) or 1
    width, height = size[0] * oversample, size[1] * oversample
    # OpenCV's warp takes sources under 32,767 px a side, so it gets only the part that it needs.
    box = bounds(quad)
    left = min(max(int(box.x1) - 2, 0), image.shape[1] - 1)
    top = min(max(int(box.y1) - 2, 0), image.shape[0] - 1)
    part = image[top : max(int(box.y2) + 3, top + 1), left : max(int(box.x2) + 3, left + 1)]
    matrix = homography(quad_of((0, 0, width, height)) - 0.5, quad - np.array([left + 0.5, top + 0.5]))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    flat = cv2.warpPerspective(part, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(flat, size, interpolation=cv2.INTER_AREA) if oversample > 1 else flat)
