"""`Recognizer`: an image in, a `Result` out."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

import cv2

from platewise.errors import ImageError, UsageError, checked, checked_path, require_extra
from platewise.media.images import ImageInput, is_one_image, name_of
from platewise.parallel import in_order
from platewise.results import Failure, Result
from platewise.vision.cascade import Cascade
from platewise.vision.colours import Colourist
from platewise.vision.cores import Cores
from platewise.vision.corners import CornerFinder
from platewise.vision.custom import Custom, Engine
from platewise.vision.detector import Detector
from platewise.vision.engine import Locator
from platewise.vision.models import SHIPPED, ModelFolder, Network, load_network
from platewise.vision.pipeline import Pipeline
from platewise.vision.published.mser import Mser
from platewise.vision.published.multicnn import MultiCnn
from platewise.vision.reader import Reader
from platewise.vision.regions import Region
from platewise.vision.scores import load_scores
from platewise.vision.setup import DEVICES, ENGINES, RegionInput, Setup, codes_of

PUBLISHED: dict[str, Callable[[Path], Locator]] = {"mser": Mser, "multicnn": MultiCnn}
WAITING_FOR_THE_GPU = 8
"""Images in hand for each thread, which is what fills the batches."""


class Recognizer:
    """Finds and reads plates. Threads may share one.

    `engine` is the name of a way to find plates, or a detector of your own: see `Engine`.
    `threads` is the most cores that it uses: each image takes one, and further calls wait their turn.
    To keep that bound it turns off OpenCV's own thread pool, which is one setting for the whole process.
    `region` is a code such as "gb", a TOML file of formats, or several. `models` is a folder that
    `platewise train` wrote. `device` is "cpu" or "cuda".
    """

    def __init__(
        self,
        engine: str | Engine | Locator = "cascade",
        threads: int = 1,
        region: RegionInput | None = None,
        models: str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        name = engine if isinstance(engine, str) else None
        if isinstance(engine, type) or not (name in ENGINES or isinstance(engine, Engine | Locator)):
            raise UsageError(f"unknown engine {engine!r}: use {', '.join(ENGINES)}, or an object with a detect method")
        if not isinstance(threads, int) or threads < 1:
            raise UsageError(f"threads must be a whole number from 1, not {threads!r}")
        if device not in DEVICES or (device == "cuda" and name in PUBLISHED):
            raise UsageError(f"the {engine} engine cannot run on {device!r}: use cpu, or cuda with the cascade")
        folder = SHIPPED if models is None else Path(checked_path(models, "models"))
        codes = () if region is None else codes_of(region)
        self.setup = Setup(name, codes, os.fspath(models) if models else None, device)
        self.threads, self.at_once = threads, threads * (1 if device == "cpu" else WAITING_FOR_THE_GPU)
        cores = Cores(threads)
        load = partial(load_network, folder) if device == "cpu" else _on_the_gpu(folder, cores)
        corners = CornerFinder(load("corners"))
        reader = Reader(load("reader"), ModelFolder(folder).alphabet, corners, Region(codes) if codes else None)
        if isinstance(engine, Locator):
            locator = engine
        elif not isinstance(engine, str):
            locator = Custom(engine, Detector(load("detector")), corners)
        elif engine in PUBLISHED:
            locator = PUBLISHED[engine](folder)
        else:
            locator = Cascade(Detector(load("detector")), corners)
        # It is too small to gain from a GPU, and folders of earlier releases have none.
        colourist = Colourist(load_network(folder if "colours" in ModelFolder(folder) else SHIPPED, "colours"))
        self.pipeline = Pipeline(locator, reader, corners, load_scores(folder), colourist, cores)
        """The stages one by one, for the rest of the package. It is no part of the public API."""
        if cv2.getNumThreads() > 1:
            cv2.setNumThreads(1)

    def read(self, image: ImageInput, *, crop: bool = False) -> Result:
        """Read a path, encoded bytes, a file object, a PIL image or a uint8 array (BGR as in OpenCV; grey, BGRA).

        With `crop`, the image is taken to be one plate already. Raises `ImageError` on bad input.
        """
        try:
            return self.pipeline.examine(image, crop=crop).result
        except ImageError as error:
            if source := name_of(image):
                raise ImageError(f"{source}: {error}") from error
            raise

    def read_many(self, images: Iterable[ImageInput], *, crop: bool = False) -> Iterator[Result | Failure]:
        """Read lazily and in order, `threads` at a time. A bad image gives a `Failure`, and the rest go on."""
        if is_one_image(images) or not isinstance(images, Iterable):
            raise UsageError("read_many takes a list or an iterator of images: use read for one")

        def attempt(image: ImageInput) -> Result | Failure:
            try:
                return self.pipeline.examine(image, crop=crop).result
            except ImageError as error:
                return Failure(name_of(image), str(error))

        return in_order(attempt, images, self.at_once)


def _on_the_gpu(folder: Path, cores: Cores) -> Callable[[str], Network]:
    require_extra("cuda", "running on a GPU", "torch", "safetensors")
    from platewise.vision import gpu

    return partial(gpu.Batched, folder, device=gpu.cuda(), cores=cores)


@cache
def default_recognizer() -> Recognizer:
    return Recognizer()


def or_default(recognizer: Recognizer | None) -> Recognizer:
    return default_recognizer() if recognizer is None else checked(recognizer, Recognizer, "recognizer")


def read(image: ImageInput, *, crop: bool = False) -> Result:
    """`Recognizer.read` with default settings. The models load on the first call."""
    return default_recognizer().read(image, crop=crop)
