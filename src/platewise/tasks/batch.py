"""Many files and folders in, one result each out, with pictures on the side."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from platewise.errors import ImageError, UsageError
from platewise.media.files import IMAGE_SUFFIXES, files_in
from platewise.media.images import save
from platewise.results import Failure, Result
from platewise.tasks.drawing import annotate
from platewise.tasks.explaining import explain
from platewise.vision.parallel import in_order
from platewise.vision.recognizer import Recognizer


@dataclass(frozen=True, slots=True)
class Job:
    source: str
    """The name in the results."""
    image: str | bytes
    name: str
    """A relative path for what is written about it, unlike that of any other job."""


def jobs_for(inputs: Sequence[str], piped: bytes = b"", outputs: Iterable[Path] = ()) -> list[Job]:
    """A job for each file, for each image under each folder, and for `piped` in place of "-".

    No input may lie in one of the `outputs` folders, where it could be overwritten. What an earlier
    run wrote to an output folder inside an input folder is passed over.
    """
    written = [folder.resolve() for folder in outputs]
    jobs: list[Job] = []
    taken: dict[str, int] = {}

    def is_written(path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in written)

    def add(source: str, image: str | bytes, name: str) -> None:
        name += "" if name.lower().endswith((".jpg", ".jpeg", ".png")) else ".jpg"
        # Some file systems do not tell cases apart.
        wanted, (stem, suffix) = name.casefold(), os.path.splitext(name)
        while name.casefold() in taken:
            taken[wanted] += 1
            name = f"{stem}-{taken[wanted]}{suffix}"
        taken[name.casefold()] = 1
        jobs.append(Job(source, image, name))

    for given in inputs:
        path = Path(given)
        if given == "-":
            add("-", piped, "stdin")
        elif is_written(path):
            raise UsageError(f"{given} lies in the output folder and could be overwritten: choose another folder")
        elif os.path.isdir(given):
            before = len(jobs)
            for file in files_in(path, IMAGE_SUFFIXES):
                if not is_written(file):
                    add(str(file), str(file), str(file.relative_to(path)))
            if len(jobs) == before:
                raise UsageError(f"{given} holds no images")
        else:
            add(given, given, path.name)
    return jobs


def read_all(
    recognizer: Recognizer,
    jobs: Iterable[Job],
    crop: bool = False,
    draw_to: Path | None = None,
    explain_to: Path | None = None,
) -> Iterator[Result | Failure]:
    """Results in the jobs' order. An image that fails does not stop the rest."""

    def run(job: Job) -> Result | Failure:
        try:
            seen = recognizer.examine(job.image, crop=crop)
            if draw_to:
                save(annotate(seen.frame, seen.result), draw_to / job.name)
            if explain_to:
                explain(seen, explain_to / job.name)
        except ImageError as error:
            return Failure(job.source, str(error))
        return replace(seen.result, source=job.source)

    return in_order(run, jobs, recognizer.threads)
