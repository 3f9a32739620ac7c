"""How likely a window of the `multicnn` engine is to be a plate, given the car that would have to be around it."""

import math
from typing import NamedTuple

import numpy as np

from platewise.geometry import Floats, quad_of
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.vision.ctc import sigmoid
from platewise.vision.published.windows import CARS, size_of

PLACE, SPREAD = (0, 0.11, math.log(0.125)), (0.06, 0.13, 0.22)
"""Where plates sit, and how that varies: across and down from the car's centre, and the log size, in its widths."""
WEIGHTS, BIAS = (0.42, 0.47, 1.15), 1.25
"""To log odds from the plate's logit, the car's fit and the symmetry. Fitted on the hard scenes, with a car in most."""


class Window(NamedTuple):
    """What the plate classifier found. It learns from the hardest negatives alone, so its logit is no log odds."""

    box: Box
    logit: float


class Find(NamedTuple):
    """A plate, its probability, and its car."""

    box: Box
    confidence: float
    car: Box


def on_a_car(grey: Pixels, plate: Window, car_windows: Floats) -> Find:
    """Weigh a plate with the car window that explains it best. No car lies so around a sign, or a gap in a tree.

    `car_windows` has a row for each: its centre's x and y, its width and its logit.
    """
    (x, y, width, logit), (plate_x, plate_y) = car_windows.T, plate.box.centre
    place = (plate_x - x) / width, (plate_y - y) / width, np.log(size_of(plate.box) / width)
    apart = sum(((each - usual) / spread) ** 2 for each, usual, spread in zip(place, PLACE, SPREAD, strict=True))
    # Student's t with three degrees of freedom, since some vans carry their plate far to one side.
    fit = logit - 3 * np.log1p(apart / 3)
    x, y, width, _ = car_windows[fit.argmax()].tolist()
    car = Box(x, y, x, y).sized(width, width * CARS.window[1] / CARS.window[0])
    measures = plate.logit, fit.max(), symmetry(grey, plate.box)
    return Find(plate.box, float(sigmoid(np.dot(WEIGHTS, measures) + BIAS)), car)


def symmetry(grey: Pixels, plate: Box) -> float:
    """From -1 to 1: how well the band from lamp to lamp matches its mirror image, about an axis near the plate's."""
    size = size_of(plate)
    band = np.sqrt(flatten(grey, quad_of(plate.sized(7.6 * size, 3 * size)), (52, 16)).astype(np.float32))
    # The plate itself is symmetric wherever it is, and so is anything level.
    band[5:11, 20:32] = band[5:11, 20:32].mean()
    band -= band.mean(1, keepdims=True)
    views = (band[:, shift : shift + 48] for shift in range(5))
    return max(float((view * view[:, ::-1]).sum() / ((view * view).sum() + 5)) for view in views)
