"""Gerber and Chung's method: tiny sliding-window classifiers for cars, plates within them, and digits within those."""

import math
from pathlib import Path

import cv2
import numpy as np

from platewise.geometry import Floats, Size, frame_of, quad_of
from platewise.matching import distinct
from platewise.media.layered import Picture, in_full
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten, resize
from platewise.results import Box, Vehicle
from platewise.vision.ctc import sigmoid
from platewise.vision.engine import Candidate, Decision, Locator, Trace
from platewise.vision.models import load_network
from platewise.vision.published.placing import Find, Window, on_a_car
from platewise.vision.published.windows import CARS, DIGITS, PLATES, Classifier, size_of

WORKING_AREA = 640 * 480
"""Every photo is brought to about this many pixels: small ones are enlarged."""
CAR_WIDTHS = (205, 285, 395, 545)
OVERHANG = 0.12
"""A window may hang over the frame's edge by this share of its size."""
CAR_FLOOR, FURTHER_CAR = 0.05, 0.4
PEAKS = 2
"""How many of a scan's best windows go on."""
SECOND_LOOKS, PROMISING = 3, 0.75
"""So many plates are looked at again, and so is any other that is this likely."""
FIRST_SIZE, OTHER_SIZES, AROUND = 33, (28, 39), (120, 75)
"""In the window's pixels: the plate's size in those looks, and the area that they scan."""
PLATE_FLOOR, FURTHER_PLATE = 0.35, 0.8
"""The probabilities are fitted to a picture's best find. Any other is less often a plate."""
CLEAR = 0.95
DIGIT_FLOOR, LEGIBLE_WIDTH = 0.015, 60
"""The floor is the highest that every washed-out and hazy plate of the hard scenes passes."""
PLATE_HEIGHTS = (28, 35, 43, 53)
"""A plate is searched for digits at each of these heights, since their share of it differs between countries."""


class MultiCnn(Locator):
    zooms = (1.0, 0.62)
    """The two scales of the search for a plate, against the car's window."""
    middle = 0.2
    """Windows count for less as they lie further from the car's middle than this share of the scan's width."""

    def __init__(self, models: Path, plates: Classifier = PLATES) -> None:
        self._plates = plates
        self._networks = {each.name: load_network(models, each.name) for each in (CARS, self._plates, DIGITS)}

    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        frame = in_full(frame)
        grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), np.uint8)
        with trace.stage("cars") as shown:
            cars, car_windows = self._cars(grey)
            shown += [(car.box, f"{car.confidence:.2f}") for car in cars]
        with trace.stage("plates") as shown:
            finds = self._finds(grey, cars, car_windows)
            shown += [(find.box, f"{find.confidence:.2f}") for find in finds]
        kept: list[Find] = []
        for find in sorted(finds, key=_merit, reverse=True):
            if any(_one_car(find, other) for other in kept):
                reason = "its car has a better plate"
            elif find.confidence < (FURTHER_PLATE if kept else PLATE_FLOOR):
                reason = f"this window is only {find.confidence:.2f} likely to be a car's plate"
            elif not self._has_digit(grey, find.box, trace):
                reason = "it holds no digit"
            else:
                kept.append(find)
                continue
            trace.decisions.append(Decision(find.box, reason))
        # A car is reported only with its plate, and is as likely as that.
        vehicles = [Vehicle(find.car.clipped(frame_of(frame)), "car", find.confidence) for find in kept]
        return [Candidate(quad_of(find.box), find.confidence) for find in kept], vehicles

    def scan(self, classifier: Classifier, grey: Pixels, area: Box, size: Size) -> Floats:
        """Outputs x rows x columns, for every window of `area` scaled to `size`: one convolution."""
        return self._classify(classifier, classifier.inputs(flatten(grey, quad_of(area), size)))

    def _classify(self, classifier: Classifier, inputs: Pixels) -> Floats:
        return self._networks[classifier.name](inputs)[0]

    def _cars(self, grey: Pixels) -> tuple[list[Vehicle], Floats]:
        """The cars to search, and a row for every window: its centre's x and y, its width and its logit."""
        whole = frame_of(grey)
        # The second limit keeps a long thin strip from being enlarged without end.
        working = min(math.sqrt(WORKING_AREA / whole.area), 1600 / max(whole.width, whole.height))
        small = resize(grey, (max(1, round(whole.width * working)), max(1, round(whole.height * working))))
        cars: list[Vehicle] = []
        others: list[Vehicle] = []
        windows = []
        for width in CAR_WIDTHS:
            area = frame_of(small).sized(small.shape[1] + 2 * OVERHANG * width, small.shape[0] + 1.5 * OVERHANG * width)
            size = CARS.fitted(area.width * CARS.window[0] / width, area.height * CARS.window[0] / width)
            logits = self.scan(CARS, small, area, size)[0]
            area = Box(*(edge / working for edge in area))
            for rank, at in enumerate(_peaks(logits, (3, 3))):
                if (score := float(sigmoid(logits[at]))) < (FURTHER_CAR if rank else CAR_FLOOR):
                    break
                (others if rank else cars).append(Vehicle(_placed(CARS.box(*at), area, size), "car", score))
            (x, y), across, down = CARS.centres(*logits.shape), area.width / size[0], area.height / size[1]
            columns = np.broadcast_arrays(area.x1 + x * across, area.y1 + y * down, CARS.window[0] * across, logits)
            windows.append(np.dstack(columns).reshape(-1, 4))
        # So small a network often prefers part of a car to the whole, so the best window of every size is kept.
        apart = [v for v in others if all(v.box.share_in(c.box) < 0.4 for c in cars)]
        return cars + distinct(apart, 0.2), np.vstack(windows)

    def _finds(self, grey: Pixels, cars: list[Vehicle], car_windows: Floats) -> list[Find]:
        windows = (window for car in cars for window in self._in_a_car(grey, car.box))
        first = distinct((on_a_car(grey, window, car_windows) for window in windows), 0.4)
        chosen = [find for rank, find in enumerate(first) if rank < SECOND_LOOKS or find.confidence >= PROMISING]
        return [on_a_car(grey, self._again(grey, find.box), car_windows) for find in chosen]

    def _in_a_car(self, grey: Pixels, car: Box) -> list[Window]:
        # Plates are in the lower three quarters of a car, and away from its sides.
        area = car._replace(y1=car.y1 + car.height * 0.15, y2=car.y2 + car.height * 0.15).grown(0.8, 1)
        found = []
        for scale in (zoom * CARS.window[0] / car.width for zoom in self.zooms):
            size = self._plates.fitted(area.width * scale, area.height * scale)
            outputs = self.scan(self._plates, grey, area, size)
            aside = (self._plates.centres(*outputs[0].shape)[0] / size[0] - 0.5) / self.middle
            found += [self._window(outputs, at, area, size) for at in _peaks(outputs[0] - aside**2 / 2, (5, 7))[:PEAKS]]
        return found

    def _again(self, grey: Pixels, plate: Box) -> Window:
        """The mean of several looks at a plate. Part of a plate grows to the whole, and chance likenesses fade."""
        first = self._look(grey, plate, FIRST_SIZE)
        looks = [first, *(self._look(grey, first.box, size) for size in OTHER_SIZES)]
        *box, logit = np.mean([(*each.box, each.logit) for each in looks], 0).tolist()
        return Window(Box(*box), logit)

    def _look(self, grey: Pixels, plate: Box, size: float) -> Window:
        """The best window near a plate that is scaled to `size`, by the mean of the picture and its mirror image."""
        area = plate.sized(*(side * size_of(plate) / size for side in AROUND))
        inputs = self._plates.inputs(flatten(grey, quad_of(area), AROUND))
        mirrored = self._classify(self._plates, inputs[:, ::-1].copy())[:, :, ::-1]
        mirrored[1] *= -1
        outputs = (self._classify(self._plates, inputs) + mirrored) / 2
        return self._window(outputs, _peaks(outputs[0], (3, 3))[0], area, AROUND)

    def _window(self, outputs: Floats, at: tuple[int, int], area: Box, size: Size) -> Window:
        box = self._plate_in(self._plates.box(*at), outputs[1:, *at])
        return Window(_placed(box, area, size), float(outputs[0, *at]))

    def _plate_in(self, window: Box, offsets: Floats) -> Box:
        dx, dy, log_width, log_height = offsets.clip(-2, 1).tolist()
        x, y = window.centre[0] + dx * window.width, window.centre[1] + dy * window.height
        return Box(x, y, x, y).sized(window.width * math.exp(log_width), window.height * math.exp(log_height))

    def _has_digit(self, grey: Pixels, plate: Box, trace: Trace) -> bool:
        if plate.width < LEGIBLE_WIDTH:
            return True
        with trace.stage("digits") as shown:
            area, best = plate.grown(1.1, 1.2), 0.0
            for height in PLATE_HEIGHTS:
                size = DIGITS.fitted(area.width * height / plate.height, 1.2 * height)
                best = max(best, float(sigmoid(self.scan(DIGITS, grey, area, size).max())))
            shown.append((plate, f"{best:.2f}"))
        return best >= DIGIT_FLOOR


def _peaks(scores: Floats, apart: tuple[int, int]) -> list[tuple[int, int]]:
    """The row and column of each score that is the highest among `apart` rows and columns, best first."""
    rows, columns = np.nonzero(scores == cv2.dilate(scores, np.ones(apart, np.uint8)))
    return [(int(rows[index]), int(columns[index])) for index in np.argsort(-scores[rows, columns], kind="stable")]


def _merit(find: Find) -> tuple[float, float]:
    """Between clear finds the larger wins: a lamp and a badge can look like a small car and its plate."""
    return min(find.confidence, CLEAR), find.box.area


def _one_car(one: Find, other: Find) -> bool:
    return max(one.box.share_in(other.car), other.box.share_in(one.car)) > 0.5 or one.car.iou(other.car) > 0.1


def _placed(box: Box, area: Box, size: Size) -> Box:
    """From the pixels of `area` scaled to `size`, back to those of its picture."""
    scales = area.width / size[0], area.height / size[1]
    return Box(*(edge * scale + shift for edge, scale, shift in zip(box, scales * 2, area[:2] * 2, strict=True)))
