"""The colour of a vehicle that carries a plate."""

from dataclasses import replace

import cv2
import numpy as np

from platewise.geometry import frame_of
from platewise.media.layered import Picture, at_least
from platewise.media.pixels import Pixels
from platewise.media.sampling import resize
from platewise.results import COLOURS, Plate, Vehicle
from platewise.vision.models import Network
from platewise.vision.shapes import COLOUR_SIZE

FAINTEST_COLOUR = 2.5
"""In levels of chroma. Compression leaves less than this in a monochrome picture."""


class Colourist:
    """The network has one class more than there are `COLOURS`: paint that glare or darkness hides."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def coloured(self, frame: Picture, plates: list[Plate]) -> list[Plate]:
        """The plates, each with its vehicle's colour."""
        carriers = {plate.vehicle for plate in plates if plate.vehicle}
        painted = {vehicle: replace(vehicle, colour=self.colour(frame, vehicle)) for vehicle in carriers}
        return [replace(plate, vehicle=painted[plate.vehicle]) if plate.vehicle else plate for plate in plates]

    def colour(self, frame: Picture, vehicle: Vehicle) -> str | None:
        box = vehicle.box.clipped(frame_of(frame))
        image, across, down = at_least(frame, COLOUR_SIZE[0] / max(box.width, 1))
        x1, y1, x2, y2 = (int(edge * scale) for edge, scale in zip(box, (across, down) * 2, strict=True))
        body = resize(image[y1 : y2 + 1, x1 : x2 + 1], COLOUR_SIZE)
        # A grey car has no colour of its own, so what is around it decides.
        if is_monochrome(body) and is_monochrome(at_least(frame, 0)[0]):
            return None
        return (*COLOURS, None)[self._network(body)[0].sum(0).argmax()]


def is_monochrome(picture: Pixels) -> bool:
    """Whether hue follows brightness alone, as in grey and under an infrared tint. A caption may have any colour."""
    small = cv2.resize(picture, (32, 32), interpolation=cv2.INTER_NEAREST)
    levels = cv2.cvtColor(small, cv2.COLOR_BGR2YCrCb).reshape(-1, 3).T.astype(np.float32, "C")
    levels -= levels.sum(1, keepdims=True) / levels.shape[1]
    light, chroma = levels[0], levels[1:]
    unexplained = np.abs(chroma - (chroma @ light / (light @ light + 1))[:, None] * light).max(0)
    return bool(np.count_nonzero(unexplained > FAINTEST_COLOUR) < 0.03 * len(light))
