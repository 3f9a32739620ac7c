"""The stages from pixels to plates."""

from pathlib import Path

from platewise.exporting.graph import ctc
from platewise.exporting.graph.arrays import arange, collect, floats, length, nothing
from platewise.exporting.graph.cascade import Cascade
from platewise.exporting.graph.corners import find_corners
from platewise.exporting.graph.crops import read_whole
from platewise.exporting.graph.detector import SCORE
from platewise.exporting.graph.evidence import NO_VEHICLE, carriers, cut_to_a_plate
from platewise.exporting.graph.geometry import area_of, bounds, frame_of
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.reader import Reader
from platewise.exporting.graph.tracing import Value, branch, value
from platewise.exporting.graph.verify import Plates, best_first, no_plates, verify
from platewise.vision.models import ModelFolder
from platewise.vision.scores import load_scores


class Pipeline:
    def __init__(self, models: Path, rereads: bool = True) -> None:
        folder = ModelFolder(models)
        self.detector, self._corners = Network(folder.model("detector"), 1), Network(folder.model("corners"), 1)
        self._reader = Reader(Network(folder.model("reader"), 2), folder.alphabet, self._corners if rereads else None)
        self._alphabet, self._scores = folder.alphabet, load_scores(models)

    def read(self, frame: Value) -> tuple[Value, Value, Value]:
        """The corners, the code points and the confidence of each plate that has a text, best first."""
        whole = frame_of(frame)

        def read_scene() -> Plates:
            return self.read_found(frame, *Cascade(self.detector, frame).locate())

        plates = Plates(*branch(area_of(whole) > 0, read_scene, no_plates()))
        # The detector needs a plate's edges, which a tight crop lacks.
        may_be_a_crop = (area_of(whole) > 0) & cut_to_a_plate(whole) & length(plates.text).equals(0)
        return self.outputs(Plates(*branch(may_be_a_crop, lambda: self._as_one_plate(frame), plates)))

    def outputs(self, plates: Plates) -> tuple[Value, Value, Value]:
        return plates.corners, ctc.code_points(plates.text, self._alphabet), plates.confidence

    def read_found(self, frame: Value, found: Value, vehicles: Value) -> Plates:
        def fit(plate: Value) -> list[Value]:
            return [find_corners(self._corners, frame, plate[:4], plate[SCORE])[None]]

        (quads,) = collect(found, fit, nothing(4, 2))
        detections, carried_by = found[:, SCORE], carriers(bounds(quads), vehicles)

        def decide(index: Value) -> Plates:
            detection, vehicle = detections[index], carried_by[index]
            best = (detections * floats(ctc.same(vehicle[None], carried_by)[0])).max()
            reading = self._reader.read(frame, quads[index], detection)
            return verify(frame, reading, self._alphabet, self._scores, detection, vehicle, best)

        return best_first(Plates(*collect(arange(length(found)), decide, *no_plates())))

    def _as_one_plate(self, frame: Value) -> Plates:
        reading, none = read_whole(frame, self._reader, self._corners), value(0.0)
        return verify(frame, reading, self._alphabet, self._scores, none, value(NO_VEHICLE[0], "float32"), none)
