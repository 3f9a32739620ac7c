"""What an engine does, and the record of its work that `--explain` draws."""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from platewise.geometry import Floats, bounds
from platewise.media.layered import Picture
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.results import Box, Plate, Vehicle
from platewise.vision.detector import View
from platewise.vision.evidence import Evidence
from platewise.vision.reader import Reading


@dataclass(frozen=True, slots=True)
class Candidate:
    """A place that may hold a plate, not yet read."""

    quad: Floats
    confidence: float

    @property
    def box(self) -> Box:
        return bounds(self.quad)


@dataclass(frozen=True, slots=True)
class Decision:
    """Whether a candidate is kept as a plate, and why."""

    box: Box
    reason: str
    reading: Reading | None = None
    plate: Plate | None = None
    """None if it was dropped."""
    score: float = 0.0
    """The probability that it is a plate."""
    evidence: Evidence | None = None


@dataclass(slots=True)
class Trace:
    surveys: list[View] = field(default_factory=list)
    looks: list[View] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    stages: dict[str, list[tuple[Box, str]]] = field(default_factory=dict)
    """For engines that are no cascade: what each stage found, with labels."""
    seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How long each of those stages took."""
    orientation: Orientation = UPRIGHT
    """How the picture was turned for these steps. Their boxes are in the turned picture."""

    @contextmanager
    def stage(self, name: str) -> Iterator[list[tuple[Box, str]]]:
        """Time a stage, and give the list to which it adds what it found."""
        began = time.perf_counter()
        yield self.stages.setdefault(name, [])
        self.seconds[name] += time.perf_counter() - began


class Locator(ABC):
    """An engine as the pipeline calls it. A user's own, which only gives boxes, is wrapped in `custom.Custom`."""

    @abstractmethod
    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        """Find where plates may be, and the vehicles. Reading is shared by all engines.

        `thorough` asks for every plate, legible or not, whatever it costs in time and false candidates.
        """

    def turns_worth_trying(self, frame: Picture) -> list[Orientation]:
        """For a picture with no plate: the ways that it may be lying on its side, likeliest first."""
        return []
