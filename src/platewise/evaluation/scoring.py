"""Results against labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from platewise.evaluation.labels import Label, Photo
from platewise.matching import pair_off
from platewise.results import SURE, Box, Failure, Plate, Result
from platewise.text import comparable, distance
from platewise.vision.recognizer import Recognizer

FOUND_IOU, TIGHT_IOU, IGNORE_IOU = 0.5, 0.7, 0.2


def match(truth: Sequence[Box], found: Sequence[Box], iou: float) -> dict[int, int]:
    """Pair boxes one to one, best overlap first: an index into `found` for each matched one of `truth`."""
    overlaps = ((a.iou(b), i, j) for i, a in enumerate(truth) for j, b in enumerate(found))
    return pair_off((-overlap, i, j) for overlap, i, j in overlaps if overlap >= iou)


def pair(labels: Sequence[Label], plates: Sequence[Plate], iou: float) -> dict[int, int]:
    """An index into `plates` for each label that has one.

    A label with a box is paired by overlap. One without takes a plate with its text, or else the best that is left.
    """
    boxed = [(index, label.box) for index, label in enumerate(labels) if label.box]
    overlapping = match([box for _, box in boxed], [plate.box for plate in plates], iou)
    pairs = {boxed[i][0]: j for i, j in overlapping.items()}
    claims = (
        ((comparable(plate.text or "") != comparable(label.text or "")) * len(plates) + j, i, j)
        for i, label in enumerate(labels)
        for j, plate in enumerate(plates)
        if not label.box and j not in pairs.values()
    )
    return pairs | pair_off(claims)


def misfit(photo: Photo, result: Result) -> str | None:
    """Why these labels cannot be this image's pixels, if they cannot."""
    size = f"it is {result.width}x{result.height} upright"
    if photo.size and photo.size != (result.width, result.height):
        return f"{size}, but labelled as {photo.size[0]}x{photo.size[1]}"
    outside = next((box for box in photo.boxes if box.share_in(Box(0, 0, result.width, result.height)) < 0.5), None)
    return f"{size}, and the box {list(map(round, outside))} lies outside it" if outside else None


@dataclass(frozen=True)
class Mistake:
    """`kind` is missed, wrong, unread or false alarm."""

    kind: str
    photo: Photo
    label: Label | None
    plate: Plate | None


@dataclass
class DetectionCounts:
    """Counts at one overlap threshold. A label with no box is neither found nor missed."""

    iou: float
    found: int = 0
    missed: int = 0
    false_alarms: int = 0

    def add(self, photo: Photo, plates: Sequence[Plate]) -> tuple[dict[int, int], list[Plate]]:
        """Count one photo, and return its pairs and its false alarms."""
        pairs = pair(photo.plates, plates, self.iou)
        unpaired = (plate for index, plate in enumerate(plates) if index not in pairs.values())
        alarms = [plate for plate in unpaired if all(plate.box.iou(box) <= IGNORE_IOU for box in photo.ignore)]
        found = sum(photo.plates[index].box is not None for index in pairs)
        self.found += found
        self.missed += len(photo.boxes) - found
        self.false_alarms += len(alarms)
        return pairs, alarms

    def to_dict(self) -> dict[str, Any]:
        def share(others: int) -> float | None:
            return round(self.found / (self.found + others), 4) if self.found + others else None

        return {
            **vars(self),
            "precision": share(self.false_alarms),
            "recall": share(self.missed),
            # The papers' name for recall.
            "detection_ratio": share(self.missed),
        }


@dataclass
class Score:
    images: int = 0
    plates: int = 0
    loose: DetectionCounts = field(default_factory=lambda: DetectionCounts(FOUND_IOU))
    tight: DetectionCounts = field(default_factory=lambda: DetectionCounts(TIGHT_IOU))
    with_text: int = 0
    """Labelled plates that have a text."""
    read: int = 0
    wrong: int = 0
    sure: int = 0
    """Of the plates read or wrong, those with confidence `SURE` or more."""
    sure_and_wrong: int = 0
    false_alarms_with_text: int = 0
    texts_without_label: int = 0
    """Texts given to plates whose label has none."""
    texts_on_non_plates: int = 0
    """Texts inside a box that is labelled as no plate."""
    characters: int = 0
    character_errors: int = 0
    """The edits that turn each read into its label. A plate that is missed or unread costs all its characters."""
    times_ms: list[float] = field(default_factory=list, repr=False)
    mistakes: list[Mistake] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def add(self, photo: Photo, result: Result | Failure) -> None:
        """Count one photo. The plates of one that failed count as missed."""
        self.images += 1
        self.plates += len(photo.plates)
        if isinstance(result, Result) and (fault := misfit(photo, result)):
            result = Failure(result.source, fault)
        if isinstance(result, Failure):
            self.failures.append(result)
        else:
            self.times_ms.append(result.elapsed_ms)
        plates = result.plates if isinstance(result, Result) else ()
        self.tight.add(photo, plates)
        pairs, alarms = self.loose.add(photo, plates)
        with_text = [plate.box for plate in alarms if plate.text]
        self.false_alarms_with_text += len(with_text)
        self.texts_on_non_plates += sum(any(box.share_in(sign) > 0.5 for sign in photo.not_plates) for box in with_text)
        self.mistakes += [Mistake("false alarm", photo, None, plate) for plate in alarms]
        for index, label in enumerate(photo.plates):
            plate = plates[pairs[index]] if index in pairs else None
            if kind := self._judge(label, plate):
                self.mistakes.append(Mistake(kind, photo, label, plate))

    def _judge(self, label: Label, plate: Plate | None) -> str | None:
        if label.text is not None:
            self.with_text += 1
            self.characters += len(label.text)
            self.character_errors += distance(comparable(label.text), comparable((plate and plate.text) or ""))
        if plate is None:
            return "missed"
        if label.text is None:
            self.texts_without_label += plate.text is not None
            return None
        if plate.text is None:
            return "unread"
        right, sure = comparable(plate.text) == comparable(label.text), plate.confidence >= SURE
        self.read += right
        self.wrong += not right
        self.sure += sure
        self.sure_and_wrong += sure and not right
        return None if right else "wrong"

    def to_dict(self) -> dict[str, Any]:
        counts = {key: value for key, value in vars(self).items() if isinstance(value, int)}
        return {
            **counts,
            "character_error_rate": round(self.character_errors / self.characters, 4) if self.characters else None,
            "median_ms": round(median(self.times_ms), 2) if self.times_ms else None,
            "detection": [self.loose.to_dict(), self.tight.to_dict()],
            "failures": [failure.to_dict() for failure in self.failures],
        }


def read_photos(
    recognizer: Recognizer, photos: Sequence[Photo], crop: bool = False
) -> Iterator[tuple[Photo, Result | Failure]]:
    return zip(photos, recognizer.read_many((photo.image for photo in photos), crop=crop), strict=True)


def score(results: Iterable[tuple[Photo, Result | Failure]]) -> Score:
    total = Score()
    for photo, result in results:
        total.add(photo, result)
    return total
