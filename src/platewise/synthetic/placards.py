"""What vehicles carry that looks like a plate and is none."""

from random import Random

import cv2
import numpy as np

from platewise.media.pixels import Pixels
from platewise.synthetic.lettering import Colour, any_colour, filled, line, near, solid, spell, stamp
from platewise.synthetic.parts import die_or_font, emblem
from platewise.synthetic.typefaces import FONTS, SHIPPED_TYPEFACES, shipped

ADVERTISING_FONTS = shipped("croscore", "roboto", "overpass", "noto-serif", "barlow-condensed") * 2 + FONTS
TRADE_WORDS = (
    "auto cars motors garage centre premium used approved certified drive test demo new sale rent leasing hybrid "
    "electric sport edition model city trade dealer quality direct choice prestige express cargo trans logistics"
)
ORANGE, BLACK, WHITE = (20, 120, 235), (22, 22, 22), (240, 240, 240)


def goods_panel(random: Random) -> Pixels:
    """The orange panel of a dangerous load: its hazard over its substance."""
    orange = near(random, ORANGE)
    panel, face = filled(120, 160, orange), die_or_font(random, (*SHIPPED_TYPEFACES.wide, *ADVERTISING_FONTS))
    cv2.rectangle(panel, (0, 0), (159, 119), BLACK, random.randint(5, 12))
    solid(panel, (0, 0.48, 1, 0.48 + random.uniform(0.03, 0.055)), BLACK)
    unit, spacing = random.uniform(0.085, 0.11), random.randint(3, 12)
    for pattern, top in ((random.choice(["99", "99", "999", "X999"]), 0.07), ("9999", 0.54)):
        half = unit * len(pattern)
        stamp(
            panel,
            line(spell(random, pattern), face, spacing, monospaced=True),
            (0.5 - half, top, 0.5 + half, top + 0.4),
            BLACK,
        )
    return panel


def word(random: Random) -> str:
    if random.random() < 0.45:
        return random.choice(TRADE_WORDS.split())
    sounds = "bcdfghklmnprstvwz", "aeiouae"
    return "".join(random.choice(sounds[(at + (random.random() < 0.12)) % 2]) for at in range(random.randint(4, 8)))


def _centred(board: Pixels, mask: Pixels, middle: float, height: float, ink: Colour) -> None:
    """In the font's own proportions, as a designer sets it. A plate's characters are narrower and fill the height."""
    half = height * board.shape[0] * mask.shape[1] / mask.shape[0] / board.shape[1] / 2
    height *= min(1, 0.46 / half) ** 0.6
    half = min(half, 0.46)
    stamp(board, mask, (0.5 - half, middle - height / 2, 0.5 + half, middle + height / 2), ink)


def placard(random: Random) -> Pixels:
    """A dealer's name, a model's, or an advert with a telephone number."""
    strong = random.choice([(160, 60, 10), (40, 30, 200), BLACK, BLACK, any_colour(random, 0, 150)])
    paper, ink = (near(random, colour) for colour in random.sample([strong, WHITE], 2))
    shape, font = random.choice([4.6, 4.6, 4, 3, 2, 2]), random.choice(ADVERTISING_FONTS)
    board = filled(round(130 / shape**0.5), round(130 * shape**0.5), paper)
    words = [word(random).title() for _ in range(random.choice([1, 1, 2]))]
    name = random.choice([" ", " ", " ", "", "-"]).join(words)
    draw, height = random.random(), random.uniform(0.4, 0.7) * (shape / 4.6) ** 0.5
    if draw < 0.25:
        # In capitals only the setting tells it from a personalised plate.
        name, height, font = name.upper(), min(height, 0.52), random.choice(shipped("croscore", "roboto", "overpass"))
    elif draw < 0.4:
        name = spell(random, random.choice([f"{words[0]} A9", f"{words[0]} 99", f"{word(random)[0]}-{words[0]}"]))
    elif draw < 0.5:
        name = name.lower() + random.choice([".com", ".de", "", ""])
    second = random.choice(["", "", f"www.{word(random)}.com", spell(random, "0999 999 99 99"), word(random).title()])
    _centred(board, line(name, font, random.randint(2, 6)), 0.4 if second else 0.5, height, ink)
    if second:
        _centred(board, line(second, font, 4), 0.8, height * random.uniform(0.3, 0.5), ink)
    if random.random() < 0.2:
        emblem(random, board, random.choice([0.05, 0.95]), 0.5, (0.04, 0.25))
    return board


def marker_board(random: Random) -> Pixels:
    """The red and yellow reflector of a long vehicle."""
    board, red = filled(40, random.randint(100, 170), near(random, (20, 200, 245))), near(random, (40, 50, 230))
    if random.random() < 0.6:
        cv2.rectangle(board, (0, 0), (board.shape[1] - 1, 39), red, random.randint(8, 16))
    else:
        for x in range(-40, board.shape[1], 50):
            cv2.line(board, (x, 45), (x + 45, -5), red, 17)
    return board


def recess(random: Random, paint: Colour) -> Pixels:
    """The empty place for a plate, with its shadow and its screw holes."""
    shades = np.array([random.uniform(0.25, 0.8), random.uniform(0.7, 1), random.uniform(0.8, 1.15)])
    base = paint if random.random() < 0.6 else (random.randint(15, 70),) * 3
    place = np.asarray(cv2.resize((shades[:, None, None] * base).clip(0, 255).astype(np.uint8), (96, 36)))
    cv2.rectangle(place, (0, 0), (95, 35), [value * random.uniform(0.3, 0.9) for value in base], random.randint(1, 5))
    for y in random.choice([(7,), (7, 29), (18,)]):
        for x in (22, 74):
            cv2.circle(place, (x, y), 2, (random.choice([15, 190]),) * 3, cv2.FILLED)
    return place
