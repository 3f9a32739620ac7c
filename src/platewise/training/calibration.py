"""Fitting the two scores to what the pipeline makes of pictures whose plates are known."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from platewise.errors import UsageError
from platewise.evaluation.scoring import FOUND_IOU
from platewise.geometry import Floats, bounds, frame_of
from platewise.media.files import write_whole
from platewise.media.orientation import UPRIGHT
from platewise.parallel import in_order
from platewise.text import comparable
from platewise.training.trials import Trial
from platewise.vision.engine import Decision
from platewise.vision.evidence import Evidence, carrier, log_odds
from platewise.vision.pipeline import Examination
from platewise.vision.reader import CONCLUSIVE
from platewise.vision.recognizer import Recognizer
from platewise.vision.scores import FILE, Curve, Score, Scores, load_scores

UP, DOWN, ANY = 1, -1, 0
PLATE_MEASURES = {
    "detection": UP, "outshone": DOWN, "vehicle": UP, "off_centre": DOWN, "span": ANY, "length": UP, "tiny": DOWN,
    "fill": UP, "cut_out": UP, "whole": DOWN, "clutter": DOWN, "placard": DOWN, "legibility": UP, "characters": UP,
    "word": DOWN,
}  # fmt: skip
TEXT_MEASURES = {
    "legibility": UP, "plate": UP, "length": UP, "characters": UP, "room": UP, "post": DOWN,
    "clutter": DOWN, "placard": DOWN, "foreign": DOWN, "partial": DOWN, "arabic": DOWN,
}  # fmt: skip
"""The measures of each score, and the way in which each must move it."""
QUANTILES = (0.01, 0.1, 0.3, 0.55, 0.8, 0.93, 0.99)
"""Where a curve has its knots, among a measure's values."""
STIFFNESS, STIFFNESS_OF_A_START, SMOOTHNESS = 0.2, 20.0, 2.0
"""The cost of a curve's steps when it is fitted anew, of their change when it is adjusted, and of its bends."""
CAUTION = 0.5
"""A wrong text counts so much more if the reader was sure of it: unfamiliar plates give more of these."""
SWEEPS = 300
FEWEST_OUTCOMES = 20
"""Of each kind, right and wrong, for fitting a score anew."""


class Outcome(NamedTuple):
    """A find, and what is true of it. None is unknown."""

    evidence: Evidence
    is_a_plate: bool | None
    is_right: bool | None


def calibrate(folder: Path, trials: Iterable[Trial], threads: int, anew: bool = False) -> list[Outcome]:
    """Write a model folder's scores. Unless they are fitted `anew`, few trials change them little."""
    found = list(outcomes(Recognizer(threads=threads, models=folder), trials))
    write_whole(folder / FILE, fit(found, None if anew else load_scores(folder)).encoded())
    return found


def outcomes(recognizer: Recognizer, trials: Iterable[Trial]) -> Iterator[Outcome]:
    def attempt(trial: Trial) -> list[Outcome]:
        seen = recognizer.pipeline.examine(trial.image, crop=trial.crop)
        decisions = seen.trace.decisions if seen.trace.orientation == UPRIGHT or not trial.quads else []
        return [Outcome(each.evidence, *_truth(trial, each, seen)) for each in decisions if each.evidence]

    return (outcome for found in in_order(attempt, trials, recognizer.at_once) for outcome in found)


def _truth(trial: Trial, find: Decision, seen: Examination) -> tuple[bool | None, bool | None]:
    assert find.reading
    guess, whole = find.reading.texts[0][0] if find.reading.texts else None, frame_of(trial.image)
    boxes = [bounds(quad).clipped(whole) for quad in trial.quads]
    overlap, index = max(((find.box.iou(box), index) for index, box in enumerate(boxes)), default=(0, 0))
    if overlap:
        text = trial.texts[index]
        is_right = None if text is None or guess is None else comparable(guess) == comparable(text)
        # A piece of a plate is neither a plate nor a false find.
        return True if (overlap >= FOUND_IOU or is_right) and not trial.crop else None, is_right
    if not (trial.complete or any(find.box.iou(bounds(decoy)) for decoy in trial.decoys)):
        # What reads well, or stands on a vehicle with no label, may be a plate that was left unlabelled.
        vehicles = [vehicle for view in seen.trace.surveys for vehicle in view.vehicles]
        vehicle = carrier(find.box, vehicles)
        labelled = [carrier(bounds(quad), vehicles) for quad in (*trial.quads, *trial.decoys)]
        if find.reading.merit >= CONCLUSIVE or (vehicle and vehicle not in labelled):
            return None, None
    return False, None if guess is None else False


def fit(found: Sequence[Outcome], start: Scores | None = None) -> Scores:
    """Fit both scores anew, or adjust those of `start` as far as the outcomes give reason to."""
    judged = [(each.evidence, each.is_a_plate) for each in found if each.is_a_plate is not None]
    plate = _fitted(judged, np.ones(len(judged)), PLATE_MEASURES, start and start.plate)
    read = [
        (evidence if evidence.given else evidence._replace(plate=log_odds(plate.weigh(evidence).chance)), is_right)
        for evidence, _, is_right in found
        if is_right is not None
    ]
    counts = [1 if is_right else 1 + CAUTION / (1 + math.exp(-evidence.legibility)) for evidence, is_right in read]
    return Scores(plate, _fitted(read, np.array(counts), TEXT_MEASURES, start and start.text))


def _fitted(
    examples: Sequence[tuple[Evidence, bool]], counts: Floats, measures: dict[str, int], start: Score | None
) -> Score:
    """A logistic regression on the steps from knot to knot."""
    truth = np.array([is_so for _, is_so in examples], float)
    if start and not examples:
        return start
    if not start and min(truth.sum(), (1 - truth).sum()) < FEWEST_OUTCOMES:
        raise UsageError(f"fitting the scores needs {FEWEST_OUTCOMES} right finds and as many wrong ones: add photos")
    names = list(start.curves if start else measures)
    values = {name: np.array([getattr(evidence, name) for evidence, _ in examples], float) for name in names}
    knots = {name: start.curves[name].knots if start else _knots(values[name]) for name in names}
    ramps = [((values[name][:, None] - knots[name][:-1]) / np.diff(knots[name])).clip(0, 1) for name in names]
    inputs = np.hstack([np.ones((len(truth), 1)), *ramps])
    ends = np.cumsum([1, *(ramp.shape[1] for ramp in ramps)])
    own = {name: slice(first, last) for name, (first, last) in zip(names, pairwise(ends), strict=True)}

    ways, before = np.zeros((2, ends[-1]))
    penalty = np.eye(ends[-1]) * (STIFFNESS_OF_A_START if start else STIFFNESS)
    for name, steps in own.items():
        ways[steps] = measures.get(name, ANY)
        bends = np.diff(np.diag(np.ptp(knots[name]) / np.diff(knots[name]) / len(knots[name])), axis=0)
        penalty[steps, steps] += SMOOTHNESS * bends.T @ bends
        if start:
            before[steps] = np.diff(start.curves[name].log_odds)
    if start:
        before[0] = start.bias + sum(curve.log_odds[0] for curve in start.curves.values())
    weights = _regress(inputs, truth, counts, ways, before, penalty)

    typical = [is_so and not evidence.cut_out for evidence, is_so in examples]
    bias, curves = float(weights[0]), {}
    for name, steps in own.items():
        rise = np.cumsum([0, *weights[steps]])
        # An adjusted curve keeps the place where it is 0.
        level = np.mean(rise - start.curves[name].log_odds) if start else 0.0
        if not start and any(typical):
            level = np.interp(np.median(values[name][typical]), knots[name], rise)
        curves[name], bias = Curve(knots[name], rise - level), bias + float(level)
    return Score(bias, curves)


def _knots(values: Floats) -> Floats:
    """Many measures mostly take one value, which says that they do not apply. It counts once."""
    distinct = np.unique(values.round(3))
    return np.unique(np.quantile(distinct, QUANTILES, method="nearest"))


def _regress(inputs: Floats, truth: Floats, counts: Floats, ways: Floats, before: Floats, penalty: Floats) -> Floats:
    """Newton's method, with a `penalty` on leaving `before`. Each step is solved by sweeps that keep the `ways`."""
    weights = before.copy()
    for _ in range(20):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        slope = inputs.T @ (counts * (chances - truth)) + penalty @ (weights - before)
        bend = (inputs.T * (counts * chances * (1 - chances))) @ inputs + penalty
        target = weights.copy()
        for index in list(range(len(weights))) * SWEEPS:
            best = target[index] - (slope[index] + bend[index] @ (target - weights)) / bend[index, index]
            target[index] = best if best * ways[index] >= 0 else 0
        weights += (target - weights) * 0.7
    return weights
