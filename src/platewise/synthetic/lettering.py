"""Text as ink masks, built from cached glyphs so that a plate renders in about a millisecond."""

import unicodedata
from functools import cache
from pathlib import Path
from random import Random
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from platewise.media.pixels import Pixels
from platewise.synthetic.dies import Die
from platewise.synthetic.typefaces import Pictured, Typeface

Colour: TypeAlias = tuple[int, ...]  # BGR
GLYPH_HEIGHT = 56
DOTS, CARON, RING = "\u0308", "\u030c", "\u030a"


@cache
def _face(font: Path) -> ImageFont.FreeTypeFont:
    """The font at the size that makes its capitals `GLYPH_HEIGHT` high."""
    _, top, _, bottom = ImageFont.truetype(font, 100).getbbox("H")
    return ImageFont.truetype(font, 100 * GLYPH_HEIGHT / (bottom - top))


@cache
def _glyph(font: Typeface, character: str) -> Pixels:
    if len(parts := unicodedata.normalize("NFD", character)) > 1:
        return _accented(_glyph(font, parts[0]), parts[1])
    if not isinstance(font, Path):
        return np.pad(inked(font, character), ((6, 6), (2, 2)))
    face = _face(font)
    left, _, right, _ = face.getbbox("I" if character == " " else character)
    mask = Image.new("L", (int(right - left) + 2, GLYPH_HEIGHT + 12))
    ImageDraw.Draw(mask).text((1 - left, GLYPH_HEIGHT + 6), character, 255, face, anchor="ls")
    return np.asarray(mask)


def _lowered(glyph: Pixels) -> Pixels:
    """Made smaller, to leave room for an accent."""
    mask = np.zeros_like(glyph)
    mask[11:-1] = cv2.resize(glyph, (glyph.shape[1], len(glyph) - 12), interpolation=cv2.INTER_AREA)
    return mask


def _accented(glyph: Pixels, accent: str) -> Pixels:
    mask, y = _lowered(glyph), 8
    middle, reach = glyph.shape[1] // 2, max(5, glyph.shape[1] // 5)
    if accent == DOTS:
        for x in (middle - reach, middle + reach):
            cv2.circle(mask, (x, y), 4, (255,), cv2.FILLED, cv2.LINE_AA)
    elif accent == RING:
        cv2.circle(mask, (middle, y), 4, (255,), 2, cv2.LINE_AA)
    else:
        points = np.array([(middle - reach, y - 3), (middle, y + 2), (middle + reach, y - 3)])
        cv2.polylines(mask, [points], False, (255,), 3, cv2.LINE_AA)
    return mask


@cache
def inked(font: Typeface, character: str) -> Pixels:
    """One character of any script, or a word in a font, cut to its ink."""
    if isinstance(font, Die):
        return font.draw(character, GLYPH_HEIGHT)
    if isinstance(font, Pictured):
        with Image.open(dict(font.files)[character]) as picture:
            mask = picture.convert("L").point(lambda level: 255 * (level < 110))
        mask = mask.crop(mask.getbbox())
        return np.asarray(mask.resize((mask.width * GLYPH_HEIGHT // mask.height + 1, GLYPH_HEIGHT)))
    mask = Image.new("L", ((2 + len(character)) * GLYPH_HEIGHT, 2 * GLYPH_HEIGHT))
    # The basic layout neither joins letters nor reorders them, so it draws alike on every machine.
    face = ImageFont.truetype(font, 72, layout_engine=ImageFont.Layout.BASIC)
    ImageDraw.Draw(mask).text((mask.width / 2, GLYPH_HEIGHT), character, 255, face, anchor="mm")
    return np.asarray(mask.crop(mask.getbbox()))


def weighted(mask: Pixels, weight: int) -> Pixels:
    """With thicker strokes, or thinner ones if `weight` is negative."""
    change = cv2.dilate if weight > 0 else cv2.erode
    return np.asarray(change(mask, np.ones((abs(weight) + 1,) * 2, np.uint8))) if weight else mask


def line(text: str, font: Typeface, spacing: int = 2, weight: int = 0, monospaced: bool = False) -> Pixels:
    """One line of text as a single-channel mask."""
    glyphs = [_glyph(font, character) for character in text]
    if not text.isascii() and spacing % 2:
        # On German plates only the letter with an accent is smaller. On Swedish ones all are as tall as it is.
        glyphs = [_lowered(glyph) if c.isascii() else glyph for c, glyph in zip(text, glyphs, strict=True)]
    cell = _glyph(font, "8").shape[1] if monospaced else 0
    widths = [max(g.shape[1], cell if c.isalnum() else 0) + spacing for c, g in zip(text, glyphs, strict=True)]
    mask = np.zeros((GLYPH_HEIGHT + 12, max(1, sum(widths))), np.uint8)
    x = 0
    for glyph, width in zip(glyphs, widths, strict=True):
        start = x + (width - glyph.shape[1]) // 2
        mask[:, start : start + glyph.shape[1]] = glyph
        x += width
    return weighted(mask, weight)


def blend(under: Pixels, over: Pixels, mask: Pixels) -> Pixels:
    """`over` where the single-channel mask is 255, `under` where it is 0."""
    weight = mask.astype(np.float32) / 255
    return np.asarray(cv2.blendLinear(over, under, weight, 1 - weight))


def filled(height: int, width: int, colour: Colour) -> Pixels:
    canvas = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), (width, height), colour, cv2.FILLED)
    return canvas


def stamp(canvas: Pixels, mask: Pixels, place: tuple[float, float, float, float], colour: Colour) -> None:
    """Ink a mask into `place`: x1, y1, x2, y2 as fractions of the canvas."""
    height, width = canvas.shape[:2]
    x1, y1, x2, y2 = (max(0, round(v * side)) for v, side in zip(place, (width, height) * 2, strict=True))
    patch = canvas[y1:y2, x1:x2]
    if patch.size:
        fitted = np.asarray(cv2.resize(mask, patch.shape[1::-1], interpolation=cv2.INTER_AREA), np.uint8)
        patch[:] = blend(patch, filled(patch.shape[0], patch.shape[1], colour), fitted)


def spell(random: Random, pattern: str) -> str:
    """Fill a pattern: A is a letter, 9 a digit and * either. Anything else stays."""
    letters, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
    pools = {"A": letters, "9": digits, "*": letters + digits * 2}
    return "".join(random.choice(pools.get(symbol, symbol)) for symbol in pattern)


def near(random: Random, colour: Colour) -> Colour:
    return tuple(min(255, max(0, value + random.randint(-30, 30))) for value in colour)


def solid(canvas: Pixels, place: tuple[float, float, float, float], colour: Colour) -> None:
    stamp(canvas, np.full((1, 1), 255, np.uint8), place, colour)


def any_colour(random: Random, low: int = 0, high: int = 255) -> Colour:
    return tuple(random.randint(low, high) for _ in range(3))
