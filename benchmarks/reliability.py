"""How often texts are right at each confidence, and what hidden and turned plates give: reliability.py

It writes docs/reliability.svg, and needs the train extra.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from random import Random

import cv2
import matplotlib.pyplot as plt
import numpy as np
import regions
import testsets

import platewise
from platewise.cli.options import CORES
from platewise.evaluation.labels import Photo
from platewise.evaluation.scoring import FOUND_IOU, match, read_photos
from platewise.media.images import load
from platewise.results import SURE
from platewise.text import comparable

GROUPS = {
    "clear photos": ("openalpr", "caltech-1999", "india", "vietnam-motorbike", "us-crops"),
    "far, tilted and blurred": ("far", "tilted", "blurred"),
}
EDGES = np.array([0.3, 0.5, 0.7, 0.9, 0.97, 1.0001])


def outcomes(recognizer: platewise.Recognizer, photos: list[Photo]) -> Iterator[tuple[float, bool]]:
    for photo, result in read_photos(recognizer, photos):
        for i, j in match([label.box for label in photo.plates], [p.box for p in result.plates], FOUND_IOU).items():
            if (truth := photo.plates[i].text) and (text := result.plates[j].text):
                yield result.plates[j].confidence, comparable(text) == comparable(truth)


def plot(recognizer: platewise.Recognizer) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "platewise"}
    figure, axes = plt.subplots(figsize=(5.5, 4), layout="constrained")
    axes.plot([0.3, 1], [0.3, 1], ":", color="grey")
    for name, sets in GROUPS.items():
        confidence, right = np.array(list(outcomes(recognizer, [p for s in sets for p in testsets.photos(s)]))).T
        bins = [chosen for low, high in pairwise(EDGES) if (chosen := (confidence >= low) & (confidence < high)).any()]
        x, y, count = np.array([(confidence[each].mean(), right[each].mean(), each.sum()) for each in bins]).T
        axes.errorbar(x, y, np.sqrt(y * (1 - y) / count), marker="o", capsize=3, label=f"{name}: {len(right)} texts")
        gap = np.average(np.abs(x - y), weights=count)
        print(
            f"{name}: mean gap {gap:.1%};",
            ", ".join(f"{b:.0%} of {n:.0f} at {a:.2f}" for a, b, n in zip(x, y, count, strict=True)),
        )
    axes.set(xlabel="confidence", ylabel="share of texts that are right")
    axes.legend(loc="lower right")
    figure.savefig(testsets.HERE.parent / "docs" / "reliability.svg", metadata={"Date": None})


def sure_reads(recognizer: platewise.Recognizer) -> None:
    """Pooled over the Latin test sets that are real photos, and then with the Chinese plates that were held out."""
    photos = [photo for name in GROUPS["clear photos"] for photo in testsets.photos(name)]
    latin = list(outcomes(recognizer, photos))
    for name, pooled in (("Latin", latin), ("Latin and Chinese", latin + regions.crop_outcomes("cn-lyl8213"))):
        sure = [right for confidence, right in pooled if confidence >= SURE]
        print(f"{name}: {sure.count(False)} of {len(sure)} sure reads are wrong")


def spoilt(recognizer: platewise.Recognizer, photos: list[Photo]) -> None:
    """Count the photos that give a text which is not the plate's, and which the whole, upright photo does not give."""
    random, counts = Random(0), {}
    for photo in photos:
        image, label = load(photo.image), photo.plates[0]
        x1, y1, x2, y2 = map(round, label.box)
        edge, hidden = round(x1 + (x2 - x1) * random.uniform(0.5, 0.7)), image.copy()
        cv2.rectangle(hidden, (edge, y1 - 40), (x2 + 40, y2 + 200), [random.randint(0, 255)] * 3, cv2.FILLED)
        upright = {comparable(plate.text) for plate in recognizer.read(image).plates if plate.text}
        variants = {"half hidden": hidden, "cut by the edge": image[:, :edge], "upside down": np.rot90(image, 2)}
        post = image.copy()
        # It covers the last sixth of the plate, which is about one character.
        left, shade = round(x2 - (x2 - x1) / 6), [random.randint(0, 255)] * 3
        variants["ends behind a post"] = cv2.rectangle(post, (left, 0), (left + (x2 - x1) // 3, len(post)), shade, -1)
        variants["on its side"] = np.rot90(image, random.choice([1, 3]))
        for name, variant in variants.items():
            read = {comparable(plate.text): plate.confidence for plate in recognizer.read(variant).plates if plate.text}
            truth = comparable(label.text or "")
            wrong = [confidence for text, confidence in read.items() if text != truth and text not in upright]
            outcome = {
                "right": truth in read,
                "wrong": bool(wrong),
                "wrong and sure": max(wrong, default=0) >= SURE,
            }
            counts.setdefault(name, Counter()).update(outcome)
    for name, count in counts.items():
        print(f"{name}, of {len(photos)}:", {key: int(value) for key, value in count.items()})


if __name__ == "__main__":
    plot(reading := platewise.Recognizer(threads=CORES))
    sure_reads(reading)
    spoilt(reading, testsets.photos("openalpr"))
