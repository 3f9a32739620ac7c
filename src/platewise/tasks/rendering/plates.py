"""Flat, clean plates in the world's common layouts, with made-up numbers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from platewise.media.pixels import Pixels
from platewise.tasks.rendering.lettering import FONTS, Colour, any_colour, filled, fonts_named, line, spell, stamp

BAND_BLUE = (160, 60, 10)
NARROW = fonts_named(
    "alumni-sans", "antonio", "barlow-condensed", "bebas-neue", "big-shoulders-display", "league-gothic",
    "opendin", "oswald", "roadgeek", "routed-gothic", "saira-extra-condensed", "teko",
)  # fmt: skip
FE_SCHRIFT = fonts_named("gl-nummernschild")
WIDE = FE_SCHRIFT * 3 + fonts_named("barlow-condensed", "opendin", "overpass", "routed-gothic")

# In a pattern, # marks the place of a seal or an emblem, and ^ stacks the next two characters.
AMERICAN = (
    "9AAA999", "AAA 9999", "AAA-9999", "AAA#9999", "999 AAA", "AAA 999", "999#AAA", "AAA#999", "AA9 A9A",
    "AA9#A9A", "9AA 999", "AA 99999", "A99 AAA", "999 999", "999 9999", "AA-9999", "9A 9999A", "A99-99A",
    "*** ***", "***#***", "******", "*******", "AAAAAA", "AAAAAAA", "AAAA", "*****", "**** ****",
    "^AA9999", "9^AA9999", "^AA99999", "99999^AA",
)  # fmt: skip
LONG = (
    "AA#AA 9999", "A#AA 999", "AAA#A 99", "AA-999-AA", "AA99 AAA", "9999 AAA", "99-AAA-9", "AA-99-AA",
    "AA#999AA", "9A9#9999", "AA 9999A", "AAA 99999", "9-AAA-999", "AAA 999", "AA 99 AAA", "99 AA 9999",
    "AA 99 AA 9999", "AA99AA9999", "AA 9A AA 9999", "AA 9999 AA", "** *****", "*******",
    "AA19 AAA", "AA91 AAA", "A19 AAA", "AA1A9999",
)  # fmt: skip
SOUTH_AMERICAN = ("AAA-9999", "AAA9A99", "AA 999 AA", "AAA 999", "AAAA 99")
TWO_ROWS = (
    ("99-A9", "999.99"), ("99-A9", "9999"), ("99A", "999.99"), ("AAA", "9999"), ("AAA", "9A99"),
    ("AA", "AA 999"), ("AA 99", "AA 9999"), ("AA99A", "A9999"), ("AA99", "AAA"), ("***", "****"),
)  # fmt: skip


@dataclass(frozen=True)
class RenderedPlate:
    image: Pixels
    text: str


def _colours(random: Random) -> tuple[Colour, Colour]:
    """Paper and ink."""
    dark = any_colour(random, 0, 45) if random.random() < 0.65 else any_colour(random, 0, 120)
    yellow = (random.randint(0, 90), random.randint(165, 225), random.randint(225, 255))
    white = any_colour(random, 228, 255)
    deep = random.choice([(140, 50, 10), (25, 25, 25), (50, 105, 15), (30, 25, 160), any_colour(random, 0, 110)])
    schemes = [(white, dark), (white, deep), (yellow, dark), (any_colour(random, 150), dark), (deep, white)]
    return random.choices([*schemes, (deep, yellow)], [45, 18, 12, 11, 9, 5])[0]


def _small_print(random: Random, plate: Pixels, rows: tuple[float, float], ink: Colour) -> None:
    """A state's name, a motto or a dealer: text that is no part of the number."""
    words = " ".join(spell(random, "A" * random.randint(3, 9)) for _ in range(random.randint(1, 3)))
    half = min(0.42, len(words) * random.uniform(0.018, 0.035))
    mask = line(words.title() if random.random() < 0.4 else words, random.choice(FONTS))
    stamp(plate, mask, (0.5 - half, rows[0], 0.5 + half, rows[1]), ink)


def _emblem(random: Random, plate: Pixels, x: float, y: float, reach: tuple[float, float]) -> None:
    height, width = plate.shape[:2]
    for _ in range(random.randint(1, 3)):
        angles = sorted(random.uniform(0, 6.28) for _ in range(random.randint(6, 12)))
        radii = np.array([[random.uniform(0.5, 1)] for _ in angles])
        outline = (np.c_[np.cos(angles), np.sin(angles)] * radii * reach + (x, y)) * (width, height)
        cv2.fillPoly(plate, [outline.astype(np.int32)], any_colour(random), cv2.LINE_AA)


def _number(
    random: Random, plate: Pixels, text: str, place: tuple[float, float, float, float], font: Path, ink: Colour
) -> None:
    """Stamp a row of the number, embossed on some plates."""
    style = {"spacing": random.randint(0, 7), "weight": random.choice([-1, 0, 0, 0, 1, 2])}
    monospaced = random.random() < 0.7

    def row(part: str) -> Pixels:
        before, stacks, after = part.partition("^")
        if not stacks:
            return line(part, font, monospaced=monospaced, **style)
        pair = [cv2.resize(row(c), (22, 34), interpolation=cv2.INTER_AREA) for c in after[:2]]
        return np.hstack([row(before), np.vstack(pair), row(after[2:])])

    parts = [row(part) for part in text.split("#")]
    gap = np.zeros((parts[0].shape[0], random.randint(22, 44)), np.uint8)
    mask = np.hstack([parts[0], gap, parts[1]]) if len(parts) > 1 else parts[0]
    x1, y1, x2, y2 = place
    if len(parts) > 1:
        unit = (x2 - x1) / mask.shape[1]
        middle = x1 + (parts[0].shape[1] + gap.shape[1] / 2) * unit
        _emblem(random, plate, middle, (y1 + y2) / 2, (gap.shape[1] * unit / 2, random.uniform(0.1, 0.3)))
    if random.random() < 0.4:
        dx, dy = random.uniform(-0.006, 0.006), random.uniform(-0.015, 0.015)
        stamp(plate, mask, (x1 + dx, y1 + dy, x2 + dx, y2 + dy), (random.randint(60, 255),) * 3)
    stamp(plate, mask, place, ink)


def _scenery(random: Random, plate: Pixels) -> Pixels:
    """A tinted sky and shapes behind the number, as on state designs."""
    picture = np.array([[any_colour(random) for _ in range(2)] for _ in range(4)], np.uint8)
    picture = np.asarray(cv2.resize(picture, plate.shape[1::-1], interpolation=cv2.INTER_CUBIC))
    for _ in range(random.randint(0, 5)):
        _emblem(
            random, picture, random.random(), random.random(), (random.uniform(0.05, 0.4), random.uniform(0.1, 0.5))
        )
    strength = random.uniform(0.1, 0.45)
    return np.asarray(cv2.addWeighted(plate, 1 - strength, picture, strength, 0))


def _american(random: Random, paper: Colour, ink: Colour) -> tuple[Pixels, str]:
    plate = filled(112, 224, paper)
    if random.random() < 0.6:
        plate = _scenery(random, plate)
    text = spell(random, random.choice(AMERICAN))
    half, middle = min(random.uniform(0.42, 0.47), len(text) * random.uniform(0.06, 0.072)), 0.5
    if random.random() < 0.2 and len(text) < 8:
        half, side = min(half, 0.35), random.choice([1, 1, -1])
        middle += side * (0.46 - half)
        _emblem(random, plate, 0.5 - side * 0.37, 0.52, (0.09, random.uniform(0.15, 0.3)))
    _small_print(random, plate, (0.05, random.uniform(0.18, 0.26)), random.choice([ink, any_colour(random)]))
    if random.random() < 0.7:
        _small_print(random, plate, (random.uniform(0.82, 0.86), 0.96), ink)
    for x in (0.03, 0.84):
        if random.random() < 0.55:
            y = random.choice([0.05, 0.05, 0.81])
            stamp(plate, np.full((1, 1), 255, np.uint8), (x, y, x + 0.13, y + 0.16), any_colour(random))
            tag = line(spell(random, random.choice(["99", "AAA"])), random.choice(FONTS))
            stamp(plate, tag, (x + 0.01, y + 0.01, x + 0.12, y + 0.15), any_colour(random))
    rows = random.uniform(0.22, 0.3), random.uniform(0.79, 0.87)
    _number(random, plate, text, (middle - half, rows[0], middle + half, rows[1]), random.choice(NARROW), ink)
    if random.random() < 0.35:
        frame = random.choice([(20, 20, 20), (30, 30, 30), (200, 200, 200), any_colour(random)])
        cv2.rectangle(plate, (0, 0), (223, 111), frame, random.randint(5, 13))
        for top, bottom in ((0.0, random.uniform(0.1, 0.2)), (random.uniform(0.82, 0.88), 1.0)):
            if random.random() < 0.65:
                cv2.rectangle(plate, (18, int(top * 112)), (206, int(bottom * 112)), frame, cv2.FILLED)
                _small_print(random, plate, (top + 0.01, bottom - 0.01), tuple(255 - v for v in frame))
    return plate, text


def _long(random: Random, paper: Colour, ink: Colour) -> tuple[Pixels, str]:
    plate = filled(60, random.randint(230, 284), paper)
    text = spell(random, random.choice(LONG))
    left, right = random.uniform(0.02, 0.07), random.uniform(0.93, 0.98)
    if random.random() < 0.7:
        band = random.uniform(0.07, 0.1)
        plate[:, : int(band * plate.shape[1])] = BAND_BLUE
        cv2.circle(plate, (int(band * plate.shape[1] / 2), 18), 6, (60, 200, 220), 1, cv2.LINE_AA)
        country = line(spell(random, "A" * random.randint(1, 2)), random.choice(WIDE))
        stamp(plate, country, (0.015, 0.6, band - 0.012, 0.92), (240, 240, 240))
        left += band - 0.01
        if random.random() < 0.2:
            plate[:, -int(band * plate.shape[1]) :] = BAND_BLUE
            right -= band - 0.01
    slack = max(0.0, right - left - len(text) * 0.11) / 2
    margin = random.uniform(0.03, 0.17)
    font = random.choice(WIDE if random.random() < 0.7 else FONTS)
    # British plates draw 1 as a plain bar. They keep I out of their numbers, so the digits beside it tell.
    drawn = re.sub(r"1(?=\d)|(?<=\d)1", "I", text) if font not in FE_SCHRIFT and random.random() < 0.4 else text
    _number(random, plate, drawn, (left + slack, margin, right - slack, 1 - margin), font, ink)
    return plate, text


def _south_american(random: Random, paper: Colour, ink: Colour) -> tuple[Pixels, str]:
    plate = filled(80, 246, paper)
    banded = random.random() < 0.4
    if banded:
        plate[:19] = BAND_BLUE
    _small_print(random, plate, (0.05, 0.22), (240, 240, 240) if banded else ink)
    text = spell(random, random.choice(SOUTH_AMERICAN))
    margin = random.uniform(0.04, 0.1)
    _number(random, plate, text, (margin, random.uniform(0.25, 0.32), 1 - margin, 0.93), random.choice(WIDE), ink)
    return plate, text


def _two_rows(random: Random, paper: Colour, ink: Colour) -> tuple[Pixels, str]:
    plate = filled(120, random.randint(135, 215), paper)
    rows = [spell(random, pattern) for pattern in random.choice(TWO_ROWS)]
    font = random.choice(WIDE if random.random() < 0.6 else FONTS)
    unit, top = random.uniform(0.4, 0.46) / max(map(len, rows)), random.uniform(0.03, 0.1)
    for text, (y1, y2) in zip(rows, ((top, 0.5), (0.51, 0.97)), strict=True):
        _number(random, plate, text, (0.5 - unit * len(text), y1, 0.5 + unit * len(text), y2), font, ink)
    return plate, "".join(rows)


LAYOUTS: dict[Callable[[Random, Colour, Colour], tuple[Pixels, str]], int] = {
    _american: 52, _long: 28, _south_american: 8, _two_rows: 12,
}  # fmt: skip


def random_plate(random: Random, aspect: float | None = None) -> RenderedPlate:
    """A plate in any layout, or in the one that suits a slot `aspect` times as wide as it is high."""
    if aspect is None:
        layout = random.choices(list(LAYOUTS), list(LAYOUTS.values()))[0]
    else:
        layout = (
            _two_rows if aspect < 1.5 else _american if aspect < 2.6 else _south_american if aspect < 3.3 else _long
        )
    paper, ink = _colours(random)
    plate, text = layout(random, paper, ink)
    height, width = plate.shape[:2]
    if random.random() < 0.6:
        inset = random.randint(0, 3)
        cv2.rectangle(plate, (inset, inset), (width - 1 - inset, height - 1 - inset), ink, random.randint(1, 2))
    if random.random() < 0.5:
        y = random.choice([0.12, 0.12, 0.5])
        for x in (0.22, 0.78):
            cv2.circle(plate, (int(x * width), int(y * height)), 3, (random.randint(30, 220),) * 3, cv2.FILLED)
    return RenderedPlate(plate, "".join(filter(str.isalnum, text)))


def plain_plate(text: str) -> RenderedPlate:
    """A black-on-white European plate that holds `text`."""
    plate = filled(110, 520, (240, 243, 243))
    plate[:, :44] = BAND_BLUE
    cv2.circle(plate, (23, 34), 13, (60, 200, 220), 2, cv2.LINE_AA)
    stamp(plate, line(text, FE_SCHRIFT[1], spacing=3), (0.12, 0.1, 0.96, 0.9), (25, 25, 25))
    cv2.rectangle(plate, (1, 1), (518, 108), (25, 25, 25), 4)
    return RenderedPlate(plate, "".join(filter(str.isalnum, text)))
