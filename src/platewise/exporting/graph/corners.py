"""The corner finder: from a rough box to the plate's four corners."""

from platewise.exporting.graph.arrays import concatenate, maximum, sqrt, where
from platewise.exporting.graph.geometry import TINY, bounds, centre_of, grown, iou, quad_of, size_of, turns, width_of
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.sampling import flatten
from platewise.exporting.graph.tracing import Operand, Value, loop
from platewise.vision.corners import MOST_REFITS, SETTLED_IOU, SMALLEST_REFIT, SURE_BOX, WIDER
from platewise.vision.shapes import CORNERS_MARGIN, CORNERS_SIZE


def find_corners(network: Network, frame: Value, box: Value, detection: Value) -> Value:
    """The plate's quad. Unless the detector was sure and the two agree, it is fitted again until it stops growing."""

    def refit(step: Value, quad: Value) -> list[Operand]:
        first, before = step.equals(0), bounds(quad)
        fitted = fit_corners(network, frame, quad, where(first, 1, WIDER))
        agree = iou(bounds(fitted), before) >= SETTLED_IOU
        settled = agree & (~first | (detection >= SURE_BOX))
        return [~settled & (width_of(box) >= SMALLEST_REFIT), where(agree & ~first, (quad + fitted) / 2, fitted)]

    return loop(1 + MOST_REFITS, refit, quad_of(box))[0]


def fit_corners(network: Network, frame: Value, rough: Value, growth: Value) -> Value:
    """One pass of the network, in a window that is turned to lie along the `rough` quad."""
    along = rough[1] + rough[2] - rough[0] - rough[3]
    along = along / maximum(sqrt((along * along).sum()), TINY)
    back = concatenate(along, along[[1, 0]] * [-1, 1]).reshape(2, 2)
    box = grown(bounds(rough @ back.transpose(1, 0)), growth)
    window = grown(box, CORNERS_MARGIN)
    (corners,) = network(flatten(frame, quad_of(window) @ back, CORNERS_SIZE))
    quad = corners * (size_of(window) / 2) + centre_of(window)
    # Only a convex, clockwise quad can be a plate seen from the front.
    return where(turns(quad).min() > 1, quad, quad_of(box)) @ back
