"""The one form that a picture takes inside platewise."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
"""An upright picture: height x width x 3, in BGR order as in OpenCV."""
