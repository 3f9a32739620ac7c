"""Motion blur: how far a plate moved during the exposure, and the plate as it would be had it stood still."""

import cv2
import numpy as np

from platewise.geometry import Floats, sides
from platewise.media.layered import Picture
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.vision.shapes import READER_SIZE

FINE = (2 * READER_SIZE[0], 2 * READER_SIZE[1])
"""The size at which a smear is measured."""
SHORTEST, LONGEST = 10, (32, 24)
"""In pixels of that size. The reader minds no shorter smear, and nothing is left under a longer one."""
SHORTEST_IN_FRAME = 2.5
"""In the frame's pixels. A shorter one is the trace of enlarging them."""
FLOOR, NOISE = 0.002, 0.01
"""Shares of the signal's power: what counts as none when measuring, and what holds back the sharpening."""
BORDER = 16
"""Keeps one edge from ringing into the opposite one."""

_WINDOW = cv2.createHanningWindow(FINE, cv2.CV_32F)
_STEPS = np.mgrid[-LONGEST[1] : LONGEST[1] + 1, : LONGEST[0]].reshape(2, -1)


def _frequencies(width: int, height: int) -> tuple[Floats, Floats]:
    return np.fft.rfftfreq(width).astype(np.float32), np.fft.fftfreq(height).astype(np.float32)[:, None]


def unsmeared(frame: Picture, quad: Floats) -> Pixels:
    """What lies in `quad`, at the reader's size, after a Wiener filter against its likeliest smear.

    A plate that had no smear comes out worse, so the caller must choose.
    """
    fine = flatten(frame, quad, FINE)
    x, y = smear_of(fine, sides(quad))
    padded = cv2.copyMakeBorder(cv2.resize(fine, READER_SIZE), BORDER, BORDER, BORDER, BORDER, cv2.BORDER_REPLICATE)
    across, down = _frequencies(padded.shape[1], padded.shape[0])
    cycles = (across * x + down * y) / 2
    kept = np.sinc(cycles)
    spectrum = np.fft.rfft2(padded.transpose(2, 0, 1).astype(np.float32, "C"))
    sharp = np.fft.irfft2(spectrum * (kept / (kept**2 + NOISE * cycles**2)))[:, BORDER:-BORDER, BORDER:-BORDER]
    return np.ascontiguousarray(sharp.clip(0, 255).transpose(1, 2, 0), np.uint8)


def smear_of(fine: Pixels, extent: tuple[float, float]) -> tuple[int, int]:
    """The step `x, y` of a picture of size `FINE`, which spans `extent` in the frame.

    A straight smear wipes out evenly spaced frequencies, which makes a trough in the cepstrum at its own step.
    """
    grey = cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY).astype(np.float32)
    across, down = _frequencies(*FINE)
    power = np.abs(np.fft.rfft2((grey - grey.mean()) * _WINDOW)) ** 2 * (across**2 + down**2)
    cepstrum = np.fft.irfft2(np.log(power + FLOOR * power.mean() + 1e-6))
    # A trough is wider than a pixel, and the noise around it is not.
    cepstrum = np.fft.ifftshift(cv2.GaussianBlur(np.fft.fftshift(cepstrum), (0, 0), 1))
    y, x = _STEPS
    in_frame = np.hypot(x * extent[0] / FINE[0], y * extent[1] / FINE[1])
    best = (cepstrum[y, x] * ((np.hypot(x, y) >= SHORTEST) & (in_frame >= SHORTEST_IN_FRAME))).argmin()
    return int(x[best]), int(y[best])
