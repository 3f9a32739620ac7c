"""Gerber and Chung's classifiers: a fixed filter, subsampling, and a perceptron slid over the result."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from platewise.geometry import Floats, Size
from platewise.media.pixels import Pixels
from platewise.results import Box


def _sobel(grey: Pixels) -> list[Floats]:
    blurred = cv2.GaussianBlur(grey, (3, 3), 0)
    # Every other row and column: the cells average 64 of them still.
    across, down = (
        cv2.Sobel(blurred, cv2.CV_16S, *way, ksize=5)[::2, ::2].astype(np.float32) for way in ((1, 0), (0, 1))
    )
    return [np.asarray(np.sqrt(across * across + down * down), np.float32)]


def _laplacian(size: int, signed: bool) -> Callable[[Pixels], list[Floats]]:
    def apply(grey: Pixels) -> list[Floats]:
        edges = np.asarray(cv2.Laplacian(cv2.GaussianBlur(grey, (3, 3), 0), cv2.CV_32F, ksize=size))
        return [np.asarray(edges if signed else np.abs(edges), np.float32)]

    return apply


def _laplacian_and_more(grey: Pixels) -> list[Floats]:
    """Also which way edges run, and what is lighter than its surroundings: all that a tiny plate has left."""
    across, down = (np.abs(np.asarray(cv2.Sobel(grey, cv2.CV_32F, *way))) for way in ((1, 0), (0, 1)))
    lighter = grey.astype(np.float32) - cv2.blur(grey, (61, 41))
    return [*_laplacian(5, signed=False)(grey), across - down, lighter]


@dataclass(frozen=True)
class Classifier:
    name: str
    filters: Callable[[Pixels], list[Floats]]
    floors: tuple[float, ...]
    """For each filter, the response of a flat but noisy picture."""
    window: Size
    step: int
    """In pixels, as the window is."""
    cell: float
    """Pixels that are averaged into one input."""
    hidden: int
    outputs: int = 1

    @property
    def kernel(self) -> Size:
        return round(self.window[0] / self.cell), round(self.window[1] / self.cell)

    @property
    def stride(self) -> int:
        return round(self.step / self.cell)

    def fitted(self, width: float, height: float) -> Size:
        """The nearest size that is whole steps, and holds a window."""
        across, down = (
            max(round(side / self.step) * self.step, least)
            for side, least in zip((width, height), self.window, strict=True)
        )
        return across, down

    def inputs(self, grey: Pixels) -> Pixels:
        """Rows x columns x filters. Each filter is divided by its local strength, so that light does not matter."""
        size = round(grey.shape[1] / self.cell), round(grey.shape[0] / self.cell)
        maps = []
        for response, floor in zip(self.filters(grey), self.floors, strict=True):
            small = cv2.resize(response, size, interpolation=cv2.INTER_AREA)
            strength = cv2.blur(np.abs(small), (self.kernel[0] | 1, self.kernel[1] | 1)) + floor
            maps.append(small / strength * 32 + 128)
        return np.dstack(maps).clip(0, 255).astype(np.uint8)

    def centres(self, rows: int, columns: int) -> tuple[Floats, Floats]:
        """The x and the y of every window's centre, in pixels."""
        x, y = (
            np.arange(n, dtype=np.float32) * self.step + side / 2
            for n, side in zip((columns, rows), self.window, strict=True)
        )
        return x[None], y[:, None]

    def box(self, row: int, column: int) -> Box:
        x, y = column * self.step, row * self.step
        return Box(x, y, x + self.window[0], y + self.window[1])


CARS = Classifier("cars", _sobel, (100,), (320, 240), step=16, cell=16, hidden=10)
PUBLISHED_PLATES = Classifier(
    "published-plates", _laplacian(5, signed=False), (20,), (100, 40), step=5, cell=5, hidden=10
)
PLATES = Classifier("plates", _laplacian_and_more, (20, 6, 5), (100, 60), step=5, cell=2.5, hidden=48, outputs=5)
"""Its further outputs are the plate's offset from the window's centre, and its log size, in windows."""
DIGITS = Classifier("digits", _laplacian(7, signed=True), (300,), (18, 24), step=2, cell=2, hidden=30, outputs=10)
PLATE_SIZES = (26, 42)
"""The sizes, in the window's pixels, of the plates that `PLATES` finds."""


def size_of(plate: Box) -> float:
    """The side of a square of the same area. Long plates and tall ones are alike in this, as they are not in width."""
    return float(plate.area**0.5)
