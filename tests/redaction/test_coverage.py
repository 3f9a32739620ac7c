"""A sample of what benchmarks/redaction.py measures."""

import numpy as np
import pytest
import redaction
import testsets

EVERY = {"openalpr": 10, "romania-dashcam": 10, "far": 70, "crowded": 5}
"""A photo of the last two takes as long as ten others."""


@pytest.mark.parametrize("kind", ["parked", "occluded", "edge", "night", "tiny", "receding", "fast"])
def test_no_frame_of_a_rendered_video_leaks(kind, rendered):
    coverage = redaction.of_videos([rendered(kind)[1:]])
    assert coverage.hidden == len(coverage.plates) > 0


@pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
def test_real_plates_are_covered_and_little_else():
    coverage = redaction.of_photos(photo for name, step in EVERY.items() for photo in testsets.photos(name)[::step])
    assert coverage.texts == 0
    assert coverage.hidden >= 0.99 * len(coverage.plates) and np.mean(coverage.elsewhere) <= 0.03


@pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
def test_signs_stay():
    coverage = redaction.of_photos(testsets.photos("faults/redact-covers-signs"), read_again=False)
    assert sum(share > 0.02 for share in coverage.elsewhere) <= 3
