"""The default engine: survey the frame, look closer where a plate can be, and find its corners.

Two principles decide where pixels are spent. The survey is repeated finer while it may have missed plates.
And whatever it saw at the wrong size for the detector gets a look at the right one.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from platewise.geometry import frame_of
from platewise.matching import distinct
from platewise.media.layered import Picture, at_least
from platewise.media.orientation import Orientation
from platewise.media.sampling import resize
from platewise.results import Box, Vehicle
from platewise.vision.corners import CornerFinder
from platewise.vision.detector import SAME_PLATE, SAME_VEHICLE, Detection, Detector, cut_by
from platewise.vision.engine import Candidate, Decision, Locator, Trace
from platewise.vision.evidence import INSIDE

# Areas and widths are in the network's pixels unless they say otherwise.
SURVEY_AREA = 416 * 224
COARSE, FINEST = 0.15, 0.35
"""Scales. A survey under the first can miss a legible plate, and one at the second misses none."""
CROWD = 28
"""A survey that shows `CROWD * scale` small plates has missed others."""
TILE, TILE_OVERLAP = 768, 96

FAINT, CLEAR = 0.18, 0.55
"""The detector's scores. What is less than faint is not followed up."""
TRUSTED_WIDTHS = (20, 120)
"""The detector's box and score can be trusted for a plate of this size."""
PLATE_LOOK, PLATE_IN_LOOK = (128, 96), 40
VEHICLE_LOOK_AREA, VEHICLE_MARGIN = 160 * 128, 1.16
SMALLEST_VEHICLE = 110
"""In the frame's pixels. A smaller vehicle carries no legible plate."""
NEAR, NEARLY_ALL = 1 / 3, 0.9
"""Shares of the picture's width. A plate that spans more than the first may be a piece of one that spans the second."""
FILLS_THE_PICTURE = 0.25
"""The share of its area that such a plate takes at least."""
CLOSER, LARGEST_ZOOM = 1.5, 2.5
"""How much a look enlarges a vehicle at least, and any picture at most."""
WORTH_A_LOOK = 1.25
"""A view is repeated only if it can be enlarged this much."""
WORTH_A_TURN = 0.35
"""What a plate or a vehicle must score in the survey of a turned picture."""


def survey_scale(frame: Box) -> float:
    """The scale of the first view of a whole frame."""
    return min(math.sqrt(SURVEY_AREA / frame.area), CLOSER)


class Cascade(Locator):
    def __init__(self, detector: Detector, corners: CornerFinder) -> None:
        self._detector, self._corners = detector, corners

    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        whole = frame_of(frame)
        plates, vehicles, scale = self._survey(frame, thorough, trace)
        # Once a plate shows clearly, the search is less keen on vehicles that show none.
        keen = thorough or not _any_clear(plates)
        plates = self._settled(frame, [plate for plate in plates if keen or plate.confidence >= FAINT], trace)
        smallest = SMALLEST_VEHICLE / (2 if thorough else 1)
        for vehicle in vehicles:
            # A motorcycle is narrow, and its plate is not.
            large = max(vehicle.box.width, vehicle.box.height) >= smallest
            # A thorough search allows that what passes for its plate is an advert, or another vehicle's.
            if large and (keen or vehicle.confidence >= CLEAR) and (thorough or _is_bare(vehicle, plates)):
                plates += self._settled(frame, self._look_at_vehicle(frame, vehicle, scale, keen, trace), trace)
        if not _any_clear([plate for plate in plates if plate.box.width < NEAR * whole.width]):
            plates = self._step_back(frame, plates, trace)
        candidates = []
        for plate in _with_the_picture(distinct(plates, SAME_PLATE), whole):
            if plate.confidence < FAINT:
                trace.decisions.append(Decision(plate.box, f"the detector's score is only {plate.confidence:.2f}"))
                continue
            # A thorough search trusts no box, and always fits the corners twice.
            quad = self._corners.find(frame, plate.box, 0 if thorough else plate.confidence)
            candidates.append(Candidate(quad, plate.confidence))
        return candidates, vehicles

    def turns_worth_trying(self, frame: Picture) -> list[Orientation]:
        """One survey each way, since most pictures with no plate are upright."""
        whole = frame_of(frame)
        scale = survey_scale(whole)
        small = resize(at_least(frame, scale)[0], (math.ceil(whole.width * scale), math.ceil(whole.height * scale)))
        scores = {}
        for orientation in (Orientation(90), Orientation(270)):
            view = self._detector.view(pixels := orientation.apply(small), frame_of(pixels), 1.0)
            found = [each.confidence for each in view.detections] + [each.confidence for each in view.vehicles]
            scores[orientation] = max(found, default=0.0)
        return [turn for turn in sorted(scores, key=scores.__getitem__, reverse=True) if scores[turn] >= WORTH_A_TURN]

    def _survey(self, frame: Picture, thorough: bool, trace: Trace) -> tuple[list[Detection], list[Vehicle], float]:
        whole = frame_of(frame)
        scale = survey_scale(whole)
        plates: list[Detection] = []
        vehicles: list[Vehicle] = []
        while True:
            views = [self._detector.view(frame, tile, scale) for tile in _tiles(whole, scale)]
            trace.surveys += views
            plates = distinct(plates + [plate for view in views for plate in view.detections], SAME_PLATE)
            # What a tile's edge cuts is a piece of a vehicle that a coarser survey saw whole.
            entire = [v for view in views for v in view.vehicles if not cut_by(view.window, v.box, whole)]
            vehicles = distinct(vehicles + entire, SAME_VEHICLE)
            wanting = thorough or _is_crowded(plates, scale)
            if scale >= (FINEST if wanting else 0 if _any_clear(plates) else COARSE):
                return plates, vehicles, scale
            scale *= 2

    def _look_at_vehicle(
        self, frame: Picture, vehicle: Vehicle, surveyed_at: float, keen: bool, trace: Trace
    ) -> list[Detection]:
        """A large vehicle was seen well enough, unless the search is `keen`."""
        window = vehicle.box.grown(VEHICLE_MARGIN, VEHICLE_MARGIN).clipped(frame_of(frame))
        scale = math.sqrt(VEHICLE_LOOK_AREA / window.area)
        if keen and vehicle.confidence >= CLEAR:
            scale = max(scale, min(surveyed_at * CLOSER, math.sqrt(SURVEY_AREA / window.area)))
        if (scale := min(scale, LARGEST_ZOOM)) < surveyed_at * WORTH_A_LOOK:
            return []
        trace.looks.append(view := self._detector.view(frame, window, scale, with_vehicles=False))
        return view.detections

    def _settled(self, frame: Picture, plates: list[Detection], trace: Trace) -> list[Detection]:
        """Replace each detection that is unclear, too small, too large or cut off by what a look at it shows."""
        settled = []
        for plate in plates:
            scale, seen = min(PLATE_IN_LOOK / plate.box.width, LARGEST_ZOOM), plate.box.width * plate.scale
            doubtful, too_large = seen < TRUSTED_WIDTHS[0] or plate.confidence < CLEAR, seen > TRUSTED_WIDTHS[1]
            if not (plate.cut or too_large or (doubtful and scale >= plate.scale * WORTH_A_LOOK)):
                settled.append(plate)
                continue
            window = plate.box.sized(PLATE_LOOK[0] / scale, PLATE_LOOK[1] / scale)
            trace.looks.append(view := self._detector.view(frame, window, scale, with_vehicles=False))
            again = [other for other in view.detections if other.box.clipped(plate.box).area or not other.cut]
            if too_large and not _any_clear(again):
                # This look is coarser than the view that made the detection, so it cannot speak against it.
                again.append(plate)
            if not again:
                trace.decisions.append(Decision(plate.box, "a closer look found no plate there"))
            settled += again
        return settled

    def _step_back(self, frame: Picture, plates: list[Detection], trace: Trace) -> list[Detection]:
        """See the whole frame small, with room around it, in case it is all one plate and `plates` are pieces."""
        whole = frame_of(frame)
        scale = min(PLATE_LOOK[0] / whole.width, PLATE_LOOK[1] / whole.height) / math.sqrt(2)
        window = whole.sized(PLATE_LOOK[0] / scale, PLATE_LOOK[1] / scale)
        trace.looks.append(view := self._detector.view(frame, window, scale, with_vehicles=False))
        large = [plate for plate in view.detections if plate.box.width > whole.width / 2]
        clear = [plate.box for plate in large if plate.confidence >= CLEAR]
        return large + [plate for plate in plates if not any(plate.box.share_in(box) > INSIDE for box in clear)]


def _any_clear(plates: list[Detection]) -> bool:
    return any(plate.confidence >= CLEAR for plate in plates)


def _with_the_picture(plates: list[Detection], whole: Box) -> list[Detection]:
    """The box of a plate that fills the picture can lack an end, so the picture itself is tried too."""
    large = [plate for plate in plates if plate.box.area > whole.area * FILLS_THE_PICTURE]
    inner = whole.grown(NEARLY_ALL, NEARLY_ALL)
    return plates + [replace(plate, box=inner) for plate in large[:1] if plate.box.width < inner.width]


def _is_crowded(plates: list[Detection], scale: float) -> bool:
    return sum(plate.box.width * scale < TRUSTED_WIDTHS[0] for plate in plates) >= CROWD * scale


def _is_bare(vehicle: Vehicle, plates: list[Detection]) -> bool:
    return not _any_clear([plate for plate in plates if plate.box.share_in(vehicle.box) > INSIDE])


def _tiles(whole: Box, scale: float) -> Iterator[Box]:
    """Overlapping windows that cover the frame, so that the network's memory does not grow with it."""

    def spans(side: float) -> list[tuple[float, float]]:
        overlap = TILE_OVERLAP / scale
        count = max(1, math.ceil((side - overlap) / (TILE / scale - overlap)))
        step = (side - overlap) / count
        return [(index * step, side - (count - 1 - index) * step) for index in range(count)]

    for (y1, y2), (x1, x2) in product(spans(whole.height), spans(whole.width)):
        yield Box(x1, y1, x2, y2)
