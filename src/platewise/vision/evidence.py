"""The measures of a find that the scores weigh."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from platewise.geometry import bounds, frame_of, sides
from platewise.media.layered import Picture
from platewise.results import Box, Vehicle
from platewise.vision.occlusion import ends_at_a_post
from platewise.vision.reader import LEGIBLE_WIDTH, Reading
from platewise.vision.shapes import ARABIC, Verdict

INSIDE = 0.7
"""A box is on another when this share of it lies inside."""
LONGEST_PHOTO = 1.8
"""Width over height. A longer picture was cut out of a photo."""
CLOSE_UP = 0.7
"""A plate that spans this share of the frame's width was framed so on purpose, and is whole."""
LONGEST_PIECE = 6
"""A longer text is seldom only part of a number, and is spared the search for a post."""
CERTAIN = 1e-5
"""Probabilities are kept this far from 0 and 1, so that their log odds are finite."""


class Evidence(NamedTuple):
    detection: float
    """The engine's score."""
    outshone: float
    """By how much the best detection on the same vehicle beats it."""
    vehicle: float
    """The score of the vehicle that carries it, or 0."""
    off_centre: float
    """From the vehicle's middle, as a share of its width. 0 with no vehicle, as `span` is."""
    span: float
    """The plate's width over the vehicle's."""
    length: float
    """The logarithm of its length in pixels."""
    tiny: float
    """1 if it is too small to read. The reader's measures then say nothing."""
    fill: float
    """The root of the share of the picture that it takes."""
    cut_out: float
    """The same if the picture was cut out of a photo, and else 0."""
    whole: float
    """1 if it is the picture itself. Then `detection` is 1 if the user says that it is a plate, and else 0."""
    room: float
    """To the frame's edge, in characters, from -1 to 1."""
    post: float
    """1 if something upright stands at one end."""
    clutter: float
    """The log odds of this verdict against "a plate", as are the next three."""
    placard: float
    foreign: float
    partial: float
    legibility: float
    """The log odds of the likeliest text."""
    characters: float
    """Of that text, counted up to one more than `LONGEST_PIECE`."""
    word: float
    """The probability of that text if it has under two digits and is on no vehicle of a photo, as on a sign."""
    arabic: float
    """1 if the text has letters of this script."""
    plate: float = 0.0
    """For the text's score: the log odds that this is a plate."""

    @property
    def given(self) -> bool:
        """Whether the user says that the picture is a plate."""
        return bool(self.whole and self.detection)


def log_odds(chance: float, against: float | None = None) -> float:
    return math.log(max(chance, CERTAIN) / max(1 - chance if against is None else against, CERTAIN))


def carrier(plate: Box, vehicles: Sequence[Vehicle]) -> Vehicle | None:
    """The vehicle that a plate is on. Of several that hold it, a tight and sure one wins."""
    holding = [v for v in vehicles if plate.share_in(v.box) > INSIDE and v.box.area > 2 * plate.area]
    return max(holding, key=lambda vehicle: vehicle.confidence / vehicle.box.area**0.25, default=None)


def cut_to_a_plate(frame: Box) -> bool:
    return frame.width > LONGEST_PHOTO * frame.height


def evidence_of(
    picture: Picture, reading: Reading, detection: float, vehicle: Vehicle | None, best_detection: float, whole: bool
) -> Evidence:
    """`best_detection` is the highest on the same vehicle."""
    frame, box, length = frame_of(picture), bounds(reading.quad), sides(reading.quad)[0]
    text, verdict = reading.texts[0][0] if reading.texts else "", reading.verdict.tolist()
    fill = math.sqrt(box.clipped(frame).area / frame.area)
    may_be_a_piece = 0 < len(text) <= LONGEST_PIECE and not whole
    return Evidence(
        detection=detection,
        outshone=best_detection - detection if vehicle else 0,
        vehicle=vehicle.confidence if vehicle else 0,
        off_centre=abs(box.centre[0] - vehicle.box.centre[0]) / vehicle.box.width if vehicle else 0,
        span=box.width / vehicle.box.width if vehicle else 0,
        length=math.log(max(length, 1)),
        tiny=length < LEGIBLE_WIDTH,
        fill=fill,
        cut_out=fill * cut_to_a_plate(frame),
        whole=whole,
        room=_room(box, frame),
        post=may_be_a_piece and ends_at_a_post(picture, reading.quad),
        clutter=log_odds(verdict[Verdict.CLUTTER], verdict[Verdict.PLATE]),
        placard=log_odds(verdict[Verdict.PLACARD], verdict[Verdict.PLATE]),
        foreign=log_odds(verdict[Verdict.UNKNOWN_SCRIPT], verdict[Verdict.PLATE]),
        partial=log_odds(verdict[Verdict.PARTIAL], verdict[Verdict.PLATE]),
        legibility=log_odds(reading.chance),
        characters=min(len(text), LONGEST_PIECE + 1),
        word=reading.chance * (not (vehicle or cut_to_a_plate(frame)) and sum(map(str.isdigit, text)) < 2),
        arabic=any(character in ARABIC for character in text),
    )


def _room(plate: Box, frame: Box) -> float:
    if plate.width >= CLOSE_UP * frame.width or not plate.area:
        return 1
    # The corners of a piece often stop at its last whole character, short of the edge. Those of a row do not.
    character = min(plate.height, plate.width / 3)
    beside, above = min(plate.x1, frame.x2 - plate.x2), min(plate.y1, frame.y2 - plate.y2) + character / 2
    return min(max(min(beside, above) / character, -1), 1)
