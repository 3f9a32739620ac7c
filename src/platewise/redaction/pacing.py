"""Which frames of a video are searched, and how hard."""

import math

import cv2
import numpy as np

from platewise.media.frames import Frame
from platewise.media.pixels import Pixels

THOROUGH_EVERY_S = 0.095
"""The frames between get the search that `read` makes, which is far cheaper: a plate can flash by in one."""
LONGEST_REST_S = 0.25
"""How often a scene in which nothing happens is searched. Every cover runs on for at least so long."""
CELL = 4
"""In pixels. The smallest legible plate fills several cells, and every cover's margin is wider than one."""
NOISE = 16
"""Grey levels by which a cell may differ from all that were around it."""
NEW_CELLS, AMONG = 4, (8, 8)
"""So many cells must be new in one block of this size. Noise is scattered, and a plate is not."""
AROUND = np.ones((3, 3), np.uint8)


class Novelty:
    """Whether a frame shows anything that was not, within one cell, in the last one that was searched."""

    def __init__(self) -> None:
        self._range: tuple[Pixels, Pixels] | None = None

    def admits(self, frame: Frame, anyway: bool = False) -> bool:
        """A frame that is admitted must be searched: the next are compared with it, so a slow creep adds up."""
        cells = frame.cells(CELL)
        if not (anyway or self._is_new(cells)):
            return False
        darkest, lightest = cv2.erode(cells, AROUND), cv2.dilate(cells, AROUND)
        noise = np.full_like(cells, NOISE)
        self._range = np.asarray(cv2.subtract(darkest, noise)), np.asarray(cv2.add(lightest, noise))
        return True

    def _is_new(self, cells: Pixels) -> bool:
        if self._range is None or self._range[0].shape != cells.shape:
            return True
        new = ((cells < self._range[0]) | (cells > self._range[1])).view(np.uint8)
        return bool(cv2.boxFilter(new, -1, AMONG, normalize=False).max() >= NEW_CELLS)


class Pace:
    """It is asked about each frame in turn."""

    def __init__(self) -> None:
        self._novelty, self._thorough_at = Novelty(), -math.inf
        self.thorough = False
        """Whether the frame that was last admitted needs the thorough search."""

    def admits(self, frame: Frame, anyway: bool = False) -> bool:
        rested = frame.time - self._thorough_at
        if not self._novelty.admits(frame, anyway or rested >= LONGEST_REST_S):
            return False
        self.thorough = rested >= THOROUGH_EVERY_S
        self._thorough_at = frame.time if self.thorough else self._thorough_at
        return True
