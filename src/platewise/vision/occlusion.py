"""Whether something stands in front of one end of a plate."""

import numpy as np
from numpy.typing import NDArray

from platewise.geometry import Floats, quad_of, sides
from platewise.media.layered import Picture
from platewise.media.sampling import flatten

ROWS, COLUMN, REACH = 44, 1 / 45, 0.5
"""A column's width, and how far a post must run above and below the plate, are shares of the plate's length."""
LEANS = np.tan(np.radians(np.arange(-15, 16, 3)))
BAND = np.arange(-8, 6)
"""The columns searched for a post's edge, counted outwards from the plate's end. Corners often overshoot onto it."""
ABOVE_AND_BELOW = np.array([[-1], [1]])
CLEAR_OF_THE_PLATE = 0.6
"""In the plate's heights from its middle: where the rows above and below it begin."""
STANDS_OUT = 4.5
"""The step at a post's edge, over its own unevenness. Of 2,775 whole plates in training photos, 4 reach it."""


def ends_at_a_post(frame: Picture, quad: Floats) -> bool:
    """Whether one end of the plate meets something upright and of one colour, which runs on above and below it."""
    length, height = sides(quad)
    half = height / 2 + REACH * length
    down = np.linspace(-half, half, 2 * ROWS + 1)[1::2]
    # For each column of the band, lean and row, the pixel of a straight view that it falls in.
    columns = np.rint(LEANS[:, None] * down / (COLUMN * length)).astype(int) + BAND[:, None, None]
    side = int(abs(columns).max()) + 1
    pixels = columns + (side + np.arange(ROWS) * (2 * side + 1))
    for outwards, end in ((-1, quad[[0, 3]]), (1, quad[[1, 2]])):
        x, y = end.mean(0).tolist()
        across = outwards * (side + 0.5) * COLUMN * length
        view = flatten(frame, quad_of((x - across, y - half, x + across, y + half)), (2 * side + 1, ROWS))
        shown = (y + down > 0) & (y + down < frame.shape[0])
        parts = shown & (down * ABOVE_AND_BELOW > CLEAR_OF_THE_PLATE * height)
        if not len(parts := parts[parts.sum(1) > 2]):
            continue
        # Colour, column of the band, lean, row. Means over rows are products, which are several times as quick.
        bands = view.reshape(-1, 3).T.astype(np.float32, "C").take(pixels, 1)
        bands = (bands[:, 1:] + bands[:, :-1]) / 2
        inner, outer, over_rows = bands[:, :-4], bands[:, 4:], _shares(shown)
        steps = (abs(outer - inner).max(0).reshape(-1, ROWS) @ _shares(parts).T).min(1)
        # Unevenness can only raise the bar.
        if (outer := outer.reshape(3, -1, ROWS)[:, steps > STANDS_OUT]).size:
            unevenness = abs(outer - (outer @ over_rows)[..., None]).max(0) @ over_rows
            if (steps[steps > STANDS_OUT] > STANDS_OUT * (unevenness + 1)).any():
                return True
    return False


def _shares(chosen: NDArray[np.bool_]) -> Floats:
    return np.asarray(chosen / chosen.sum(-1, keepdims=True), np.float32)
