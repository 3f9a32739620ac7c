"""How likely a find is to be a plate, and how likely it must be to get a cover."""

import numpy as np

from platewise.vision.reader import LEGIBLE_WIDTH

SURE = 0.8
"""What scores so much is counted as a plate, and is followed for longer."""
LIKELY = 0.55
"""What scores so much is covered whatever its size, unless it is too small to read."""
WORTH_SHOWING, WORTH_LISTING = 0.35, 0.45
"""What scores so much and is left open is shown in a review, and is listed as a place to check."""
SHARES, FLOORS = (0.003, 0.02), (0.15, LIKELY)
"""A cover that takes so much of the picture needs so high a score: a small mistake costs the picture little."""
LENGTHS, LENGTH_FLOORS = (14, LEGIBLE_WIDTH), (0.7, WORTH_SHOWING)
"""A track that is too few pixels long to read needs more, as covers that come and go on every far car spoil a video."""
SECONDS, LASTING_FLOORS = (0.2, 0.6), (WORTH_SHOWING, LIKELY)
"""A glimpse has the benefit of the doubt. A plate that stays in view soon scores well, and a lamp does not."""


def worth_covering(score: float, share: float) -> bool:
    """In a photo, of which the find takes `share`."""
    return bool(score >= np.interp(share, SHARES, FLOORS))


def worth_following(score: float, share: float, length: float, seconds: float) -> bool:
    """In video, for a track that takes `share` of the picture and is `length` pixels long at most."""
    floor = max(np.interp(length, LENGTHS, LENGTH_FLOORS), np.interp(seconds, SECONDS, LASTING_FLOORS))
    return worth_covering(score, share) and bool(score >= floor)


def track_score(scores: list[float]) -> float:
    """A plate shows well in several frames, and a flicker in one or two. So one frame alone counts for less."""
    best = sorted(scores, reverse=True)[:3]
    return max(sum(best) / 3, best[0] ** 2)
