"""The recipes of the `multicnn` engine's classifiers.

A sample is a picture with a target for each of its windows, and only the worst negatives of a batch
are learnt from: hard negatives are mined afresh at every step.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import ClassVar

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.geometry import Floats, Size, bounds, quad_of
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.lettering import filled, line, spell, stamp
from platewise.synthetic.plates import random_plate
from platewise.synthetic.typefaces import FONTS
from platewise.training import augment, hardships
from platewise.training.data import TRUSTED_LABEL, Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.published import windows
from platewise.vision.published.windows import PLATE_SIZES, Classifier

IGNORED = -1
MINED_FOR_A_POSITIVE = 12


class WindowRecipe(Recipe):
    classifier: ClassVar[Classifier]
    size: ClassVar[Size]
    batch_size, outputs, any_size = 24, ("outputs",), True

    @classmethod
    def network(cls) -> nn.Module:
        return networks.SlidingPerceptron(cls.classifier)

    @staticmethod
    def normalise(pictures: Tensor) -> Tensor:
        return (pictures.permute(0, 3, 1, 2).float() - 144) / 32

    @cached_property
    def _centres(self) -> tuple[Floats, Floats]:
        columns, rows = (
            (side - w) // self.classifier.step + 1 for side, w in zip(self.size, self.classifier.window, strict=True)
        )
        return self.classifier.centres(rows, columns)

    @cached_property
    def _scenes(self) -> list[Scene]:
        return [scene for scene in self.data.scenes if scene.plates is not None]

    def _blank(self) -> Floats:
        """Targets: 1, 0 or `IGNORED` for each class of each window."""
        x, y = self._centres
        return np.zeros((self.classifier.outputs, y.size, x.size), np.float32)

    def _apart(self, box: Box) -> tuple[Floats, Floats]:
        """From each window's centre to the box's."""
        x, y = np.broadcast_arrays(box.centre[0] - self._centres[0], box.centre[1] - self._centres[1])
        return x, y

    def _view(
        self, random: Random, image: Pixels, centre: tuple[float, float], scale: float, boxes: list[Box]
    ) -> tuple[Pixels, list[Box]]:
        """A grey picture of `size` about a point, mirrored half the time, and the boxes in it."""
        area = Box(*centre, *centre).sized(self.size[0] / scale, self.size[1] / scale * random.uniform(0.9, 1.1))
        # Most are taken small and then enlarged, as the engine enlarges a small photo.
        detail = random.uniform(0.33, 0.7) if random.random() < 0.7 else random.uniform(0.7, 1)
        taken = flatten(image, quad_of(area), (round(self.size[0] * detail), round(self.size[1] * detail)))
        soft = np.asarray(cv2.GaussianBlur(taken, (0, 0), random.uniform(0.3, 0.9)), np.uint8)
        seen = augment.capture(random, augment.relight(random, soft))
        picture = cv2.resize(cv2.cvtColor(seen, cv2.COLOR_BGR2GRAY), self.size)
        shift, zoom = np.array(area[:2] * 2), np.array([self.size[0] / area.width, self.size[1] / area.height] * 2)
        placed = [Box(*((box - shift) * zoom).tolist()) for box in boxes]
        if random.random() < 0.5:
            picture = cv2.flip(picture, 1)
            placed = [Box(self.size[0] - b.x2, b.y1, self.size[0] - b.x1, b.y2) for b in placed]
        return np.asarray(picture, np.uint8), placed

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        classes = 1 if self.classifier is windows.PLATES else self.classifier.outputs
        logits, truth = outputs[0][:, :classes], batch["truth"][:, :classes]
        positives, negatives = logits[truth == 1], logits[truth == 0]
        hardest = negatives.topk(min(len(negatives), MINED_FOR_A_POSITIVE * max(len(positives), 8))).values
        loss = (F.softplus(-positives).sum() + F.softplus(hardest).sum()) / max(len(positives), 8)
        if classes < self.classifier.outputs:
            miss = (outputs[0][:, 1:] - batch["truth"][:, 1:]).abs().sum(1)
            loss = loss + 2 * miss[truth[:, 0] == 1].sum() / max(len(positives), 1)
        best = [logits.masked_fill(truth != kind, -math.inf).amax((1, 2, 3)) for kind in (1, 0)]
        return {"loss": loss, "best window right": (best[0] > best[1])[best[0].isfinite()].float().mean()}

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        one, other = expected[0][:, 0], found[0][:, 0]
        return ((one - other).abs() < 0.5)[one >= one.amax((1, 2), keepdim=True) - 1]


class CarsRecipe(WindowRecipe):
    """A positive is a vehicle seen from the front or the back: one with a plate near its middle."""

    name, classifier, size = "cars", windows.CARS, (560, 400)

    def samples(self, random: Random) -> Iterator[Sample]:
        width, height = self.classifier.window
        while True:
            scene = random.choice(self._scenes)
            image, plates = scene.decode(), [bounds(quad) for quad in scene.plates or []]
            cars = [box for box, _, score in scene.vehicles if score >= TRUSTED_LABEL and box.width > 60]
            facing = [
                any(p.share_in(car) > 0.9 and abs(p.centre[0] - car.centre[0]) < 0.17 * car.width for p in plates)
                for car in cars
            ]
            for zoom in (augment.log_uniform(random, 0.85, 1.18), augment.log_uniform(random, 0.5, 2.6)):
                chosen = cars[facing.index(True)] if any(facing) else Box(0, 0, *image.shape[1::-1]).grown(0.4, 0.4)
                centre = (
                    chosen.centre[0] + random.uniform(-0.3, 0.3) * chosen.width,
                    chosen.centre[1] + random.uniform(-0.2, 0.2) * chosen.width,
                )
                grey, placed = self._view(random, image, centre, zoom * width / chosen.width, cars)
                truth = self._blank()
                for car, faces in sorted(zip(placed, facing, strict=True), key=lambda pair: pair[1]):
                    x, y = map(np.abs, self._apart(car))
                    if abs(math.log(car.width / width)) < 0.45:
                        truth[0][(x < 0.25 * width) & (y < 0.3 * height)] = IGNORED
                    if faces and abs(math.log(car.width / width)) < 0.2:
                        truth[0][(x <= 16) & (y <= 16)] = 1
                yield {"picture": self.classifier.inputs(grey), "truth": truth}


class PlatesRecipe(WindowRecipe):
    name, classifier, size = "plates", windows.PLATES, (280, 170)
    extents = PLATE_SIZES
    """The least and the most `_extent`, in the window's pixels, at which a plate counts."""

    @staticmethod
    def _extent(plate: Box) -> float:
        return windows.size_of(plate)

    @cached_property
    def _facing(self) -> list[hardships.FacingCar]:
        return hardships.facing_cars(self._scenes)

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            if self._facing and random.random() < 0.6:
                yield from self._hard_to_see(random, random.choice(self._facing))
                continue
            scene = random.choice(self._scenes)
            image, plates = scene.decode(), [bounds(quad) for quad in scene.plates or []]
            if plates:
                yield self._about(random, image, sorted(plates, key=lambda box: -box.area))
            for _ in range(2):
                # Trees and signs stand above the vehicles.
                x, y = random.uniform(0.15, 0.85) * image.shape[1], random.triangular(0, 1, 0.2) * image.shape[0]
                yield self._sample(random, image, (x, y), augment.log_uniform(random, 0.5, 2.2), plates)

    def _hard_to_see(self, random: Random, car: hardships.FacingCar) -> Iterator[Sample]:
        scene = car.scene.decode()
        others = [bounds(quad) for quad in car.scene.plates or [] if quad is not car.quad]
        for turn in range(4):
            image, quad = scene.copy(), car.quad
            if turn % 2:
                quad = hardships.refit(random, image, car.box, quad, random_plate(random, 2).image)
            if random.random() < 0.55:
                random.choice([hardships.darken, hardships.light_on_dark, hardships.overshadow])(random, image, quad)
            yield self._about(random, image, [bounds(quad), *others])

    def _about(self, random: Random, image: Pixels, plates: list[Box]) -> Sample:
        """A view that holds the first plate, at a size that counts."""
        scale = augment.log_uniform(random, *self.extents) / self._extent(plates[0])
        x, y = (at + random.uniform(-far, far) / scale for at, far in zip(plates[0].centre, (70, 50), strict=True))
        return self._sample(random, image, (x, y), scale, plates)

    def _sample(
        self, random: Random, image: Pixels, centre: tuple[float, float], scale: float, plates: list[Box]
    ) -> Sample:
        grey, placed = self._view(random, image, centre, scale, plates)
        truth, (width, height) = self._blank(), self.classifier.window
        for plate in placed:
            x, y = self._apart(plate)
            truth[0][(np.abs(x) < 0.3 * plate.width) & (np.abs(y) < max(8, 0.35 * plate.height))] = IGNORED
            if 0.94 * self.extents[0] <= self._extent(plate) <= 1.06 * self.extents[1]:
                hit = (np.abs(x) <= 5) & (np.abs(y) <= 3.5)
                truth[0][hit] = 1
                if len(truth) > 1:
                    truth[1][hit], truth[2][hit] = x[hit] / width, y[hit] / height
                    truth[3][hit], truth[4][hit] = math.log(plate.width / width), math.log(plate.height / height)
        return {"picture": self.classifier.inputs(grey), "truth": truth}


class PublishedPlatesRecipe(PlatesRecipe):
    name, classifier, extents = "published-plates", windows.PUBLISHED_PLATES, (51, 87)

    @staticmethod
    def _extent(plate: Box) -> float:
        return plate.width


class DigitsRecipe(WindowRecipe):
    """Rendered digits against parts of scenes. Letters count as neither."""

    name, classifier, size, batch_size = "digits", windows.DIGITS, (128, 44), 48

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            scene = random.choice(self._scenes)
            image = scene.decode()
            for quad in scene.plates or []:
                cv2.fillConvexPoly(image, quad.astype(np.int32), cv2.mean(image))
            for _ in range(6):
                centre = random.uniform(0.15, 0.85) * image.shape[1], random.uniform(0.3, 0.9) * image.shape[0]
                grey, _ = self._view(random, image, centre, augment.log_uniform(random, 0.6, 1.6), [])
                yield {"picture": self.classifier.inputs(grey), "truth": self._blank()}
                yield self._digits(random)

    def _digits(self, random: Random) -> Sample:
        (width, height), truth = self.size, self._blank() + IGNORED
        paper, ink = (random.randint(120, 240), random.randint(0, 70))[:: 1 if random.random() < 0.85 else -1]
        picture, font = filled(2 * height, 2 * width, (paper,) * 3), random.choice(FONTS)
        tall, wide, x = random.uniform(20, 27), random.uniform(8, 15), random.uniform(2, 10)
        for character in spell(random, "*" * int((width - x) / (wide + 1.5))):
            mask = line(character, font, monospaced=True, weight=random.choice([0, 0, 1]))
            box = Box(x, (height - tall) / 2, x + wide, (height + tall) / 2)
            stamp(picture, mask, (box.x1 / width, box.y1 / height, box.x2 / width, box.y2 / height), (ink,) * 3)
            if character.isdigit():
                across, down = self._apart(box)
                hit = (np.abs(across) <= 1) & (np.abs(down) <= 1)
                truth[:, hit] = np.eye(10, dtype=np.float32)[int(character), :, None]
            x += wide + 1.5
        blurred = cv2.GaussianBlur(
            cv2.resize(picture, self.size, interpolation=cv2.INTER_AREA), (0, 0), random.uniform(0.3, 1.2)
        )
        seen = augment.capture(random, augment.shade(random, np.asarray(blurred)), random.uniform(0.55, 1))
        return {"picture": self.classifier.inputs(np.ascontiguousarray(seen[..., 1])), "truth": truth}
