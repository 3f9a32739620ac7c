"""The corner finder's recipe: plates on real vehicles, rolled and slanted, in an imprecise window."""

from collections.abc import Iterator
from functools import cached_property
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from platewise.geometry import SQUARE, Floats, bounds, frame_of, homography, project, quad_of, rotation
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.training import augment
from platewise.training.data import Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.shapes import CORNERS_MARGIN, CORNERS_SIZE

VIEWS_OF_A_SCENE = 4


class CornersRecipe(Recipe):
    name, batch_size, outputs = "corners", 64, ("corners",)
    network = staticmethod(networks.CornerFinder)
    normalise = staticmethod(networks.standardised)

    @cached_property
    def _scenes(self) -> list[Scene]:
        wide = [s for s in self.data.scenes if s.plates and max(bounds(quad).width for quad in s.plates) > 36]
        return self.data.some(wide, "scenes with plates over 36 px wide")

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            scene = random.choice(self._scenes)
            image, real = scene.decode(), max(scene.plates or [], key=cv2.contourArea)
            for _ in range(VIEWS_OF_A_SCENE):
                if random.random() < 0.4:
                    yield _view(random, image, real)
                else:
                    changed = image.copy()
                    yield _view(random, changed, augment.replace_plate(random, changed, real)[1])

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        miss = (outputs[0] - batch["corners"]) * torch.tensor(CORNERS_SIZE, device=outputs[0].device) / 2
        loss = F.smooth_l1_loss(outputs[0], batch["corners"], beta=0.02) * 10
        return {"loss": loss, "pixels off": miss.norm(dim=2).mean()}

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        return (expected[0] - found[0]).abs().amax((1, 2)) < 0.05


def _view(random: Random, image: Pixels, quad: Floats) -> Sample:
    if random.random() < 0.15:
        # A close-up: the picture ends just outside the plate.
        x1, y1, x2, y2 = map(round, bounds(quad).grown(*[random.uniform(0.98, 1.3)] * 2).clipped(frame_of(image)))
        image, quad = image[y1:y2, x1:x2], quad - np.array([x1, y1], np.float32)
    roll = random.uniform(-38, 38) if random.random() < 0.35 else random.gauss(0, 4)
    slant = np.array([[1, random.gauss(0, 0.08)], [random.gauss(0, 0.08), 1]], np.float32)
    turn = slant @ rotation(roll)
    box = quad_of(bounds(quad @ turn))
    error = random.choice([0.04, 0.08, 0.13])
    found = bounds(box + augment.noise(random, 1, 2).clip(-2, 2) * (box[2] - box[0]) * error / 2)
    across, down = (margin * float(np.exp(random.gauss(0, error))) for margin in CORNERS_MARGIN)
    window = quad_of(found.grown(across, down)) @ np.linalg.inv(turn)
    picture = flatten(image, window, CORNERS_SIZE)
    if random.random() < 0.2:
        picture = augment.smear(random, picture, random.uniform(2, 7))
    corners = project(quad, homography(window, SQUARE))
    if random.random() < 0.05:
        picture, corners = picture[::-1, ::-1], -corners[[2, 3, 0, 1]]
    scale = augment.log_uniform(random, 0.22, 1) if random.random() < 0.5 else 1.0
    return {"picture": augment.capture(random, augment.relight(random, picture), scale), "corners": corners}
