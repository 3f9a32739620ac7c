"""What cameras, light and compression do to a picture."""

import math
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from platewise.geometry import SQUARE, Floats, grow, sides, within
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.overlays import paste
from platewise.synthetic.plates import RenderedPlate, random_plate


def log_uniform(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def noise(random: Random, *shape: int) -> Floats:
    return np.random.default_rng(random.getrandbits(32)).standard_normal(shape, np.float32)


def jitter(random: Random, quad: Floats, amount: float) -> Floats:
    """The quad as an imperfect corner finder would give it; `amount` is a share of half its width."""
    moved = noise(random, 4, 2) * 0.6 + noise(random, 1, 2) * 0.6 + SQUARE * noise(random, 1, 2) * 0.8
    return within(quad, SQUARE + moved.clip(-2.5, 2.5) * (amount, amount * 2))


def relight(random: Random, image: Pixels) -> Pixels:
    """Exposure, white balance, contrast, and now and then a monochrome camera."""
    if random.random() < 0.12:
        image = np.asarray(cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR))
        tint = np.ones(3)
    else:
        tint = 1 + noise(random, 3) * random.choice([0.03, 0.03, 0.12])
    gain = log_uniform(random, 0.15, 1.7) if random.random() < 0.25 else random.uniform(0.75, 1.2)
    haze = random.uniform(0, 0.5) if random.random() < 0.2 else 0
    levels = np.linspace(0, 1, 256)[:, None] ** log_uniform(random, 0.7, 1.45) * (1 - haze) + haze * 0.7
    return np.asarray(cv2.LUT(image, (levels * tint * gain * 255).clip(0, 255).astype(np.uint8)[None]))


def shade(random: Random, image: Pixels) -> Pixels:
    """Uneven light and dirt, and on some pictures the hard shadow of a boot lid."""
    height, width = image.shape[:2]
    light = cv2.resize(1 + noise(random, 3, random.choice([3, 9])) * random.uniform(0, 0.16), (width, height))
    if random.random() < 0.25:
        left, right = (int(random.uniform(0.05, 0.6) * height) for _ in range(2))
        shadow = np.array([[0, 0], [width, 0], [width, right], [0, left]], np.int32)
        cover = cv2.fillConvexPoly(np.ones_like(light), shadow, (random.uniform(0.3, 0.75),))
        light = light * cv2.blur(cover, (3, random.randint(1, 7)))
    return np.asarray((image * light[..., None]).clip(0, 255), np.uint8)


def glare(random: Random, image: Pixels) -> Pixels:
    """On some pictures, a bright patch, or the bloom that swells what is light and thins what is dark."""
    draw = random.random()
    if draw < 0.1:
        patch = cv2.resize(noise(random, 3, 5), image.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 2)
        return np.asarray(image + (255 - image) * patch[..., None] * random.uniform(0.15, 0.42), np.uint8)
    if draw < 0.25:
        swollen = (cv2.dilate if draw < 0.2 else cv2.erode)(image, np.ones((2, 2), np.uint8))
        share = random.uniform(0.4, 1)
        return np.asarray(cv2.addWeighted(swollen, share, image, 1 - share, 0))
    return image


def smear(random: Random, image: Pixels, length: float) -> Pixels:
    """Motion blur over `length` pixels, mostly sideways."""
    angle = random.gauss(0, 0.15) if random.random() < 0.75 else random.uniform(0, math.pi)
    reach = int(length / 2) + 1
    steps = np.linspace(-length / 2, length / 2, 32)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    np.add.at(kernel, tuple(np.rint(reach + steps * f(angle)).astype(int) for f in (math.sin, math.cos)), 1 / 32)
    return np.asarray(cv2.filter2D(image, -1, kernel, borderType=cv2.BORDER_REPLICATE))


def capture(random: Random, image: Pixels, scale: float = 1.0, aspect: float = 1.0) -> Pixels:
    """Sensor noise and JPEG on a copy `scale` times as wide and `scale * aspect` as high, scaled back."""
    size = image.shape[1::-1]
    small = (max(8, round(size[0] * scale)), max(8, round(size[1] * min(1, scale * aspect))))
    seen = np.asarray(cv2.resize(image, small, interpolation=cv2.INTER_AREA))
    if random.random() < 0.4:
        grain = noise(random, *seen.shape[:2], 1) * random.uniform(0.01, 0.12) * float(seen[::4, ::4].std())
        seen = (seen + grain).clip(0, 255).astype(np.uint8)
    if random.random() < 0.6:
        _, jpeg = cv2.imencode(".jpg", seen, [cv2.IMWRITE_JPEG_QUALITY, random.randint(35, 95)])
        seen = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(seen, size))


def replace_plate(random: Random, scene: Pixels, quad: Floats) -> tuple[RenderedPlate, Floats]:
    """Cover a real plate with a rendered one in about the same light. Returns it and its exact quad."""
    across, down = sides(quad)
    plate = random_plate(random, across / max(down, 1) * random.uniform(0.9, 1.25))
    light = float(np.percentile(flatten(scene, quad, (16, 8)), 90)) / 240 * random.uniform(0.85, 1.15)
    light *= random.uniform(0.4, 1) if random.random() < 0.25 else 1
    cover = grow(quad, (random.uniform(1.02, 1.08), random.uniform(1.04, 1.15)))
    paste(scene, np.asarray(cv2.convertScaleAbs(shade(random, plate.image), alpha=max(light, 0.25))), cover)
    return plate, cover


def night(random: Random, image: Pixels, plates: Sequence[Box]) -> Pixels:
    """A monochrome camera in the dark, with lamps. Under infrared light the plates shine."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32) / 255
    seen = grey ** random.uniform(1, 2.2) * log_uniform(random, 0.15, 0.9)
    for box in plates if random.random() < 0.5 else ():
        x1, y1, x2, y2 = (max(0, round(edge)) for edge in box)
        seen[y1:y2, x1:x2] = grey[y1:y2, x1:x2] * random.uniform(0.8, 1.6)
    lamps = np.zeros_like(seen)
    for _ in range(random.randint(0, 3)):
        centre = random.randrange(image.shape[1]), random.randrange(image.shape[0])
        if not any(box.grown(1.3, 2).clipped(Box(*centre, *centre).sized(24, 24)).area for box in plates):
            cv2.ellipse(lamps, centre, (random.randint(3, 16), random.randint(2, 8)), 0, 0, 360, (1.5,), cv2.FILLED)
    seen += cv2.blur(lamps, (random.randint(3, 11),) * 2) + noise(random, *seen.shape) * random.uniform(0, 0.012)
    return np.asarray(cv2.cvtColor((seen * 255).clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR))
