"""Which readings are plates whose text is given, and in what order."""

from typing import NamedTuple

import numpy as np

from platewise.exporting.graph import ctc
from platewise.exporting.graph.arrays import concatenate, largest, length, maximum, minimum, nothing
from platewise.exporting.graph.evidence import evidence_of, log_odds
from platewise.exporting.graph.geometry import area_of, bounds, frame_of, share_in, width_of
from platewise.exporting.graph.reader import Reading
from platewise.exporting.graph.scores import weigh
from platewise.exporting.graph.tracing import Operand, Value, branch, loop
from platewise.vision.scores import Scores
from platewise.vision.verify import OVERLAP, READING


class Plates(NamedTuple):
    """A row of each for every plate."""

    corners: Value
    text: Value
    confidence: Value
    merit: Value


def no_plates() -> Plates:
    return Plates(nothing(4, 2), nothing(ctc.LONGEST, dtype=np.int64), nothing(), nothing())


def verify(
    picture: Value, reading: Reading, alphabet: str, scores: Scores, detection: Value, vehicle: Value, best: Value
) -> Plates:
    """One plate or none. `best` is the highest detection on the same vehicle."""
    corners = minimum(maximum(reading.quad, 0), frame_of(picture)[2:])

    def decide() -> list[Value]:
        evidence = evidence_of(picture, reading, alphabet, detection, vehicle, best)
        is_a_plate = weigh(scores.plate, evidence)
        is_right = weigh(scores.text, evidence | {"plate": log_odds(is_a_plate)})
        given = (is_a_plate >= READING.plate) & (is_right >= READING.text)
        merit = is_right * detection * width_of(bounds(corners))
        return [each[None][given[None]] for each in (corners, reading.text, is_right, merit)]

    return Plates(*branch((reading.chance > 0) & (area_of(bounds(corners)) > 0), decide, no_plates()))


def best_first(plates: Plates) -> Plates:
    """Rank the plates, and drop those that overlap a better one."""
    _, order = largest(plates.merit, length(plates.merit))

    def consider(step: Value, kept: Value) -> list[Operand]:
        box, better = bounds(plates.corners[order[step]]), bounds(plates.corners[kept])
        overlaps = (maximum(share_in(box, better), share_in(better, box)) > OVERLAP).any()
        return [True, concatenate(kept, order[step][None][~overlaps[None]])]

    (kept,) = loop(length(order), consider, nothing(dtype=np.int64))
    return Plates(*(each[kept] for each in plates))
