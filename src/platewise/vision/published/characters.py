"""Nguyen's plate candidates: stable regions that look like characters, grouped into rows."""

import cv2
import numpy as np

from platewise.media.pixels import Pixels
from platewise.results import Box
from platewise.vision.geometry import Floats

VEHICLE_WIDTH = 440
"""Vehicles are scaled to this width, so that one setting of MSER suits them all."""
DELTA, VARIATION = 4, 0.6
SMALLEST_ROW, LARGEST_ROW = 0.001, 0.1
"""Shares of the vehicle's area. The paper's floor of 0.01 is for a whole plate, and a row of text is less."""


def channels(vehicle: Pixels) -> list[Pixels]:
    return [np.asarray(each, np.uint8) for each in (cv2.cvtColor(vehicle, cv2.COLOR_BGR2GRAY), *cv2.split(vehicle))]


def characters(channel: Pixels) -> Floats:
    """Boxes, N x 4, of the regions that pass the paper's equation 1."""
    height, width = channel.shape
    mser = cv2.MSER.create(delta=DELTA, min_area=10, max_area=max(20, width * height // 130), max_variation=VARIATION)
    mser.setMinDiversity(0)
    found = np.array(mser.detectRegions(channel)[1], np.float32).reshape(-1, 4)
    w, h = found[:, 2], found[:, 3]
    kept = found[(h <= max(height, 0.8 * width) / 8) & (w <= width / 10) & (h >= w) & (h <= 8 * w) & (h >= 6)]
    # A character is stable at many thresholds, and its boxes barely differ.
    kept = kept[np.unique(kept // 2, axis=0, return_index=True)[1]]
    return np.hstack([kept[:, :2], kept[:, :2] + kept[:, 2:]])


def rows(boxes: Floats, size: tuple[int, int]) -> list[Box]:
    """Group characters of like height on one line, and keep the groups that pass equations 3 and 4."""
    centres, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
    across, down = (np.abs(centres[:, None, axis] - centres[None, :, axis]) for axis in (0, 1))
    taller, shorter = np.maximum.outer(heights, heights), np.minimum.outer(heights, heights)
    near = (across < np.maximum(size[0] / 22, 1.5 * shorter)) & (down < 0.35 * shorter) & (taller < 1.35 * shorter)
    group = np.arange(len(boxes))
    while len(boxes) and ((lowest := np.where(near, group, len(boxes)).min(1)) != group).any():
        group = lowest[lowest]
    found = [
        Box(*boxes[group == g, :2].min(0).tolist(), *boxes[group == g, 2:].max(0).tolist()) for g in np.unique(group)
    ]
    area = size[0] * size[1]
    found = [
        box for box in found if 0.8 <= box.width / box.height <= 9 and SMALLEST_ROW <= box.area / area <= LARGEST_ROW
    ]
    # A row inside another of about its height is a piece of it. Inside a much higher one, it is text on a panel.
    return [
        a for a in found if not any(b.area > a.area and a.share_in(b) == 1 and b.height < 1.5 * a.height for b in found)
    ]


def widest(found: list[Box]) -> list[Box]:
    """Suppression across channels, which keeps the widest of those that overlap."""
    kept: list[Box] = []
    for box in sorted(found, key=lambda each: -each.width):
        if all(box.iou(other) < 0.4 for other in kept):
            kept.append(box)
    return kept
