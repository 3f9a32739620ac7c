"""Fine-tuning on a user's labelled photos, from a labels file to a model folder."""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from platewise.errors import UsageError
from platewise.evaluation.labels import Photo
from platewise.evaluation.scoring import FOUND_IOU, Score, pair, read_photos, score
from platewise.geometry import frame_of, quad_of
from platewise.media.files import write_whole
from platewise.media.images import encode, load
from platewise.media.sampling import resize
from platewise.results import Box, Failure, Result
from platewise.text import LONGEST_TEXT, comparable
from platewise.training import trials
from platewise.training.calibration import fit, outcomes
from platewise.training.data import Crop, Data, Scene
from platewise.training.export import export
from platewise.training.loop import Machine, Plan, Run
from platewise.vision import models
from platewise.vision.recognizer import Recognizer
from platewise.vision.scores import FILE, load_scores
from platewise.vision.shapes import ALPHABET, KINDS

FEWEST_TEXTS = 20
HELD_BACK = 0.2
SCENE_SIDE, CROP_WIDTH = 960, 256
"""In pixels. Photos and plates are kept no larger than this."""
FOUND_ENOUGH = 0.95
"""The detector is left alone if it finds this share of the training part's plates."""
MOST_CALIBRATED = 300
"""Of the photos that are held back, so many adjust the scores."""
RATE, EMPHASIS = 3e-4, 2.0
STEPS = {"detector": 400, "reader": 1300}


@dataclass(frozen=True)
class Tuned:
    networks: list[str]
    before: Score
    after: Score
    """Both on the photos that were held back."""

    @property
    def is_worse(self) -> bool:
        return self.after.read - self.after.wrong < self.before.read - self.before.wrong


def tune(
    photos: Sequence[Photo], out: Path, start: Recognizer, crop: bool, minutes: float, report: Callable[[str], None]
) -> Tuned:
    """Train for at most `minutes`, and write a model folder unless it is worse. With `crop`, each photo is a plate."""
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty: choose another --out")
    training, held_back = split(photos)
    report(f"Training on {len(training)} photos, and holding back {len(held_back)}")
    seen = [trials.checked(start, part, crop) for part in (training, held_back)]
    data, validation = (_as_data([(trials.boxed(*each, crop), each[1]) for each in part]) for part in seen)
    finding = score(seen[0]).loose
    finds_them = crop or finding.found >= FOUND_ENOUGH * (finding.found + finding.missed)
    names = [name for name in STEPS if name != "detector" or not finds_them]
    base, end = Path(start.setup.models or models.SHIPPED), time.monotonic() + minutes * 60
    with tempfile.TemporaryDirectory() as folder:
        run, made = Path(folder, "run"), Path(folder, "models")
        for index, name in enumerate(names):
            share = STEPS[name] / sum(STEPS[later] for later in names[index:])
            deadline = time.monotonic() + (end - time.monotonic()) * share
            plan = Plan(STEPS[name], str(models.ModelFolder(base).checkpoint(name)), RATE)
            machine = Machine(start.setup.device, start.threads)
            for progress in Run(name, data, validation, run, plan, machine).train(deadline):
                report(f"The {name}: step {progress.step} of {plan.steps}")
            if progress.step < plan.steps and time.monotonic() < deadline:
                raise KeyboardInterrupt
        export(run, data, validation, made, base)
        tuned = Tuned(names, score(seen[1]), _adjusted(made, seen[1], start, crop))
        if not tuned.is_worse:
            out.mkdir(parents=True, exist_ok=True)
            for file in sorted(made.iterdir(), key=lambda file: file.name == models.MANIFEST):
                (out / file.name).write_bytes(file.read_bytes())
    return tuned


def _adjusted(folder: Path, held_back: Sequence[tuple[Photo, Result]], start: Recognizer, crop: bool) -> Score:
    """Adjust the folder's scores to the held-back photos, and say how it does on them.

    The new weights are too sure of the photos that they were trained on, so those cannot serve.
    Each half of the held-back ones is read with scores that were adjusted to the other half alone.
    """
    halves, scores = (held_back[::2], held_back[1::2]), load_scores(folder)
    tuned = Recognizer(threads=start.threads, models=folder)
    found = [[*outcomes(tuned, trials.from_photos(Random(0), half[: MOST_CALIBRATED // 2], crop))] for half in halves]
    read: list[tuple[Photo, Result | Failure]] = []
    for half, of_the_other in zip(halves, reversed(found), strict=True):
        write_whole(folder / FILE, fit(of_the_other, scores).encoded())
        after = Recognizer(threads=start.threads, region=start.setup.region, models=folder)
        read += read_photos(after, [photo for photo, _ in half], crop)
    write_whole(folder / FILE, fit(found[0] + found[1], scores).encoded())
    return score(read)


def split(photos: Sequence[Photo]) -> tuple[list[Photo], list[Photo]]:
    """The part to train on and the part to hold back. No plate is in both."""
    for photo in photos:
        for text in filter(None, (label.text for label in photo.plates)):
            if unknown := sorted(set(text) - set(ALPHABET)):
                raise UsageError(f"{photo.image}: the reader cannot learn {''.join(unknown)}: use A-Z and 0-9 for them")
            if len(text) > LONGEST_TEXT:
                raise UsageError(f"{photo.image}: {text} must have at most {LONGEST_TEXT} characters, or be null")

    def texts_of(photo: Photo) -> set[str]:
        return {comparable(label.text) for label in photo.plates if label.text}

    texts = sorted({text for photo in photos for text in texts_of(photo)})
    if len(texts) < FEWEST_TEXTS:
        raise UsageError(
            f"the labels hold {len(texts)} different texts: tuning needs {FEWEST_TEXTS}, and likes hundreds"
        )
    order = list(photos)
    Random(0).shuffle(order)
    held: set[str] = set()
    for photo in order:
        if len(held) < HELD_BACK * len(texts):
            held |= texts_of(photo)
    # A photo with plates of both parts can serve neither.
    training = [photo for photo in photos if not texts_of(photo) & held]
    if not any(map(texts_of, training)):
        raise UsageError("nearly every photo shows the same plate, so none can be held back: leave its text null")
    return training, [photo for photo in photos if texts_of(photo) and texts_of(photo) <= held]


def _as_data(seen: Sequence[tuple[Photo, Result]]) -> Data:
    """Vehicles, and plates that the user left out, are labelled by the models that tuning starts from."""
    scenes, crops = [], []
    for photo, result in seen:
        image = load(photo.image)
        whole, labelled = frame_of(image), photo.boxes
        paired = pair(photo.plates, result.plates, FOUND_IOU).values()
        others = [p.box for i, p in enumerate(result.plates) if labelled and i not in paired and p.confidence >= 0.9]
        scale = min(1.0, SCENE_SIDE / max(whole))
        quads = [quad_of(box) * scale for box in (*labelled, *others, *photo.ignore)]
        vehicles = [(_scaled(v.box, scale), KINDS.index(v.kind), v.confidence + 0.2) for v in result.vehicles]
        small = resize(image, (max(1, round(whole.width * scale)), max(1, round(whole.height * scale))))
        # A plate whose place is unknown would be learnt as background.
        if len(labelled) == len(photo.plates):
            scenes.append(Scene("own", encode(small), quads, vehicles))
        for label in photo.plates:
            if not label.box or not label.text:
                continue
            x1, y1, x2, y2 = map(round, label.box.grown(1.6, 2).clipped(whole))
            scale = min(1.0, CROP_WIDTH / label.box.width)
            part = resize(image[y1:y2, x1:x2], (max(1, round((x2 - x1) * scale)), max(1, round((y2 - y1) * scale))))
            box = Box(label.box.x1 - x1, label.box.y1 - y1, label.box.x2 - x1, label.box.y2 - y1)
            crops.append(Crop("own", encode(part, ".png"), _scaled(box, scale), label.text))
    return Data.of(scenes, crops, EMPHASIS)


def _scaled(box: Box, scale: float) -> Box:
    return Box(*(edge * scale for edge in box))
