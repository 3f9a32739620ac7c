"""Read photos on other processors, under qemu-user, and compare with this one: devices.py [IMAGE...]

The default is every ninth OpenALPR photo. It needs qemu-user, and micromamba to fetch a Python and a qemu for aarch64.
"""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import testsets

PROCESSORS = ("Haswell", "cortex-a53", "cortex-a76")
"""AVX2 with no VNNI; a Raspberry Pi 3's, with no dot products; a Raspberry Pi 5's."""
ROOT = testsets.HERE.parent


def fetch(home: Path, *packages: str) -> Path:
    if not home.exists():
        create = ["micromamba", "create", "-y", "-q", "-p", home, "-c", "conda-forge", *packages]
        subprocess.run(create, check=True, env=os.environ | {"CONDA_OVERRIDE_GLIBC": "2.34"})
    return home


@cache
def arm_python() -> Path:
    """An aarch64 Python, with this checkout's wheel installed."""
    home, version = testsets.WORK / "aarch64", "3.11"
    fetch(home, "--platform=linux-aarch64", "--no-pyc", f"python={version}", "sysroot_linux-aarch64=2.34", "libstdcxx")
    subprocess.run(["uv", "build", "-q", "--wheel", "--clear", "--out-dir", home / "dist", ROOT], check=True)
    install = ["uv", "pip", "install", "-q", "--target", home / f"lib/python{version}/site-packages"]
    install += ["--python-platform", "aarch64-manylinux_2_34", "--python-version", version, "--python", sys.executable]
    install += ["--constraints", ROOT / "constraints.txt", "--reinstall-package", "platewise"]
    subprocess.run([*install, *home.glob("dist/*.whl")], check=True)
    return home / "bin" / "python"


def reads(images: list[Path], processor: str | None = None) -> list[list[dict]]:
    """Each image's plates."""
    python: list[object] = [sys.executable]
    if processor == "Haswell":
        python = ["qemu-x86_64", "-cpu", processor, sys.executable]
    elif processor:
        # Debian 12's qemu shows its guest the host's /proc/cpuinfo, on which ONNX Runtime crashes.
        qemu = fetch(testsets.WORK / "qemu", "qemu-execve-aarch64=10.2.2") / "bin" / "qemu-execve-aarch64"
        arm = arm_python()
        python = [qemu, "-cpu", processor, "-L", arm.parents[1] / "aarch64-conda-linux-gnu/sysroot", arm, "-I"]
    command = [*python, "-m", "platewise", "read", *images, "--format", "jsonl"]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [json.loads(line)["plates"] for line in done.stdout.splitlines()]


def texts(plates: list[dict]) -> list[str]:
    return sorted(plate["text"] for plate in plates if plate["text"])


if __name__ == "__main__":
    chosen = [Path(name) for name in sys.argv[1:]] or [photo.image for photo in testsets.photos("openalpr")[::9]]
    here = reads(chosen)
    for name in PROCESSORS:
        pairs = list(zip(here, reads(chosen, name), strict=True))
        differing = [(a, b) for a, b in pairs if texts(a) != texts(b)]
        print(f"{name}: the same texts in {len(pairs) - len(differing)} of {len(pairs)} photos", flush=True)
        for pair in differing:
            print("  ", *([(plate["text"], plate["confidence"]) for plate in plates] for plates in pair))
