"""Plates and their look-alikes, mounted on real vehicles. Few training photos show a lorry's rear."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from platewise.geometry import Floats, bounds, grow, quad_of, rotation, sides
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic import placards, plates
from platewise.synthetic.lettering import any_colour, filled
from platewise.synthetic.overlays import paste
from platewise.synthetic.typefaces import Typefaces
from platewise.training import augment

LAYOUTS = (*[plates.LATIN_LAYOUTS] * 4, *[plates.FREE_LAYOUTS] * 2, plates.EASTERN_LAYOUTS, plates.ARABIC_LAYOUTS)


def any_plate(random: Random, real: Sequence[Pixels], typefaces: Typefaces) -> Pixels:
    """As often a real one, lest the detector learn to find what is rendered."""
    if real and random.random() < 0.5:
        return random.choice(real)
    return plates.plate_among(random, random.choice(LAYOUTS), typefaces).image


def _place(random: Random, thing: Pixels, centre: tuple[float, float], size: float) -> Floats:
    """A slightly turned quad of the thing's shape, with the area of a square of side `size`."""
    shape = (thing.shape[1] / thing.shape[0]) ** 0.5
    quad = quad_of(Box(0, 0, 0, 0).sized(size * shape * random.uniform(0.85, 1), size / shape))
    return np.asarray(quad @ rotation(random.gauss(0, 2.5)) + centre, np.float32)


def _weathered(random: Random, thing: Pixels, light: float) -> Pixels:
    dust = random.uniform(0, 0.55) if random.random() < 0.5 else 0
    lit = cv2.convertScaleAbs(augment.shade(random, thing), alpha=light * (1 - dust), beta=light * dust * 130)
    return np.asarray(lit)


def mount(random: Random, scene: Pixels, vehicle: Box, plate: Pixels) -> Floats:
    """Put the plate low on the vehicle and anywhere across it, often on a bar or in a holder. Returns its quad."""
    x = vehicle.x1 + vehicle.width * random.uniform(0.13, 0.87)
    y = vehicle.y1 + vehicle.height * random.uniform(0.55, 0.9)
    quad = _place(random, plate, (x, y), vehicle.width * random.uniform(0.055, 0.11))
    if random.random() < 0.6:
        metal = any_colour(random, 0, 140) if random.random() < 0.25 else (random.randint(15, 200),) * 3
        reach = random.choice([1.08, 1.5, random.uniform(2, 5)]), random.uniform(1.15, 1.9)
        paste(scene, augment.shade(random, filled(12, 40, metal)), grow(quad, reach))
    paste(scene, _weathered(random, plate, random.uniform(0.45, 1.05)), quad)
    return quad


def decorate(random: Random, scene: Pixels, vehicle: Box, taken: Sequence[Floats]) -> list[Floats]:
    """Add goods panels, adverts and reflectors where no plate is, one of them at times right beside a plate."""
    added: list[Floats] = []
    for _ in range(random.randint(1, 4)):
        thing = random.choice([placards.goods_panel, placards.placard, placards.placard, placards.marker_board])(random)
        centre = (
            vehicle.x1 + vehicle.width * random.uniform(0.1, 0.9),
            vehicle.y1 + vehicle.height * random.uniform(0.2, 0.9),
        )
        quad = _place(random, thing, centre, vehicle.width * random.uniform(0.06, 0.15))
        if taken and random.random() < 0.3:
            beside = bounds(random.choice(taken))
            apart = (beside.height + bounds(quad).height) * random.uniform(0.52, 0.7) * random.choice([-1, 1])
            quad = quad - centre + (beside.centre[0], beside.centre[1] + apart)
        if not any(bounds(quad).clipped(bounds(other)).area for other in (*taken, *added)):
            paste(scene, _weathered(random, thing, random.uniform(0.55, 1)), quad)
            added.append(quad)
    return added


def remove_plate(random: Random, scene: Pixels, quad: Floats) -> None:
    """Paint over a plate in the colour of the bodywork beside it, or leave the empty recess."""
    around = flatten(scene, grow(quad, (random.uniform(1.6, 2.4), 1.4)), (12, 6))
    paint = np.asarray(cv2.resize(cv2.blur(around[:, [0, -1]], (1, 5)), (24, 12)), np.uint8)
    if random.random() < 0.5:
        paint = placards.recess(random, tuple(map(int, cv2.mean(paint)[:3])))
    paste(scene, paint, grow(quad, (random.uniform(1.08, 1.2), random.uniform(1.15, 1.35))))


def cut_out(scene: Pixels, quad: Floats) -> Pixels:
    across, down = sides(quad)
    return flatten(scene, quad, (round(across), max(2, round(down))))
