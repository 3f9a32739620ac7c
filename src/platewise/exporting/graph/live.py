"""The search for a camera's frames, which spreads over several frames what a photo gets at once.

The plates of the last frame are looked for where they were. The rest of the picture gets one view at most:
in turn a survey, a look at one vehicle, and none.
"""

from platewise.exporting.graph.arrays import (
    concatenate,
    length,
    maximum,
    minimum,
    nothing,
    shaped_like,
    sqrt,
    stack,
    where,
)
from platewise.exporting.graph.cascade import Cascade, look_at, may_hide_a_plate
from platewise.exporting.graph.detector import DETECTION, SCORE, View
from platewise.exporting.graph.geometry import area_of, bounds, distinct, frame_of, share_in, width_of
from platewise.exporting.graph.pipeline import Pipeline
from platewise.exporting.graph.tracing import Value, branch, op, value
from platewise.vision.cascade import CLEAR, CLOSER, FAINT
from platewise.vision.detector import SAME_PLATE
from platewise.vision.reader import LEGIBLE_WIDTH
from platewise.vision.verify import OVERLAP

CYCLE = 3
GLANCE_AREA = 320 * 180
"""In the network's pixels: smaller than a photo's survey, since a person points the camera at the plate."""


def read_next(pipeline: Pipeline, frame: Value, last: Value, vehicles: Value, count: Value) -> list[Value]:
    """The outputs of `Pipeline.read`, and then the next `vehicles` and `count`. `last` is the last frame's corners."""
    boxes = bounds(last)
    # As clear detections that are cut off, they each get a look.
    followed = concatenate(boxes, stack(*(shaped_like(boxes[:, 0], value(x)) for x in (CLEAR, 0.0, 1.0))), axis=1)
    found, vehicles = _search(pipeline, frame, followed, vehicles, count)
    found = _worth_reading(found)
    followed = followed[~(share_in(followed[:, None], found) > OVERLAP).any(1)]
    found = distinct(Cascade(pipeline.detector, frame).settled(concatenate(found, followed)), SAME_PLATE)
    return [*pipeline.outputs(pipeline.read_found(frame, _worth_reading(found), vehicles)), vehicles, count + 1]


def _search(pipeline: Pipeline, frame: Value, followed: Value, vehicles: Value, count: Value) -> list[Value]:
    """New detections, and the vehicles of the last survey."""
    whole, turn = frame_of(frame), op("Mod", count, CYCLE)
    glance = minimum(sqrt(GLANCE_AREA / area_of(whole)), CLOSER)
    windows, scales, show_more = look_at(vehicles, whole, glance, value(False))
    bare = show_more & may_hide_a_plate(vehicles, followed)
    looking = turn.equals(1) & bare.any()
    surveying = ~looking & (turn.equals(0) | length(followed).equals(0))

    def view() -> list[Value]:
        # One call of the network serves both: each further one is slow to load.
        which = where(looking, 1 + op("Mod", count / CYCLE, maximum(length(scales[bare]), 1)), 0)
        window, scale = concatenate(whole[None], windows[bare])[which], concatenate(glance[None], scales[bare])[which]
        seen = View(pipeline.detector, frame, window, scale)
        return [seen.detections(), *branch(surveying, lambda: [seen.vehicles()], [vehicles])]

    return branch(surveying | looking, view, [nothing(DETECTION), vehicles])


def _worth_reading(found: Value) -> Value:
    return found[(found[:, SCORE] >= FAINT) & (width_of(found) >= LEGIBLE_WIDTH)]
