"""Pictures whose plates are known, in good states and bad, on which the scores are fitted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from platewise.errors import ImageError, UsageError
from platewise.evaluation.labels import Photo
from platewise.evaluation.scoring import FOUND_IOU, misfit, pair, read_photos
from platewise.geometry import Floats, bounds, frame_of, grow, quad_of, sides
from platewise.media.images import load
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.results import SURE, Box, Failure, Result
from platewise.synthetic import placards, plates
from platewise.synthetic.overlays import add_caption, paste
from platewise.text import comparable, distance
from platewise.training import augment, mounting, views
from platewise.training.data import HELD_OUT_SOURCES, UNREAD_REGIONS, Crop, Data, Scene
from platewise.vision.recognizer import Recognizer

CROPS_OF_A_SOURCE = 50
"""Large sources would drown the others."""
VANITY_PLATES = 100
NO_TEXT = ""
"""The text of a plate that must be given none."""


@dataclass(frozen=True)
class Trial:
    image: Pixels
    quads: tuple[Floats, ...] = ()
    texts: tuple[str | None, ...] = ()
    """One for each quad, None where it is unknown."""
    crop: bool = False
    """Whether it is read as one plate."""
    complete: bool = False
    """Whether no plate is left unlabelled. Most photos leave out those in the background."""
    decoys: tuple[Floats, ...] = ()
    """Places that surely hold no plate."""

    def warped(self, matrix: Floats, size: tuple[float, float]) -> "Trial":
        """`matrix` is affine, and shrinks little."""
        image = cv2.warpAffine(self.image, matrix, tuple(max(8, round(side)) for side in size), borderValue=(90,) * 3)
        return self._moved(np.asarray(image), lambda quad: quad @ matrix[:, :2].T + matrix[:, 2])

    def part(self, box: Box) -> "Trial":
        box = box.clipped(frame_of(self.image))
        return self.warped(np.array([[1.0, 0, -round(box.x1)], [0, 1, -round(box.y1)]]), (box.width, box.height))

    def scaled(self, scale: float) -> "Trial":
        size = [max(8, round(side * scale)) for side in self.image.shape[1::-1]]
        image = cv2.resize(self.image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        return self._moved(np.asarray(image), lambda quad: quad * scale)

    def _moved(self, image: Pixels, move: Callable[[Floats], Floats]) -> "Trial":
        quads, decoys = (tuple(move(quad).astype(np.float32) for quad in each) for each in (self.quads, self.decoys))
        return replace(self, image=image, quads=quads, decoys=decoys)


def checked(recognizer: Recognizer, photos: Sequence[Photo], crop: bool) -> list[tuple[Photo, Result]]:
    """Each photo with what the recogniser makes of it. Labels that cannot be right stop the run."""
    seen = []
    for photo, result in read_photos(recognizer, photos, crop):
        if isinstance(result, Failure):
            raise ImageError(f"{result.source}: {result.error}")
        if fault := misfit(photo, result):
            raise UsageError(f"{photo.image} does not fit its labels: {fault}")
        seen.append((photo, result))
    return seen


def boxed(photo: Photo, result: Result, crop: bool) -> Photo:
    """A label with no box gets the whole of a crop, or the box of a plate that reads somewhat like it."""
    pairs = pair(photo.plates, result.plates, FOUND_IOU)

    def box_of(index: int, text: str) -> Box | None:
        if crop or index not in pairs:
            return Box(0, 0, result.width, result.height) if crop else None
        plate = result.plates[pairs[index]]
        alike = distance(comparable(plate.text or ""), text) <= len(text) / 2
        return plate.box if alike or (len(result.plates) == 1 and plate.confidence < SURE) else None

    labels = (
        replace(label, box=label.box or box_of(index, comparable(label.text or "")))
        for index, label in enumerate(photo.plates)
    )
    return replace(photo, plates=tuple(labels))


def from_photos(random: Random, seen: Iterable[tuple[Photo, Result]], crop: bool) -> Iterator[Trial]:
    """Each photo whose plates can all be placed, as it is and made harder. The results place labels with no box."""
    for photo in (boxed(*each, crop) for each in seen):
        if len(photo.boxes) == len(photo.plates):
            quads, texts = tuple(map(quad_of, photo.boxes)), tuple(label.text for label in photo.plates)
            decoys = tuple(map(quad_of, photo.not_plates))
            yield (trial := Trial(load(photo.image), quads, texts, crop, not (quads or decoys), decoys))
            yield from (_spoilt(random, trial) for _ in range(1 if crop else 4))


def from_data(random: Random, data: Data, share: float = 1.0) -> Iterator[Trial]:
    """Scenes, crops and words of a training folder, or that share of them."""
    seen: Counter[str] = Counter()
    crops = []
    for crop in data.crops:
        seen[crop.source] += (known := bool(crop.text) or crop.region in UNREAD_REGIONS)
        if known and seen[crop.source] <= CROPS_OF_A_SOURCE and crop.source not in HELD_OUT_SOURCES:
            crops.append(crop)
    data.some(crops, "crops with text")
    for scene in data.scenes:
        if scene.plates is not None and random.random() < share:
            yield from _from_scene(random, scene, crops, data)
    for crop in crops:
        if random.random() < share:
            trial = Trial(crop.decode(), (quad_of(crop.box),), (crop.text or NO_TEXT,), crop=True)
            yield _spoilt(random, trial.part(crop.box.grown(1.04, 1.08)))
    for word in data.words:
        if random.random() < share / 4:
            yield Trial(word.decode(), complete=True)
    # Photographed plates of letters alone are too few to be told from signs.
    for _ in range(round(VANITY_PLATES * share)):
        while not (plate := plates.plate_among(random, plates.LATIN_LAYOUTS)).text.isalpha():
            pass
        yield Trial(augment.capture(random, plate.image), (quad_of(frame_of(plate.image)),), (plate.text,), False, True)


def _from_scene(random: Random, scene: Scene, crops: Sequence[Crop], data: Data) -> Iterator[Trial]:
    """As it is, and with its largest plate changed for one whose text is known, or for something else."""
    quads = sorted(scene.plates or [], key=lambda quad: -bounds(quad).area)
    trial = Trial(scene.decode(), tuple(quads), (None,) * len(quads), complete=not quads)
    if not quads:
        yield from (_spoilt(random, trial) for _ in range(8))
        return
    yield _spoilt(random, trial)
    trial = trial.scaled(min(max(random.uniform(60, 130) / sides(quads[0])[0], 1), 2))
    image, quad, draw = trial.image, trial.quads[0], random.random()
    if draw < 0.25:
        mounting.remove_plate(random, image, quad)
        if draw < 0.07:
            paste(image, random.choice([placards.placard, placards.goods_panel])(random), quad)
        trial = replace(trial, quads=trial.quads[1:], texts=trial.texts[1:], decoys=(quad,))
        yield _spoilt(random, trial) if random.random() < 0.5 else trial
        return
    shape = np.divide(*sides(quad))
    crop = min(random.choices(crops, k=12), key=lambda each: abs(np.log(each.box.width / each.box.height / shape)))
    picture, text = mounting.cut_out(crop.decode(), quad_of(crop.box)), crop.text or NO_TEXT
    if draw < 0.29:
        picture, text = plates.plate_among(random, plates.UNREAD_LAYOUTS).image, NO_TEXT
    elif draw < 0.45:
        rendered = plates.plate_among(random, plates.FREE_LAYOUTS if shape > 2.6 else plates.LATIN_LAYOUTS)
        picture, text = augment.shade(random, rendered.image), rendered.text
    paste(image, picture, quad := grow(quad, (1.04, 1.08)))
    trial = replace(trial, quads=(quad, *trial.quads[1:]), texts=(text, *trial.texts[1:]))
    if data.words and random.random() < 0.3:
        word = random.choice(data.words).decode()
        place = views.somewhere(random, image)
        sign = quad_of(place.sized(place.width, place.width * word.shape[0] / word.shape[1]))
        if not any(bounds(sign).clipped(bounds(each).grown(1.5, 2)).area for each in trial.quads):
            paste(image, word, sign)
            trial = replace(trial, decoys=(sign,))
    yield _spoilt(random, trial)


def _spoilt(random: Random, trial: Trial) -> Trial:
    """A copy as one more camera might show it. Some of the number may be hidden, and then no text can be right."""
    trial, whole = replace(trial, image=trial.image.copy()), frame_of(trial.image)
    # A picture with no plate is treated as if its middle held one.
    quad = next(iter((*trial.quads, *trial.decoys)), quad_of(whole.grown(*[random.uniform(0.2, 0.8)] * 2)))
    box, (length, height) = bounds(quad), sides(quad)
    ways = {"none": 25, "small": 20, "smeared": 15, "relit": 10, "as a scene": 45 * trial.crop}
    if not trial.crop:
        ways |= {"tilted": 8, "close": 10, "at the edge": 14, "at a post": 7 * bool(trial.quads), "captioned": 8}
    match random.choices(list(ways), list(ways.values()))[0]:
        case "small":
            trial = trial.scaled(min(1, augment.log_uniform(random, 30 if trial.crop else 16, 70) / length))
        case "smeared":
            trial = replace(trial, image=augment.smear(random, trial.image, length * random.uniform(0.02, 0.08)))
        case "relit":
            dark = not trial.crop and random.random() < 0.4
            image = augment.night(random, trial.image, [box]) if dark else augment.relight(random, trial.image)
            trial = replace(trial, image=image)
        case "as a scene":
            return replace(trial, crop=False, complete=True)
        case "tilted":
            matrix = np.asarray(cv2.getRotationMatrix2D(box.centre, random.uniform(-32, 32), 1), np.float64)
            trial = trial.warped(matrix, whole[2:])
        case "close":
            trial = trial.part(box.grown(random.uniform(1, 1.7), random.uniform(1, 2.2)))
        case "at the edge":
            edges, side = list(whole), random.choice([0, 0, 2, 2, 3])
            inwards = random.uniform(-0.6, 0.25) * height if side == 3 else random.uniform(-0.25, 0.5) * length
            edges[side] = box[side] + (inwards if side == 0 else -inwards)
            trial = trial.part(Box(*edges))
        case "at a post":
            near, side = random.uniform(0, 0.75), random.choice([-1, 1])
            tall = grow(quad, (1, 3.5))
            views.obstruct(random, flatten(trial.image, quad_of(whole), (256, 256)), trial.image, tall, near * side,
                           (near + random.uniform(0.45, 1.4)) * side)  # fmt: skip
        case "captioned":
            caption = add_caption(random, image := trial.image.copy(), max(10, whole.height / random.uniform(16, 36)))
            if not any(caption.clipped(bounds(each)).area for each in trial.quads):
                trial = replace(trial, image=image, decoys=(*trial.decoys, quad_of(caption)))
        case _:
            return trial
    return replace(trial, image=augment.capture(random, trial.image))
