"""Which readings to believe: the last step of every engine."""

from collections.abc import Iterable
from dataclasses import replace

from platewise.results import Alternative, Box, Plate, Vehicle
from platewise.vision import ctc
from platewise.vision.engine import Fate, Trace
from platewise.vision.geometry import bounds, sides
from platewise.vision.reader import Reading
from platewise.vision.shapes import Verdict

TEXT_FLOOR = 0.3
"""A text less likely than this is withheld."""
SURE_VEHICLE = 0.4
"""A vehicle that scores less is reported only if it carries a plate."""
MOST_ALTERNATIVES, ALTERNATIVE_FLOOR = 4, 0.005


def verify(
    reading: Reading, detection: float, frame: Box, vehicles: list[Vehicle], trace: Trace, given: bool = False
) -> Plate | None:
    """The plate that a reading stands for, or None. One that the user has `given` is always a plate."""
    corners = reading.quad.clip((0, 0), (frame.x2, frame.y2))
    box = bounds(corners)
    cut = not given and _cut_off(bounds(reading.quad), frame)
    if cut:
        reading = replace(reading, texts=[(text, chance / 2) for text, chance in reading.texts])
    readable = reading.confidence >= TEXT_FLOOR
    vehicle = carrier(box, vehicles)
    objection = None if given else _objection(reading, detection, box, frame, vehicle)
    outcome = f"read {reading.texts[0][0]} at {reading.confidence:.2f}" if readable else _why_unread(reading)
    outcome += "; it touches the frame's edge, which halves the confidence" if cut else ""
    trace.fates.append(Fate(box, not objection, f"{objection}; {outcome}" if objection else outcome, reading))
    if objection:
        return None
    texts = reading.texts if readable else []
    others = texts[1 : 1 + MOST_ALTERNATIVES]
    return Plate(
        text=texts[0][0] if texts else None,
        confidence=min(texts[0][1], 1.0) if texts else 0.0,
        character_confidences=ctc.character_confidences(texts) if texts else (),
        alternatives=tuple(Alternative(text, chance) for text, chance in others if chance >= ALTERNATIVE_FLOOR),
        box=box,
        corners=tuple(map(tuple, corners.tolist())),
        detection_confidence=detection,
        vehicle=vehicle,
    )


def best_first(plates: Iterable[Plate], trace: Trace) -> list[Plate]:
    """Rank plates, and drop those that overlap a better one."""
    kept: list[Plate] = []
    for plate in sorted(plates, key=_merit, reverse=True):
        overlaps = any(max(plate.box.share_in(other.box), other.box.share_in(plate.box)) > 0.5 for other in kept)
        doubtful = not plate.text and plate.detection_confidence < 0.8
        if overlaps or (doubtful and plate.vehicle and any(plate.vehicle is other.vehicle for other in kept)):
            reason = "it overlaps a better plate" if overlaps else "it has no text, and its vehicle has a better plate"
            index = next(i for i, fate in enumerate(trace.fates) if fate.box is plate.box)
            trace.fates[index] = replace(trace.fates[index], kept=False, reason=reason)
        else:
            kept.append(plate)
    return kept


def _merit(plate: Plate) -> tuple[float, float]:
    """Size counts: a piece of a plate can read as surely as the whole, and the nearest car is the one meant."""
    return plate.confidence * plate.detection_confidence * plate.box.width, plate.detection_confidence


def carrier(plate: Box, vehicles: list[Vehicle]) -> Vehicle | None:
    """The vehicle that a plate is on. Of several that hold it, a tight and sure one wins."""
    holding = [v for v in vehicles if plate.share_in(v.box) > 0.7 and v.box.area > 2 * plate.area]
    return max(holding, key=lambda vehicle: vehicle.confidence / vehicle.box.area**0.25, default=None)


def is_sign(reading: Reading, detection: float, box: Box, frame: Box) -> bool:
    """A photo of a sign looks like a close-up of a plate, so what fills the picture takes more proof."""
    looks_right = detection >= 0.7 and reading.verdict[[Verdict.PLATE, Verdict.UNKNOWN_SCRIPT]].sum() > 0.9
    proof = 1.15 if _cut_to_a_plate(frame) else 1.45
    return box.area > frame.area / 4 and not (looks_right or detection + reading.confidence >= proof)


def _cut_to_a_plate(frame: Box) -> bool:
    """Whether the picture is longer than any that a camera takes."""
    return frame.width > 1.8 * frame.height


def _objection(reading: Reading, detection: float, box: Box, frame: Box, vehicle: Vehicle | None) -> str | None:
    if not box.area:
        return "it lies outside the frame"
    if is_sign(reading, detection, box, frame):
        return f"it fills the picture as a sign would, and the detector's score {detection:.2f} leaves doubt"
    on_vehicle = vehicle is not None and vehicle.confidence >= SURE_VEHICLE
    if reading.confidence >= TEXT_FLOOR:
        # Signs hold words, in which one letter may be misread as a digit.
        wordy = sum(map(str.isdigit, reading.texts[0][0])) < 2 and not _cut_to_a_plate(frame)
        needed = (0.8 if on_vehicle else 1.7 if wordy else 1.1) - reading.confidence
        where = "" if on_vehicle else f"for {'a word' if wordy else 'text'} on no vehicle "
    else:
        plate_like = on_vehicle and box.width >= 45 and reading.verdict[Verdict.CLUTTER] < 0.1
        needed, where = max(0.45 if plate_like else 0.65, reading.verdict[Verdict.CLUTTER]), "with no text "
    return None if detection >= needed else f"{where}the detector's score must reach {needed:.2f}, not {detection:.2f}"


def _why_unread(reading: Reading) -> str:
    verdict = Verdict(int(reading.verdict.argmax()))
    if verdict == Verdict.UNKNOWN_SCRIPT:
        return "no text: the script is not one that the reader knows"
    if verdict == Verdict.CLUTTER:
        return f"no text: it does not look like a plate's number ({reading.verdict[verdict]:.2f} sure)"
    guess = f"the best guess, {reading.texts[0][0]}, is only {reading.confidence:.2f} likely" if reading.texts else ""
    return f"no text: {guess or 'nothing is legible'}, on a plate {sides(reading.quad)[0]:.0f} px wide"


def _cut_off(plate: Box, frame: Box) -> bool:
    """Whether characters may lie beyond the frame. A close-up touches its edges and is whole."""
    # The corners of a piece often stop at its last whole character, short of the edge.
    reach = plate.sized(plate.width + 0.8 * min(plate.height, plate.width / 3), plate.height * 0.9)
    return plate.width < 0.7 * frame.width and reach.share_in(frame) < 0.9999
