"""What hides a plate from the engines from papers: glare, haze, shade, dark paint, and stickers beside it."""

import math
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from platewise.geometry import Floats, bounds, frame_of, grow, quad_of, rotation, sides
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic import placards
from platewise.synthetic.lettering import any_colour, blend, filled, line, stamp
from platewise.synthetic.overlays import paste
from platewise.synthetic.parts import colours, emblem
from platewise.training import mounting
from platewise.training.data import TRUSTED_LABEL, Scene


@dataclass(frozen=True)
class FacingCar:
    """A vehicle seen from the front or the back, with the quad of its plate."""

    scene: Scene
    box: Box
    quad: Floats


def facing_cars(scenes: list[Scene]) -> list[FacingCar]:
    return [
        FacingCar(scene, car, quad)
        for scene in scenes
        for quad in scene.plates or []
        for car, _, score in scene.vehicles
        if score >= TRUSTED_LABEL and _faces(car, bounds(quad))
    ]


def _faces(car: Box, plate: Box) -> bool:
    if car.width < 100 or not 0.55 < car.height / car.width < 1.15:
        return False
    in_the_middle = abs(plate.centre[0] - car.centre[0]) < 0.13 * car.width
    return in_the_middle and plate.share_in(car) > 0.9 and 0.1 < plate.width / car.width < 0.4


def refit(random: Random, image: Pixels, car: Box, quad: Floats, plate: Pixels) -> Floats:
    """Change the car's plate for one of America's size, which few training photos show. Returns its quad."""
    light = float(np.percentile(flatten(image, quad, (16, 8)), 90)) / 240 * random.uniform(0.85, 1.15)
    mounting.remove_plate(random, image, quad)
    width, (run, rise) = car.width * random.uniform(0.155, 0.22), quad[1] - quad[0]
    flat = quad_of(Box(0, 0, 0, 0).sized(width, width * random.uniform(0.45, 0.54)))
    placed = np.asarray(flat @ rotation(math.degrees(math.atan2(rise, run))) + quad.mean(0), np.float32)
    paste(image, np.asarray(cv2.convertScaleAbs(plate, alpha=max(light, 0.3))), placed)
    return placed


def _retone(image: Pixels, quad: Floats, paper: Floats, contrast: float) -> None:
    """Give the plate's paper another colour, and scale the ink's difference from it."""
    plate = flatten(image, quad, (max(8, round(sides(quad)[0])), max(4, round(sides(quad)[1]))))
    toned = paper + (plate - np.median(plate[::2, ::2], (0, 1))) * contrast
    paste(image, toned.clip(0, 255).astype(np.uint8), quad)


def light_on_dark(random: Random, image: Pixels, quad: Floats) -> None:
    _retone(image, quad, np.full(3, random.uniform(15, 80)), -random.uniform(0.35, 1))


def darken(random: Random, image: Pixels, quad: Floats) -> None:
    """A dirty plate, or one deep in its recess."""
    share = random.uniform(0.25, 0.6)
    _retone(image, quad, np.median(flatten(image, quad, (16, 8)), (0, 1)) * share, share)


def overshadow(random: Random, image: Pixels, quad: Floats) -> None:
    """The shadow of a boot lid over the top of the plate, or shade over all that end of the vehicle."""
    plate = bounds(quad)
    band = plate.grown(random.uniform(1.1, 5), 1)
    top, bottom = -random.uniform(0.1, 1.5), random.choice([random.uniform(0.3, 0.8), random.uniform(1.1, 3)])
    shadow = band._replace(y1=plate.y1 + top * plate.height, y2=plate.y1 + bottom * plate.height)
    mask = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), quad_of(shadow).astype(np.int32), (255,))
    soft = cv2.blur(mask, (1 + int(plate.width * random.uniform(0, 0.5)), 1 + int(plate.height / 6)))
    dark = cv2.convertScaleAbs(image, alpha=random.uniform(0.25, 0.6))
    image[:] = blend(image, np.asarray(dark), np.asarray(soft))


def paint_beside(image: Pixels, quad: Floats) -> Floats:
    """The colour of the bodywork on either side of a plate."""
    return np.asarray(np.median(flatten(image, grow(quad, (2.2, 1.6)), (12, 6))[:, [0, 1, -2, -1]], (0, 1)))


def wash_out(random: Random, image: Pixels, quad: Floats) -> None:
    """Full sun on a light car: the plate is as white as the paint, and its characters are pale."""
    gain = min(3.0, random.uniform(215, 290) / max(paint_beside(image, quad).mean(), 1))
    image[:] = cv2.convertScaleAbs(image, alpha=max(gain, 1))
    paper = np.maximum(paint_beside(image, quad), 200) + random.uniform(-8, 14)
    _retone(image, quad, paper, random.uniform(0.1, 0.45))


def haze(random: Random, image: Pixels, quad: Floats) -> None:
    """Mist, or the veil of the sun on a lens, over a plate that is dim already."""
    darken(random, image, quad)
    veil = random.uniform(0.4, 0.75)
    image[:] = cv2.convertScaleAbs(image, alpha=1 - veil, beta=veil * random.uniform(90, 220))


def sticker(random: Random) -> Pixels:
    """A slogan in one to three lines, or a dealer's placard."""
    if random.random() < 0.3:
        return placards.placard(random)
    paper, ink = colours(random)[:: random.choice([1, -1])]
    board, font = filled(60, round(60 * random.uniform(1.7, 4.2)), paper), random.choice(placards.ADVERTISING_FONTS)
    left = 0.04
    if random.random() < 0.35:
        emblem(random, board, 0.13, 0.5, (0.08, 0.3))
        left = 0.27
    edges = np.cumsum([0, *(random.uniform(1, 2.2) for _ in range(random.choice([1, 2, 2, 3])))])
    for top, bottom in zip(edges[:-1] / edges[-1], edges[1:] / edges[-1], strict=True):
        letters = board.shape[1] / 60 / (bottom - top) * random.uniform(1.2, 2)
        words = " ".join(placards.word(random) for _ in range(max(1, round(letters / 7))))
        mask = line(words.upper() if random.random() < 0.7 else words.title(), font, random.randint(2, 6))
        place = left, 0.06 + 0.88 * top, 0.96, 0.06 + 0.88 * bottom
        stamp(board, mask, place, ink if random.random() < 0.8 else any_colour(random))
    return board


def stick(random: Random, image: Pixels, car: Box, quad: Floats) -> Floats:
    """Put a sticker on the bumper or the boot, to one side of the plate. Returns its quad."""
    picture, plate = sticker(random), bounds(quad)
    width = car.width * random.uniform(0.12, 0.21)
    aside = (plate.width + width) / 2 + car.width * random.uniform(0.02, 0.14)
    x, y = plate.centre[0] + random.choice([-1, 1]) * aside, car.y1 + car.height * random.uniform(0.35, 0.8)
    placed = quad_of(Box(x, y, x, y).sized(width, width * frame_of(picture).height / frame_of(picture).width))
    paste(image, np.asarray(cv2.convertScaleAbs(picture, alpha=random.uniform(0.6, 1))), placed)
    return placed
