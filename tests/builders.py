"""Results and readings for tests that run no model."""

import uuid

import numpy as np

from platewise import Box, Pass, Plate, Result, Vehicle
from platewise.geometry import quad_of
from platewise.passes.sighting import Read, Sighting
from platewise.vision.reader import Reading


def plate(box=(0, 0, 100, 20), text="ABC123", confidence=0.99, printed=None):
    corners = tuple(map(tuple, quad_of(box).tolist()))
    return Plate(text, printed or text, confidence if text else 0.0, (), (), Box(*box), corners, 0.9, None)


def result(*plates, source="a.jpg"):
    return Result(source, 640, 480, 1.0, plates, ())


def reading(*texts, box=(100, 100, 200, 125), verdict=(1, 0, 0, 0, 0, 0, 0)):
    return Reading(quad_of(box), list(texts), np.array(verdict, float))


def seen(text="AB12CDE", at=1_900_000_000.0, **changes):
    """A pass that meets every default rule of a gate."""
    fields = {
        "id": uuid.uuid4().hex, "event": "sure", "source": "gate", "text": text, "printed": text,
        "confidence": 0.97, "character_confidences": (0.99,) * len(text or ""), "frames": 4,
        "first_seen": at, "last_seen": at + 1, "best_seen": at, "direction": "approaching",
        "box": Box(100, 100, 200, 125), "vehicle": Vehicle(Box(0, 0, 300, 200), "car", 0.9),
        "frame_jpeg": b"", "crop_jpeg": f"crop of {text}".encode() * 300,
    }  # fmt: skip
    return Pass(**fields | changes)


def record(text="AB12CDE", at=1_900_000_000.0, **changes):
    """A pass that has ended, as the service stores it."""
    added = {"outcome": "unknown", "why": [], "name": None, "known_plate": None, "movement": None, "trial": False}
    return seen(text, at, event="ended").to_dict() | added | changes


def sighting(passing=None, first_box=Box(0, 0, 30, 8), parked_at=None, **changes):  # noqa: B008
    """A pass with evidence that meets every default rule of a gate, in a frame of 640x480."""
    passing = passing or seen()
    box = parked_at or passing.box
    read = Read(passing.last_seen, passing.text, passing.printed, passing.confidence, box)
    fields = {
        "size": (640, 480), "first_box": first_box, "box": box, "parked": bool(parked_at),
        "reads": (read,) * passing.frames, "just_read": True, "fuller": None, "at_a_post": False,
        "directions": (passing.direction,), "carrier": passing.vehicle and passing.vehicle.kind,
    }  # fmt: skip
    return Sighting(passing, **fields | changes)
