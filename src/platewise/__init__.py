"""Find and read licence plates."""

from platewise.errors import ImageError, ModelError, PlatewiseError, UsageError
from platewise.results import Alternative, Box, Failure, Plate, Result, Vehicle
from platewise.vision.recognizer import Recognizer, read

__version__ = "0.1.0"
__all__ = [
    "Alternative",
    "Box",
    "Failure",
    "ImageError",
    "ModelError",
    "Plate",
    "PlatewiseError",
    "Recognizer",
    "Result",
    "UsageError",
    "Vehicle",
    "read",
]
