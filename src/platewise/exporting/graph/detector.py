"""The detector network: plates and vehicles in one window of a frame.

A vehicle is a row of its box and its score. A detection has two more columns: `SCALE` and `CUT`.
"""

import numpy as np

from platewise.exporting.graph.arrays import (
    ceil,
    concatenate,
    exp,
    floats,
    floor,
    integers,
    maximum,
    minimum,
    rounded,
    shaped_like,
    sigmoid,
    stack,
)
from platewise.exporting.graph.geometry import area_of, box_at, clipped, distinct, frame_of, grown, share_in, size_of
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.sampling import cut, resize
from platewise.exporting.graph.tracing import Value, op
from platewise.vision.detector import (
    BLOCK,
    CUT_MARGIN,
    PADDING,
    PLATE_FLOOR,
    SAME_PLATE,
    SAME_VEHICLE,
    VEHICLE_FLOOR,
)
from platewise.vision.shapes import STRIDE, VEHICLE_REACH

SCORE, SCALE, CUT = 4, 5, 6
DETECTION, VEHICLE = 7, 5
"""How many columns each has."""
ROUNDING = 1e-3
"""Two logits or shares that differ by less are the same."""


class View:
    """What `window` shows, enlarged about `scale` times. What lies outside the frame is padded with grey."""

    def __init__(self, network: Network, frame: Value, window: Value, scale: Value) -> None:
        self._whole = frame_of(frame)
        shown = clipped(window, self._whole)
        start, stop = floor(shown[:2]), ceil(shown[2:])
        size = maximum(rounded(size_of(window) * scale / BLOCK), 1) * BLOCK
        inner = minimum(maximum(rounded((stop - start) / size_of(window) * size), 1), size)
        before = floor((size - inner) / 2)
        border = integers(concatenate(before[[1, 0]], [0], (size - inner - before)[[1, 0]], [0]))
        (self._maps,) = network(op("Pad", resize(cut(frame, start, stop), inner), border, np.uint8(PADDING[0])))
        self._shown, self._scale = concatenate(start, stop), inner / (stop - start)
        self._origin = start - before / self._scale

    def detections(self) -> Value:
        found = distinct(self._peaks(0, PLATE_FLOOR, 2, 1), SAME_PLATE)
        is_cut = share_in(clipped(grown(found, CUT_MARGIN), self._whole), self._shown) < 1 - ROUNDING
        return concatenate(found, stack(shaped_like(is_cut, self._scale[0]), floats(is_cut)), axis=1)

    def vehicles(self) -> Value:
        return distinct(self._peaks(1, VEHICLE_FLOOR, 6, VEHICLE_REACH), SAME_VEHICLE)

    def _peaks(self, centres: int, least: float, boxes: int, reach: float) -> Value:
        """The box and score of each cell that reaches `least` and tops its eight neighbours, from these maps."""
        logits = self._maps[centres]
        around = op("MaxPool", stack(logits, 0 - logits, axis=0)[None], kernel_shape=[3, 3], pads=[1] * 4)[0]
        # On one flat colour every cell scores alike, and none is a peak.
        tops = (logits >= around[0]) & (logits + around[1] > ROUNDING) & (logits >= np.log(least / (1 - least)))
        cells = op("NonZero", tops, dtype=np.int64).transpose(1, 0)
        found = op("GatherND", self._maps[[centres, *range(boxes, boxes + 4)]].transpose(1, 2, 0), cells)
        pitch = STRIDE / self._scale
        centre = self._origin + (floats(cells[:, [1, 0]]) + 0.5 + found[:, 1:3] * reach) * pitch
        box = clipped(box_at(centre, exp(found[:, 3:]) * pitch), self._whole)
        return concatenate(box, sigmoid(found[:, :1]), axis=1)[area_of(box) > 0]
