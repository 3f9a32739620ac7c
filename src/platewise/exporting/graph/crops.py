"""Reading a picture that is all one plate."""

import numpy as np

from platewise.exporting.graph.arrays import floats, largest, where
from platewise.exporting.graph.corners import find_corners
from platewise.exporting.graph.geometry import frame_of, quad_of
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.reader import Reader, Reading, unread
from platewise.exporting.graph.sampling import flatten
from platewise.exporting.graph.tracing import Operand, Value, branch, loop, op, value
from platewise.geometry import quad_of as quad_of_box
from platewise.results import Box
from platewise.vision.crops import BORDER, MOUNTED_MARGIN
from platewise.vision.reader import CONCLUSIVE, LEGIBLE_WIDTH
from platewise.vision.shapes import READER_SIZE

MOUNTED = quad_of_box(Box(0, 0, *READER_SIZE).grown(*MOUNTED_MARGIN)) + BORDER


def read_whole(frame: Value, reader: Reader, corners: Network) -> Reading:
    """The surest of up to three readings: as it is, within its corners, and mounted on its own colour."""
    whole, undetected = frame_of(frame), value(0.0)

    def attempt(step: Value, *best: Value) -> list[Operand]:
        (quad,) = branch(step.equals(1), lambda: [find_corners(corners, frame, whole, undetected)], [quad_of(whole)])
        picture, quad = branch(step.equals(2), lambda: [_mounted(frame), MOUNTED], [frame, quad])
        reading = reader.read(picture, quad, undetected)
        # Its corners keep the order that the reader gave them, which tells how the plate lies.
        placed = where(step.equals(2), where(reading.quad > MOUNTED.mean(0), whole[2:], 0), reading.quad)
        better = reading.merit > Reading(*best).merit
        kept = Reading(*(where(better, *pair) for pair in zip(reading._replace(quad=placed), best, strict=True)))
        return [(kept.merit < CONCLUSIVE) & (whole[2] >= LEGIBLE_WIDTH), *kept]

    return Reading(*loop(3, attempt, *unread(quad_of(whole))))


def _mounted(frame: Value) -> Value:
    flat = floats(flatten(frame, quad_of(frame_of(frame)), READER_SIZE))
    median = largest(flat.reshape(-1, 3).transpose(1, 0), READER_SIZE[0] * READER_SIZE[1] // 2)[0][:, -1]
    return (op("Pad", flat - median, [BORDER, BORDER, 0] * 2) + median).astype(np.uint8)
