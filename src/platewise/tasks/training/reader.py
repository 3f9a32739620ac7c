"""The reader's recipe: real and rendered plates, and the look-alikes that it must not read."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.media.pixels import Pixels
from platewise.results import Box
from platewise.tasks.rendering.overlays import add_caption
from platewise.tasks.rendering.plates import random_plate
from platewise.tasks.training import augment, networks
from platewise.tasks.training.data import UNKNOWN_SCRIPT_SOURCES, Crop, Scene
from platewise.tasks.training.recipe import Batch, Recipe, Sample
from platewise.vision.geometry import Floats, flatten, frame_of, grow, quad_of
from platewise.vision.shapes import ALPHABET, READER_MARGIN, READER_SIZE, Verdict

LONGEST_TEXT = 14


class ReaderRecipe(Recipe):
    name, batch_size, outputs = "reader", 64, ("frames", "verdict")
    network = staticmethod(networks.Reader)
    normalise = staticmethod(networks.standardised)

    @staticmethod
    def settled(network: nn.Module) -> list[nn.Module]:
        return [network.get_submodule("features.0")]

    @cached_property
    def _real(self) -> tuple[list[Crop], list[float]]:
        """Labelled crops and their cumulative weights, which keep one large source from ruling."""
        crops = [crop for crop in self.data.crops if crop.text and len(crop.text) <= LONGEST_TEXT]
        sizes = Counter(crop.source for crop in self.data.some(crops, "crops with text"))
        return crops, list(accumulate(1 / math.sqrt(sizes[crop.source]) for crop in crops))

    @cached_property
    def _foreign(self) -> list[Scene]:
        return [scene for scene in self.data.scenes if scene.source in UNKNOWN_SCRIPT_SOURCES and scene.plates]

    def samples(self, random: Random) -> Iterator[Sample]:
        scene = random.choice(self.data.scenes)
        backdrop = scene.decode()
        while True:
            text, verdict, draw = "", Verdict.PLATE, random.random()
            if draw < 0.42:
                picture, text = self._real_plate(random)
                if not set(text) <= set(ALPHABET):
                    verdict = Verdict.UNKNOWN_SCRIPT
            elif draw < 0.88:
                picture, text = _rendered_plate(random, backdrop)
            elif draw < 0.925 and self._foreign:
                foreign, verdict = random.choice(self._foreign), Verdict.UNKNOWN_SCRIPT
                quad = max(foreign.plates or [], key=cv2.contourArea)
                picture = _photographed(random, _as_found(random, foreign.decode(), quad), real=True)
            else:
                picture, verdict = self._clutter(random, scene, backdrop), Verdict.CLUTTER
            if verdict != Verdict.CLUTTER and random.random() < 0.06:
                picture, verdict = picture[::-1, ::-1], Verdict.UPSIDE_DOWN
            symbols = [ALPHABET.index(c) + 1 for c in text] if verdict == Verdict.PLATE else []
            padded = np.array(symbols + [0] * (LONGEST_TEXT - len(symbols)))
            yield {"picture": picture, "symbols": padded, "verdict": np.array(int(verdict))}

    def _real_plate(self, random: Random) -> tuple[Pixels, str]:
        crops, weights = self._real
        crop = random.choices(crops, cum_weights=weights)[0]
        picture = _as_found(random, crop.decode(), quad_of(crop.box))
        return _photographed(random, picture, real=True), crop.text or ""

    def _clutter(self, random: Random, scene: Scene, backdrop: Pixels) -> Pixels:
        """A word from a sign, a caption, a plate on its side, or some other part of a scene."""
        draw = random.random()
        if draw < 0.3 and self.data.words:
            word = random.choice(self.data.words).decode()
            picture = _as_found(random, word, quad_of(frame_of(word).grown(1.05, random.uniform(1, 1.4))))
        elif draw < 0.5:
            captioned = backdrop.copy()
            box = add_caption(random, captioned, random.uniform(10, 26))
            return augment.capture(random, _as_found(random, captioned, quad_of(box)))
        elif draw < 0.6:
            plate = np.ascontiguousarray(np.rot90(random_plate(random).image, random.choice([1, 3])))
            picture = _as_found(random, plate, quad_of(frame_of(plate).grown(random.uniform(1, 2), 1)))
        else:
            if scene.plates is None:
                # Its plates could be anywhere, but none is as large as the whole scene.
                box = frame_of(backdrop)
            else:
                backdrop = backdrop.copy()
                for quad in scene.plates:
                    cv2.fillConvexPoly(backdrop, grow(quad, (1.1, 1.2)).astype(np.int32), cv2.mean(backdrop))
                box = _somewhere(random, backdrop)
            picture = _as_found(random, backdrop, quad_of(box))
        return _photographed(random, picture, real=True)

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        frames, verdicts = outputs
        symbols, verdict = batch["symbols"], batch["verdict"]
        lengths = (symbols > 0).sum(1)
        counts = torch.full_like(lengths, frames.shape[1])
        surprise = F.ctc_loss(frames.log_softmax(2).transpose(0, 1), symbols, counts, lengths, reduction="none")
        plates = verdict == Verdict.PLATE
        # Text that is there but no plate's is left to the verdict: unlearning it would cost real reads.
        loss = (surprise * plates).mean() / 4 + F.cross_entropy(verdicts, verdict) / 2
        texts = zip(_best_paths(frames[plates]), symbols[plates], strict=True)
        read = torch.tensor([torch.equal(path, truth[truth > 0]) for path, truth in texts])
        return {"loss": loss, "read": read.float().mean(), "verdict": (verdicts.argmax(1) == verdict).float().mean()}

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        paths = zip(_best_paths(expected[0]), _best_paths(found[0]), strict=True)
        same_text = torch.tensor([torch.equal(one, other) for one, other in paths])
        verdict = expected[1].argmax(1)
        return (verdict == found[1].argmax(1)) & (same_text | (verdict != Verdict.PLATE))


def _best_paths(frames: Tensor) -> list[Tensor]:
    merged = (torch.unique_consecutive(path) for path in frames.argmax(2))
    return [path[path > 0] for path in merged]


def _somewhere(random: Random, image: Pixels) -> Box:
    width = augment.log_uniform(random, 24, 200)
    x, y = random.uniform(0, image.shape[1]), random.uniform(0, image.shape[0])
    return Box(x, y, x, y).sized(width, width / random.uniform(1.3, 4.5))


def _as_found(random: Random, image: Pixels, quad: Floats) -> Pixels:
    """The reader's view of a plate, with the corner finder's errors."""
    quad = augment.jitter(random, quad, random.choice([0.015, 0.03, 0.045]))
    return flatten(image, grow(quad, READER_MARGIN), READER_SIZE)


def _rendered_plate(random: Random, backdrop: Pixels) -> tuple[Pixels, str]:
    plate = random_plate(random)
    height, width = plate.image.shape[:2]
    x, y = width // 6, height // 4
    if random.random() < 0.85:
        mounted = flatten(backdrop, quad_of(_somewhere(random, backdrop)), (width + 2 * x, height + 2 * y))
        mounted[y:-y, x:-x] = plate.image
    else:
        mounted = np.pad(plate.image, ((y, y), (x, x), (0, 0)), "edge")
    picture = _as_found(random, mounted, quad_of((x, y, x + width, y + height)))
    return _photographed(random, augment.shade(random, picture), real=False, shape=width / height), plate.text


def _photographed(random: Random, picture: Pixels, real: bool, shape: float = 2.5) -> Pixels:
    """Degrade a crop. A real one has been through a camera already, so it gets less."""
    smeared = random.random() < (0.15 if real else 0.25)
    if smeared:
        picture = augment.smear(random, picture, random.uniform(2, 8 if real else 10))
    elif random.random() < (0.15 if real else 0.6):
        picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 1.3)))
    smallest = 0.5 if smeared else 0.42 if real else min(0.45, 0.22 + 0.04 * shape)
    scale = 1.0 if random.random() < (0.6 if real else 0.2) else augment.log_uniform(random, smallest, 1)
    return augment.capture(random, augment.relight(random, picture), scale, READER_SIZE[0] / READER_SIZE[1] / shape)
