"""Results and readings for tests that run no model."""

import numpy as np

from platewise import Box, Plate, Result
from platewise.vision.geometry import quad_of
from platewise.vision.reader import Reading


def plate(box=(0, 0, 100, 20), text="ABC123", confidence=0.99):
    corners = tuple(map(tuple, quad_of(box).tolist()))
    return Plate(text, confidence if text else 0.0, (), (), Box(*box), corners, 0.9, None)


def result(*plates, source="a.jpg"):
    return Result(source, 640, 480, 1.0, plates, ())


def reading(*texts, box=(100, 100, 200, 125), verdict=(1, 0, 0, 0)):
    return Reading(quad_of(box), list(texts), np.array(verdict, float))
