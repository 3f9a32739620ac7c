"""Score the exported platewise.onnx beside the library, and print a Markdown table: onefile.py [SET...]

The sets are those of accuracy.py. The default is openalpr and no-plates. The library's counts are in brackets.
"""

import sys
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import onnxruntime
import testsets

import platewise
from platewise import Plate, Result
from platewise.evaluation.scoring import Score, score
from platewise.exporting.model import whole_model
from platewise.geometry import bounds
from platewise.media.images import load
from platewise.text import comparable
from platewise.vision.models import SHIPPED

COLUMNS = ("set", "photos", "read", "wrong", "sure and wrong", "photos with a text", "same texts", "confidence gap")


class OneFile:
    """The model, giving results as the library does."""

    def __init__(self, model: bytes | Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options)

    def read(self, bgr: np.ndarray) -> Result:
        plates = []
        for quad, points, chance in zip(*self.session.run(None, {"picture": bgr[None, ..., ::-1]}), strict=True):
            text, corners = "".join(map(chr, points[points > 0])), tuple(map(tuple, quad.tolist()))
            plates.append(Plate(text, text, float(chance), (), (), bounds(quad), corners, 1.0, None))
        return Result(None, bgr.shape[1], bgr.shape[0], 0.0, tuple(plates), ())


def texts(result: Result) -> dict[str, float]:
    return {comparable(plate.text): plate.confidence for plate in result.plates if plate.text}


class Comparison(NamedTuple):
    ours: Score
    theirs: Score
    with_text: list[int]
    """How many photos each gives a text."""
    same_texts: int
    gaps: list[float]
    """Between the two confidences of each text that both give."""


def compare(name: str, model: OneFile) -> Comparison:
    photos = testsets.photos(name)
    pairs = [(model.read(load(photo.image)), platewise.read(photo.image)) for photo in photos]
    found = [tuple(map(texts, pair)) for pair in pairs]
    return Comparison(
        *(score(zip(photos, results, strict=True)) for results in zip(*pairs, strict=True)),
        [sum(map(bool, side)) for side in zip(*found, strict=True)],
        sum(one.keys() == other.keys() for one, other in found),
        [abs(one[text] - other[text]) for one, other in found for text in one.keys() & other.keys()],
    )


def row(name: str, model: OneFile) -> tuple[object, ...]:
    ours, theirs, with_text, same_texts, gaps = compare(name, model)
    counts = (f"{getattr(ours, each)} ({getattr(theirs, each)})" for each in ("read", "wrong", "sure_and_wrong"))
    return name, ours.images, *counts, "{} ({})".format(*with_text), same_texts, f"{mean(gaps):.3f}" if gaps else ""


if __name__ == "__main__":
    model = OneFile(content := whole_model(SHIPPED))
    print(f"platewise.onnx: {len(content) / 1e6:.1f} MB\n")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    asked = sys.argv[1:] or ("openalpr", "no-plates")
    for name in (name for each in asked for name in testsets.sets_in(each) or [each]):
        print("|", " | ".join(map(str, row(name, model))), "|", flush=True)
