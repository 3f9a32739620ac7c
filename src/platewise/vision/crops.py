"""Reading a picture that is all one plate."""

from dataclasses import replace

import cv2
import numpy as np

from platewise.geometry import frame_of, quad_of
from platewise.media.layered import Picture
from platewise.media.sampling import flatten
from platewise.vision.corners import CornerFinder
from platewise.vision.reader import CONCLUSIVE, LEGIBLE_WIDTH, Reader, Reading
from platewise.vision.shapes import READER_SIZE

BORDER, MOUNTED_MARGIN = 24, (1, 1.1)


def read_whole(frame: Picture, reader: Reader, corners: CornerFinder, detection: float) -> Reading:
    """The surest of up to three readings, each tried only if those before are unsure."""
    whole = frame_of(frame)
    reading = reader.read(frame, quad_of(whole), detection)
    if reading.merit < CONCLUSIVE:
        # It may be slanted, or have a margin.
        reading = max(reading, reader.read(frame, corners.find(frame, whole), detection), key=_merit)
    if reading.merit < CONCLUSIVE and whole.width >= LEGIBLE_WIDTH:
        # Or it may be cut through its characters, which a repeated border draws out into streaks.
        flat = flatten(frame, quad_of(whole), READER_SIZE)
        paper = np.median(flat.reshape(-1, 3), 0).tolist()
        mounted = np.asarray(
            cv2.copyMakeBorder(flat, BORDER, BORDER, BORDER, BORDER, cv2.BORDER_CONSTANT, value=paper), np.uint8
        )
        inner = quad_of(frame_of(flat).grown(*MOUNTED_MARGIN)) + BORDER
        again = reader.read(mounted, inner, detection)
        # Its corners keep the order that the reader gave them, which tells how the plate lies.
        placed = np.where(again.quad > inner.mean(0), whole[2:], 0).astype(np.float32)
        reading = max(reading, replace(again, quad=placed), key=_merit)
    return reading


def _merit(reading: Reading) -> float:
    return reading.merit
