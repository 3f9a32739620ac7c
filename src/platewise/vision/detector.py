"""The detector network: plates and vehicles in one window of a frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from platewise.geometry import Floats, frame_of
from platewise.matching import distinct
from platewise.media.layered import Picture, at_least
from platewise.media.pixels import Pixels
from platewise.media.sampling import ENOUGH_DETAIL, resize
from platewise.results import Box, Vehicle
from platewise.vision.models import Network
from platewise.vision.shapes import KINDS, STRIDE, VEHICLE_REACH

PLATE_FLOOR, VEHICLE_FLOOR = 0.12, 0.25
SAME_PLATE, SAME_VEHICLE = 0.3, 0.45
"""Two boxes with a higher IoU show one thing."""
BLOCK = 32
"""The network's input sides are multiples of this."""
NEIGHBOURS = np.ones((3, 3), np.uint8)
PADDING = (115, 115, 115)
CUT_MARGIN = 1.1


@dataclass(frozen=True, slots=True)
class Detection:
    """A place that the detector takes for a plate."""

    box: Box
    confidence: float
    scale: float
    """Network pixels to a pixel of the frame."""
    cut: bool
    """Whether it reaches an edge of the window that is no edge of the frame."""


@dataclass(frozen=True, slots=True)
class View:
    """What one window of the frame showed. Boxes are in the frame's pixels."""

    window: Box
    detections: list[Detection]
    vehicles: list[Vehicle]


def cut_by(window: Box, box: Box, frame: Box) -> bool:
    """Whether the box reaches an edge of the window that is no edge of the frame."""
    return box.grown(CUT_MARGIN, CUT_MARGIN).clipped(frame).share_in(window) < 0.999


class Detector:
    def __init__(self, network: Network) -> None:
        self._network = network

    def view(self, frame: Picture, window: Box, scale: float, with_vehicles: bool = True) -> View:
        """Look at `window`, enlarged about `scale` times. What lies outside the frame is padded with grey."""
        whole = frame_of(frame)
        if not (shown := window.clipped(whole)).area:
            return View(window, [], [])
        pixels, wide, high = at_least(frame, ENOUGH_DETAIL * scale)
        x1, y1 = math.floor(shown.x1 * wide), math.floor(shown.y1 * high)
        x2, y2 = min(math.ceil(shown.x2 * wide), pixels.shape[1]), min(math.ceil(shown.y2 * high), pixels.shape[0])
        shown = Box(x1 / wide, y1 / high, x2 / wide, y2 / high)
        width, height = (max(1, round(side * scale / BLOCK)) * BLOCK for side in (window.width, window.height))
        inner = (
            min(max(1, round(shown.width / window.width * width)), width),
            min(max(1, round(shown.height / window.height * height)), height),
        )
        picture = resize(pixels[y1:y2, x1:x2], inner)
        left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
        if inner != (width, height):
            border = (top, height - inner[1] - top, left, width - inner[0] - left)
            picture = np.asarray(cv2.copyMakeBorder(picture, *border, cv2.BORDER_CONSTANT, value=PADDING))
        maps, kinds = self._network(picture)
        across, down = inner[0] / shown.width, inner[1] / shown.height

        def placed(row: int, column: int, raw: Floats, reach: float) -> Box:
            dx, dy, log_width, log_height = raw[:, row, column].tolist()
            x = shown.x1 + ((column + 0.5 + dx * reach) * STRIDE - left) / across
            y = shown.y1 + ((row + 0.5 + dy * reach) * STRIDE - top) / down
            return Box(x, y, x, y).sized(math.exp(log_width) * STRIDE / across, math.exp(log_height) * STRIDE / down)

        detections, vehicles = [], []
        for row, column, score in _peaks(maps[0], PLATE_FLOOR):
            box = placed(row, column, maps[2:6], 1).clipped(whole)
            # On one flat colour every cell scores alike, and so each is a peak.
            if box.area and (score > 0.4 or not _is_flat(picture, row, column)):
                detections.append(Detection(box, score, across, cut_by(shown, box, whole)))
        for row, column, score in _peaks(maps[1], VEHICLE_FLOOR) if with_vehicles else ():
            box = placed(row, column, maps[6:10], VEHICLE_REACH).clipped(whole)
            if box.area:
                vehicles.append(Vehicle(box, KINDS[kinds[:, row // 2, column // 2].argmax()], score))
        return View(window, distinct(detections, SAME_PLATE), distinct(vehicles, SAME_VEHICLE))


def _peaks(logits: Floats, floor: float) -> Iterator[tuple[int, int, float]]:
    """Row, column and score of each cell that reaches `floor` and tops its eight neighbours."""
    cells = np.flatnonzero((logits >= math.log(floor / (1 - floor))) & (logits == cv2.dilate(logits, NEIGHBOURS)))
    for row, column in (divmod(cell, logits.shape[1]) for cell in cells.tolist()):
        yield row, column, 1 / (1 + math.exp(-logits[row, column]))


def _is_flat(picture: Pixels, row: int, column: int) -> bool:
    around = picture[max(0, row - 4) * STRIDE : (row + 5) * STRIDE, max(0, column - 4) * STRIDE : (column + 5) * STRIDE]
    return bool(cv2.meanStdDev(around)[1].max() < 0.5)
