"""A large photo as a quick reduced copy, and its full pixels only if something needs them."""

import time
from collections.abc import Callable
from typing import TypeAlias

from platewise.media.pixels import Pixels


class Layered:
    def __init__(self, reduced: Pixels, size: tuple[int, int], decode: Callable[[], Pixels]) -> None:
        self.reduced, self.shape = reduced, (size[1], size[0], 3)
        self._decode = decode
        self._full: Pixels | None = None
        self.seconds = 0.0
        """What decoding the full pixels took, if that was done."""

    @property
    def full(self) -> Pixels:
        if self._full is None:
            began = time.perf_counter()
            self._full = self._decode()
            self.seconds = time.perf_counter() - began
        return self._full


Picture: TypeAlias = Pixels | Layered


def in_full(picture: Picture) -> Pixels:
    return picture.full if isinstance(picture, Layered) else picture


def at_least(picture: Picture, scale: float) -> tuple[Pixels, float, float]:
    """The cheapest pixels that are `scale` times the picture's size or more, and their scale across and down."""
    if isinstance(picture, Layered) and picture.reduced.shape[1] >= scale * picture.shape[1]:
        rows, columns = picture.reduced.shape[:2]
        return picture.reduced, columns / picture.shape[1], rows / picture.shape[0]
    return in_full(picture), 1.0, 1.0
