import cv2
import numpy as np
import pytest

from platewise.media.frames import Frame
from platewise.redaction.pacing import Pace
from platewise.synthetic.scenes import street

ROAD = street(640, 360)


def searched(pictures):
    """At 30 frames a second: T for a thorough search, u for the usual one, and a dot for none."""
    pace = Pace()
    frames = (Frame.of(picture, number / 30) for number, picture in enumerate(pictures))
    return "".join("uT"[pace.thorough] if pace.admits(frame) else "." for frame in frames)


def with_plate(left, level=230):
    """The smallest that is legible."""
    return cv2.rectangle(ROAD.copy(), (left, 250, 27, 7), (level,) * 3, cv2.FILLED)


def test_a_still_scene_is_searched_seldom_in_spite_of_noise():
    noise = np.random.default_rng(0).integers(0, 24, (17, 360, 640, 1), np.uint8)
    assert searched(ROAD // 2 + noise) == "T.......T.......T"


@pytest.mark.parametrize("contrast", [-40, 40])
def test_a_faint_plate_in_one_frame_is_searched(contrast):
    assert searched([ROAD, ROAD, with_plate(301, int(ROAD[253, 310].mean()) + contrast)]) == "T.u"


def test_what_moves_fast_is_searched_in_every_frame():
    assert searched(with_plate(100 + 12 * number) for number in range(7)) == "TuuTuuT"


def test_a_creep_adds_up():
    assert "....." not in searched(with_plate(100 + 2 * number) for number in range(17))


def test_a_new_size_is_searched():
    assert searched([ROAD, ROAD[:200]]) == "Tu"
