"""The plates and faces of one picture, when missing one is far worse than covering too much."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from platewise.geometry import Floats, bounds, frame_of, quad_of
from platewise.matching import distinct
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.media.pixels import Pixels
from platewise.redaction.faces import FaceFinder
from platewise.redaction.outlines import levelled, share_under
from platewise.redaction.places import Kind
from platewise.redaction.scoring import CONVINCING
from platewise.results import SURE, Box, Plate
from platewise.text import comparable
from platewise.vision.evidence import cut_to_a_plate
from platewise.vision.recognizer import Recognizer

TURNS = (UPRIGHT, Orientation(90), Orientation(180), Orientation(270))
"""A mirror needs no search of its own: the detector and the reader take a plate either way round."""
MOST_ROUNDS = 4
"""How often a painted result is searched again, if each search finds more."""
UNREAD = 0.999
"""The highest confidence of a plate that gave no text."""
NEAR_VEHICLE, CLEAR_VEHICLE = 200, 0.6
"""A vehicle so many pixels wide could show a legible plate."""
HEAD = 1.45
"""An oval so many times the size of a face's box holds its corners."""
SEAM = 1 / 8
"""How much of each end of a panorama is searched again, joined up."""


@dataclass(frozen=True, slots=True)
class Find:
    """A plate, a face or a vehicle in one picture. Whatever gives a text must go, so it has the confidence 1."""

    kind: Kind
    quad: Floats
    confidence: float
    text: str | None = None
    """Only a sure one, in its comparable form."""
    box: Box = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "box", bounds(self.quad))

    @property
    def gave_text(self) -> bool:
        return self.confidence == 1


@dataclass(frozen=True)
class Finder:
    recognizer: Recognizer
    faces: FaceFinder | None = None

    def search(self, frame: Pixels, turn: Orientation = UPRIGHT, thorough: bool = True) -> list[Find]:
        """Every possible plate and face, and the near vehicles, seen after a turn and placed in `frame`."""
        view = turn.apply(frame)
        height, width = view.shape[:2]
        finds = self._in(view, thorough)
        if turn == UPRIGHT and width >= 2 * height - 1 and (end := int(SEAM * width)) > height / 8:
            # The ends of a panorama meet, and a viewer shows a plate that lies across them in one piece.
            joined = self._in(np.hstack([view[:, -end:], view[:, :end]]), thorough)
            across = [find for find in joined if find.box.x1 < end < find.box.x2 and find.kind is not Kind.VEHICLE]
            finds += [replace(f, quad=f.quad + np.array([x, 0])) for f in across for x in (-end, width - end)]
        return [replace(f, quad=levelled(turn.inverse.points(f.quad, (width, height)))) for f in finds]

    def leaks(self, painted: Pixels, covers: list[Floats], turn: Orientation) -> list[Find]:
        """What the search of `read` still plainly sees in a painted picture."""
        finds = self.search(painted, turn, thorough=False)
        return uncovered((f for f in finds if f.kind is not Kind.VEHICLE and f.confidence >= CONVINCING), covers)

    def whole_plate(self, frame: Pixels) -> list[Find]:
        """The plate of a picture that is cut so tightly that no detector sees its edges."""
        for turn in TURNS:
            if cut_to_a_plate(Box(0, 0, *turn.size((frame.shape[1], frame.shape[0])))):
                view = turn.apply(frame)
                for plate in self.recognizer.read(view).plates:
                    if plate.text and plate.box.area > frame_of(view).area / 2:
                        return [_read(plate, quad_of(frame_of(frame)))]
        return []

    def _in(self, view: Pixels, thorough: bool) -> list[Find]:
        pipeline = self.recognizer.pipeline
        candidates, vehicles = pipeline.locate(view, thorough)
        finds = []
        for candidate, decision in zip(candidates, pipeline.decisions(view, candidates, vehicles), strict=True):
            if decision.plate and decision.plate.text:
                finds.append(_read(decision.plate, candidate.quad))
            elif decision.box.area:
                finds.append(Find(Kind.PLATE, candidate.quad, min(decision.score, UNREAD)))
        near = [v for v in vehicles if v.confidence >= CLEAR_VEHICLE and v.box.width >= NEAR_VEHICLE]
        finds += [Find(Kind.VEHICLE, quad_of(vehicle.box), vehicle.confidence) for vehicle in distinct(near, 0.3)]
        faces = self.faces.find(view) if self.faces else []
        return finds + [Find(Kind.FACE, quad_of(face.box.grown(HEAD, HEAD)), face.confidence) for face in faces]


def _read(plate: Plate, quad: Floats) -> Find:
    return Find(Kind.PLATE, quad, 1.0, comparable(plate.text or "") if plate.confidence >= SURE else None)


def uncovered(finds: Iterable[Find], covers: list[Floats]) -> list[Find]:
    """A blank cover is itself found as a plate. But a text that is read there runs out from under it."""
    return [find for find in finds if share_under(find.quad, covers) < (0.8 if find.gave_text else 0.4)]
