"""Survey the frame, and look closer where a plate can be. It searches as the library does a photo, but for tiles."""

import math

from platewise.exporting.graph.arrays import (
    collect,
    concatenate,
    length,
    maximum,
    minimum,
    nothing,
    shaped_like,
    sqrt,
    where,
)
from platewise.exporting.graph.detector import CUT, DETECTION, SCALE, SCORE, VEHICLE, View
from platewise.exporting.graph.geometry import (
    area_of,
    box_at,
    centre_of,
    clipped,
    distinct,
    frame_of,
    grown,
    share_in,
    size_of,
    width_of,
)
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.tracing import END, Operand, Value, branch, loop
from platewise.vision import cascade
from platewise.vision.detector import SAME_PLATE, SAME_VEHICLE
from platewise.vision.evidence import INSIDE


def look_at(vehicle: Value, frame: Value, surveyed_at: Value, keen: Value) -> tuple[Value, Value, Value]:
    """The window and the scale of a look at a vehicle, and whether it would show more than the survey did."""
    window = clipped(grown(vehicle, cascade.VEHICLE_MARGIN), frame)
    area = area_of(window)
    scale = sqrt(cascade.VEHICLE_LOOK_AREA / area)
    closer = maximum(scale, minimum(surveyed_at * cascade.CLOSER, sqrt(cascade.SURVEY_AREA / area)))
    scale = minimum(where(keen & (vehicle[..., SCORE] >= cascade.CLEAR), closer, scale), cascade.LARGEST_ZOOM)
    return window, scale, scale >= surveyed_at * cascade.WORTH_A_LOOK


class Cascade:
    def __init__(self, detector: Network, frame: Value) -> None:
        self._detector, self._frame, self._whole = detector, frame, frame_of(frame)

    def locate(self) -> tuple[Value, Value]:
        """The detections that are worth reading, and the vehicles."""
        plates, vehicles, scale = self._survey()
        keen = ~_any_clear(plates)

        def look(index: Value, plates: Value) -> list[Operand]:
            vehicle = vehicles[index]
            window, closer, shows_more = look_at(vehicle, self._whole, scale, keen)
            wanted = shows_more & may_hide_a_plate(vehicle[None], plates)[0]
            wanted &= keen | (vehicle[SCORE] >= cascade.CLEAR)
            (found,) = branch(wanted, lambda: [self._view(window, closer).detections()], [nothing(DETECTION)])
            return [True, concatenate(plates, self.settled(found))]

        (plates,) = loop(length(vehicles), look, self.settled(plates[keen | (plates[:, SCORE] >= cascade.FAINT)]))
        may_be_one_plate = ~_any_clear(plates[width_of(plates) < self._whole[2] * cascade.NEAR])
        (plates,) = branch(may_be_one_plate, lambda: [self._step_back(plates)], [plates])
        plates = self._with_the_picture(distinct(plates, SAME_PLATE))
        return plates[plates[:, SCORE] >= cascade.FAINT], vehicles

    def _view(self, window: Value, scale: Value) -> View:
        return View(self._detector, self._frame, window, scale)

    def _survey(self) -> tuple[Value, Value, Value]:
        def survey(_: Value, plates: Value, vehicles: Value, scale: Value) -> list[Operand]:
            view = self._view(self._whole, scale)
            plates = distinct(concatenate(plates, view.detections()), SAME_PLATE)
            vehicles = distinct(concatenate(vehicles, view.vehicles()), SAME_VEHICLE)
            crowded = (width_of(plates) * scale < cascade.TRUSTED_WIDTHS[0]).sum() >= cascade.CROWD * scale
            again = scale < where(crowded, cascade.FINEST, where(_any_clear(plates), 0, cascade.COARSE))
            return [again, plates, vehicles, where(again, scale * 2, scale)]

        first = minimum(sqrt(cascade.SURVEY_AREA / area_of(self._whole)), cascade.CLOSER)
        plates, vehicles, scale = loop(END, survey, nothing(DETECTION), nothing(VEHICLE), first)
        return plates, vehicles, scale

    def settled(self, plates: Value) -> Value:
        """Replace each detection that is unclear, too small, too large or cut off by what a look at it shows."""

        def settle(plate: Value) -> list[Value]:
            scale = minimum(cascade.PLATE_IN_LOOK / width_of(plate), cascade.LARGEST_ZOOM)
            seen = width_of(plate) * plate[SCALE]
            doubtful = (seen < cascade.TRUSTED_WIDTHS[0]) | (plate[SCORE] < cascade.CLEAR)
            too_large = seen > cascade.TRUSTED_WIDTHS[1]

            def look() -> list[Value]:
                others = self._view(box_at(centre_of(plate), cascade.PLATE_LOOK / scale), scale).detections()
                again = others[(area_of(clipped(others, plate)) > 0) | others[:, CUT].equals(0)]
                # A look that is coarser than the view that made the detection cannot speak against it.
                return [concatenate(again, plate[None][(too_large & ~_any_clear(again))[None]])]

            wanted = (plate[CUT] > 0) | too_large | (doubtful & (scale >= plate[SCALE] * cascade.WORTH_A_LOOK))
            return branch(wanted, look, [plate[None]])

        return collect(plates, settle, nothing(DETECTION))[0]

    def _step_back(self, plates: Value) -> Value:
        """See the whole frame small, with room around it, in case it is all one plate and `plates` are pieces."""
        scale = (cascade.PLATE_LOOK / size_of(self._whole)).min() / math.sqrt(2)
        seen = self._view(box_at(centre_of(self._whole), cascade.PLATE_LOOK / scale), scale).detections()
        large = seen[width_of(seen) > self._whole[2] / 2]
        pieces = ((share_in(plates[:, None], large) > INSIDE) & (large[:, SCORE] >= cascade.CLEAR)).any(1)
        return concatenate(large, plates[~pieces])

    def _with_the_picture(self, plates: Value) -> Value:
        """The box of a plate that fills the picture can lack an end, so the picture itself is tried too."""
        large = plates[area_of(plates) > area_of(self._whole) * cascade.FILLS_THE_PICTURE][:1]
        inner = grown(self._whole, cascade.NEARLY_ALL)
        moved = concatenate(shaped_like(large[:, :4], inner), large[:, 4:], axis=1)
        return concatenate(plates, moved[width_of(large) < width_of(inner)])


def _any_clear(plates: Value) -> Value:
    return (plates[:, SCORE] >= cascade.CLEAR).any()


def may_hide_a_plate(vehicles: Value, plates: Value) -> Value:
    shows_one = ((share_in(plates, vehicles[:, None]) > INSIDE) & (plates[:, SCORE] >= cascade.CLEAR)).any(1)
    return (size_of(vehicles).max(1) >= cascade.SMALLEST_VEHICLE) & ~shows_one
