"""Flat, clean plates in the world's common layouts, with made-up numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import cv2

from platewise.media.pixels import Pixels
from platewise.synthetic import arabic, eastern, latin, unread
from platewise.synthetic.freeform import freeform
from platewise.synthetic.lettering import filled, line, stamp
from platewise.synthetic.parts import BAND_BLUE, printed
from platewise.synthetic.typefaces import FOLDER, SHIPPED_TYPEFACES, Typefaces
from platewise.text import plain

Layout: TypeAlias = Callable[[Random, Typefaces], tuple[Pixels, str]]
"""Draws a plate, and gives the printed form of its number."""

LATIN_LAYOUTS: dict[Layout, int] = {
    latin.american: 46, latin.long: 26, latin.indian: 16, latin.south_american: 4, latin.two_rows: 8,
}  # fmt: skip
FREE_LAYOUTS: dict[Layout, int] = {freeform: 1}
EASTERN_LAYOUTS: dict[Layout, int] = {eastern.chinese: 42, eastern.korean: 58}
ARABIC_LAYOUTS: dict[Layout, int] = {arabic.egyptian: 35, arabic.iranian: 45, arabic.maghrebi: 20}
UNREAD_LAYOUTS: dict[Layout, int] = {eastern.japanese: 45, unread.thai: 40, unread.indic: 15}
"""Plates whose number holds characters that the reader lacks."""
PLAIN_TYPEFACE = FOLDER / "roadgeek" / "RG2014C.ttf"


@dataclass(frozen=True)
class RenderedPlate:
    image: Pixels
    printed: str

    @property
    def text(self) -> str:
        return plain(self.printed)


def random_plate(
    random: Random, aspect: float | None = None, typefaces: Typefaces = SHIPPED_TYPEFACES
) -> RenderedPlate:
    """A Latin plate in any layout, or in the one that suits a slot `aspect` times as wide as it is high."""
    if aspect is None:
        return plate_among(random, LATIN_LAYOUTS, typefaces)
    suited = ((1.5, latin.two_rows), (2.6, latin.american), (3.3, latin.south_american))
    layout = next((layout for widest, layout in suited if aspect < widest), latin.long)
    return plate_among(random, {layout: 1}, typefaces)


def plate_among(random: Random, layouts: dict[Layout, int], typefaces: Typefaces = SHIPPED_TYPEFACES) -> RenderedPlate:
    """A plate in one of the layouts, which are drawn by their weights."""
    plate, number = random.choices(list(layouts), list(layouts.values()))[0](random, typefaces)
    height, width = plate.shape[:2]
    if random.random() < 0.6:
        inset, light = random.randint(0, 3), plate[::8, ::8].mean() > 110
        rim = (random.randint(0, 70) if light else random.randint(170, 255),) * 3
        cv2.rectangle(plate, (inset, inset), (width - 1 - inset, height - 1 - inset), rim, random.randint(1, 2))
    if random.random() < 0.5:
        y = random.choice([0.1, 0.1, 0.12, 0.12, 0.5])
        for x in (0.22, 0.78):
            cv2.circle(plate, (int(x * width), int(y * height)), 3, (random.randint(30, 220),) * 3, cv2.FILLED)
    return RenderedPlate(plate, number)


def plain_plate(text: str) -> RenderedPlate:
    """A black-on-white European plate that holds `text`."""
    plate = filled(110, 520, (240, 243, 243))
    plate[:, :44] = BAND_BLUE
    cv2.circle(plate, (23, 34), 13, (60, 200, 220), 2, cv2.LINE_AA)
    stamp(plate, line(text, PLAIN_TYPEFACE, spacing=6, monospaced=True), (0.12, 0.1, 0.96, 0.9), (25, 25, 25))
    cv2.rectangle(plate, (1, 1), (518, 108), (25, 25, 25), 4)
    return RenderedPlate(plate, printed(text))
