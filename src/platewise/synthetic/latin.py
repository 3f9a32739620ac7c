"""Layouts of plates in Latin letters. Each gives a picture and the printed form of its number."""

import re
from random import Random

import cv2

from platewise.media.pixels import Pixels
from platewise.synthetic.lettering import any_colour, filled, line, solid, spell, stamp
from platewise.synthetic.parts import (
    ACCENTED,
    BAND_BLUE,
    colours,
    die_or_font,
    emblem,
    number,
    printed,
    scenery,
    small_print,
)
from platewise.synthetic.typefaces import FONTS, Typefaces, shipped

PLAIN_FONTS = shipped("croscore", "overpass", "roboto")
SERIF_FONTS = (*shipped("noto-serif"), *(font for font in FONTS if font.name.startswith("Tinos")))

# Patterns are filled by `spell` and drawn by `number`.
AMERICAN = (
    "9AAA999", "AAA 9999", "AAA-9999", "AAA#9999", "999 AAA", "AAA 999", "999#AAA", "AAA#999", "AA9 A9A",
    "AA9#A9A", "9AA 999", "AA 99999", "A99 AAA", "999 999", "999 9999", "AA-9999", "9A 9999A", "A99-99A",
    "*** ***", "***#***", "******", "*******", "AAAAAA", "AAAAAAA", "AAAA", "*****", "**** ****",
    "9AAA999", "9AAA999", "9A99999", "999AAA", "AAA9999", "AA9A9A", "99-AA99", "9999AA", "A99#9AA", "999#999",
    "9", "99", "**", "***",
)  # fmt: skip
STACKED = ("^AA9999", "^AA9999", "^AA999", "^AA99999", "9^AA9999", "99999^AA", "9999^AA", "^AAA99A", "~AAA9999")
LONG = (
    "AA#AA 9999", "A#AA 999", "AA#A 999", "AAA#A 99", "AA#AA 999", "AA#9999-AA",
    "AA-999-AA", "AA99 AAA", "9999 AAA", "99-AAA-9", "AA-99-AA",
    "AA#999AA", "9A9#9999", "AA 9999A", "AAA 99999", "9-AAA-999", "AAA 999", "AA 99 AAA", "99 AA 9999",
    "AA 9999 AA", "** *****", "*******", "AAAAA", "AAAA", "AAA 99",
    "AA19 AAA", "AA91 AAA", "A19 AAA", "AA1A9999",
)  # fmt: skip
INDIAN = ("99 AA 9999",) * 6 + ("99 A 9999",) * 3 + ("9A AA 9999", "9A A 9999", "99 AA 999", "99 9999", "99A AA 9999")
INDIAN_STATES = (
    "AN AP AR AS BR CG CH DD DL DN GA GJ HP HR JH JK KA KL LA LD MH ML MN MP MZ NL OD OR PB PY RJ SK TG TN TR TS "
    "UA UK UP WB"
)
SOUTH_AMERICAN = ("AAA-9999", "AAA9A99", "AA 999 AA", "AAA 999", "AAAA 99")
TWO_ROWS = (
    ("99-A9", "999.99"), ("99-A9", "9999"), ("99A", "999.99"), ("AAA", "9999"), ("AAA", "9A99"),
    ("AA", "AA 999"), ("AA 99", "AA 9999"), ("AA99A", "A9999"), ("AA99", "AAA"), ("***", "****"),
)  # fmt: skip


def american(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    paper, ink = colours(random)
    plate = filled(112, 224, paper)
    if random.random() < 0.6:
        plate = scenery(random, plate)
    text = spell(random, random.choice(STACKED if random.random() < 0.36 else AMERICAN))
    half, middle = (
        min(random.uniform(0.42, 0.47), len(re.sub(r"[~^]..|~", "#", text)) * random.uniform(0.058, 0.075)),
        0.5,
    )
    if random.random() < 0.2 and len(text) < 8:
        half, side = min(half, 0.35), random.choice([1, 1, -1])
        middle += side * (0.46 - half)
        emblem(random, plate, 0.5 - side * 0.37, 0.52, (0.09, random.uniform(0.15, 0.3)))
    small_print(random, plate, (0.05, random.uniform(0.18, 0.26)), random.choice([ink, any_colour(random)]))
    if random.random() < 0.7:
        small_print(random, plate, (random.uniform(0.82, 0.86), 0.96), ink)
    for x in (0.03, 0.84):
        if random.random() < 0.55:
            y = random.choice([0.05, 0.05, 0.81])
            solid(plate, (x, y, x + 0.13, y + 0.16), any_colour(random))
            tag = line(spell(random, random.choice(["99", "AAA"])), random.choice(FONTS))
            stamp(plate, tag, (x + 0.01, y + 0.01, x + 0.12, y + 0.15), any_colour(random))
    rows = random.uniform(0.22, 0.3), random.uniform(0.79, 0.87)
    if random.random() < 0.2:
        rows = rows[0] + random.uniform(0, 0.06), rows[1] - random.uniform(0, 0.08)
    font = die_or_font(random, SERIF_FONTS if random.random() < 0.15 else typefaces.narrow, 0.55)
    number(random, plate, text, (middle - half, rows[0], middle + half, rows[1]), font, ink)
    if random.random() < 0.35:
        frame = random.choice([(20, 20, 20), (30, 30, 30), (200, 200, 200), any_colour(random)])
        cv2.rectangle(plate, (0, 0), (223, 111), frame, random.randint(5, 13))
        for top, bottom in ((0.0, random.uniform(0.1, 0.2)), (random.uniform(0.82, 0.88), 1.0)):
            if random.random() < 0.65:
                cv2.rectangle(plate, (18, int(top * 112)), (206, int(bottom * 112)), frame, cv2.FILLED)
                small_print(random, plate, (top + 0.01, bottom - 0.01), tuple(255 - v for v in frame))
    return plate, printed(text)


def long(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    paper, ink = colours(random)
    plate = filled(60, random.randint(230, 284), paper)
    text = spell(random, random.choice(LONG))
    if (letters := re.match("[A-Z]{2,}", text)) and random.random() < 0.55:
        # German districts, Croatian towns and Nordic plates.
        at = 1 if random.random() < 0.3 else random.randrange(letters.end())
        text = text[:at] + random.choice(ACCENTED) + text[at + 1 :]
    left, right = random.uniform(0.02, 0.07), random.uniform(0.93, 0.98)
    if random.random() < 0.7:
        band = random.uniform(0.07, 0.1)
        plate[:, : int(band * plate.shape[1])] = BAND_BLUE
        cv2.circle(plate, (int(band * plate.shape[1] / 2), 18), 6, (60, 200, 220), 1, cv2.LINE_AA)
        country = line(spell(random, "A" * random.randint(1, 2)), random.choice(typefaces.wide))
        stamp(plate, country, (0.015, 0.6, band - 0.012, 0.92), (240, 240, 240))
        left += band - 0.01
        if random.random() < 0.2:
            plate[:, -int(band * plate.shape[1]) :] = BAND_BLUE
            right -= band - 0.01
    slack = max(0.0, right - left - len(text) * 0.11) / 2
    margin = random.uniform(0.03, 0.17)
    font = die_or_font(random, typefaces.wide if random.random() < 0.7 else FONTS)
    # British plates draw 1 as a plain bar. They keep I out of their numbers, so the digits beside it tell.
    drawn = re.sub(r"1(?=\d)|(?<=\d)1", "I", text) if random.random() < 0.3 else text
    number(random, plate, drawn, (left + slack, margin, right - slack, 1 - margin), font, ink)
    return plate, printed(text)


def indian(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    """Ten characters, in a die or in whatever font the owner liked, on one row or two."""
    paper, ink = colours(random)
    state = random.choice(INDIAN_STATES.split()) if random.random() < 0.9 else spell(random, "AA")
    groups = [state, *spell(random, random.choice(INDIAN)).split()]
    font = die_or_font(random, FONTS if random.random() < 0.5 else PLAIN_FONTS, 0.45)
    gap = random.choice(["", "", " ", " ", "-", "."])
    two = random.random() < 0.2
    plate = filled(110, random.randint(170, 230), paper) if two else filled(60, random.randint(210, 270), paper)
    left, right = random.uniform(0.02, 0.1), random.uniform(0.9, 0.985)
    if random.random() < 0.5:
        if random.random() < 0.3:
            plate[:, : int(0.07 * plate.shape[1])] = BAND_BLUE
        stamp(plate, line("IND", font), (0.015, 0.52, 0.07, 0.66), random.choice([BAND_BLUE, ink]))
        emblem(random, plate, 0.04, 0.35, (0.02, 0.08))
        left = random.uniform(0.08, 0.12)
    if two:
        cut = random.choice([2, len(groups) - 1])
        rows = [gap.join(groups[:cut]), gap.join(groups[cut:])]
        unit = (right - left) / max(map(len, rows)) / 2
        for text, (y1, y2) in zip(rows, ((0.06, 0.5), (0.51, 0.95)), strict=True):
            middle = (left + right) / 2
            number(random, plate, text, (middle - unit * len(text), y1, middle + unit * len(text), y2), font, ink)
    else:
        margin = random.uniform(0.06, 0.24)
        number(random, plate, gap.join(groups), (left, margin, right, 1 - margin), font, ink)
    return plate, printed(" ".join(rows) if two else gap.join(groups))


def south_american(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    paper, ink = colours(random)
    plate = filled(80, 246, paper)
    banded = random.random() < 0.4
    if banded:
        plate[:19] = BAND_BLUE
    small_print(random, plate, (0.05, 0.22), (240, 240, 240) if banded else ink)
    text = spell(random, random.choice(SOUTH_AMERICAN))
    margin = random.uniform(0.04, 0.1)
    number(
        random,
        plate,
        text,
        (margin, random.uniform(0.25, 0.32), 1 - margin, 0.93),
        die_or_font(random, typefaces.wide),
        ink,
    )
    return plate, printed(text)


def two_rows(random: Random, typefaces: Typefaces) -> tuple[Pixels, str]:
    paper, ink = colours(random)
    plate = filled(120, random.randint(135, 215), paper)
    rows = [spell(random, pattern) for pattern in random.choice(TWO_ROWS)]
    font = die_or_font(random, typefaces.wide if random.random() < 0.6 else FONTS)
    unit, top = random.uniform(0.4, 0.46) / max(map(len, rows)), random.uniform(0.03, 0.1)
    for text, (y1, y2) in zip(rows, ((top, 0.5), (0.51, 0.97)), strict=True):
        number(random, plate, text, (0.5 - unit * len(text), y1, 0.5 + unit * len(text), y2), font, ink)
    return plate, printed(" ".join(rows))
