"""What the networks take and give: the facts that training and reading must agree on."""

from enum import IntEnum

STRIDE = 8
"""Input pixels to a cell of the detector's maps. The kind maps have cells twice as large."""
VEHICLE_REACH = 4.0
"""The detector gives a vehicle's offsets in units of this many cells."""
KINDS = ("car", "bus", "truck", "motorcycle")

CORNERS_SIZE = (96, 64)
CORNERS_MARGIN = (1.45, 1.6)
"""The corner finder sees the detector's box grown by these factors."""

READER_SIZE = (128, 48)
READER_MARGIN = (1.10, 1.12)
"""The reader sees the plate's quad grown by these factors."""
ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
"""Symbol 0 of the reader is the CTC blank, and these follow it."""


class Verdict(IntEnum):
    """What the reader takes a crop to be."""

    PLATE = 0
    UPSIDE_DOWN = 1
    UNKNOWN_SCRIPT = 2
    CLUTTER = 3
