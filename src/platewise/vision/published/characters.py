"""Nguyen's plate candidates: stable regions that look like characters, grouped into rows."""

import cv2
import numpy as np

from platewise.geometry import Floats
from platewise.matching import suppress
from platewise.media.pixels import Pixels
from platewise.results import Box

VEHICLE_WIDTH = 440
"""Vehicles are scaled to this width, so that one setting of MSER suits them all."""
SMALLEST_ROW, LARGEST_ROW = 0.001, 0.1
"""Shares of the vehicle's area. The paper's floor of 0.01 is for a whole plate, and a row of text is less."""


def channels(vehicle: Pixels) -> list[Pixels]:
    return [np.asarray(each, np.uint8) for each in (cv2.cvtColor(vehicle, cv2.COLOR_BGR2GRAY), *cv2.split(vehicle))]


def equalised(vehicle: Pixels) -> list[Pixels]:
    """Grey, with each part's contrast raised: a region must hold over several levels, and faint characters span few."""
    return [np.asarray(cv2.createCLAHE(6, (8, 8)).apply(cv2.cvtColor(vehicle, cv2.COLOR_BGR2GRAY)), np.uint8)]


def regions(channel: Pixels) -> Floats:
    """The boxes, N x 4, of the maximally stable regions."""
    mser = cv2.MSER.create(delta=4, min_area=10, max_area=max(20, channel.size // 16), max_variation=0.6)
    mser.setMinDiversity(0)
    found = np.array(mser.detectRegions(channel)[1], np.float32).reshape(-1, 4)
    # A region is stable at many thresholds, and its boxes barely differ.
    found = found[np.unique(found // 2 @ [1e9, 1e6, 1e3, 1], return_index=True)[1]]
    return np.hstack([found[:, :2], found[:, :2] + found[:, 2:]])


def characters(boxes: Floats, size: tuple[int, int]) -> Floats:
    """The regions that pass the paper's equation 1."""
    w, h = (boxes[:, 2:] - boxes[:, :2]).T
    return np.asarray(
        boxes[(h <= max(size[1], 0.8 * size[0]) / 8) & (w <= size[0] / 10) & (h >= w) & (h <= 8 * w) & (h >= 6)]
    )


def panels(boxes: Floats, size: tuple[int, int]) -> list[Box]:
    """Where the row would be in each region that is shaped like a plate, for when its characters blur together."""
    w, h = (boxes[:, 2:] - boxes[:, :2]).T
    shaped = boxes[(w >= 0.13 * size[0]) & (w <= 0.4 * size[0]) & (w >= 1.6 * h) & (w <= 5.2 * h)]
    middle = np.abs(shaped[:, 0] + shaped[:, 2] - size[0]) < 0.4 * size[0]
    return widest([Box(*box).grown(0.85, 0.55) for box in shaped[middle].tolist()])


def rows(boxes: Floats, size: tuple[int, int]) -> list[Box]:
    """Group characters of like height on one line, and keep the groups that pass equations 3 and 4."""
    centres, heights = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 3] - boxes[:, 1]
    one, other = np.nonzero(np.abs(centres[:, None, 1] - centres[None, :, 1]) < 0.35 * heights)
    taller, shorter = np.maximum(heights[one], heights[other]), np.minimum(heights[one], heights[other])
    across = np.abs(centres[one, 0] - centres[other, 0])
    near = (across < np.maximum(size[0] / 22, 1.5 * shorter)) & (taller < 1.35 * shorter)
    one, other = np.r_[one[near], other[near]], np.r_[other[near], one[near]]
    group = np.arange(len(boxes))
    while (group[one] != group[other]).any():
        np.minimum.at(group, one, group[other])
        group = group[group]
    members = (boxes[group == g] for g in np.flatnonzero(np.bincount(group) > 1))
    found = [Box(*each[:, :2].min(0).tolist(), *each[:, 2:].max(0).tolist()) for each in members]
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
    ranked = sorted(found, key=lambda each: -each.width)
    return [ranked[index] for index in suppress(ranked, 0.4)]
