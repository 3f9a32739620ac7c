"""Planning the covers of one video: a search of its frames, and then of the painted frames until they are clean."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from platewise.geometry import Floats
from platewise.matching import distinct
from platewise.media.frames import Frame
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.media.painting import Patch, painted
from platewise.media.pixels import Pixels
from platewise.media.video import Video
from platewise.parallel import in_order
from platewise.redaction.changes import CUT_NEIGHBOURS, Changes
from platewise.redaction.covers import Painter
from platewise.redaction.finding import MOST_ROUNDS, TURNS, Find, Finder, uncovered
from platewise.redaction.judging import bare_vehicles, judged
from platewise.redaction.pacing import Novelty, Pace
from platewise.redaction.places import Kind, Place, Plan
from platewise.redaction.report import STILL_FOUND, Doubt
from platewise.redaction.request import Request
from platewise.redaction.scoring import CONVINCING
from platewise.redaction.tracks import Linker, Track
from platewise.results import Box
from platewise.vision.recognizer import Recognizer

PROBE_EVERY_S, CHECK_EVERY_S = 0.25, 1.0
"""How often a video that gave no text is searched turned, and how often every painted one is."""
AROUND_A_LEAK_S = 2.0
SEARCHING_SHARE = 0.85

Covered: TypeAlias = tuple[int, Frame, list[Patch]]
"""A frame with its number and its covers so far."""
Leaks: TypeAlias = dict[Orientation, dict[int, list[Find]]]
"""By the turn that shows them, and by frame."""


def plan_video(address: str, recognizer: Recognizer, request: Request, progress: Callable[[float], None]) -> Plan:
    search = _Search(address, Finder(recognizer, request.faces), request, progress)
    return Plan(search.size, search.places(), with_faces=bool(request.faces))


def areas_in(address: str, request: Request) -> list[Place]:
    """The user's own covers, for a video that is not searched."""
    if not request.covers:
        return []
    with Video(address) as video:
        first = next(frames := video.frames())
        return request.areas(first.size, [first.time, *(frame.time for frame in frames)])


class _Step(NamedTuple):
    """A frame to search."""

    number: int
    frame: Frame
    patches: list[Patch]
    thorough: bool
    rested_until: tuple[int, float] | None
    """The number and the time of the last frame that was passed over since the step before."""


def _paced(frames: Iterable[Covered], wanted: Container[int]) -> Iterator[_Step]:
    pace, rested_until = Pace(), None
    for number, frame, patches in frames:
        if admitted := pace.admits(frame, anyway=number in wanted):
            yield _Step(number, frame, patches, pace.thorough, rested_until)
        rested_until = None if admitted else (number, frame.time)


class _Search:
    def __init__(self, address: str, finder: Finder, request: Request, progress: Callable[[float], None]) -> None:
        self._address, self._finder, self._request, self._progress = address, finder, request, progress
        with Video(address) as video:
            self.size, self._rate, self._duration = next(video.frames()).size, video.rate, video.duration or math.inf
        self._changes = Changes(self.size)
        self._places: list[Place] = []
        self._vehicles: list[Track] = []

    def places(self) -> list[Place]:
        tracks = self._tracks(UPRIGHT, self._first_reading(), {})
        settled = any(track.texts for track in tracks)
        self._places = judged(tracks, self._changes)
        if not settled:
            self._search_turned()
        self._places += self._request.areas(self.size, self._changes.times)
        self._search_until_clean()
        return self._places + list(bare_vehicles(self._vehicles, self._places, self._changes))

    def _search_turned(self) -> None:
        """Search the whole video again if it lies on its side or its head. Covers could hide that, so it has none."""
        novelty, probes = Novelty(), self._frames(self._every(PROBE_EVERY_S), [])
        found = self._leaks((each for each in probes if novelty.admits(each[1])), TURNS[1:])
        texts = {turn: sum(f.gave_text for each in found[turn].values() for f in each) for turn in found}
        if any(texts.values()):
            turn, self._vehicles = max(texts, key=texts.__getitem__), []
            upright = [replace(p, kind=Kind.SAME_PLATE, doubt=None) for p in self._places if p.kind is Kind.PLATE]
            upright += [place for place in self._places if place.kind is Kind.FACE]
            every = self._frames(np.ones(len(self._changes.times), bool), [])
            self._places = upright + judged(self._tracks(turn, every, found[turn]), self._changes)

    def _search_until_clean(self) -> None:
        due = checked = self._every(CHECK_EVERY_S)
        for _ in range(MOST_ROUNDS):
            leaks, known = self._leaks(self._frames(due, self._places), TURNS), len(self._places)
            due = np.zeros_like(checked)
            for turn, found in leaks.items():
                near = self._around(found)
                tracks = self._tracks(turn, self._frames(near, self._places), found, with_vehicles=False)
                # What the frames around it do not bear out is a flicker, and would only be found again.
                if sure := [track for track in tracks if track.score >= CONVINCING]:
                    self._places += judged(sure, self._changes)
                    due |= checked & near
            if not due.any():
                return
        self._places[known:] = map(self._doubted, self._places[known:])

    def _around(self, numbers: Iterable[int]) -> NDArray[np.bool_]:
        times = np.frombuffer(self._changes.times)
        near = np.zeros(len(times), bool)
        for at in times[list(numbers)]:
            near[times.searchsorted(at - AROUND_A_LEAK_S) : times.searchsorted(at + AROUND_A_LEAK_S)] = True
        return near

    def _doubted(self, late: Place) -> Place:
        start, end = (self._changes.times[late.frames[index]] for index in (0, -1))
        return replace(late, doubt=Doubt(late.reach.clipped(Box(0, 0, *self.size)), STILL_FOUND, start, end))

    def _every(self, seconds: float) -> NDArray[np.bool_]:
        return np.diff(np.frombuffer(self._changes.times) // seconds, prepend=-1) > 0

    def _first_reading(self) -> Iterator[Covered]:
        """Every frame, held back until it is known whether a cut comes before it."""
        held: deque[Covered] = deque()
        with Video(self._address) as video:
            for number, frame in enumerate(video.frames()):
                self._changes.add(frame.time, frame.thumbnail())
                self._progress(SEARCHING_SHARE * min(1, frame.time / self._duration))
                held.append((number, frame, []))
                if len(held) > CUT_NEIGHBOURS:
                    yield held.popleft()
        yield from held

    def _frames(self, wanted: NDArray[np.bool_], places: list[Place]) -> Iterator[Covered]:
        """The frames that are wanted. A kept plate is hidden too, as it is no leak."""
        hidden = [place for place in places if place.covered or place.kind is Kind.KEPT_PLATE]
        painter = Painter(hidden, self.size, self._request.style)
        with Video(self._address) as video:
            for number, (is_wanted, frame) in enumerate(zip(np.trim_zeros(wanted, "b"), video.frames(), strict=False)):
                if is_wanted:
                    self._progress(SEARCHING_SHARE + (1 - SEARCHING_SHARE) * number / len(self._changes.times))
                    yield number, frame, patches_in(frame, number, painter)

    def _tracks(
        self, turn: Orientation, frames: Iterable[Covered], known: dict[int, list[Find]],
        with_vehicles: bool = True,
    ) -> list[Track]:  # fmt: skip
        """The tracks of plates and faces. Those of vehicles are put aside."""

        def search(step: _Step) -> tuple[_Step, list[Find]]:
            picture, outlines = _result(step.frame, step.patches)
            finds = self._placed(uncovered(self._finder.search(picture, turn, step.thorough), outlines), step.frame)
            return step, distinct(finds + known[step.number], 0.5) if step.number in known else finds

        linker, shot = Linker(self._request.keep, self._rate), 0
        for step, finds in in_order(search, _paced(frames, known), self._finder.recognizer.threads):
            if step.rested_until:
                linker.rest(*step.rested_until)
            if shot != (shot := self._changes.shot(step.number).start):
                linker.cut()
            linker.add(step.number, step.frame.time, finds)
        tracks = linker.tracks()
        self._vehicles += [track for track in tracks if track.kind is Kind.VEHICLE and with_vehicles]
        return [track for track in tracks if track.kind is not Kind.VEHICLE]

    def _leaks(self, frames: Iterable[Covered], turns: Sequence[Orientation]) -> Leaks:
        def check(job: Covered) -> tuple[int, list[list[Find]]]:
            number, frame, patches = job
            picture, outlines = _result(frame, patches)
            return number, [self._placed(self._finder.leaks(picture, outlines, turn), frame) for turn in turns]

        leaks: Leaks = defaultdict(dict)
        for number, found in in_order(check, frames, self._finder.recognizer.threads):
            for turn, finds in zip(turns, found, strict=True):
                if finds:
                    leaks[turn][number] = finds
        # The turn with the most goes first, and leaves the others little to find.
        return dict(sorted(leaks.items(), key=lambda each: -sum(f.confidence for v in each[1].values() for f in v)))

    def _placed(self, finds: list[Find], frame: Frame) -> list[Find]:
        """In the pixels of the first frame, to which the copy scales any others."""
        scale = np.divide(self.size, frame.size, dtype=np.float32)
        return finds if frame.size == self.size else [replace(find, quad=find.quad * scale) for find in finds]


def patches_in(frame: Frame, number: int, painter: Painter) -> list[Patch]:
    return painter.patches(lambda: frame.pixels, frame.size, number, frame.time, frame.stored.interlaced_frame)


def _result(frame: Frame, patches: list[Patch]) -> tuple[Pixels, list[Floats]]:
    return painted(frame.pixels, patches) if patches else frame.pixels, [patch.outline for patch in patches]
