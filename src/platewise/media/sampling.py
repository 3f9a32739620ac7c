"""Scaled and warped copies of a picture, at a cost that follows their size and not the picture's."""

import cv2
import numpy as np

from platewise.geometry import Floats, Size, bounds, homography, quad_of, sides
from platewise.media.layered import Picture, at_least
from platewise.media.pixels import Pixels

ENOUGH_DETAIL = 0.6
"""A warp takes a reduced picture if that has so many pixels for each one that it makes."""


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
    # The warp of a parallelogram needs no division, and takes a third of the time.
    affine = (abs(matrix[2, 0]) * width + abs(matrix[2, 1]) * height) * across < 0.01
    warp, matrix = (cv2.warpAffine, matrix[:2]) if affine else (cv2.warpPerspective, matrix)
    flat = warp(part, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(flat, size, interpolation=cv2.INTER_AREA) if oversample > 1 else flat)
