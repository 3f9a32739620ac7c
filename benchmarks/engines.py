"""The published engines beside their papers: engines.py [mser] [multicnn] [speed] [hard] [plots].

The last two need the train extra.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import median

import cv2
import published
import testsets
from measuring import milliseconds, warn_if_busy

import platewise
from platewise.evaluation.labels import Photo
from platewise.evaluation.scoring import DetectionCounts
from platewise.media.images import load
from platewise.media.pixels import Pixels
from platewise.vision.engine import Locator, Trace
from platewise.vision.models import SHIPPED, onnx_network
from platewise.vision.published.mser import Mser
from platewise.vision.published.multicnn import MultiCnn
from platewise.vision.published.windows import PLATES, PUBLISHED_PLATES

NIGHT = 0.25
"""romania-dashcam has no labels for it: a frame counts as night when its mean saturation is over this."""
PLOT = testsets.HERE.parent / "docs" / "multicnn-time.svg"


class Measured:
    """One engine on one set, through the whole recogniser."""

    def __init__(self, engine: Locator, photos: Sequence[Photo]) -> None:
        reading = platewise.Recognizer(engine)
        self.at = {iou: DetectionCounts(iou) for iou in (0.3, 0.5, 0.7)}
        self.ms: defaultdict[str, list[float]] = defaultdict(list)
        self.in_a_car = 0
        for photo in photos:
            seen = reading.pipeline.examine(photo.image)
            for detection in self.at.values():
                detection.add(photo, seen.result.plates)
            for stage, seconds in {**seen.trace.seconds, "all": seen.result.elapsed_ms / 1000}.items():
                self.ms[stage].append(seconds * 1000)
            cars = [box for box, _ in seen.trace.stages.get("cars", [])]
            self.in_a_car += sum(
                any(label.box.share_in(car.grown(1, 1.2)) > 0.9 for car in cars) for label in photo.plates
            )

    def found(self, *ious: float) -> str:
        each = (self.at[iou] for iou in ious)
        return "; ".join(f"IoU {d.iou}: {d.found} of {d.found + d.missed}, {d.false_alarms} false" for d in each)

    def times(self) -> str:
        return ", ".join(f"{stage} {median(values):.1f}" for stage, values in self.ms.items()) + " ms (medians)"


def is_night(photo: Photo) -> bool:
    """That camera has no infrared filter, so night is not dark in it but pink."""
    return cv2.cvtColor(load(photo.image), cv2.COLOR_BGR2HSV)[..., 1].mean() / 255 > NIGHT


def mser() -> None:
    romania = testsets.photos("romania-dashcam")
    sets = {name: testsets.photos(name) for name in testsets.OPENALPR}
    sets |= {
        f"romania, {name}": [p for p in romania if is_night(p) == night]
        for name, night in (("day", False), ("night", True))
    }
    for title, engine in (("mser", Mser(SHIPPED)), ("mser as published", published.PublishedMser())):
        caltech = Measured(engine, testsets.photos("caltech-1999"))
        print(f"{title}\n  caltech-1999: {caltech.found(0.5, 0.7)}")
        for name, photos in sets.items():
            print(f"  {name}: {Measured(engine, photos).found(0.7)}")


def multicnn() -> None:
    engines = {
        "multicnn": published.CountedMultiCnn,
        "multicnn, no digit check": partial(published.CountedMultiCnn, checks_digits=False),
        "as published": published.PublishedMultiCnn,
        "as published, no digit check": partial(published.PublishedMultiCnn, checks_digits=False),
        "single classifier, as published": published.PublishedSingleClassifier,
    }
    for title, make in engines.items():
        print(title)
        for name in ("caltech-1999", "caltech-2001"):
            engine, photos = make(), testsets.photos(name)
            each, neurons = Measured(engine, photos), engine.neurons / len(photos)
            print(f"  {name}: {each.found(0.3, 0.5)}; {each.in_a_car} in a car window; {neurons:,.0f} neurons")


def speed() -> None:
    for title, engine in (("mser", Mser(SHIPPED)), ("mser as published", published.PublishedMser())):
        print(f"{title}: {Measured(engine, testsets.photos('caltech-1999')).times()}")
    reading = platewise.Recognizer("multicnn")
    print(f"multicnn at 640x480, with reading: {_median_ms(reading.read, 640):.1f} ms")


def hard() -> None:
    import hard_scenes

    for kind in hard_scenes.NEAR:
        print(f"mser, {kind}: {Measured(Mser(SHIPPED), hard_scenes.photos(kind)).found(0.5)}")
    for kind in (*hard_scenes.DISTANT, hard_scenes.ROADSIDE):
        print(f"multicnn, {kind}: {Measured(MultiCnn(SHIPPED), hard_scenes.photos(kind)).found(0.3)}")


def _median_ms(work: Callable[[Pixels], object], width: int) -> float:
    times = []
    for photo in testsets.photos("caltech-1999")[:30]:
        frame = cv2.resize(load(photo.image), (width, width * 3 // 4))
        began = time.perf_counter()
        work(frame)
        times.append(milliseconds(began))
    return median(times)


def plots() -> None:
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    from platewise.training import export, windows
    from platewise.training.data import Data

    class Wider(published.CountedMultiCnn):
        """With so many hidden nodes. Its random weights take the time of trained ones."""

        def __init__(self, nodes: int) -> None:
            super().__init__(checks_digits=False)
            changes = {"classifier": replace(PLATES, hidden=nodes), "batch_size": 2}
            recipe = type("WiderRecipe", (windows.PlatesRecipe,), changes)
            model = export.quantised(recipe.network().eval(), recipe(Data(testsets.MATERIAL / "data" / "train")))
            self._networks[PLATES.name] = onnx_network(model)

    def locating(engine: Locator, width: int) -> float:
        return _median_ms(lambda frame: engine.locate(frame, Trace(), False), width)

    cv2.setNumThreads(1)
    widths, nodes = (320, 480, 640, 960, 1280, 1920), (PUBLISHED_PLATES.hidden, 24, PLATES.hidden, 96, 192)
    figure, (by_size, by_nodes) = pyplot.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    by_size.plot(widths, [locating(MultiCnn(SHIPPED), width) for width in widths], "o-", label="multicnn")
    alone = [locating(published.SingleClassifier(width), width) for width in widths]
    by_size.plot(widths, alone, "o-", label="its plate classifier alone")
    by_nodes.plot(nodes, [locating(Wider(count), 640) for count in nodes], "o-")
    by_size.set(xlabel="input width, px (4:3)", ylabel="ms, one core", ylim=0)
    by_nodes.set(xlabel="hidden nodes of the plate classifier, at 640x480", ylim=0)
    by_size.legend()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(PLOT, metadata={"Date": None, "Creator": None})
    print(f"Wrote {PLOT.name}")


if __name__ == "__main__":
    warn_if_busy()
    parts = {part.__name__: part for part in (mser, multicnn, speed, hard, plots)}
    for part in sys.argv[1:] or parts:
        parts[part]()
