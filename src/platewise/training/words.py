"""The recipe of the `mser` engine's word classifier. It never sees a photographed plate."""

from collections.abc import Iterator
from functools import cached_property
from random import Random

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.geometry import bounds, frame_of, grow, quad_of, rotation
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.lettering import any_colour, line, spell, stamp
from platewise.synthetic.overlays import paste
from platewise.synthetic.plates import random_plate
from platewise.synthetic.typefaces import FONTS
from platewise.training import augment, hardships, mounting
from platewise.training.data import Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.published import characters
from platewise.vision.published.mser import PLATE_MARGIN, WORDS_SIZE, Mser, window_for

FAINTEST = 1.2
"""In grey levels: the least mean step along a row of characters."""


class WordsRecipe(Recipe):
    name, batch_size, outputs = "words", 48, ("outputs",)
    network = staticmethod(networks.WordClassifier)
    normalise = staticmethod(networks.standardised)

    @staticmethod
    def settled(network: nn.Module) -> list[nn.Module]:
        return networks.slow_to_train(network)

    @cached_property
    def _scenes(self) -> list[Scene]:
        return self.data.some([scene for scene in self.data.scenes if scene.plates and scene.vehicles], "vehicles")

    def samples(self, random: Random) -> Iterator[Sample]:
        while True:
            scene = random.choice(self._scenes)
            image, slots = scene.decode(), [bounds(quad) for quad in scene.plates or []]
            for quad in scene.plates or []:
                body = hardships.paint_beside(image, quad)
                cv2.fillConvexPoly(image, grow(quad, (1.08, 1.15)).astype(np.int32), body.tolist(), cv2.LINE_AA)
            slot = max(slots, key=lambda box: box.area)
            for row in self._other_rows(random, image, scene, slots):
                window = window_for(row) if random.random() < 0.7 else row.grown(2, 3.5)
                yield _sample(random, image, window, word=0)
            suited = (random_plate(random, aspect).image for aspect in (slot.width / slot.height, 2))
            for plate in (*suited, mounting.any_plate(random, [], self.data.typefaces)):
                yield from filter(shows, _on_a_panel(random, image.copy(), slot, plate, is_a_plate=True))
            shift = random.uniform(-1.3, 1.3) * slot.width
            aside = slot._replace(x1=slot.x1 + shift, x2=slot.x2 + shift)
            yield from _on_a_panel(random, image.copy(), aside, hardships.sticker(random), is_a_plate=False)
            yield self._bare_word(random, image, slot)

    def _other_rows(self, random: Random, image: Pixels, scene: Scene, slots: list[Box]) -> list[Box]:
        """What MSER takes for rows on a vehicle with no plate: the very negatives that the engine will meet."""
        x1, y1, x2, y2 = map(
            round, max((box for box, _, _ in scene.vehicles), key=lambda box: box.area).clipped(frame_of(image))
        )
        if min(x2 - x1, y2 - y1) < 8:
            return []
        size, channel = (x2 - x1, y2 - y1), random.choice(random.choice(Mser.searches)(image[y1:y2, x1:x2]))
        regions = characters.regions(channel)
        found = characters.rows(characters.characters(regions, size), size) + characters.panels(regions, size)
        rows = [Box(row.x1 + x1, row.y1 + y1, row.x2 + x1, row.y2 + y1) for row in found]
        rows = [row for row in rows if not any(row.clipped(slot).area for slot in slots)]
        x, y = random.uniform(x1, x2), random.uniform(y1, y2)
        return [*random.sample(rows, min(5, len(rows))), Box(x, y, x, y).sized((x2 - x1) / 6, (x2 - x1) / 22)]

    def _bare_word(self, random: Random, image: Pixels, slot: Box) -> Sample:
        """A photographed word, or lettering straight on the bodywork, as a badge is."""
        height = max(6.0, slot.height * random.uniform(0.3, 0.6))
        if self.data.words and random.random() < 0.5:
            word = random.choice(self.data.words).decode()
            window = window_for(frame_of(word).grown(0.9, 0.75))
            return _sample(random, word, window, word=1)
        mask = line(spell(random, "*" * random.randint(3, 8)), random.choice(FONTS), random.randint(2, 14))
        row = slot.sized(height * mask.shape[1] / mask.shape[0] * random.uniform(1, 2), height)
        x1, y1, x2, y2 = (edge / side for edge, side in zip(row, image.shape[1::-1] * 2, strict=True))
        stamp(
            image,
            mask,
            (x1, y1, x2, y2),
            any_colour(random, 180)
            if image[int(row.y1), int(slot.centre[0])].mean() < 130
            else any_colour(random, 0, 70),
        )
        return _sample(random, image, window_for(row) if random.random() < 0.6 else row.grown(2, 3.5), word=1)

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        found, truth = outputs[0], batch["truth"]
        panels = truth[:, 1] > 0
        miss = F.smooth_l1_loss(found[panels, 2:], truth[panels, 2:], beta=0.02)
        return {
            "loss": F.binary_cross_entropy_with_logits(found[:, :2], truth[:, :2] * 0.99 + 0.002) + 6 * miss,
            "right": ((found[:, :2] > 0) == (truth[:, :2] > 0)).all(1).float().mean(),
            "box error": miss,
        }

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        apart = (expected[0][:, :2].sigmoid() - found[0][:, :2].sigmoid()).abs().amax(1)
        same_box = (expected[0] - found[0])[:, 2:].abs().amax(1) < 0.08
        # Where there is no panel, nothing is learnt of its box.
        return (apart < 0.2) & (same_box | (expected[0][:, 1] < 0) & (found[0][:, 1] < 0))


def _on_a_panel(random: Random, image: Pixels, slot: Box, picture: Pixels, is_a_plate: bool) -> Iterator[Sample]:
    """Rendered text on a panel, as MSER would first frame it, and as the second look would."""
    shape = picture.shape[1] / picture.shape[0] * random.uniform(0.85, 1.1)
    side = max(slot.area**0.5, 24) * random.uniform(0.8, 1.15)
    flat = quad_of(slot.sized(side * shape**0.5, side / shape**0.5)) - slot.centre
    quad = flat @ rotation(random.gauss(0, 3)) + slot.centre
    paste(image, np.asarray(cv2.convertScaleAbs(augment.shade(random, picture), alpha=random.uniform(0.4, 1))), quad)
    if is_a_plate and random.random() < 0.4:
        random.choice([hardships.wash_out, hardships.wash_out, hardships.haze, hardships.overshadow])(
            random, image, quad
        )
    plate = bounds(quad)
    share = random.uniform(0.25, 1) if random.random() < 0.5 else random.uniform(0.8, 0.95)
    tall = random.uniform(0.38, 0.58) if shape < 2.6 else random.uniform(0.5, 0.85)
    x = plate.centre[0] + random.uniform(-0.45, 0.45) * (1 - share) * plate.width
    y = plate.centre[1] + random.gauss(0.03, 0.2 if shape < 1.8 else 0.05) * plate.height
    row, panel = Box(x, y, x, y).sized(share * plate.width, tall * plate.height), plate if is_a_plate else None
    yield _sample(random, image, window_for(row), 1, panel)
    off = bounds(augment.jitter(random, quad_of(plate), random.choice([0.03, 0.08])))
    yield _sample(random, image, off.grown(*PLATE_MARGIN), 1, panel)


def shows(sample: Sample) -> bool:
    """Whether a plate's characters outlasted all that was done to them. A blank panel must not be learnt as a word."""
    _, panel, x, y, width, height = sample["truth"].tolist()
    centre = (1 + x) * WORDS_SIZE[0] / 2, (1 + y) * WORDS_SIZE[1] / 2
    row = Box(*centre, *centre).sized(0.75 * width * WORDS_SIZE[0], 0.4 * height * WORDS_SIZE[1])
    greys = flatten(np.asarray(sample["picture"], np.uint8), quad_of(row), (24, 3)).mean(2)
    return not panel or bool(np.abs(np.diff(greys)).mean() >= FAINTEST)


def _sample(random: Random, image: Pixels, window: Box, word: int, panel: Box | None = None) -> Sample:
    picture = cv2.GaussianBlur(flatten(image, quad_of(window), WORDS_SIZE), (0, 0), random.uniform(0.3, 1.1))
    if not panel and random.random() < 0.2:
        # Or faintness alone would be the sign of a plate.
        gain, lift = random.choice([(random.uniform(1.5, 3), 0), (random.uniform(0.15, 0.4), random.uniform(60, 150))])
        picture = cv2.convertScaleAbs(picture, alpha=gain, beta=lift)
    picture = augment.capture(random, augment.relight(random, np.asarray(picture)), augment.log_uniform(random, 0.5, 1))
    place = [0.0] * 4
    if panel:
        offsets = [
            2 * (a - b) / side
            for a, b, side in zip(panel.centre, window.centre, (window.width, window.height), strict=True)
        ]
        place = [*offsets, panel.width / window.width, panel.height / window.height]
    return {"picture": picture, "truth": np.array([word, bool(panel), *place], np.float32)}
