"""Finding media files, and writing files so that none is ever half there."""

import os
import uuid
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

IMAGE_SUFFIXES = frozenset(
    (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".tif", ".tiff", ".bmp", ".heic", ".heif", ".hif")
)
VIDEO_SUFFIXES = frozenset(
    (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".3gp", ".flv", ".wmv")
)


def files_in(folder: Path, suffixes: Container[str] | None = None) -> Iterator[Path]:
    """The files under `folder`, in name order: all of them, or those with one of the lower-case `suffixes`.

    Hidden files and folders are left out: they hold thumbnails and macOS's `._` companions.
    A folder that cannot be listed is given as it is, so that reading it reports the cause.
    Links to folders are followed, each folder once.
    """
    return _walk(folder, suffixes, set())


def _walk(folder: Path, suffixes: Container[str] | None, seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        # Only names are held, as a folder can have a million files.
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    for name in names:
        if name.startswith("."):
            continue
        if os.path.isdir(path := os.path.join(folder, name)):
            yield from _walk(Path(path), suffixes, seen)
        elif suffixes is None or os.path.splitext(name)[1].lower() in suffixes:
            yield Path(path)


@contextmanager
def appearing_whole(file: Path) -> Iterator[Path]:
    """Give a hidden path to write to, which replaces `file` in one step if the block ends well."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(file: Path, content: bytes) -> None:
    with appearing_whole(file) as partial:
        partial.write_bytes(content)
