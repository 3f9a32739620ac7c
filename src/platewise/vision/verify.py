"""Which readings are plates, and which texts are given: the last step of every engine."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from platewise.geometry import bounds, frame_of
from platewise.media.layered import Picture
from platewise.results import Alternative, Plate, Vehicle
from platewise.vision import ctc
from platewise.vision.engine import Decision, Trace
from platewise.vision.evidence import carrier, evidence_of, log_odds
from platewise.vision.reader import LEGIBLE_WIDTH, Reading
from platewise.vision.scores import Scores, Weighing


class Thresholds(NamedTuple):
    """How likely a find must be to count as a plate, and a text to be given."""

    plate: float
    text: float


READING = Thresholds(plate=0.5, text=0.3)
WATCHING = Thresholds(plate=0.4, text=0.2)
"""Lower, since a track weighs many frames before it says anything."""
MOST_ALTERNATIVES, ALTERNATIVE_FLOOR = 4, 0.005
OVERLAP = 0.5
"""Two finds are one plate when this share of either lies inside the other."""

AGAINST = {
    "detection": "the detector's score is low",
    "outshone": "its vehicle has a clearer plate",
    "vehicle": "it is on no clear vehicle",
    "off_centre": "it is far from its vehicle's middle",
    "span": "it has the wrong size for its vehicle",
    "length": "it has too few pixels",
    "tiny": "it is too small to read",
    "fill": "of the share of the picture that it takes",
    "cut_out": "the picture is not cut to a plate",
    "whole": "the detector did not find it",
    "room": "the frame's edge may cut it off",
    "post": "it may end behind a post",
    "clutter": "it does not look like a plate's number",
    "placard": "it looks like a dealer's placard, an advert or a panel for dangerous goods",
    "foreign": "the script is not one that the reader knows",
    "partial": "part of the number looks hidden or cut off",
    "legibility": "its characters are unclear",
    "characters": "so few characters are often a piece of something else",
    "word": "it holds a word on no vehicle, as a sign does",
    "arabic": "Arabic script is often misread",
    "plate": "it may be no plate",
}
"""Why a score is low, by the measure that speaks most against it."""


class Find(NamedTuple):
    """A candidate that has been read."""

    reading: Reading
    detection: float
    whole: bool = False
    """Whether it is the picture itself."""


def verify(
    picture: Picture, finds: Sequence[Find], vehicles: Sequence[Vehicle], scores: Scores, thresholds: Thresholds
) -> list[Decision]:
    """Decide what each find stands for."""
    carriers = [carrier(bounds(find.reading.quad), vehicles) for find in finds]
    best: dict[Vehicle | None, float] = {}
    for find, vehicle in zip(finds, carriers, strict=True):
        best[vehicle] = max(find.detection, best.get(vehicle, 0))
    return [
        _decide(picture, find, vehicle, best[vehicle], scores, thresholds)
        for find, vehicle in zip(finds, carriers, strict=True)
    ]


def _decide(
    picture: Picture, find: Find, vehicle: Vehicle | None, best_detection: float, scores: Scores, thresholds: Thresholds
) -> Decision:
    reading, frame = find.reading, frame_of(picture)
    corners = reading.quad.clip((0, 0), (frame.x2, frame.y2))
    if not (box := bounds(corners)).area:
        return Decision(box, "it lies outside the frame", reading)
    evidence = evidence_of(picture, reading, find.detection, vehicle, best_detection, find.whole)
    is_a_plate = Weighing(1, "") if evidence.given else scores.plate.weigh(evidence)
    evidence = evidence._replace(plate=log_odds(is_a_plate.chance))
    if is_a_plate.chance < thresholds.plate:
        reason = f"it is only {is_a_plate.chance:.2f} likely to be a plate{_because(is_a_plate)}"
        return Decision(box, reason, reading, None, is_a_plate.chance, evidence)
    texts, reason = _texts(reading, scores.text.weigh(evidence), thresholds.text)
    others = texts[1 : 1 + MOST_ALTERNATIVES]
    plate = Plate(
        text=texts[0][0] if texts else None,
        printed=reading.printed if texts else None,
        confidence=texts[0][1] if texts else 0.0,
        character_confidences=ctc.character_confidences(texts) if texts else (),
        alternatives=tuple(Alternative(text, chance) for text, chance in others if chance >= ALTERNATIVE_FLOOR),
        box=box,
        corners=tuple(map(tuple, corners.tolist())),
        detection_confidence=find.detection,
        vehicle=vehicle,
    )
    return Decision(box, reason, reading, plate, is_a_plate.chance, evidence)


def _texts(reading: Reading, is_right: Weighing, floor: float) -> tuple[list[tuple[str, float]], str]:
    """The texts that may be given, with the score as the first one's probability, and the reason."""
    if not reading.texts:
        return [], f"no text: nothing is legible on a plate {bounds(reading.quad).width:.0f} px wide"
    (best, chance), *others = reading.texts
    if is_right.chance < floor:
        return [], f"no text: the best guess, {best}, is only {is_right.chance:.2f} likely{_because(is_right)}"
    # The others keep their order behind the first, and share no more than it leaves.
    scale = min(is_right.chance / chance, (1 - is_right.chance) / max(1 - chance, ALTERNATIVE_FLOOR))
    texts = [(best, is_right.chance), *((text, each * scale) for text, each in others)]
    return texts, f"read {best} at {is_right.chance:.2f}" + _because(is_right) * (is_right.chance < READING.plate)


def _because(low: Weighing) -> str:
    return f", mostly because {AGAINST[low.weakest]}"


def best_first(decisions: Iterable[Decision], trace: Trace) -> list[Plate]:
    """Rank the plates, drop those that a better one rules out, and record every decision."""
    kept: list[Plate] = []
    for decision in sorted(decisions, key=_merit, reverse=True):
        if decision.plate and (rival := _rival(decision.plate, kept)):
            decision = replace(decision, reason=rival, plate=None)
        kept += [decision.plate] if decision.plate else []
        trace.decisions.append(decision)
    return kept


def _merit(decision: Decision) -> tuple[float, float]:
    """Size counts: a piece of a plate can read as surely as the whole, and the nearest car is the one meant."""
    if not (plate := decision.plate):
        return -1, 0
    return plate.confidence * plate.detection_confidence * plate.box.width, decision.score


def _rival(plate: Plate, better: list[Plate]) -> str | None:
    if any(max(plate.box.share_in(other.box), other.box.share_in(plate.box)) > OVERLAP for other in better):
        return "it overlaps a better plate"
    # Far behind another plate, a speck is as often a lamp, and of no use either way.
    if not plate.text and any(plate.box.width < min(LEGIBLE_WIDTH, other.box.width / 2) for other in better):
        return "it is too small to read, and a nearer plate shows"
    return None
