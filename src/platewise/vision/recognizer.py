"""`Recognizer`: an image in, a `Result` out."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2

from platewise.errors import ImageError, UsageError
from platewise.media.images import ImageInput, load, name_of
from platewise.media.pixels import Pixels
from platewise.results import Failure, Plate, Result, Vehicle
from platewise.vision.cascade import Cascade
from platewise.vision.cores import Cores
from platewise.vision.corners import CornerFinder
from platewise.vision.engine import Candidate, Engine, Trace
from platewise.vision.geometry import frame_of, quad_of
from platewise.vision.models import SHIPPED, load_network
from platewise.vision.parallel import in_order
from platewise.vision.published.mser import Mser
from platewise.vision.published.multicnn import MultiCnn
from platewise.vision.reader import SURE, Reader, Reading
from platewise.vision.regions import Region
from platewise.vision.verify import SURE_VEHICLE, best_first, verify

ENGINES: dict[str, Callable[[Path, CornerFinder], Engine]] = {
    "cascade": Cascade,
    "mser": lambda models, _: Mser(models),
    "multicnn": lambda models, _: MultiCnn(models),
}


@dataclass(frozen=True, slots=True)
class Examination:
    """A result with the pixels and the steps behind it, for drawing and explaining."""

    result: Result
    frame: Pixels
    trace: Trace


class Recognizer:
    """Finds and reads plates. Threads may share one.

    `threads` is the most cores that it uses: each image takes one, and further calls wait their turn.
    To keep that bound it turns off OpenCV's own thread pool, which is one setting for the whole process.
    `region` is a code such as "gb", or a TOML file of formats. `models` is a folder that
    `platewise train export` wrote.
    """

    def __init__(
        self,
        engine: str = "cascade",
        threads: int = 1,
        region: str | os.PathLike[str] | None = None,
        models: str | os.PathLike[str] | None = None,
    ) -> None:
        if engine not in ENGINES:
            raise UsageError(f"unknown engine {engine!r}: use {', '.join(ENGINES)}")
        if not isinstance(threads, int) or threads < 1:
            raise UsageError(f"threads must be a whole number from 1, not {threads!r}")
        folder = SHIPPED if models is None else Path(models)
        self.threads = threads
        self._reader = Reader(load_network(folder, "reader"), None if region is None else Region(region))
        self._corners = CornerFinder(load_network(folder, "corners"))
        self._engine = ENGINES[engine](folder, self._corners)
        self._cores = Cores(threads)
        if cv2.getNumThreads() > 1:
            cv2.setNumThreads(1)

    def read(self, image: ImageInput, *, crop: bool = False) -> Result:
        """Read a path, encoded bytes, a PIL image or a uint8 array (BGR as in OpenCV; grey and BGRA too).

        With `crop`, the image is taken to be one plate already. Raises `ImageError` on bad input.
        """
        try:
            return self.examine(image, crop=crop).result
        except ImageError as error:
            if source := name_of(image):
                raise ImageError(f"{source}: {error}") from error
            raise

    def read_many(self, images: Iterable[ImageInput], *, crop: bool = False) -> Iterator[Result | Failure]:
        """Read lazily and in order, `threads` at a time. A bad image gives a `Failure`, and the rest go on."""
        if isinstance(images, str | bytes | os.PathLike):
            raise UsageError("read_many takes a list or an iterator of images: use read for one")

        def attempt(image: ImageInput) -> Result | Failure:
            try:
                return self.examine(image, crop=crop).result
            except ImageError as error:
                return Failure(name_of(image), str(error))

        return in_order(attempt, images, self.threads)

    def examine(self, image: ImageInput, *, crop: bool = False) -> Examination:
        """`read`, keeping what it saw on the way. For platewise's own tasks: its form may change."""
        with self._cores:
            frame, trace = load(image), Trace()
            began = time.perf_counter()
            plates, vehicles = self._read_crop(frame, trace) if crop else self._read_scene(frame, trace)
            elapsed_ms = (time.perf_counter() - began) * 1000
        result = Result(name_of(image), frame.shape[1], frame.shape[0], elapsed_ms, tuple(plates), tuple(vehicles))
        return Examination(result, frame, trace)

    def locate(self, frame: Pixels, thorough: bool = False) -> tuple[list[Candidate], list[Vehicle]]:
        """The first half of `read`, for platewise's own tasks. `thorough` trades time and precision for recall."""
        with self._cores:
            return self._engine.locate(frame, Trace(), thorough)

    def believe(self, frame: Pixels, candidates: list[Candidate], vehicles: list[Vehicle]) -> list[Plate]:
        """The second half of `read`, for platewise's own tasks."""
        with self._cores:
            return self._believe(frame, candidates, vehicles, Trace())

    def readings(self, frame: Pixels, candidates: list[Candidate]) -> list[Reading]:
        """What the reader makes of each candidate, before any is judged. For platewise's own tasks."""
        with self._cores:
            return [self._reader.read(frame, each.quad, each.confidence) for each in candidates]

    def _read_scene(self, frame: Pixels, trace: Trace) -> tuple[list[Plate], list[Vehicle]]:
        candidates, vehicles = self._engine.locate(frame, trace, False)
        plates = self._believe(frame, candidates, vehicles, trace)
        carriers = [plate.vehicle for plate in plates]
        return plates, [vehicle for vehicle in vehicles if vehicle.confidence >= SURE_VEHICLE or vehicle in carriers]

    def _believe(
        self, frame: Pixels, candidates: list[Candidate], vehicles: list[Vehicle], trace: Trace
    ) -> list[Plate]:
        whole = frame_of(frame)
        readings = ((self._reader.read(frame, each.quad, each.confidence), each.confidence) for each in candidates)
        found = [verify(reading, detection, whole, vehicles, trace) for reading, detection in readings]
        return best_first(filter(None, found), trace)

    def _read_crop(self, frame: Pixels, trace: Trace) -> tuple[list[Plate], list[Vehicle]]:
        """Read the image as it is. If that is unsure, it may be slanted or have a margin: try its corners too."""
        whole = frame_of(frame)
        reading = self._reader.read(frame, quad_of(whole), 1.0)
        if reading.confidence < SURE:
            fitted = self._reader.read(frame, self._corners.find(frame, whole), 1.0)
            reading = max(reading, fitted, key=lambda each: each.confidence)
        return list(filter(None, [verify(reading, 1.0, whole, [], trace, given=True)])), []


@cache
def default_recognizer() -> Recognizer:
    return Recognizer()


def read(image: ImageInput, *, crop: bool = False) -> Result:
    """`Recognizer.read` with default settings. The models load on the first call."""
    return default_recognizer().read(image, crop=crop)
