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
DETECTION_WITHOUT_TEXT = 0.5
LEGIBLE_WIDTH = 32
"""In pixels. On a narrower plate, the reader's finding no text says nothing."""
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
    objection = None if given else _objection(reading, detection, box, frame)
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
        vehicle=carrier(box, vehicles),
    )


def best_first(plates: Iterable[Plate], trace: Trace) -> list[Plate]:
    """Rank plates, and drop those that overlap a better one."""
    kept: list[Plate] = []
    for plate in sorted(plates, key=_merit, reverse=True):
        if any(max(plate.box.share_in(other.box), other.box.share_in(plate.box)) > 0.5 for other in kept):
            index = next(i for i, fate in enumerate(trace.fates) if fate.box is plate.box)
            trace.fates[index] = replace(trace.fates[index], kept=False, reason="it overlaps a better plate")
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
    """With no vehicle around it, a photo of a sign looks like a close-up of a plate, so that takes more proof."""
    proven = detection + reading.confidence >= 1.15 or (detection >= 0.6 and reading.verdict[Verdict.CLUTTER] < 0.1)
    return box.area > frame.area / 4 and not proven


def _objection(reading: Reading, detection: float, box: Box, frame: Box) -> str | None:
    if not box.area:
        return "it lies outside the frame"
    if is_sign(reading, detection, box, frame):
        return f"it fills the picture as a sign would, and the detector's score {detection:.2f} leaves doubt"
    if reading.confidence >= TEXT_FLOOR:
        return None if detection + reading.confidence >= 0.9 else f"the detector's score {detection:.2f} is too low"
    if detection < DETECTION_WITHOUT_TEXT:
        return f"with no text the detector's score must reach {DETECTION_WITHOUT_TEXT}, and it is {detection:.2f}"
    if reading.verdict[Verdict.CLUTTER] > detection and sides(reading.quad)[0] >= LEGIBLE_WIDTH:
        return f"the reader's doubt outweighs the detector's score {detection:.2f}"
    return None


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
    return plate.width < 0.7 * frame.width and plate.grown(1.02, 0.9).share_in(frame) < 0.9999
