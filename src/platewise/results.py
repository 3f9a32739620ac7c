"""What recognition returns, and its one JSON form."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from platewise.errors import ImageError

if TYPE_CHECKING:
    from platewise.media.images import ImageInput
    from platewise.media.pixels import Pixels

KINDS = ("car", "bus", "truck", "motorcycle")
COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "brown")
SURE = 0.9
"""A text with this confidence or more is called sure."""


class Box(NamedTuple):
    """A rectangle in pixels of the upright image."""

    x1: float
    y1: float
    x2: float
    y2: float

    @property
    def width(self) -> float:
        return self.x2 - self.x1

    @property
    def height(self) -> float:
        return self.y2 - self.y1

    @property
    def area(self) -> float:
        return max(self.width, 0.0) * max(self.height, 0.0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x1 + self.x2) / 2, (self.y1 + self.y2) / 2

    def clipped(self, to: "Box") -> "Box":
        """The part inside `to`. Its area is 0 where the two do not meet."""
        return Box(max(self.x1, to.x1), max(self.y1, to.y1), min(self.x2, to.x2), min(self.y2, to.y2))

    def sized(self, width: float, height: float) -> "Box":
        """A box of this size about the same centre."""
        x, y = self.centre
        return Box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    def grown(self, across: float, down: float) -> "Box":
        """A box `across` times as wide and `down` times as high, about the same centre."""
        return self.sized(self.width * across, self.height * down)

    def iou(self, other: "Box") -> float:
        """Intersection over union, from 0 to 1."""
        shared = self._shared(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def share_in(self, other: "Box") -> float:
        """How much of this box lies inside `other`, from 0 to 1."""
        shared = self._shared(other)
        return shared / self.area if shared else 0.0

    def _shared(self, other: "Box") -> float:
        """The area of `clipped`, without making it: a crowded frame asks thousands of times."""
        (x1, y1, x2, y2), (left, top, right, bottom) = self, other
        if right <= x1 or x2 <= left or bottom <= y1 or y2 <= top:
            return 0.0
        return max(min(x2, right) - max(x1, left), 0.0) * max(min(y2, bottom) - max(y1, top), 0.0)


def _pixels(values: tuple[float, ...]) -> list[float]:
    return [round(value, 1) for value in values]


@dataclass(frozen=True, slots=True)
class Vehicle:
    """`kind` is car, bus, truck or motorcycle; `confidence` is the detector's score, from 0 to 1.

    `colour` is one of `COLOURS`. It is None for a vehicle with no plate, in a monochrome picture,
    and where glare or darkness hides the paint.
    """

    box: Box
    kind: str
    confidence: float
    colour: str | None = None

    @property
    def description(self) -> str:
        return f"{self.colour} {self.kind}" if self.colour else self.kind

    def to_dict(self) -> dict[str, Any]:
        confidence = round(self.confidence, 4)
        return {"box": _pixels(self.box), "kind": self.kind, "confidence": confidence, "colour": self.colour}


@dataclass(frozen=True, slots=True)
class Alternative:
    """Another text that a plate may hold, with its probability."""

    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Plate:
    """One plate.

    `text` is upper case with no separators, top row first, and None when the plate cannot be read.
    `printed` is the same for people: a space at each gap or change of row, with accents and the plate's own digits.
    `confidence` is the probability that the whole text is right, and 0 when there is none.
    `corners` are the plate's own top left, top right, bottom right and bottom left, and `box` is their bounds.
    """

    text: str | None
    printed: str | None
    confidence: float
    character_confidences: tuple[float, ...]
    alternatives: tuple[Alternative, ...]
    box: Box
    corners: tuple[tuple[float, float], ...]
    detection_confidence: float
    vehicle: Vehicle | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "printed": self.printed,
            "confidence": round(self.confidence, 4),
            "character_confidences": [round(value, 4) for value in self.character_confidences],
            "alternatives": [{"text": a.text, "confidence": round(a.confidence, 4)} for a in self.alternatives],
            "box": _pixels(self.box),
            "corners": [_pixels(corner) for corner in self.corners],
            "detection_confidence": round(self.detection_confidence, 4),
            "vehicle": self.vehicle.to_dict() if self.vehicle else None,
        }


@dataclass(frozen=True, slots=True)
class Result:
    """Everything found in one image, best plate first.

    `source` is the image's path, or None if it had none. `elapsed_ms` runs from decoded pixels to result.
    """

    source: str | None
    width: int
    height: int
    elapsed_ms: float
    plates: tuple[Plate, ...]
    vehicles: tuple[Vehicle, ...]

    @property
    def error(self) -> None:
        """Always None: tells a `Result` from a `Failure`."""

    def draw(self, image: "ImageInput" = None) -> "Pixels":
        """A copy of the picture with this result drawn on it, in BGR. Without `image`, the file is opened again."""
        from platewise.drawing.showing import draw

        return draw(self, image)

    def _repr_html_(self) -> str:
        from platewise.drawing.showing import result_html

        return result_html(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "width": self.width,
            "height": self.height,
            "elapsed_ms": round(self.elapsed_ms, 2),
            "plates": [plate.to_dict() for plate in self.plates],
            "vehicles": [vehicle.to_dict() for vehicle in self.vehicles],
        }


@dataclass(frozen=True, slots=True)
class Failure:
    """Takes the place of a `Result` for an image in a batch that could not be read."""

    source: str | None
    error: str

    @property
    def plates(self) -> NoReturn:
        """Raises `ImageError`, so that a damaged image never passes for one with no plates."""
        raise ImageError(f"{self.source}: {self.error}" if self.source else self.error)

    def to_dict(self) -> dict[str, Any]:
        return {"source": self.source, "error": self.error}


@dataclass(frozen=True, slots=True)
class Pass:
    """One vehicle's time in view.

    `event` is "sure" when the vote has just settled, and "ended" for the final record; both have one `id`.
    Times are seconds into a file, or Unix time for a live source. `frames` counts the readings that agree
    with `text`, and `printed` is as on a `Plate`. A pass that never had a "sure" event may have a doubtful text:
    see its `confidence`. `direction` is approaching, receding, left, right, up, down or still.
    `box`, `vehicle` and the two pictures are from the best frame, which was at `best_seen`.
    """

    id: str
    event: str
    source: str
    text: str | None
    printed: str | None
    confidence: float
    character_confidences: tuple[float, ...]
    frames: int
    first_seen: float
    last_seen: float
    best_seen: float
    direction: str
    box: Box
    vehicle: Vehicle | None
    frame_jpeg: bytes = field(repr=False)
    crop_jpeg: bytes = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "event": self.event,
            "source": self.source,
            "text": self.text,
            "printed": self.printed,
            "confidence": round(self.confidence, 4),
            "character_confidences": [round(value, 4) for value in self.character_confidences],
            "frames": self.frames,
            "first_seen": round(self.first_seen, 3),
            "last_seen": round(self.last_seen, 3),
            "best_seen": round(self.best_seen, 3),
            "direction": self.direction,
            "box": _pixels(self.box),
            "vehicle": self.vehicle.to_dict() if self.vehicle else None,
        }

    def _repr_html_(self) -> str:
        from platewise.drawing.showing import pass_html

        return pass_html(self)


@dataclass(frozen=True, slots=True)
class Hit:
    """A plate in a photo, or a pass in a video, that a search found.

    `match` is "exact", or "doubtful" if the text fits only where a doubtful character is another.
    `time` is when it was first seen, in the local zone, and `time_from` is exif, container or name. Both are None
    if the file tells no time. The seconds into the file and `direction` are as on a `Pass`, and None for a photo.
    """

    source: str
    text: str | None
    printed: str | None
    match: str
    confidence: float
    time: datetime | None
    time_from: str | None
    first_seen: float | None
    last_seen: float | None
    best_seen: float | None
    direction: str | None
    box: Box
    vehicle: Vehicle | None

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {
            "time": self.time.isoformat(timespec="seconds") if self.time else None,
            "box": _pixels(self.box),
            "vehicle": self.vehicle.to_dict() if self.vehicle else None,
        }
