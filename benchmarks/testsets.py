"""Where the labelled test sets are, and the harder ones derived from them."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from platewise.evaluation.labels import Photo, read_labels

HERE = Path(__file__).parent
WORK = HERE / ".work"
MATERIAL = Path(os.environ.get("PLATEWISE_MATERIAL", HERE.parents[1] / "shared"))
TEST = MATERIAL / "data" / "test"
OPENALPR = ("openalpr-us", "openalpr-eu", "openalpr-br")
DERIVED = ("far", "tilted", "close-up", "blurred", "captioned", "crowded")


def photos(name: str) -> list[Photo]:
    """One set's labels. `openalpr` is the three OpenALPR sets together, and dev/NAME and faults/NAME lie by test/."""
    if name == "openalpr":
        return [photo for part in OPENALPR for photo in photos(part)]
    folder = _derived() if name in DERIVED else TEST.parent if "/" in name else TEST
    return read_labels(folder / name / "labels.jsonl")


def sets_in(group: str) -> list[str]:
    """The names of the sets of photos in dev or faults."""
    return [f"{group}/{images.parent.name}" for images in sorted((TEST.parent / group).glob("*/images"))]


def _derived() -> Path:
    folder = WORK / "derived"
    with FileLock(WORK / "derived.lock"):  # Tests in two processes may be the first to ask.
        if not (folder / "done").exists():
            labels = [TEST / part / "labels.jsonl" for part in OPENALPR]
            subprocess.run([sys.executable, MATERIAL / "tools" / "harder.py", folder, *labels], check=True)
            (folder / "done").touch()
    return folder
