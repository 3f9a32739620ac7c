"""The published engines as their papers describe them, without what platewise added. Only engines.py runs them."""

import math

import cv2
import numpy as np

from platewise.geometry import frame_of, quad_of
from platewise.media.layered import in_full
from platewise.vision.ctc import sigmoid
from platewise.vision.engine import Candidate
from platewise.vision.models import SHIPPED
from platewise.vision.published import characters
from platewise.vision.published.mser import Judged, Mser
from platewise.vision.published.multicnn import Find, MultiCnn
from platewise.vision.published.windows import PLATES, PUBLISHED_PLATES


class PublishedMser(Mser):
    """The classifier only says word or no word, and edges alone fit the plate."""

    snap, searches = (0.08, 0.15), (characters.channels,)

    def __init__(self):
        super().__init__(SHIPPED)

    def _searched(self, vehicle, whole):
        return vehicle

    def _panels(self, regions, size):
        return []

    def _best(self, frame, vehicle, judged):
        row = max(judged, key=lambda each: judged[each].word)
        # From a row of characters to the plate that typically holds it.
        return Judged(judged[row].word, 1, row.grown(1.12, max(1.35, min(2.1, row.width / row.height / 2))))


class CountedMultiCnn(MultiCnn):
    """The `multicnn` engine, counting neuron evaluations as the paper does."""

    classifier = PLATES

    def __init__(self, checks_digits=True):
        super().__init__(SHIPPED, self.classifier)
        self.neurons, self._checks_digits = 0, checks_digits

    def _classify(self, classifier, inputs):
        outputs = super()._classify(classifier, inputs)
        self.neurons += outputs[0].size * (classifier.hidden + classifier.outputs)
        return outputs

    def _has_digit(self, grey, plate, trace):
        return not self._checks_digits or super()._has_digit(grey, plate, trace)


class PublishedMultiCnn(CountedMultiCnn):
    """The plate classifier is the paper's: the Laplacian alone, ten hidden nodes, a fixed box and one pass."""

    classifier, zooms, middle = PUBLISHED_PLATES, (1.25, 0.72), math.inf

    def _finds(self, grey, cars, car_windows):
        best = [(max(self._in_a_car(grey, car.box), key=lambda window: window.logit), car.box) for car in cars]
        best = [(box, float(sigmoid(np.float32(logit))), car) for (box, logit), car in best]
        # Learning from the hardest negatives alone leaves these scores far under a probability.
        return [Find(box, 0.7 + 0.3 * score, car) for box, score, car in best if score >= 0.15]

    def _plate_in(self, window, offsets):
        return window.grown(0.72, 0.72)


class SingleClassifier(CountedMultiCnn):
    """The paper's baseline: the plate classifier alone, over the whole picture scaled to `width` pixels."""

    def __init__(self, width=640):
        super().__init__()
        self._width = width

    def locate(self, frame, trace, thorough):
        grey = cv2.cvtColor(in_full(frame), cv2.COLOR_BGR2GRAY)
        whole = frame_of(grey)
        size = self.classifier.fitted(self._width, whole.height * self._width / whole.width)
        outputs = self.scan(self.classifier, grey, whole, size)
        box, logit = self._window(outputs, np.unravel_index(outputs[0].argmax(), outputs[0].shape), whole, size)
        return [Candidate(quad_of(box), 0.9)] if sigmoid(np.float32(logit)) >= 0.1 else [], []


class PublishedSingleClassifier(SingleClassifier, PublishedMultiCnn):
    """That baseline, with the paper's own plate classifier."""
