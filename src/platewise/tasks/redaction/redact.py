"""`redact`: files and folders in, copies without plates out."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from platewise.errors import ImageError, UsageError, VideoError, require_extra
from platewise.media.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, files_in, write_whole
from platewise.passes.areas import AreaInput
from platewise.tasks.redaction.image import redact_image
from platewise.tasks.redaction.report import Cover, Redaction
from platewise.vision.parallel import in_order
from platewise.vision.recognizer import Recognizer, default_recognizer

UNFINISHED = "UNFINISHED.txt"
UNWRITABLE_VIDEO = (".mpg", ".mpeg", ".wmv")


def redact(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    covers: Iterable[AreaInput] = (),
    overwrite: bool = False,
    recognizer: Recognizer | None = None,
) -> list[Redaction]:
    """Write a copy of an image, a video or a folder of them with every plate covered. One record for each file.

    `covers` are further areas to hide: `"x1,y1,x2,y2"`, or `"x1,y1,x2,y2@START-END"` for some seconds of a video.
    A single file that fails raises an error. In a folder it gets a record with `error`, and the rest go on.
    """
    job = Job(Path(source), Path(out), covers, overwrite, recognizer or default_recognizer())
    return list(job.run())


class Job:
    """The files of one call, checked before any is written."""

    def __init__(
        self, source: Path, out: Path, covers: Iterable[AreaInput], overwrite: bool, recognizer: Recognizer
    ) -> None:
        self._covers, self._recognizer = [Cover.parse(cover) for cover in covers], recognizer
        self._folder = out if source.is_dir() else None
        self.skipped: list[Path] = []
        """Files of the folder that are neither images nor videos. They are not copied."""
        if self._folder:
            self.pairs = self._pairs_in(source, out)
        else:
            self.pairs = [(source, out / source.name if out.is_dir() or not out.suffix else out)]
        inputs = {file.resolve() for file, _ in self.pairs}
        for file, copy in self.pairs:
            if copy.resolve() in inputs or (copy.exists() and file.exists() and copy.samefile(file)):
                raise UsageError(f"{copy} is one of the inputs, which are never overwritten: choose another output")
            if copy.exists() and not overwrite:
                raise UsageError(f"{copy} exists: choose another output, or allow it with --overwrite")
        if any(_is_video(file) for file, _ in self.pairs):
            require_extra("video", "redacting video", "av")

    def _pairs_in(self, source: Path, out: Path) -> list[tuple[Path, Path]]:
        if out.is_file() or source.resolve().is_relative_to(out.resolve()):
            raise UsageError(f"the output for a folder must be a folder that does not hold it, and {out} is not")
        pairs = []
        for file in files_in(source):
            if file.resolve().is_relative_to(out.resolve()):
                continue
            if file.is_dir() or file.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
                added = ".mkv" if file.suffix.lower() in UNWRITABLE_VIDEO else ""
                pairs.append((file, out / f"{file.relative_to(source)}{added}"))
            else:
                self.skipped.append(file)
        if not pairs:
            raise UsageError(f"{source} holds no images or videos")
        return pairs

    def run(self, progress: Callable[[float], None] = lambda share: None) -> Iterator[Redaction]:
        """Redact each file in turn. `progress` is told the share of the whole that is done."""
        if self._folder:
            write_whole(self._folder / UNFINISHED, b"platewise redact has not finished this folder.\n")
        done = 0

        def one(pair: tuple[Path, Path]) -> Redaction:
            try:
                if not _is_video(pair[0]):
                    return redact_image(*pair, self._recognizer, self._covers)
                from platewise.tasks.redaction.video import redact_video

                share = len(self.pairs)
                return redact_video(*pair, self._recognizer, self._covers, lambda part: progress((done + part) / share))
            except (ImageError, VideoError, UsageError) as error:
                if self._folder:
                    return Redaction(str(pair[0]), str(pair[1]), error=str(error))
                if isinstance(error, ImageError):
                    raise ImageError(f"{pair[0]}: {error}") from error
                raise

        # Images share the cores between them, and a video takes them all.
        for videos, pairs in groupby(self.pairs, lambda pair: _is_video(pair[0])):
            for redaction in in_order(one, pairs, 1 if videos or not self._folder else self._recognizer.threads):
                done += 1
                progress(done / len(self.pairs))
                yield redaction
        if self._folder:
            (self._folder / UNFINISHED).unlink()


def _is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES
