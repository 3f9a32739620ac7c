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
from platewise.vision.published.windows import CARS, DIGITS, PLATES, Classifier

WORKING_AREA = 640 * 480
"""Every photo is brought to about this many pixels: small ones are enlarged."""
CAR_WIDTHS = (205, 285, 395, 545)
OVERHANG = 0.12
"""A window may hang over the frame's edge by this share of its size."""
CAR_FLOOR, FURTHER_CAR = 0.08, 0.4
PLATE_ZOOMS = (1.25, 0.72)
IDEAL_WIDTH = 62
OFF_MIDDLE, USUAL_SHARE, SHARE_SPREAD = 0.16, 0.24, 0.5
PLATE_FLOOR = 0.15
DIGIT_FLOOR, LEGIBLE_WIDTH = 0.1, 60
PLATE_HEIGHTS = (28, 35, 43, 53)
"""A plate is searched for digits at each of these heights, since their share of it differs between countries."""


class MultiCnn(Locator):
    def __init__(self, models: Path, plates: Classifier = PLATES) -> None:
        self._plates = plates
        self._networks = {each.name: load_network(models, each.name) for each in (CARS, self._plates, DIGITS)}

    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        frame = in_full(frame)
        grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), np.uint8)
        with trace.stage("cars") as shown:
            cars = self._cars(grey)
            shown += [(car.box, f"{car.confidence:.2f}") for car in cars]
        with trace.stage("plates") as shown:
            found = [(self._best_plate(grey, car), car) for car in cars]
            shown += [(plate.box, f"{plate.confidence:.2f}") for plate, _ in found]
        kept: list[tuple[Candidate, Vehicle]] = []
        for plate, car in sorted(found, key=lambda pair: -pair[0].confidence):
            if plate.confidence < PLATE_FLOOR:
                reason = f"the best plate window in this car scored only {plate.confidence:.2f}"
            elif any(plate.box.share_in(other.box) > 0.5 or other.box.iou(car.box) > 0.1 for _, other in kept):
                reason = "its car has a better plate"
            elif not self._has_digit(grey, plate.box, trace):
                reason = "it holds no digit"
            else:
                kept.append((plate, car))
                continue
            trace.decisions.append(Decision(plate.box, reason))
        whole = frame_of(frame)
        # Learning from the hardest negatives alone leaves these scores far under a probability.
        plates = [Candidate(plate.quad, 0.7 + 0.3 * plate.confidence) for plate, _ in kept]
        return plates, [Vehicle(car.box.clipped(whole), "car", car.confidence) for _, car in kept]

    def scan(self, classifier: Classifier, grey: Pixels, area: Box, size: Size) -> Floats:
        """Outputs x rows x columns, for every window of `area` scaled to `size`: one convolution."""
        (outputs,) = self._networks[classifier.name](classifier.inputs(flatten(grey, quad_of(area), size)))
        return outputs

    def _cars(self, grey: Pixels) -> list[Vehicle]:
        whole = frame_of(grey)
        # The second limit keeps a long thin strip from being enlarged without end.
        working = min(math.sqrt(WORKING_AREA / whole.area), 1600 / max(whole.width, whole.height))
        small = resize(grey, (max(1, round(whole.width * working)), max(1, round(whole.height * working))))
        cars: list[Vehicle] = []
        others: list[Vehicle] = []
        for width in CAR_WIDTHS:
            area = frame_of(small).sized(small.shape[1] + 2 * OVERHANG * width, small.shape[0] + 1.5 * OVERHANG * width)
            size = CARS.fitted(area.width * CARS.window[0] / width, area.height * CARS.window[0] / width)
            scores = sigmoid(self.scan(CARS, small, area, size)[0])
            peaks = (scores >= CAR_FLOOR) & (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
            for rank, (row, column) in enumerate(sorted(np.argwhere(peaks).tolist(), key=lambda at: -scores[*at])):
                box = Box(*(edge / working for edge in _placed(CARS.box(row, column), area, size)))
                (others if rank else cars).append(Vehicle(box, "car", float(scores[row, column])))
        # So small a network often prefers part of a car to the whole, so the best window of every size is kept.
        apart = [v for v in others if v.confidence >= FURTHER_CAR and all(v.box.share_in(c.box) < 0.4 for c in cars)]
        return cars + distinct(apart, 0.2)

    def _best_plate(self, grey: Pixels, car: Vehicle) -> Candidate:
        box = car.box
        # Plates are in the lower three quarters of a car, and away from its sides.
        area = box._replace(y1=box.y1 + box.height * 0.15, y2=box.y2 + box.height * 0.15).grown(0.8, 1)
        found = [self.best_window(grey, area, zoom * CARS.window[0] / box.width) for zoom in PLATE_ZOOMS]
        return self._refined(grey, found, car)

    def _refined(self, grey: Pixels, found: list[Candidate], car: Vehicle) -> Candidate:
        found = [_weighed(self._again(grey, plate), car) for plate in found]
        best = max(found, key=lambda plate: plate.confidence)
        return _weighed(self._again(grey, best), car) if best.confidence >= PLATE_FLOOR / 3 else best

    def _again(self, grey: Pixels, plate: Candidate) -> Candidate:
        """Scan around a plate at the scale that suits the window best. Part of a plate grows to the whole."""
        scale = IDEAL_WIDTH / max(plate.box.width, 1.5 * plate.box.height)
        return self.best_window(grey, plate.box.sized(160 / scale, 85 / scale), scale)

    def best_window(self, grey: Pixels, area: Box, scale: float) -> Candidate:
        size = self._plates.fitted(area.width * scale, area.height * scale)
        outputs = self.scan(self._plates, grey, area, size)
        row, column = map(int, np.unravel_index(outputs[0].argmax(), outputs[0].shape))
        box = self._plate_in(self._plates.box(row, column), outputs[1:, row, column])
        return Candidate(quad_of(_placed(box, area, size)), float(sigmoid(outputs[0, row, column])))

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


def _weighed(plate: Candidate, car: Vehicle) -> Candidate:
    """Lower the odds of a plate that is off its car's middle, of an odd size for it, or on a doubtful car."""
    aside = (plate.box.centre[0] - car.box.centre[0]) / car.box.width / OFF_MIDDLE
    odd = math.log(plate.box.width / car.box.width / USUAL_SHARE) / SHARE_SPREAD
    fit = math.exp(-(aside**2 + odd**2) / 2) * 2 * car.confidence
    odds = plate.confidence / max(1 - plate.confidence, 1e-6) * fit
    return Candidate(plate.quad, odds / (1 + odds))


def _placed(box: Box, area: Box, size: Size) -> Box:
    """From the pixels of `area` scaled to `size`, back to those of its picture."""
    scales = area.width / size[0], area.height / size[1]
    return Box(*(edge * scale + shift for edge, scale, shift in zip(box, scales * 2, area[:2] * 2, strict=True)))
