"""What redaction covers and what it leaves.

redaction.py [photos] [signs] [faces] [rendered] [real] [turned] [memory] [speed]
"""

import gc
import json
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import clips
import cv2
import measuring
import numpy as np
import testsets
import video

import platewise
from platewise import Box
from platewise.cli.options import CORES
from platewise.evaluation.labels import Photo
from platewise.media.encoding import painted_copy
from platewise.media.images import encode, load
from platewise.media.painting import painted
from platewise.media.pixels import Pixels
from platewise.media.video import Video
from platewise.redaction.changes import Changes
from platewise.redaction.covers import Painter
from platewise.redaction.finding import TURNS, Finder
from platewise.redaction.image import patches_for, plan_photo
from platewise.redaction.judging import bare_vehicles, judged
from platewise.redaction.pacing import Pace
from platewise.redaction.places import Kind, Plan
from platewise.redaction.request import Request
from platewise.redaction.tracks import Linker
from platewise.redaction.video import plan_video
from platewise.text import distance
from platewise.vision.recognizer import default_recognizer

SETS = ("openalpr", "romania-dashcam", "far", "crowded")
FURTHER_SETS = ("tilted", "faults/sideways-photo", "faults/mirrored-photo")
DATA = testsets.TEST.parent
REAL = (*sorted((DATA / "dev" / "videos").glob("*.mp4")), video.VIDEOS / "toll.mp4")
YUNET = testsets.MATERIAL / "models" / "yunet"
VISIBLE = 12
"""Levels by which a pixel must change, after a blur that takes out the encoder's noise."""


@dataclass
class Coverage:
    plates: list[float] = field(default_factory=list)
    """The covered share of each plate's box."""
    elsewhere: list[float] = field(default_factory=list)
    """The covered share of each picture outside its plates."""
    texts: int = 0
    """How many `read` got from the results, turned each way."""
    labelled: int = 0
    """How many of those are within two characters of a labelled plate."""

    def add(self, covered: Pixels, plates: Iterable[Box]) -> None:
        rest = covered.copy()
        for x1, y1, x2, y2 in ((max(0, round(edge)) for edge in box) for box in plates):
            if (part := covered[y1:y2, x1:x2]).size:
                self.plates.append(cv2.countNonZero(part) / part.size)
                rest[y1:y2, x1:x2] = 0
        self.elsewhere.append(cv2.countNonZero(rest) / rest.size)

    @property
    def hidden(self) -> int:
        return sum(share >= 0.95 for share in self.plates)

    def __str__(self) -> str:
        return f"{self.hidden} of {len(self.plates)} covered, and {np.mean(self.elsewhere):.2%} of the rest"


def texts_in(picture: Pixels) -> set[str]:
    return {plate.text for turn in TURNS for plate in platewise.read(turn.apply(picture)).plates if plate.text}


def covers_of(plan: Plan) -> Callable[[int], Pixels]:
    """For a frame's number, what is wholly hidden. Grey has no soft edge, so on black it shows exactly that."""
    black = np.zeros(plan.size[::-1], np.uint8)
    painter = Painter([place for place in plan.places if place.covered], plan.size, "grey")
    return lambda number: painted(black, painter.patches(lambda: black, plan.size, number))


def of_photos(photos: Iterable[Photo], read_again: bool = True) -> Coverage:
    coverage, recognizer = Coverage(), default_recognizer()
    for photo in photos:
        plan = plan_photo([frame := load(photo.image)], recognizer, Request.parse(recognizer))
        coverage.add(covers_of(plan)(0), photo.boxes)
        if read_again:
            texts = texts_in(load(encode(painted(frame, patches_for(frame, plan.places, "blank")))))
            coverage.texts += len(texts)
            coverage.labelled += sum(any(distance(text, p.text or "") <= 2 for p in photo.plates) for text in texts)
    return coverage


def of_videos(videos: Iterable[tuple[Path, video.Truth]]) -> Coverage:
    coverage, recognizer = Coverage(), platewise.Recognizer(threads=CORES)
    for file, truth in videos:
        covers = covers_of(plan_video(str(file), recognizer, Request.parse(recognizer), lambda _: None))
        for number, plates in enumerate(truth):
            coverage.add(covers(number), plates.values())
    return coverage


def photos() -> None:
    for name in (*SETS, *FURTHER_SETS):
        coverage = of_photos(testsets.photos(name))
        # The upright box of a tilted plate holds much that no cover should hide.
        boxes = "" if name == "tilted" else f"{coverage}; "
        print(
            f"{name:22} {boxes}texts read from the results: {coverage.texts} ({coverage.labelled} labelled)", flush=True
        )


def signs() -> None:
    shares = np.array(of_photos(testsets.photos("no-plates"), read_again=False).elsewhere)
    print(f"no-plates: of {len(shares)}, {sum(shares > 0)} have a cover and {sum(shares > 0.02)} over 2% covered")


def faces() -> None:
    coverage, folder, heights = Coverage(), DATA / "dev" / "faces", []
    request = Request.parse(recognizer := default_recognizer(), faces=YUNET)
    for label in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
        coverage.add(covers_of(plan_photo([load(folder / label["image"])], recognizer, request))(0), label["faces"])
        heights += [y2 - y1 for _, y1, _, y2 in label["faces"]]
    for least in (0, 20, 32):
        hidden = np.array(coverage.plates)[np.array(heights) >= least] >= 0.5  # The boxes hold whole heads.
        print(f"faces {least} px high or more: {hidden.sum()} of {len(hidden)}")


def rendered() -> None:
    for kind in clips.KINDS:
        print(f"{kind:16}", of_videos(video.rendered(kind, seed)[1:] for seed in clips.TEST_SEEDS), flush=True)


def _redacted(file: Path) -> tuple[platewise.Redaction, Path]:
    """The copy and its review stay in the work folder, to be looked at."""
    folder = testsets.WORK / "redacted" / f"{file.parent.name}-{file.stem}"
    out, recognizer = folder / file.name, platewise.Recognizer(threads=CORES)
    return platewise.redact(file, out, review=folder / "review", overwrite=True, recognizer=recognizer)[0], out


def real() -> None:
    for file in REAL:
        (record, out), changed = _redacted(file), []
        with Video(str(file)) as before, Video(str(out)) as after:
            for pair in islice(zip(before.frames(), after.frames(), strict=True), 0, None, 5):
                difference = cv2.absdiff(*(cv2.blur(frame.pixels, (3, 3)) for frame in pair))
                changed.append(1 - cv2.inRange(difference, (0, 0, 0), (VISIBLE,) * 3).mean() / 255)
        facts = f"{record.plates} plates, {len(record.unsure)} places to check, {np.mean(changed):.2%} changed"
        print(f"{file.name:22} {facts}", flush=True)


def turned() -> None:
    for kind in ("sideways-video", "mirrored-video"):
        texts = []
        for file in sorted((DATA / "faults" / kind).glob("*.mp4")):
            with Video(str(_redacted(file)[1])) as copy:
                texts += [len(texts_in(frame.pixels)) for frame in islice(copy.frames(), 0, None, 3)]
        print(f"{kind:22} texts read from {len(texts)} frames of the results: {sum(texts)}", flush=True)


def memory() -> None:
    """Only tracks and covers grow with a video. So the busiest one's finds are played over and over, with no search."""
    finder, pace = Finder(default_recognizer()), Pace()
    with Video(str(DATA / "dev" / "videos" / "motorway.mp4")) as clip:
        seen = [
            (frame.thumbnail(), finder.search(frame.pixels, thorough=pace.thorough) if pace.admits(frame) else [])
            for frame in clip.frames()
        ]
        size, rate = (clip.stream.width, clip.stream.height), clip.rate

    def held(plays: int) -> int:
        """The bytes of all tracks and all covers together. A peak would also count what each step needs in passing."""
        tracemalloc.start()
        changes, linker = Changes(size), Linker(frozenset(), rate)
        for number, (thumbnail, finds) in enumerate(seen * plays):
            changes.add(number / rate, thumbnail)
            linker.add(number, number / rate, finds)
        tracks = linker.tracks()
        places = judged([track for track in tracks if track.kind is Kind.PLATE], changes)
        places += bare_vehicles([track for track in tracks if track.kind is Kind.VEHICLE], places, changes)
        gc.collect()
        used = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return used

    _, short, long = map(held, (1, 1, 4))  # The first pays for imports and caches.
    print(f"memory: {(long - short) / (3 * len(seen)) * rate * 3600 / 1e6:.0f} MB more for an hour")


def speed() -> None:
    measuring.warn_if_busy()
    toll, recognizer = video.VIDEOS / "toll.mp4", platewise.Recognizer(threads=CORES)
    with tempfile.TemporaryDirectory() as folder:
        for name, work in (
            ("decoded and encoded", lambda: painted_copy(str(toll), Path(folder, "copy.mp4"), lambda *_: [])),
            ("redacted", lambda: platewise.redact(toll, Path(folder, "clean.mp4"), recognizer=recognizer)),
        ):
            began, spent = time.perf_counter(), time.process_time()
            work()
            print(f"toll.mp4 {name}: {time.perf_counter() - began:.1f} s, {time.process_time() - spent:.1f} s of CPU")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (photos, signs, faces, rendered, real, turned, memory, speed)}
    for part in sys.argv[1:] or parts:
        parts[part]()
