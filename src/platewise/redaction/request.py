"""What a user asks of redaction, checked before any work."""

import math
import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from platewise.errors import UsageError, checked, checked_path, listed
from platewise.geometry import Size, bounds, quad_of
from platewise.passes.areas import Area, AreaInput
from platewise.redaction.covers import STYLES, Style
from platewise.redaction.faces import FaceFinder
from platewise.redaction.places import Kind, Place
from platewise.results import Box
from platewise.text import comparable, plain
from platewise.vision.recognizer import PUBLISHED, Recognizer


@dataclass(frozen=True)
class Cover:
    """An area that the user wants hidden, between two times in seconds."""

    area: Area
    start: float = 0.0
    end: float = math.inf

    @classmethod
    def parse(cls, given: AreaInput) -> "Cover":
        """An area, which in a string may be followed by `@START-END`."""
        if not isinstance(given, str) or "@" not in given:
            return cls(Area.parse(given))
        area, _, times = given.partition("@")
        span = re.fullmatch(r"\s*(\d+\.?\d*)\s*-\s*(\d+\.?\d*)\s*", times)
        if not span or float(span[1]) > float(span[2]):
            raise UsageError(f"{given!r}: after @, give the first and last second, such as @3.5-6")
        return cls(Area.parse(area), float(span[1]), float(span[2]))

    def place(self, size: Size, times: Sequence[float]) -> Place:
        """`times` are those of the frames, each of which is on screen until the next."""
        first, last = max(0, bisect_left(times, self.start) - 1), max(0, bisect_right(times, self.end) - 1)
        frames = np.unique(np.array([first, last], np.int32))
        quad = quad_of(bounds(self.area.outline(size)).clipped(Box(0, 0, *size)))
        return Place(Kind.AREA, frames, np.stack([quad] * len(frames)), best=first)


@dataclass(frozen=True)
class Request:
    covers: list[Cover]
    keep: frozenset[str]
    """Comparable texts."""
    style: Style
    faces: FaceFinder | None

    @classmethod
    def parse(
        cls, recognizer: Recognizer, covers: Iterable[AreaInput] = (), keep: Iterable[str] = (), style: Style = "blank",
        faces: str | os.PathLike[str] | None = None,
    ) -> "Request":  # fmt: skip
        if (engine := recognizer.setup.engine) in PUBLISHED:
            raise UsageError(f"the {engine} engine misses too many plates for redaction: use the cascade")
        if style not in STYLES:
            raise UsageError(f"unknown style {style!r}: use {' or '.join(STYLES)}")
        typed = [checked(plate, str, "each plate to keep") for plate in listed(keep, "keep")]
        for plate in typed:
            if not plain(plate) or re.search(r"[?*,;]", plate):
                raise UsageError(f"cannot keep {plate!r}: give one whole plate each time, with no ? or *")
        areas = [Cover.parse(cover) for cover in listed(covers, "covers")]
        finder = None if faces is None else FaceFinder(checked_path(faces, "faces"))
        return cls(areas, frozenset(comparable(plain(plate)) for plate in typed), style, finder)

    def check_fit(self, size: Size, seconds: float) -> None:
        """Refuse a cover that would hide nothing of a video: now, and not after an hour's search."""
        self.areas(size)
        for cover in self.covers:
            if cover.start > seconds:
                raise UsageError(f"a cover starts at {cover.start:g} seconds, and the video lasts only {seconds:.1f}")

    def areas(self, size: Size, times: Sequence[float] = (0.0,)) -> list[Place]:
        return [cover.place(size, times) for cover in self.covers]
