"""Layouts of Chinese, Korean and Japanese plates. Places are in millimetres, after each country's standard."""

from itertools import pairwise
from random import Random
from typing import TypeAlias

import cv2
import numpy as np

from platewise.media.pixels import Pixels
from platewise.synthetic.dies import DIES
from platewise.synthetic.lettering import Colour, any_colour, filled, inked, near, solid, spell, stamp, weighted
from platewise.synthetic.parts import BAND_BLUE, emblem
from platewise.synthetic.typefaces import Pictured, Typeface, Typefaces, shipped
from platewise.vision.shapes import CHINESE_USES, KOREAN_USES, PROVINCES

Cell: TypeAlias = tuple[str, float, float, float, float]
"""A character, and its left, top, width and height."""

FONTS = shipped("eastern/*")
KOREAN_REGIONS = "서울 부산 대구 인천 광주 대전 울산 세종 경기 강원 충북 충남 전북 전남 경북 경남 제주"
JAPANESE_OFFICES = "品川 横浜 大阪 神戸 札幌 福岡 練馬 足立 千葉 大宮 広島 奈良 岐阜 仙台"
HIRAGANA = "さすせそたちつてとなにぬねのはひふほまみむめもやゆらりるろわあいうえかきくけこ"
WHITE, BLACK, YELLOW = (240, 240, 240), (25, 25, 25), (30, 190, 240)
PIXELS_TO_A_MILLIMETRE = 0.62
GAP = 21
"""Cells that stand further apart than this have a gap between them."""


def _row(text: str, left: float, top: float, width: float, height: float, step: float) -> list[Cell]:
    return [(character, left + index * step, top, width, height) for index, character in enumerate(text)]


def _blank(size: tuple[int, int], paper: Colour) -> Pixels:
    return filled(round(size[1] * PIXELS_TO_A_MILLIMETRE), round(size[0] * PIXELS_TO_A_MILLIMETRE), paper)


def _press(random: Random, plate: Pixels, cells: list[Cell], faces: tuple[Typeface, Typeface], ink: Colour) -> str:
    """Stamp the cells, Latin ones in the first face, and return their printed form."""
    height, width = (side / PIXELS_TO_A_MILLIMETRE for side in plate.shape[:2])
    latin_weight, own_weight = random.choice([-1, -1, 0, 0, 1]), random.choice([-2, -1, -1, 0, 0, 0, 1])
    lift, narrowing = random.uniform(-4, 4), random.uniform(0, 0.07)
    for character, x, y, wide, high in cells:
        face = faces[not character.isascii()]
        glyph = _glyph(face, character)
        glyph = weighted(np.pad(glyph, 2), latin_weight if character.isascii() else own_weight)
        slack = wide * narrowing
        if character == "1":
            slack = wide * (1 - min(1, glyph.shape[1] / _glyph(face, "8").shape[1])) / 2
        elif not character.isascii():
            glyph = _bent(random, glyph)
        place = (x + slack - 1, y + lift - 2, x + wide - slack + 1, y + high + lift + 2)
        stamp(plate, glyph, (place[0] / width, place[1] / height, place[2] / width, place[3] / height), ink)
    printed = cells[0][0]
    for (before, left, top, wide, high), (character, x, y, *_) in pairwise(cells):
        stacked = x == left and not (before + character).isascii()
        apart = x < left or y > top + high or x - left - wide > GAP
        printed += " " * (apart and not stacked) + character
    return printed


def _glyph(face: Typeface, character: str) -> Pixels:
    return inked(FONTS[0] if isinstance(face, Pictured) and character not in dict(face.files) else face, character)


def _bent(random: Random, glyph: Pixels) -> Pixels:
    """With its strokes moved a little, since the real dies are in none of the fonts."""
    height, width = glyph.shape
    knots = np.linspace(0, 1, 5)
    x, y = (
        np.interp(np.linspace(0, 1, side), knots, [0, *(random.gauss(knot, 0.025) for knot in knots[1:-1]), 1]) * side
        for side in (width, height)
    )
    across, down = np.meshgrid(x.astype(np.float32), y.astype(np.float32))
    return np.asarray(cv2.remap(glyph, across, down, cv2.INTER_LINEAR))


def chinese(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    def serial(pattern: str) -> str:
        return spell(random, pattern).replace("I", "1").replace("O", "0")

    head, draw = random.choice(PROVINCES) + spell(random, "A").replace("I", "A"), random.random()
    schemes = [((190, 70, 15), WHITE), ((235, 140, 40), WHITE), (YELLOW, BLACK), (BLACK, WHITE), (WHITE, BLACK)]
    paper, ink = (near(random, colour) for colour in random.choices(schemes, [50, 20, 20, 5, 5])[0])
    if random.random() < 0.3:
        # Dust and glare leave little of the colour.
        paper = tuple((value + 2 * 115) // 3 for value in paper)
    if draw < 0.1:
        plate, ink, dot = _blank((480, 140), WHITE), near(random, BLACK), (137, 70)
        plate[:] = np.linspace(any_colour(random, 215), near(random, (110, 215, 90)), len(plate))[:, None]
        tail = serial(random.choice(["D*9999", "F*9999", "99999D", "99999F"]))
        cells = _row(head, 15, 25, 44, 90, 54) + _row(tail, 161, 25, 43, 90, 52)
    else:
        tail = (
            serial(random.choice(["*****", "**999", "99*9*"]))
            if random.random() < 0.92
            else serial("*999") + random.choice(CHINESE_USES)
        )
        if draw < 0.5:
            # A motorcycle's.
            plate, dot = _blank((220, 140), paper if draw < 0.2 else near(random, YELLOW)), (110, 32)
            ink, wide = ink if draw < 0.2 else near(random, BLACK), random.uniform(36, 48)
            cells = _row(head, 97 - wide, random.uniform(10, 16), wide, random.uniform(38, 46), wide + 26)
            cells += _row(tail, 14, random.uniform(62, 68), random.uniform(31, 37), random.uniform(56, 64), 40)
        elif draw < 0.56:
            plate, ink, dot = _blank((440, 220), near(random, YELLOW)), near(random, BLACK), (220, 45)
            cells = _row(head, 110, 15, 80, 60, 140) + _row(tail, 27, 90, 65, 110, 80)
        else:
            plate, dot = _blank((440, 140), paper), (134, 70)
            cells = _row(head, 15, 25, 45, 90, 57) + _row(tail, 151, 25, 45, 90, 57)
    cv2.circle(plate, [round(value * PIXELS_TO_A_MILLIMETRE) for value in dot], 3, ink, cv2.FILLED)
    if random.random() < 0.7:
        cv2.rectangle(plate, (2, 2), (plate.shape[1] - 3, plate.shape[0] - 3), ink, random.randint(1, 3))
    latin = random.choice(DIES if random.random() < 0.75 else typefaces.narrow)
    return plate, _press(random, plate, cells, (latin, random.choice(FONTS)), ink)


def korean(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    kind, use, serial = spell(random, "99"), random.choice(KOREAN_USES), spell(random, "9999")
    region, draw = random.choice(KOREAN_REGIONS.split()), random.random()
    paper, ink, green = (
        near(random, WHITE),
        near(random, BLACK),
        near(random, random.choice([(80, 120, 30), (50, 140, 90)])),
    )
    if draw < 0.14:
        plate = _blank((520, 110), paper if random.random() < 0.85 else near(random, (235, 200, 140)))
        cells = _row(kind, 48, 14, 48, 82, 56) + _row(use, 164, 20, 54, 70, 0) + _row(serial, 256, 14, 48, 82, 56)
    elif draw < 0.28:
        plate, banded = _blank((520, 110), paper), random.random() < 0.5
        if banded:
            plate[:, :32] = near(random, BAND_BLUE)
            emblem(random, plate, 0.05, 0.3, (0.03, 0.15))
        left, step = (66, 50) if banded else (30, 55)
        cells = _row(kind + spell(random, "9"), left, 14, step - 7, 82, step)
        cells += _row(use, left + 3 * step + 2, 20, 52, 70, 0) + _row(serial, left + 3 * step + 78, 14, 46, 82, step)
    elif draw < 0.36:
        plate, top = _blank((335, 155), paper), random.uniform(40, 52)
        cells = _row(kind, 9, top, 39, 83, 45) + _row(use, 99, top + 8, 43, 66, 0) + _row(serial, 148, top, 39, 83, 45)
    elif draw < 0.55:
        plate, ink = _blank((335, 170), green), near(random, WHITE)
        cells = _row(kind, 82, 13, 50, 45, 56) + _row(use, 198, 13, 54, 45, 0) + _row(serial, 16, 68, 68, 90, 78)
    elif draw < 0.94:
        if random.random() < 0.5:
            plate, ink = _blank((335, 170), green), near(random, WHITE)
        else:
            plate, use = _blank((335, 170), near(random, YELLOW)), random.choice("바사아자배")
        cells = _row(region, 78, 12, 42, 44, 47) + _row(kind[random.random() < 0.1 :], 180, 12, 35, 44, 41)
        cells += _row(use, 14, 68, 60, random.uniform(58, 85), 0) + _row(serial, 88, 66, 52, 92, 60)
    else:
        plate, use = _blank((520, 110), near(random, YELLOW)), random.choice("바사아자배")
        cells = [(region[0], 32, 14, 48, 39), (region[1], 32, 57, 48, 39), *_row(kind, 90, 14, 48, 82, 55)]
        cells += _row(use, 204, 18, 56, 74, 0) + _row(serial, 272, 14, 48, 82, 55)
    if 0.36 <= draw < 0.94:
        # Two large bolts flank the top row.
        for x in (0.19, 0.81):
            cv2.circle(
                plate, (round(x * plate.shape[1]), 16), random.randint(5, 8), near(random, (140, 170, 150)), cv2.FILLED
            )
    digits = random.choice(typefaces.korean if typefaces.korean and random.random() < 0.5 else DIES)
    letters = random.choice(typefaces.korean if typefaces.korean and random.random() < 0.55 else FONTS)
    return plate, _press(random, plate, cells, (digits, letters), ink)


def japanese(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    """The reader lacks these characters. It sees such plates so that it does not give their digits as the whole."""
    green = (60, 90, 20)
    ink: Colour
    paper, ink = random.choice([(WHITE, green)] * 3 + [(YELLOW, BLACK), (green, WHITE), (BLACK, YELLOW)])
    plate, ink, serial = _blank((330, 165), near(random, paper)), near(random, ink), spell(random, "9999")
    cells = _row(random.choice(JAPANESE_OFFICES.split()), 75, 15, 40, 40, 44)
    cells += _row(spell(random, random.choice(["99", "999", "999"])), 170, 15, 26, 40, 30)
    cells += _row(random.choice(HIRAGANA), 18, 90, 40, 42, 0) + _row(serial[2:], 215, 70, 42, 80, 55)
    if random.random() < 0.75:
        cells += _row(serial[:2], 78, 70, 42, 80, 55)
    solid(plate, (0.56, 0.63, 0.62, 0.7), ink)
    return plate, _press(random, plate, cells, (random.choice(DIES), random.choice(FONTS)), ink)
