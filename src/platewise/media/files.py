"""Finding image files, and writing files so that none is ever half there."""

import os
import uuid
from collections.abc import Iterator
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".heic", ".heif", ".hif")
)


def images_in(folder: Path) -> Iterator[Path]:
    """Every image under `folder`, in name order.

    Hidden files and folders are left out: they hold thumbnails and macOS's `._` companions.
    A folder that cannot be listed is given as it is, so that reading it reports the cause.
    Links to folders are followed, each folder once.
    """
    return _walk(folder, set())


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if os.path.isdir(entry):
            yield from _walk(Path(entry), seen)
        elif os.path.splitext(entry.name)[1].lower() in IMAGE_SUFFIXES:
            yield Path(entry)


def write_whole(file: Path, content: bytes) -> None:
    """Replace `file` in one step, making its folder if need be."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
