"""The two learned scores: is this a plate, and is this its whole, right text?

Each is an additive model. A curve turns every measure into log odds, and their sum is the score's.
So a score can always say which measure spoke most against it.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from platewise.errors import ModelError
from platewise.geometry import Floats
from platewise.vision.evidence import Evidence
from platewise.vision.models import SHIPPED

FILE = "scores.json"


class Curve(NamedTuple):
    """Straight between its knots, and level beyond them. It is 0 at the measure of a typical right find."""

    knots: Floats
    log_odds: Floats


class Weighing(NamedTuple):
    chance: float
    weakest: str
    """The measure that speaks most against."""


@dataclass(frozen=True)
class Score:
    bias: float
    curves: dict[str, Curve]
    """By the name of a measure of `Evidence`."""

    def weigh(self, evidence: Evidence) -> Weighing:
        terms = {name: float(np.interp(getattr(evidence, name), *curve)) for name, curve in self.curves.items()}
        chance = (1 + math.tanh((self.bias + sum(terms.values())) / 2)) / 2
        return Weighing(chance, min(terms, key=terms.__getitem__))


class Scores(NamedTuple):
    plate: Score
    text: Score

    def encoded(self) -> bytes:
        """As JSON, with a line for each curve."""

        def lines(score: Score) -> str:
            curves = {name: np.round(curve, 4).tolist() for name, curve in score.curves.items()}
            entries = {"bias": round(score.bias, 4)} | curves
            return ",\n".join(f'    "{name}": {json.dumps(value)}' for name, value in entries.items())

        return f'{{\n  "plate": {{\n{lines(self.plate)}\n  }},\n  "text": {{\n{lines(self.text)}\n  }}\n}}\n'.encode()


def load_scores(folder: Path) -> Scores:
    """A folder with no scores of its own takes the package's."""
    file = (folder if (folder / FILE).exists() else SHIPPED) / FILE
    try:
        stored = json.loads(file.read_bytes())
        return Scores(*(_score(stored[name]) for name in Scores._fields))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{file} is damaged: fit it again with `platewise train scores`, or delete it") from error


def _score(stored: dict[str, Any]) -> Score:
    entries = dict(stored)
    bias = float(entries.pop("bias"))
    curves = {name: Curve(*np.array(points, float)) for name, points in entries.items()}
    sound = all(np.isfinite(curve).all() and (np.diff(curve.knots) > 0).all() for curve in curves.values())
    if not (sound and math.isfinite(bias) and curves and set(curves) <= set(Evidence._fields)):
        raise ValueError("no score")
    return Score(bias, curves)
