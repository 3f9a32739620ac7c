"""The colour classifier's recipe: labelled vehicles of the scenes, repainted ones, and a few that are drawn.

colours.csv names a vehicle by the start of its scene's SHA-256 and its place in that scene's list.
The colours are model-labelled. `unclear` is paint that glare, darkness or an infrared tint hides.
"""

import csv
import hashlib
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from torch import Tensor
from torch.nn import functional as F

from platewise.geometry import quad_of, rotation
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import COLOURS, Box
from platewise.synthetic.scenes import car, park, street
from platewise.training.data import Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.shapes import COLOUR_SIZE

LABELS = Path(__file__).with_name("colours.csv")
CLASSES = (*COLOURS, "unclear")
ROOM, SIDE = 1.2, 96
"""A vehicle is kept with this much room around it, at this many pixels."""
HUES = {"red": (-8, 4), "orange": (18, 30), "yellow": (44, 58), "green": (85, 155), "blue": (200, 232),
        "purple": (272, 300), "brown": (18, 32)}  # fmt: skip
"""In degrees. Brown is orange made dull and dark."""
PAINTS = {"black": (28, 28, 28), "grey": (135, 135, 135), "white": (238, 238, 238), "red": (40, 35, 175),
          "orange": (25, 120, 235), "yellow": (35, 205, 235), "green": (60, 125, 45), "blue": (160, 75, 35),
          "purple": (130, 45, 105), "brown": (45, 70, 105)}  # fmt: skip
REPAINTED, DRAWN = 0.1, 0.03
"""Shares of the samples. Few real vehicles are green, purple or brown."""


class Painted(NamedTuple):
    picture: Pixels
    colour: str


@cache
def _labels() -> dict[tuple[str, int], str]:
    with LABELS.open(encoding="utf-8") as file:
        return {(row["scene"], int(row["vehicle"])): row["colour"] for row in csv.DictReader(file)}


def labelled(scene: Scene) -> list[tuple[Box, str]]:
    key = hashlib.sha256(scene.encoded).hexdigest()[:10]
    return [(box, _labels()[key, index]) for index, (box, *_) in enumerate(scene.vehicles) if (key, index) in _labels()]


class ColoursRecipe(Recipe):
    name, batch_size, outputs = "colours", 64, ("colours",)
    network = staticmethod(networks.ColourClassifier)
    normalise = staticmethod(networks.centred)
    settled = staticmethod(networks.slow_to_train)

    @cached_property
    def _vehicles(self) -> list[Painted]:
        vehicles = []
        for scene in self.data.scenes:
            if boxes := labelled(scene):
                image = scene.decode()
                vehicles += [Painted(_cut(image, box), colour) for box, colour in boxes]
        return self.data.some(vehicles, f"vehicles that {LABELS.name} labels")

    @cached_property
    def _vivid(self) -> list[Painted]:
        return [each for each in self._vehicles if each.colour in ("red", "blue", "yellow")] or self._vehicles

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            if (kind := random.random()) < DRAWN:
                picture, colour = _drawn(random.randrange(200))
            elif kind < DRAWN + REPAINTED:
                picture, colour = _repainted(random, random.choice(self._vivid))
            else:
                picture, colour = random.choice(self._vehicles)
            yield {"picture": _view(random, picture), "colour": np.array(CLASSES.index(colour))}

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        # Each opinion learns alone, or one would lean on the other and they would err alike.
        loss = F.cross_entropy(outputs[0].transpose(1, 2), batch["colour"][:, None].expand(-1, 2), label_smoothing=0.08)
        return {"loss": loss, "right": (outputs[0].sum(1).argmax(1) == batch["colour"]).float().mean()}

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        return expected[0].sum(1).argmax(1) == found[0].sum(1).argmax(1)


def _cut(image: Pixels, box: Box) -> Pixels:
    return flatten(image, quad_of(box.grown(ROOM, ROOM)), (SIDE, SIDE))


@cache
def _drawn(seed: int) -> Painted:
    random, colour = Random(seed), COLOURS[seed % len(COLOURS)]
    blue, green, red = (min(255, max(0, level + random.randint(-14, 14))) for level in PAINTS[colour])
    road = street(240, 200, seed % 4)
    park(road, car("AB12 CDE", (blue, green, red)), (120, 110), 150)
    return Painted(_cut(road, Box(120, 110, 120, 110).sized(138, 123)), colour)


def _repainted(random: Random, vehicle: Painted) -> Painted:
    """Only the pixels near the paint's hue change, so that the sky and the lamps do not give the colour away."""
    hue, saturation, value = cv2.split(cv2.cvtColor(vehicle.picture.astype(np.float32) / 255, cv2.COLOR_BGR2HSV))
    offset = (hue - np.mean(HUES.get(vehicle.colour, 0)) + 180) % 360 - 180
    paint = (np.abs(offset) < 30) & (saturation > 0.2)
    if ((saturation > 0.45) & (value > 0.4) & paint).mean() < 0.12:
        return vehicle
    colour = random.choice(("orange", "yellow", "green", "green", "purple", "brown", "blue"))
    faded = random.uniform(0.6, 1)
    dull, dark = {"brown": (0.6, 0.5), "yellow": (1, 1.3), "orange": (1, 1.2)}.get(colour, (faded, faded))
    hue[paint] = (random.uniform(*HUES[colour]) + 0.5 * (offset[paint] - np.median(offset[paint]))) % 360
    saturation[paint] *= dull
    value[paint] = np.minimum(value[paint] * dark, 1)
    repainted = cv2.cvtColor(cv2.merge([hue, saturation, value]), cv2.COLOR_HSV2BGR)
    return Painted((repainted * 255).astype(np.uint8), colour)


def _view(random: Random, picture: Pixels) -> Pixels:
    """As a detector's box would frame it, in slightly other light: more would change the colour's name."""
    across, down = (SIDE / ROOM * random.uniform(0.72, 1.1) for _ in range(2))
    centre = [SIDE / 2 + random.gauss(0, 0.04 * SIDE) for _ in range(2)]
    quad = quad_of(Box(0, 0, 0, 0).sized(across, down)) @ rotation(random.gauss(0, 5)) + centre
    view = flatten(picture, quad[[1, 0, 3, 2]] if random.random() < 0.5 else quad, COLOUR_SIZE)
    if random.random() < 0.15:
        small = random.randint(20, 40)
        view = np.asarray(cv2.resize(cv2.resize(view, (small, small), interpolation=cv2.INTER_AREA), COLOUR_SIZE))
    gain = np.exp(random.gauss(0, 0.12) + np.array([random.gauss(0, 0.025) for _ in range(3)], np.float32))
    return np.asarray((view * gain + random.gauss(0, 6)).clip(0, 255), np.uint8)
