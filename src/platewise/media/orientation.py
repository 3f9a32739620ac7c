"""The eight ways in which a picture can lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from platewise.geometry import Floats, Size
from platewise.media.pixels import Pixels
from platewise.results import Box

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class Orientation(NamedTuple):
    """What sets a picture upright: a turn of 0, 90, 180 or 270 degrees clockwise, and then swapping left and right."""

    turn: int = 0
    mirror: bool = False

    @classmethod
    def of_matrix(cls, matrix: Sequence[float]) -> "Orientation":
        """The nearest to a video's display matrix, whose nine numbers send x, y to a x + c y, b x + d y."""
        a, b, _, c, d, *_ = matrix
        mirror = bool(a * d < b * c)
        return cls(round(math.degrees(math.atan2(b, -a if mirror else a)) / 90) % 4 * 90, mirror)

    def then(self, other: "Orientation") -> "Orientation":
        """This and then `other`, as one step."""
        turn = self.turn + (-other.turn if self.mirror else other.turn)
        return Orientation(turn % 360, self.mirror != other.mirror)

    @property
    def inverse(self) -> "Orientation":
        return self if self.mirror else Orientation(-self.turn % 360)

    def size(self, before: Size) -> Size:
        return (before[1], before[0]) if self.turn % 180 else before

    def apply(self, pixels: Pixels) -> Pixels:
        turned = cv2.rotate(pixels, _TURNS[self.turn]) if self.turn else pixels
        return np.ascontiguousarray(cv2.flip(turned, 1) if self.mirror else turned, np.uint8)

    def box(self, box: Box, before: Size) -> Box:
        """Where `apply` takes a box of a picture whose size is `before`."""
        (x1, y1, x2, y2), (width, height) = box, before
        for _ in range(self.turn // 90):
            x1, y1, x2, y2, width, height = height - y2, x1, height - y1, x2, height, width
        return Box(width - x2, y1, width - x1, y2) if self.mirror else Box(x1, y1, x2, y2)

    def points(self, points: Floats, before: Size) -> Floats:
        """The same for N x 2 points."""
        return np.array([self.box(Box(x, y, x, y), before)[:2] for x, y in points.tolist()], np.float32)


UPRIGHT = Orientation()
EXIF_ORIENTATIONS = {
    2: Orientation(0, True), 3: Orientation(180), 4: Orientation(180, True), 5: Orientation(90, True),
    6: Orientation(90), 7: Orientation(270, True), 8: Orientation(270),
}  # fmt: skip
