"""One file in, and its copy out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from platewise.errors import ImageError, UsageError, VideoError
from platewise.media.files import is_video
from platewise.media.images import load, opened
from platewise.media.painting import Patch
from platewise.media.stills import save_painted
from platewise.redaction.covers import Painter
from platewise.redaction.image import patches_for, plan_photo
from platewise.redaction.plans import Saved
from platewise.redaction.report import Redaction
from platewise.redaction.request import Request
from platewise.redaction.review import Sheet
from platewise.vision.recognizer import Recognizer

if TYPE_CHECKING:
    from platewise.media.frames import Frame

PLANNING_SHARE = 0.75
"""Of a video's time, for the progress bar."""


class Job(NamedTuple):
    source: str
    out: str
    name: str
    """Within its folder, as a plan and a review know it."""
    saved: Saved | None = None


class Copied(NamedTuple):
    record: Redaction
    for_review: dict[str, Any] | None = None


@dataclass(frozen=True)
class Copier:
    """What is alike for all files of a run. With `go_on`, a file that fails gets a record and raises nothing."""

    request: Request
    review: Path | None
    planned: bool
    go_on: bool

    def __call__(self, recognizer: Recognizer, job: Job, progress: Callable[[float], None] = lambda _: None) -> Copied:
        try:
            if self.planned and not job.saved:
                raise UsageError(f"the plan does not hold {job.name}: review it too")
            return self._video(recognizer, job, progress) if is_video(job.source) else self._photo(recognizer, job)
        except (ImageError, VideoError, UsageError, OSError) as error:
            if self.go_on:
                cause = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
                return Copied(Redaction(job.source, job.out, error=cause))
            if isinstance(error, ImageError):
                raise ImageError(f"{job.source}: {error}") from error
            raise

    def _photo(self, recognizer: Recognizer, job: Job) -> Copied:
        source = Path(job.source)
        with opened(source) as picture:
            frames = [load(picture)]
            if job.saved:
                plan = job.saved.for_file(source)
                plan = replace(plan, places=plan.places + self.request.areas(plan.size))
            else:
                # What transparency hides is still in the file.
                frames += [load(picture.convert("RGBA").convert("RGB"))] if picture.has_transparency_data else []
                plan = plan_photo(frames, recognizer, self.request)
            save_painted(picture, patches_for(frames[0], plan.places, self.request.style), Path(job.out))
        if not self.review:
            return Copied(plan.record(job.source, job.out))
        (sheet := Sheet(self.review, job.name, plan)).show(frames[-1])
        return Copied(plan.record(job.source, job.out), sheet.entry(source, 1))

    def _video(self, recognizer: Recognizer, job: Job, progress: Callable[[float], None]) -> Copied:
        from platewise.media.encoding import container_for, painted_copy
        from platewise.media.video import Video
        from platewise.redaction.video import areas_in, patches_in, plan_video

        source, out = Path(job.source), Path(job.out)
        container_for(out)
        with Video(address := str(source.absolute())) as video:
            duration = video.duration or math.inf
            # Recordings that were joined end to end last longer than their header says.
            self.request.check_fit(next(video.frames()).size, math.inf if video.joinable else duration)
        if job.saved:
            plan = job.saved.for_file(source)
            plan = replace(plan, places=plan.places + areas_in(address, self.request))
        else:
            plan = plan_video(address, recognizer, self.request, lambda share: progress(PLANNING_SHARE * share))
        painter = Painter([place for place in plan.places if place.covered], plan.size, self.request.style)
        sheet, count = Sheet(self.review, job.name, plan) if self.review else None, 0

        def patches(frame: "Frame", number: int) -> list[Patch]:
            nonlocal count
            count = number + 1
            progress(PLANNING_SHARE + (1 - PLANNING_SHARE) * min(1, frame.time / duration))
            if sheet and sheet.wants(number):
                sheet.show(frame.pixels, number, frame.time)
            return patches_in(frame, number, painter)

        record = plan.record(job.source, job.out, painted_copy(address, out, patches))
        return Copied(record, sheet.entry(source, count) if sheet else None)
