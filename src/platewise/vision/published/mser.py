"""Nguyen's method: vehicles, then rows of MSER characters, a word classifier, and edge projection."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from platewise.geometry import Floats, Size, frame_of, quad_of
from platewise.matching import distinct
from platewise.media.layered import Picture, in_full
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten, resize
from platewise.results import Box, Vehicle
from platewise.vision.cascade import survey_scale
from platewise.vision.ctc import sigmoid
from platewise.vision.detector import Detector
from platewise.vision.engine import Candidate, Decision, Locator, Trace
from platewise.vision.models import load_network
from platewise.vision.published import characters
from platewise.vision.published.edges import snapped

WORDS_SIZE = (128, 64)
PLATE_MARGIN = (1.6, 2.0)
VEHICLE_FLOOR, SMALLEST_VEHICLE, WORD_FLOOR = 0.5, 1 / 120, 0.5
PLATE_SHARES = (0.008, 0.12)
SECOND_LOOKS = 5
LAST_LOOKS = (0.92, 1, 1.1)
"""The winner is framed at each of these sizes, and the answers are averaged."""
OFF_MIDDLE, AT_THE_SIDE = 0.13, 0.15
"""How far plates lie from their vehicle's middle, as a share of its width, and what is left of the odds beyond that."""
CONCLUSIVE = 9
"""A find of such merit ends the search of its vehicle."""

Channels: TypeAlias = Callable[[Pixels], list[Pixels]]


class Judged(NamedTuple):
    word: float
    panel: float
    """The probability that the text is set on a panel as a plate's is, and a badge's or a sticker's is not."""
    box: Box
    """Where that panel is."""

    @property
    def chance(self) -> float:
        """Of a plate. Each is also a word, so it is no likelier than either."""
        return min(self.word, self.panel)


def window_for(row: Box) -> Box:
    """What the classifier sees of a row, which may be only some of a plate's characters."""
    width = max(1.7 * row.width, 5.5 * row.height)
    return row.sized(width, max(3.4 * row.height, 0.3 * width))


class Mser(Locator):
    snap = (0.012, 0.025)
    """How far edge projection expects a side to be off, as a share of the box's width and of its height."""
    searches: tuple[Channels, ...] = (characters.channels, characters.equalised)

    def __init__(self, models: Path) -> None:
        self._detector, self._words = Detector(load_network(models, "detector")), load_network(models, "words")

    def locate(self, frame: Picture, trace: Trace, thorough: bool) -> tuple[list[Candidate], list[Vehicle]]:
        frame = in_full(frame)
        whole = frame_of(frame)
        with trace.stage("vehicles") as shown:
            vehicles = self._detector.view(frame, whole, survey_scale(whole)).vehicles
            vehicles = [
                v for v in vehicles if v.confidence >= VEHICLE_FLOOR and v.box.area >= SMALLEST_VEHICLE * whole.area
            ]
            shown += [(vehicle.box, f"{vehicle.confidence:.2f}") for vehicle in vehicles]
        found = (self._plate(frame, vehicle.box, trace) for vehicle in vehicles)
        return distinct(filter(None, found), 0.3), vehicles

    def _searched(self, vehicle: Box, whole: Box) -> Box:
        """No plate is on a roof, and a low one can lie just outside its vehicle's box."""
        lowered = vehicle._replace(y1=vehicle.y1 + 0.2 * vehicle.height, y2=vehicle.y2 + 0.07 * vehicle.height)
        return lowered.clipped(whole)

    def _plate(self, frame: Pixels, vehicle: Box, trace: Trace) -> Candidate | None:
        finds: list[Judged] = []
        # On a small vehicle, raised contrast shows only noise.
        for channels in self.searches[: 1 if vehicle.width < characters.VEHICLE_WIDTH / 2 else None]:
            if rows := self._rows(frame, self._searched(vehicle, frame_of(frame)), channels, trace):
                with trace.stage("words") as shown:
                    judged = {row: self._judge(frame, window_for(row)) for row in rows}
                    shown += [(row, f"{each.word:.2f}") for row, each in judged.items() if each.word >= 0.1]
                    finds.append(self._best(frame, vehicle, judged))
                if _merit(finds[-1], vehicle) >= CONCLUSIVE:
                    break
        if not finds:
            trace.decisions.append(Decision(vehicle, "this vehicle has no row of characters"))
            return None
        best = max(finds, key=lambda each: _merit(each, vehicle))
        if best.chance < WORD_FLOOR:
            reason = f"the best row on this vehicle scored only {best.chance:.2f} as a word"
            trace.decisions.append(Decision(best.box, reason))
            return None
        with trace.stage("refinement") as shown:
            box = snapped(frame, best.box, self.snap)
            shown.append((box, f"{best.chance:.2f}"))
        return Candidate(quad_of(box), best.chance) if box.area else None

    def _rows(self, frame: Pixels, vehicle: Box, channels: Channels, trace: Trace) -> list[Box]:
        x1, y1, x2, y2 = map(round, vehicle)
        if min(x2 - x1, y2 - y1) < 8:
            return []
        scale = min(characters.VEHICLE_WIDTH / max(x2 - x1, (y2 - y1) / 1.2), 2)
        size = max(8, round((x2 - x1) * scale)), max(8, round((y2 - y1) * scale))

        def placed(box: Box) -> Box:
            return Box(*(edge / scale + shift for edge, shift in zip(box, (x1, y1) * 2, strict=True)))

        with trace.stage("characters") as shown:
            regions = list(map(characters.regions, channels(resize(frame[y1:y2, x1:x2], size))))
            by_channel = [characters.characters(boxes, size) for boxes in regions]
            shown += [(placed(Box(*box)), "") for box in by_channel[0].tolist()]
        with trace.stage("rows") as shown:
            rows = characters.widest([row for boxes in by_channel for row in characters.rows(boxes, size)])
            rows += [new for new in self._panels(regions[0], size) if all(new.iou(row) < 0.4 for row in rows)]
            rows = list(map(placed, rows))
            shown += [(row, "") for row in rows]
        return rows

    def _panels(self, regions: Floats, size: Size) -> list[Box]:
        """Blurred characters give no row, but their plate is still a stable region."""
        return characters.panels(regions, size)

    def _best(self, frame: Pixels, vehicle: Box, judged: dict[Box, Judged]) -> Judged:
        """The vehicle's plate, from what the classifier made of each row."""
        best = sorted(judged.values(), key=lambda each: -each.chance)[:SECOND_LOOKS]
        again = (self._judge(frame, each.box.grown(*PLATE_MARGIN)) for each in best)
        winner = max(again, key=lambda each: _merit(each, vehicle))
        looks = [self._judge(frame, winner.box.grown(*PLATE_MARGIN).grown(zoom, zoom)) for zoom in LAST_LOOKS]
        word, panel, *box = np.mean([(each.word, each.panel, *each.box) for each in looks], 0).tolist()
        return Judged(word, panel * _plate_sized(Box(*box), vehicle), Box(*box))

    def _judge(self, frame: Pixels, window: Box) -> Judged:
        (outputs,) = self._words(flatten(frame, quad_of(window), WORDS_SIZE))
        word, panel = sigmoid(outputs[:2].astype(float)).tolist()
        x, y, width, height = outputs[2:].tolist()
        x, y = window.centre[0] + x * window.width / 2, window.centre[1] + y * window.height / 2
        return Judged(
            word, panel, Box(x, y, x, y).sized(max(width, 0.1) * window.width, max(height, 0.1) * window.height)
        )


def _plate_sized(plate: Box, vehicle: Box) -> bool:
    """Equation 4, on the plate that it was meant for."""
    return PLATE_SHARES[0] <= plate.area / vehicle.area <= PLATE_SHARES[1]


def _merit(find: Judged, vehicle: Box) -> float:
    """Odds by which a vehicle's finds are ranked. Stickers sit to one side, as a plate does only in a slanted view."""
    aside = (find.box.centre[0] - vehicle.centre[0]) / vehicle.width / OFF_MIDDLE
    place = max(math.exp(-(aside**2) / 2), AT_THE_SIDE)
    return find.chance / max(1 - find.chance, 0.01) * place * _plate_sized(find.box, vehicle)
