"""A learned score, from the measures of a find."""

import numpy as np

from platewise.exporting.graph.arrays import floats, maximum, minimum, sigmoid, stack
from platewise.exporting.graph.tracing import Value
from platewise.vision.scores import Score


def weigh(score: Score, evidence: dict[str, Value]) -> Value:
    """The probability. Each straight piece of a curve adds its slope times as much as the measure has passed of it."""
    pieces = [
        (place, *ends, rise / (ends[1] - ends[0]))
        for place, (knots, log_odds) in enumerate(score.curves.values())
        for *ends, rise in zip(knots, knots[1:], np.diff(log_odds), strict=False)
    ]
    places, starts, stops, slopes = np.reshape(pieces, (-1, 4)).T
    measures = stack(*(floats(evidence[name]) for name in score.curves))[places.astype(int).tolist()]
    passed = minimum(maximum(measures, starts), stops) - starts
    return sigmoid(passed @ slopes + (score.bias + sum(curve.log_odds[0] for curve in score.curves.values())))
