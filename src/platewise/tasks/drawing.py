"""Boxes, labels and sheets of pictures."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from platewise.media.pixels import Pixels
from platewise.results import Box, Plate, Result
from platewise.vision.geometry import Floats, flatten, quad_of

Colour: TypeAlias = tuple[int, int, int]
GREEN, AMBER, RED, BLUE, WHITE = (90, 220, 60), (30, 180, 255), (80, 80, 255), (255, 180, 70), (255, 255, 255)
FONT = cv2.FONT_HERSHEY_SIMPLEX
TILE = (320, 128)


def outline(canvas: Pixels, shape: Box | Floats, colour: Colour, label: str = "") -> None:
    """Draw a box or a quad, with a label above it. Sizes follow the canvas, so they suit any picture."""
    quad = quad_of(shape) if isinstance(shape, Box) else shape
    zoom = max(0.4, max(canvas.shape[:2]) / 1900)
    stroke = max(1, round(zoom * 2))
    cv2.polylines(canvas, [quad.round().astype(np.int32)], True, colour, stroke, cv2.LINE_AA)
    if label:
        (width, height), below = cv2.getTextSize(label, FONT, zoom, stroke)
        x = max(0, min(int(quad[:, 0].min()), canvas.shape[1] - width - 4))
        y = max(int(quad[:, 1].min()) - stroke, height + below + 2)
        cv2.rectangle(canvas, (x, y - height - below - 2), (x + width + 4, y), colour, cv2.FILLED)
        cv2.putText(canvas, label, (x + 2, y - below), FONT, zoom, (0, 0, 0), stroke, cv2.LINE_AA)


def caption(plate: Plate) -> str:
    return f"{plate.text} {plate.confidence:.2f}" if plate.text else "unread"


def annotate(frame: Pixels, result: Result) -> Pixels:
    """A copy of the frame with the result drawn on it."""
    canvas = frame.copy()
    for vehicle in result.vehicles:
        outline(canvas, vehicle.box, BLUE, vehicle.kind)
    for plate in reversed(result.plates):
        outline(canvas, np.array(plate.corners), GREEN if plate.text else AMBER, caption(plate))
    return canvas


def close_up(frame: Pixels, around: Box, shapes: Sequence[tuple[Box | Floats, Colour]]) -> Pixels:
    """A tile that shows `around` with some room, and the shapes on it."""
    scale = min(TILE[0] / max(around.width, 1), TILE[1] / max(around.height, 1)) / 1.4
    window = around.sized(TILE[0] / scale, TILE[1] / scale)
    tile = flatten(frame, quad_of(window), TILE)
    for shape, colour in shapes:
        outline(tile, ((quad_of(shape) if isinstance(shape, Box) else shape) - window[:2]) * scale, colour)
    return tile


def sheet(tiles: Sequence[tuple[Pixels, Sequence[str]]], columns: int = 4) -> Pixels:
    """Tiles of size `TILE` in a grid, each with lines of text under it."""
    columns = min(columns, len(tiles))
    width, height = TILE[0] + 8, TILE[1] + 12 + 17 * max(len(lines) for _, lines in tiles)
    canvas = np.full((-(-len(tiles) // columns) * height, columns * width, 3), 30, np.uint8)
    for index, (picture, lines) in enumerate(tiles):
        y, x = index // columns * height + 4, index % columns * width + 4
        cell = canvas[y : y + height - 4, x : x + TILE[0]]
        cell[: TILE[1]] = picture
        for row, text in enumerate(lines, 1):
            cv2.putText(cell, text, (0, TILE[1] + 17 * row), FONT, 0.45, WHITE, 1, cv2.LINE_AA)
    return canvas
