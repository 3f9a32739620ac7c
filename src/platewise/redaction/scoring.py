"""How likely a find must be to get a cover. A plate's score is the one that `read` goes by, and a face's is YuNet's."""

import numpy as np

from platewise.vision.reader import LEGIBLE_WIDTH
from platewise.vision.verify import READING

CONVINCING = 0.8
"""What scores so much is followed for longer, and is a leak if it is found in the painted result."""
LIKELY = READING.plate
"""What `read` would call a plate is covered, however much of the picture it takes."""
WORTH_SHOWING = 0.15
"""What scores so much and is left open is shown in a review, and listed if it is large enough to read."""
FAINTEST, COST_OF_A_LEAK = 0.02, 0.2
"""The least score that gets a cover, and the share of the picture that is worth spoiling to hide one plate."""
LENGTHS, TRACK_FLOORS = (14, LEGIBLE_WIDTH), (0.7, 0.3)
"""A track needs more than a photo's find, as it had many tries. One too short to read needs more still:
covers that come and go on every far car spoil a video."""


def worth_covering(score: float, share: float) -> bool:
    """Whether leaving a find open is likely to cost more than covering the `share` of the picture that it takes."""
    return score >= LIKELY or (score >= FAINTEST and score * COST_OF_A_LEAK >= (1 - score) * share)


def worth_following(score: float, length: float) -> bool:
    """For a track that is `length` pixels long at most."""
    return bool(score >= np.interp(length, LENGTHS, TRACK_FLOORS))


def track_score(scores: list[float]) -> float:
    """A plate shows well in several frames, and a flicker in one or two. So one frame alone counts for less."""
    best = sorted(scores, reverse=True)[:3]
    return max(sum(best) / 3, best[0] ** 2)
