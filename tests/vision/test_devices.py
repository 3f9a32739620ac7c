"""Other processors, under qemu."""

import os
import platform
import shutil

import cv2
import devices
import pytest

from platewise.media.images import save
from platewise.synthetic.scenes import street_with_car


@pytest.mark.skipif(
    not (os.environ.get("CI") and platform.machine() == "x86_64" and shutil.which("qemu-x86_64")),
    reason="needs qemu-user on x86, and downloads packages: set CI=true to run it",
)
@pytest.mark.parametrize("processor", ["Haswell", "cortex-a53"])
def test_another_processor_reads_alike(processor, tmp_path):
    # Bright pixels give the largest sums, which are what saturates.
    scene = street_with_car("KT58 WXB", 640, 360)[0]
    save(scene, tmp_path / "0.png")
    save(cv2.convertScaleAbs(scene, beta=90), tmp_path / "1.png")
    photos = sorted(tmp_path.iterdir())
    for (here,), (there,) in zip(devices.reads(photos), devices.reads(photos, processor), strict=True):
        assert there["text"] == here["text"] == "KT58WXB"
        assert there["box"] == pytest.approx(here["box"], abs=1)
        assert there["confidence"] == pytest.approx(here["confidence"], abs=0.03)
