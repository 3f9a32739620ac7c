"""Whether something stands in front of one end of a plate."""

import numpy as np

from platewise.geometry import Floats, quad_of, sides
from platewise.media.layered import Picture
from platewise.media.sampling import flatten

ROWS, COLUMN, REACH = 44, 1 / 45, 0.5
"""A column's width, and how far a post must run above and below the plate, are shares of the plate's length."""
LEANS = np.tan(np.radians(np.arange(-15, 16, 3)))
BAND = np.arange(-8, 6)
"""The columns searched for a post's edge, counted outwards from the plate's end. Corners often overshoot onto it."""
CLEAR_OF_THE_PLATE = 0.6
"""In the plate's heights from its middle: where the rows above and below it begin."""
STANDS_OUT = 4.5
"""The step at a post's edge, over its own unevenness. Of 2,775 whole plates in training photos, 4 reach it."""


def ends_at_a_post(frame: Picture, quad: Floats) -> bool:
    """Whether one end of the plate meets something upright and of one colour, which runs on above and below it."""
    length, height = sides(quad)
    half = height / 2 + REACH * length
    down = np.linspace(-half, half, 2 * ROWS + 1)[1::2]
    # For each lean, row and column of the band, the column of a straight view that it falls in.
    columns = np.rint(LEANS[:, None, None] * down[:, None] / (COLUMN * length)).astype(int) + BAND
    side = int(abs(columns).max()) + 1
    for outwards, end in ((-1, quad[[0, 3]]), (1, quad[[1, 2]])):
        x, y = end.mean(0).tolist()
        across = outwards * (side + 0.5) * COLUMN * length
        view = flatten(frame, quad_of((x - across, y - half, x + across, y + half)), (2 * side + 1, ROWS))
        rows = np.flatnonzero((y + down > 0) & (y + down < frame.shape[0]))
        above_and_below = (way * down[rows] > CLEAR_OF_THE_PLATE * height for way in (-1, 1))
        if not (parts := [part for part in above_and_below if part.sum() > 2]):
            continue
        # Colour, lean, column of the band, row.
        bands = view.transpose(2, 0, 1)[:, rows, side + columns[:, rows].transpose(0, 2, 1)].astype(np.float32, "C")
        bands = (bands[:, :, 1:] + bands[:, :, :-1]) / 2
        inner, outer = bands[:, :, :-4], bands[:, :, 4:]
        steps = abs(outer - inner).max(0)
        unevenness = abs(outer - outer.mean(3, keepdims=True)).max(0).mean(2)
        if (np.min([steps[..., part].mean(2) for part in parts], 0) > STANDS_OUT * (unevenness + 1)).any():
            return True
    return False
