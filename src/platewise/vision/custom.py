"""A user's own plate detector in place of the cascade's search."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from platewise.errors import UsageError
from platewise.geometry import frame_of
from platewise.matching import distinct
from platewise.media.layered import Picture, in_full
from platewise.media.pixels import Pixels
from platewise.results import Box, Vehicle
from platewise.vision.cascade import survey_scale
from platewise.vision.corners import CornerFinder
from platewise.vision.detector import SAME_PLATE, Detector
from platewise.vision.engine import Candidate, Locator, Trace

UNSCORED = 0.6
"""The score of a box that comes with none: enough for a legible plate, and too little to keep a blank patch."""


@runtime_checkable
class Engine(Protocol):
    """What `Recognizer(engine=...)` takes in place of a name: any object with this method."""

    def detect(self, frame: Pixels, /) -> Iterable[Sequence[float]]:
        """Give `x1, y1, x2, y2` for each plate, in pixels, and optionally its score from 0 to 1 as a fifth number.

        `frame` is the whole upright picture as uint8 BGR, height x width x 3, and must not be changed.
        Calls come one at a time, though not always from the same thread.
        """


class _Given(NamedTuple):
    box: Box
    confidence: float


class Custom(Locator):
    """The engine gives the plates' boxes. Their corners and the vehicles come from platewise's own networks."""

    def __init__(self, engine: Engine, detector: Detector, corners: CornerFinder) -> None:
        self._engine, self._detector, self._corners = engine, detector, corners
        # Many detectors keep their input between steps, and would mix up the frames of two threads.
        self._lock = Lock()

    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        pixels, whole = in_full(frame), frame_of(frame)
        with trace.stage("detections") as shown, self._lock:
            rows = self._engine.detect(pixels)
            if not isinstance(rows, Iterable):
                raise UsageError(f"the engine's detect gave {rows!r}: it must give a list of boxes, empty for none")
            given = [_checked(row) for row in rows]
            shown += [(each.box, f"{each.confidence:.2f}") for each in given]
        inside = (_Given(box, each.confidence) for each in given if (box := each.box.clipped(whole)).area)
        # Another detector's idea of a plate's box is unknown, so its score is no reason to skip the second fit.
        candidates = [Candidate(self._corners.find(pixels, box), score) for box, score in distinct(inside, SAME_PLATE)]
        # Verification, tracking and the gate's rules all ask whether a plate is on a vehicle.
        return candidates, self._detector.view(frame, whole, survey_scale(whole)).vehicles


def _checked(row: Sequence[float]) -> _Given:
    def refusal(fault: str) -> UsageError:
        return UsageError(f"the engine's detect gave {row!r}, {fault}")

    try:
        numbers = [float(number) for number in row]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in (4, 5) or not np.isfinite(numbers).all():
        raise refusal("which is not x1, y1, x2, y2 with an optional score")
    box, score = Box(*numbers[:4]), numbers[4] if numbers[4:] else UNSCORED
    if box.width < 0 or box.height < 0:
        raise refusal("whose x2, y2 lie before its x1, y1: give two corners, not a width and a height")
    if box.area and all(0 <= edge <= 1 for edge in box):
        raise refusal("which is under one pixel: give pixels, not shares of the frame")
    if not 0 <= score <= 1:
        raise refusal("whose score is not from 0 to 1")
    return _Given(box, score)
