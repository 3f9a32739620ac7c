"""Whether something stands in front of one end of a plate."""

import numpy as np

from platewise.exporting.graph.arrays import absolute, concatenate, floats, integers, maximum, minimum, rounded
from platewise.exporting.graph.geometry import frame_of, quad_of, sides
from platewise.exporting.graph.sampling import flatten
from platewise.exporting.graph.tracing import Operand, Value, loop, value
from platewise.vision.occlusion import ABOVE_AND_BELOW, BAND, CLEAR_OF_THE_PLATE, COLUMN, LEANS, REACH, ROWS, STANDS_OUT

SIDE = 32
"""Columns to each side of the plate's end: enough for the steepest lean beside a plate twice as high as long."""


def ends_at_a_post(frame: Value, quad: Value) -> Value:
    """Whether one end of the plate meets something upright and of one colour, which runs on above and below it."""
    length, height = sides(quad)[0], sides(quad)[1]
    half = height / 2 + REACH * length
    down = half * np.linspace(-1, 1, 2 * ROWS + 1)[1::2]
    # For each lean, column of the band and row, the pixel of a straight view that it falls in.
    columns = rounded(LEANS[:, None, None] * down / (COLUMN * length)) + (BAND[:, None] + SIDE)
    pixels = integers(minimum(maximum(columns, 0), 2 * SIDE)) + np.arange(ROWS) * (2 * SIDE + 1)

    def at_end(step: Value, _: Value) -> list[Operand]:
        end = quad[value([[0, 3], [1, 2]])[step]].mean(0)
        reach = concatenate((floats(2 * step - 1) * (SIDE + 0.5) * COLUMN * length)[None], half[None])
        view = flatten(frame, quad_of(concatenate(end - reach, end + reach)), (2 * SIDE + 1, ROWS))
        shown = (end[1] + down > 0) & (end[1] + down < frame_of(frame)[3])
        bands = floats(view.reshape(-1, 3)[pixels]).transpose(3, 0, 1, 2)
        bands = (bands[:, :, 1:] + bands[:, :, :-1]) / 2
        inner, outer = bands[:, :, :-4], bands[:, :, 4:]
        weights = floats(shown) / maximum(shown.sum(), 1)
        unevenness = absolute(outer - (outer @ weights)[..., None]).max(0) @ weights
        # Above the plate and below it. The edge must stand out in each that the picture shows.
        parts = floats(shown & (down * ABOVE_AND_BELOW > CLEAR_OF_THE_PLATE * height))
        judged = parts.sum(1) > 2
        steps = absolute(outer - inner).max(0) @ (parts / maximum(parts.sum(1), 1)[:, None]).transpose(1, 0)
        faint = (steps <= STANDS_OUT * (unevenness[..., None] + 1)) & judged
        found = judged.any() & (~faint.any(2)).reshape(-1).any()
        return [~found, found]

    return loop(2, at_end, False)[0]
