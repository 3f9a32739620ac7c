"""The reader's view of a plate: framed by an imperfect corner finder, through an imperfect camera."""

from random import Random

import cv2
import numpy as np

from platewise.geometry import Floats, frame_of, grow, quad_of, within
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.lettering import any_colour
from platewise.synthetic.overlays import paste
from platewise.training import augment
from platewise.vision.shapes import READER_MARGIN, READER_SIZE


def somewhere(random: Random, image: Pixels) -> Box:
    width = augment.log_uniform(random, 24, 200)
    x, y = random.uniform(0, image.shape[1]), random.uniform(0, image.shape[0])
    return Box(x, y, x, y).sized(width, width / random.uniform(1.3, 4.5))


def as_found(random: Random, image: Pixels, quad: Floats) -> Pixels:
    """The reader's view of a plate, with the corner finder's errors."""
    quad = augment.jitter(random, quad, random.choice([0.015, 0.025, 0.04]))
    return flatten(image, grow(quad, READER_MARGIN), READER_SIZE)


def mounted(random: Random, backdrop: Pixels, plate: Pixels) -> tuple[Pixels, Floats]:
    """The plate with some surroundings, and its quad."""
    height, width = plate.shape[:2]
    x, y = width // 6, height // 4
    if random.random() < 0.85:
        mounted = flatten(backdrop, quad_of(somewhere(random, backdrop)), (width + 2 * x, height + 2 * y))
        mounted[y:-y, x:-x] = plate
    else:
        mounted = np.pad(plate, ((y, y), (x, x), (0, 0)), "edge")
    return mounted, quad_of((x, y, x + width, y + height))


def cut_tight(random: Random, plate: Pixels) -> Pixels:
    """As another program's crop is read: slanted, and cut so close that the border repeats the characters' ends."""
    height, width = plate.shape[:2]
    reach = random.uniform(0.94, 1.02), random.uniform(0.68 if width > 2.8 * height else 0.88, 1)
    quad = grow(quad_of(frame_of(plate)), reach) + augment.noise(random, 4, 2).clip(-2, 2) * (
        0.008 * width,
        0.03 * height,
    )
    quad[:2, 0] += (lean := random.gauss(0, 0.012) * width)
    quad[2:, 0] -= lean
    crop = flatten(plate, quad, READER_SIZE)
    return as_found(random, crop, quad_of(frame_of(crop)))


def rendered(random: Random, backdrop: Pixels, plate: Pixels, fine: bool = False) -> Pixels:
    """A flat, clean plate as a camera shows it. `fine` characters are lost in a blur that Latin ones survive."""
    height, width = plate.shape[:2]
    if random.random() < (0.3 if fine else 0.1):
        picture = cut_tight(random, plate)
    else:
        picture = as_found(random, *mounted(random, backdrop, plate))
    picture = augment.glare(random, augment.shade(random, picture))
    return photographed(random, picture, fine and random.random() < 0.6, width / height)


def obstruct(random: Random, backdrop: Pixels, image: Pixels, quad: Floats, near: float, far: float) -> None:
    """Stand a post or another vehicle in front of `image`, from `near` to `far`. The quad spans -1 to 1."""
    lean = random.gauss(0, 0.04)
    corners = np.array([(near + lean, -1.6), (far + lean, -1.6), (far - lean, 1.6), (near - lean, 1.6)])
    if random.random() < 0.35:
        cover = flatten(backdrop, quad_of(somewhere(random, backdrop)), (48, 48))
    else:
        paint = any_colour(random) if random.random() < 0.35 else (random.randint(20, 255),) * 3
        light = 1 + augment.noise(random, 1, 4, 1) * random.choice([0, 0.05, 0.2])
        cover = np.asarray(cv2.resize((light * paint).clip(0, 255).astype(np.uint8), (16, 4)))
    paste(image, cover, within(quad, corners))


def photographed(random: Random, picture: Pixels, gently: bool, shape: float = 2.5) -> Pixels:
    """Degrade a crop. A real one has been through a camera already, and is treated `gently`."""
    smeared = random.random() < 0.25
    if smeared:
        picture = augment.smear(random, picture, random.uniform(3, 10))
    elif random.random() < (0.15 if gently else 0.6):
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1.3)))
    smallest = 0.6 if smeared else 0.42 if gently else min(0.45, 0.22 + 0.04 * shape)
    scale = 1.0 if random.random() < (0.6 if gently else 0.2) else augment.log_uniform(random, smallest, 1)
    return augment.capture(random, augment.relight(random, picture), scale, READER_SIZE[0] / READER_SIZE[1] / shape)
