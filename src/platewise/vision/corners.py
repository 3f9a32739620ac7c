"""The corner finder: from a rough box to the plate's four corners."""

import math

import cv2

from platewise.geometry import Floats, bounds, quad_of, rotation
from platewise.media.layered import Picture
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.vision.models import Network
from platewise.vision.shapes import CORNERS_MARGIN, CORNERS_SIZE

SURE_BOX, WIDER, SETTLED_IOU, MOST_REFITS = 0.8, 1.25, 0.8, 3
SMALLEST_REFIT = 40
"""In pixels. A narrower plate has too little detail for a second fit to do better."""


class CornerFinder:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, frame: Picture, box: Box, detection: float = 0.0) -> Floats:
        """The plate's quad.

        A box often holds only part of a long plate, and its text would then be read short, and surely.
        So unless the detector was sure and the two agree, the fit is made again
        in a wider window, until it stops growing.
        """
        quad = self.fit(frame, quad_of(box))
        if detection >= SURE_BOX and bounds(quad).iou(box) >= SETTLED_IOU:
            return quad
        for _ in range(MOST_REFITS if box.width >= SMALLEST_REFIT else 0):
            wider = self.fit(frame, quad, WIDER)
            if bounds(wider).iou(bounds(quad)) >= SETTLED_IOU:
                return (quad + wider) / 2
            quad = wider
        return quad

    def fit(self, frame: Picture, rough: Floats, growth: float = 1.0) -> Floats:
        """One pass of the network. Its window is turned to lie along the `rough` quad, which shuts out more clutter."""
        turn = _levelling(rough)
        box = bounds(rough @ turn).grown(growth, growth)
        window = box.grown(*CORNERS_MARGIN)
        (corners,) = self._network(flatten(frame, quad_of(window) @ turn.T, CORNERS_SIZE))
        quad: Floats = ((corners * (window.width / 2, window.height / 2) + window.centre) @ turn.T).astype("float32")
        # Only a convex, clockwise quad can be a plate seen from the front.
        is_a_plate = cv2.isContourConvex(quad) and cv2.contourArea(quad, oriented=True) > 1
        return quad if is_a_plate else quad_of(box) @ turn.T


def _levelling(quad: Floats) -> Floats:
    """The rotation, for row vectors, that makes the quad's top and bottom edges level."""
    x, y = (quad[1] + quad[2] - quad[0] - quad[3]).tolist()
    return rotation(-math.degrees(math.atan2(y, x)))
