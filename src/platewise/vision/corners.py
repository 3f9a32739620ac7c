"""The corner finder: from a rough box to the plate's four corners."""

import cv2

from platewise.media.pixels import Pixels
from platewise.results import Box
from platewise.vision.geometry import Floats, bounds, flatten, quad_of
from platewise.vision.models import Network
from platewise.vision.shapes import CORNERS_MARGIN, CORNERS_SIZE

SETTLED_IOU = 0.75


class CornerFinder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, frame: Pixels, box: Box) -> Floats:
        """The plate's quad. A box that was well off gets a second fit, from the first one's bounds."""
        quad = self._fit(frame, box)
        return quad if bounds(quad).iou(box) >= SETTLED_IOU else self._fit(frame, bounds(quad))

    def _fit(self, frame: Pixels, box: Box) -> Floats:
        window = box.grown(*CORNERS_MARGIN)
        (corners,) = self._network(flatten(frame, quad_of(window), CORNERS_SIZE))
        quad: Floats = (corners * (window.width / 2, window.height / 2) + window.centre).astype("float32")
        # Only a convex, clockwise quad can be a plate seen from the front.
        return quad if cv2.isContourConvex(quad) and cv2.contourArea(quad, oriented=True) > 1 else quad_of(box)
