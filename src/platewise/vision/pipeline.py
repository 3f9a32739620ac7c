"""The stages from pixels to plates, whole or one at a time. Users reach them through `Recognizer`."""

import time
from dataclasses import dataclass, replace

from platewise.geometry import frame_of
from platewise.media.images import ImageInput, load_lazily, name_of
from platewise.media.layered import Layered, Picture, in_full
from platewise.media.orientation import Orientation
from platewise.media.pixels import Pixels
from platewise.results import SURE, Plate, Result, Vehicle
from platewise.vision.colours import Colourist
from platewise.vision.cores import Cores
from platewise.vision.corners import CornerFinder
from platewise.vision.crops import read_whole
from platewise.vision.engine import Candidate, Decision, Locator, Trace
from platewise.vision.evidence import cut_to_a_plate
from platewise.vision.reader import Reader
from platewise.vision.scores import Scores
from platewise.vision.turning import orientation_of, turned, turned_back
from platewise.vision.verify import READING, WATCHING, Find, Thresholds, best_first, verify

SURE_VEHICLE = 0.4
"""A vehicle that scores less is reported only if it carries a plate."""


@dataclass(frozen=True, slots=True)
class Examination:
    """A result with the pixels and the steps behind it, for drawing and explaining."""

    result: Result
    picture: Picture
    trace: Trace

    @property
    def frame(self) -> Pixels:
        return in_full(self.picture)


class Pipeline:
    """Each public method holds one of the `cores` while it works, so threads may share a pipeline."""

    def __init__(
        self, locator: Locator, reader: Reader, corners: CornerFinder, scores: Scores, colourist: Colourist,
        cores: Cores,
    ) -> None:  # fmt: skip
        self._scores, self._colourist = scores, colourist
        self._locator, self._reader, self._corners, self._cores = locator, reader, corners, cores

    def examine(self, image: ImageInput, *, crop: bool = False) -> Examination:
        """Read an image, and keep what was seen on the way."""
        with self._cores:
            frame, trace = load_lazily(image), Trace()
            began = time.perf_counter()
            plates, vehicles = self._read_crop(frame, trace) if crop else self._read_scene(frame, trace)
            if not crop and not any(map(_stands_upright, plates)):
                plates, vehicles, trace = self._read_turned(frame, trace) or (plates, vehicles, trace)
            elapsed_ms = (time.perf_counter() - began - (frame.seconds if isinstance(frame, Layered) else 0)) * 1000
        result = Result(name_of(image), frame.shape[1], frame.shape[0], elapsed_ms, tuple(plates), tuple(vehicles))
        return Examination(result, frame, trace)

    def locate(self, frame: Pixels, thorough: bool = False) -> tuple[list[Candidate], list[Vehicle]]:
        """Where plates may be, and the vehicles. `thorough` trades time and precision for recall."""
        with self._cores:
            return self._locator.locate(frame, Trace(), thorough)

    def verify(self, frame: Pixels, candidates: list[Candidate], vehicles: list[Vehicle]) -> list[Plate]:
        """Read the candidates of a video's frame, and give those that are plates, best first."""
        with self._cores:
            decisions = self._decisions(frame, candidates, vehicles, WATCHING)
            return self._colourist.coloured(frame, best_first(decisions, Trace()))

    def decisions(self, frame: Pixels, candidates: list[Candidate], vehicles: list[Vehicle]) -> list[Decision]:
        """The decision on each candidate by itself, with its score, for a caller with thresholds of its own."""
        with self._cores:
            return self._decisions(frame, candidates, vehicles, READING)

    def _decisions(
        self, frame: Picture, candidates: list[Candidate], vehicles: list[Vehicle], thresholds: Thresholds
    ) -> list[Decision]:
        finds = [Find(self._reader.read(frame, each.quad, each.confidence), each.confidence) for each in candidates]
        return verify(frame, finds, vehicles, self._scores, thresholds)

    def _as_one_plate(self, frame: Picture, detection: float) -> list[Decision]:
        find = Find(read_whole(frame, self._reader, self._corners, detection), detection, whole=True)
        return verify(frame, [find], [], self._scores, READING)

    def _read_scene(self, frame: Picture, trace: Trace) -> tuple[list[Plate], list[Vehicle]]:
        candidates, vehicles = self._locator.locate(frame, trace, False)
        decisions = self._decisions(frame, candidates, vehicles, READING)
        if cut_to_a_plate(frame_of(frame)) and not any(each.plate and each.plate.text for each in decisions):
            # The detector needs a plate's edges, which a tight crop lacks.
            decisions += self._as_one_plate(frame, 0.0)
        plates = self._colourist.coloured(frame, best_first(decisions, trace))
        carriers = {replace(plate.vehicle, colour=None): plate.vehicle for plate in plates if plate.vehicle}
        return plates, [carriers.get(v, v) for v in vehicles if v.confidence >= SURE_VEHICLE or v in carriers]

    def _read_turned(self, frame: Picture, first: Trace) -> tuple[list[Plate], list[Vehicle], Trace] | None:
        """The first turn of the picture that gives a text: a likely one on a vehicle, or else a sure one."""
        quads = [decision.reading.quad for decision in first.decisions if decision.reading]
        upside_down = any(quad[0, 1] > quad[3, 1] for quad in quads)
        for orientation in [Orientation(180)] * upside_down + self._locator.turns_worth_trying(frame):
            upright, trace = turned(frame, orientation), Trace(orientation=orientation)
            plates, vehicles = self._read_scene(upright, trace)
            if any(plate.confidence >= (READING.plate if plate.vehicle else SURE) for plate in plates):
                return *turned_back(plates, vehicles, orientation, (upright.shape[1], upright.shape[0])), trace
        return None

    def _read_crop(self, frame: Picture, trace: Trace) -> tuple[list[Plate], list[Vehicle]]:
        return best_first(self._as_one_plate(frame, 1.0), trace), []


def _stands_upright(plate: Plate) -> bool:
    """Whether the plate is good evidence that its picture needs no turning."""
    turn = orientation_of(plate).turn
    # What is read upside down is read better in the turned picture.
    if plate.confidence >= SURE:
        return turn != 180
    return turn == 0 and plate.box.width > plate.box.height and (bool(plate.text) or plate.vehicle is not None)
