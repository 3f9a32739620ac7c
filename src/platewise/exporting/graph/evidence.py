"""The measures of a find that the scores weigh. `vision.evidence.Evidence` says what each one is."""

from collections.abc import Callable

from platewise.exporting.graph.arrays import absolute, concatenate, floats, log, maximum, minimum, sqrt, where
from platewise.exporting.graph.detector import SCORE
from platewise.exporting.graph.geometry import (
    area_of,
    bounds,
    centre_of,
    clipped,
    frame_of,
    share_in,
    sides,
    size_of,
    width_of,
)
from platewise.exporting.graph.occlusion import ends_at_a_post
from platewise.exporting.graph.reader import Reading
from platewise.exporting.graph.tracing import Value, branch, value
from platewise.vision import evidence
from platewise.vision.reader import LEGIBLE_WIDTH
from platewise.vision.shapes import ARABIC, Verdict

NO_VEHICLE = [[0, 0, 1, 1, 0]]


def log_odds(chance: Value, against: Value | None = None) -> Value:
    against = 1 - chance if against is None else against
    return log(maximum(chance, evidence.CERTAIN) / maximum(against, evidence.CERTAIN))


def carriers(plates: Value, vehicles: Value) -> Value:
    """The vehicle that each box is on, or `NO_VEHICLE`. Of several that hold it, a tight and sure one wins."""
    vehicles, boxes = concatenate(NO_VEHICLE, vehicles), plates[:, None]
    holding = (share_in(boxes, vehicles) > evidence.INSIDE) & (area_of(vehicles) > 2 * area_of(boxes))
    return vehicles[(floats(holding) * vehicles[:, SCORE] / sqrt(sqrt(area_of(vehicles)))).argmax(1)]


def cut_to_a_plate(frame: Value) -> Value:
    return frame[2] > evidence.LONGEST_PHOTO * frame[3]


def evidence_of(
    picture: Value, reading: Reading, alphabet: str, detection: Value, vehicle: Value, best_detection: Value
) -> dict[str, Value]:
    """`best_detection` is the highest on the same vehicle. A find with no detection is the picture itself."""

    def count(is_such: Callable[[str], bool]) -> Value:
        return value([False, *map(is_such, alphabet)])[reading.text].sum()

    frame, box, length = frame_of(picture), bounds(reading.quad), sides(reading.quad)[0]
    carried, whole, characters = vehicle[SCORE] > 0, detection.equals(0), count(bool)
    fill = sqrt(area_of(clipped(box, frame)) / area_of(frame))
    against_a_plate = log_odds(reading.verdict, reading.verdict[Verdict.PLATE])
    may_be_a_piece = (characters <= evidence.LONGEST_PIECE) & ~whole
    return {
        "detection": detection,
        "outshone": where(carried, best_detection - detection, 0),
        "vehicle": vehicle[SCORE],
        "off_centre": where(carried, absolute(centre_of(box) - centre_of(vehicle))[0] / width_of(vehicle), 0),
        "span": where(carried, width_of(box) / width_of(vehicle), 0),
        "length": log(maximum(length, 1)),
        "tiny": length < LEGIBLE_WIDTH,
        "fill": fill,
        "cut_out": where(cut_to_a_plate(frame), fill, 0),
        "whole": whole,
        "room": _room(box, frame),
        "post": branch(may_be_a_piece, lambda: [ends_at_a_post(picture, reading.quad)], [False])[0],
        "clutter": against_a_plate[Verdict.CLUTTER],
        "placard": against_a_plate[Verdict.PLACARD],
        "foreign": against_a_plate[Verdict.UNKNOWN_SCRIPT],
        "partial": against_a_plate[Verdict.PARTIAL],
        "legibility": log_odds(reading.chance),
        "characters": minimum(characters, evidence.LONGEST_PIECE + 1),
        "word": where(~(carried | cut_to_a_plate(frame)) & (count(str.isdigit) < 2), reading.chance, 0),
        "arabic": count(ARABIC.__contains__) > 0,
    }


def _room(plate: Value, frame: Value) -> Value:
    character = minimum(size_of(plate)[1], width_of(plate) / 3)
    gaps = minimum(plate[:2], frame[2:] - plate[2:]) / character + [0, 0.5]
    return where(width_of(plate) >= evidence.CLOSE_UP * frame[2], 1, minimum(maximum(gaps.min(), -1), 1))
