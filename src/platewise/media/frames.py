"""A decoded frame as a player would show it: upright, with square pixels, and from one moment."""

from functools import cached_property
from threading import local

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from platewise.geometry import Size
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.media.pixels import Pixels

THUMBNAIL = (320, 180)


class _Converters(local):
    """Setting one up is slow, and two threads must not use it at once."""

    def __init__(self) -> None:
        self.colour, self.grey, self.cells = VideoReformatter(), VideoReformatter(), VideoReformatter()


_converters = _Converters()


class Frame:
    """One decoded frame. It becomes pixels only when asked, because most frames are skipped.

    `aspect` is a stored pixel's width over its height. `further` is applied after the frame's own display matrix.
    """

    def __init__(self, stored: av.VideoFrame, at: float, aspect: float = 1.0, further: Orientation = UPRIGHT) -> None:
        self.stored, self.time, self._aspect, self._further = stored, at, aspect, further
        self._pixels: Pixels | None = None

    @classmethod
    def of(cls, pixels: Pixels, at: float, further: Orientation = UPRIGHT) -> "Frame":
        """A still picture as a frame."""
        return cls(av.VideoFrame.from_ndarray(pixels, "bgr24"), at, further=further)

    @cached_property
    def orientation(self) -> Orientation:
        """From the stored frame to the upright one."""
        matrix = display_matrix(self.stored)
        return (Orientation.of_matrix(matrix) if matrix else UPRIGHT).then(self._further)

    @property
    def size(self) -> Size:
        """Width and height, upright."""
        return self.orientation.size(self._squared)

    @property
    def _squared(self) -> Size:
        # The short side of a pixel is stretched, so that no detail is lost.
        return round(self.stored.width * max(self._aspect, 1)), round(self.stored.height / min(self._aspect, 1))

    @property
    def pixels(self) -> Pixels:
        if self._pixels is None:
            converted = _converters.colour.reformat(self.stored, format="bgr24", threads=1)
            pixels = np.asarray(converted.to_ndarray(), np.uint8)
            if self.stored.interlaced_frame:
                # The odd rows were taken at another moment, and comb whatever moves.
                pixels = pixels[::2]
            if pixels.shape[1::-1] != self._squared:
                pixels = np.asarray(cv2.resize(pixels, self._squared), np.uint8)
            self._pixels = self.orientation.apply(pixels)
        return self._pixels

    def thumbnail(self) -> Pixels:
        """The frame in grey, upright and squeezed to `THUMBNAIL`, at a tenth of the cost of `pixels`."""
        width, height = self.orientation.size(THUMBNAIL)
        small = _converters.grey.reformat(self.stored, width, height, "gray", interpolation="POINT", threads=1)
        return self.orientation.apply(np.asarray(small.to_ndarray(), np.uint8))

    def cells(self, side: int) -> Pixels:
        """The mean grey of each square of `side` pixels, as the frame is stored."""
        width, height = -(-self.stored.width // side), -(-self.stored.height // side)
        small = _converters.cells.reformat(self.stored, width, height, "gray", interpolation="AREA", threads=1)
        return np.asarray(small.to_ndarray(), np.uint8)


def display_matrix(frame: av.VideoFrame) -> list[int] | None:
    # `frame.side_data` would tie the frame into a cycle, and keep its pixels until the next collection.
    tag = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    return list(np.frombuffer(bytes(tag), np.int32).tolist()) if tag else None
