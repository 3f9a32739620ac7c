"""Linking each frame's finds into tracks, and dropping those that are only a flicker."""

import math
from array import array
from collections import Counter
from heapq import nlargest

import numpy as np

from platewise.geometry import Floats
from platewise.matching import pair_off
from platewise.passes.trajectory import Trajectory
from platewise.redaction.finding import Find
from platewise.redaction.pacing import CELL
from platewise.redaction.places import Kind
from platewise.redaction.scoring import CONVINCING, LIKELY, WORTH_SHOWING, track_score, worth_following
from platewise.vision.reader import LEGIBLE_WIDTH

SHORT_GAP_S, LONGEST_GAP_S, LONGEST_PARKED_GAP_S = 0.35, 2.0, 30.0
"""How long a track waits for its next find: any track, a sure one, and a sure one that stood still."""
WEAK_REACH = 0.5
"""Where the find or the track is weak, they must meet within so many lengths, or a lamp would lead a plate astray."""
STANDING = 0.03
"""Of three finds that differ by less than this share of their diagonal, the middle one need not be stored."""
FRAME, SCORE, KEEP, QUAD, COLUMNS = 0, 1, 2, slice(3, 11), 11
"""The columns of a track's rows. KEEP is 1 for a sure read of a plate to keep, -1 for another, and 0 for none."""


class Track:
    """One plate, face or vehicle through time. An hour has millions of finds, so they are kept as bare numbers."""

    __slots__ = ("_best", "_rows", "kind", "length", "texts")

    def __init__(self, kind: Kind) -> None:
        self.kind, self._rows = kind, array("f")
        self._best: list[float] = []
        self.texts: Counter[str] = Counter()
        self.length = 0.0
        """The most pixels that it was long. A face counts as legible at any size."""

    @property
    def score(self) -> float:
        return track_score(self._best)

    @property
    def best(self) -> float:
        return self._best[0]

    @property
    def legible(self) -> bool:
        return self.length >= LEGIBLE_WIDTH

    @property
    def worth_following(self) -> bool:
        return worth_following(self.score, self.length)

    @property
    def rows(self) -> Floats:
        return np.array(self._rows, np.float32).reshape(-1, COLUMNS)

    def add(self, number: int, find: Find, keep: frozenset[str], rate: float) -> None:
        self._best = nlargest(3, [*self._best, find.confidence])
        self.length = max(self.length, math.inf if find.kind is Kind.FACE else _length(find))
        self.texts.update([find.text] if find.text else [])
        wish = 0 if find.text is None else 1 if find.text in keep else -1
        self._store(array("f", [number, find.confidence, wish, *find.quad.ravel().tolist()]), keep, rate)

    def repeat(self, number: int, shift: Floats, keep: frozenset[str], rate: float) -> None:
        """Its last find again, moved by `shift`. That adds nothing to its score."""
        last = self._rows[-COLUMNS:]
        quad = np.reshape(last[QUAD], (4, 2)) + shift
        self._store(array("f", [number, last[SCORE], last[KEEP], *quad.ravel().tolist()]), keep, rate)

    def _store(self, row: "array[float]", keep: frozenset[str], rate: float) -> None:
        earlier, last = self._rows[-2 * COLUMNS : -COLUMNS], self._rows[-COLUMNS:]
        if earlier and row[FRAME] - earlier[FRAME] <= SHORT_GAP_S * rate and (not keep or row[KEEP] == last[KEEP]):
            moved = max(abs(a - b) for other in (last, row) for a, b in zip(earlier[QUAD], other[QUAD], strict=True))
            if moved <= STANDING * math.dist(row[QUAD][:2], row[QUAD][4:6]):
                row[SCORE] = max(row[SCORE], last[SCORE])
                del self._rows[-COLUMNS:]
        self._rows += row


class Linker:
    def __init__(self, keep: frozenset[str], rate: float) -> None:
        self._keep, self._rate = keep, rate
        self._open: list[tuple[Track, Trajectory]] = []
        self._ended: list[Track] = []
        self._time = 0.0

    def add(self, number: int, at: float, finds: list[Find]) -> None:
        # However far apart a time-lapse's frames are, a track lasts until the next one.
        self._end([each for each in self._open if self._time - each[1].time > _patience(each[0])])
        self._time = at
        pairs = pair_off(
            # A track that was just seen has the first claim, and a sure track and a sure find the first choice.
            (misfit + (at - path.time) - find.confidence - track.score, i, j)
            for i, (track, path) in enumerate(self._open)
            for j, find in enumerate(finds)
            if find.kind is track.kind and (misfit := _misfit(track, path, at, find)) <= 1
        )
        for i, j in pairs.items():
            self._open[i][0].add(number, finds[j], self._keep, self._rate)
            self._open[i][1].add(at, finds[j].box)
        for j in sorted(set(range(len(finds))) - set(pairs.values())):
            self._open.append((track := Track(finds[j].kind), Trajectory(at, finds[j].box)))
            track.add(number, finds[j], self._keep, self._rate)

    def rest(self, number: int, at: float) -> None:
        """Up to this frame, none showed anything new. What then sets off at speed must not draw its cover ahead."""
        for track, path in self._open:
            if path.time == self._time:
                crept = np.subtract(path.expected(at).centre, path.box.centre).clip(-CELL, CELL)
                track.repeat(number, crept, self._keep, self._rate)

    def cut(self) -> None:
        self._end(list(self._open))

    def tracks(self) -> list[Track]:
        self.cut()
        tracks, self._ended = self._ended, []
        return tracks

    def _end(self, ending: list[tuple[Track, Trajectory]]) -> None:
        for each in ending:
            self._open.remove(each)
        # A busy road has thousands of specks, which would fill the memory and bury the rest of a review.
        self._ended += [t for t, _ in ending if t.worth_following or (t.legible and t.score >= WORTH_SHOWING)]


def _patience(track: Track) -> float:
    if track.kind is Kind.VEHICLE:
        return LONGEST_GAP_S
    return LONGEST_PARKED_GAP_S if track.score >= CONVINCING else SHORT_GAP_S


def _length(find: Find) -> float:
    return max(find.box.width, find.box.height)


def _misfit(track: Track, path: Trajectory, at: float, find: Find) -> float:
    """Over 1, the find does not continue the track."""
    gap, last = at - path.time, path.box
    if gap > LONGEST_GAP_S:
        return 1 if find.confidence >= WORTH_SHOWING and last.iou(find.box) > 0.5 else 2
    length = max(_length(find), last.width, last.height)
    # Most pairs are far apart, and there are many.
    if math.dist(last.centre, find.box.centre) > length * (4 + 20 * gap):
        return 2
    if track.kind is Kind.VEHICLE:
        return (1 - max(last.iou(find.box), path.expected(at).iou(find.box))) / 0.7
    # It may also have stopped while out of sight.
    apart = min(math.dist(find.box.centre, guess.centre) for guess in (path.expected(at), last))
    # A piece of a plate still has one of the plate's sides.
    least, most = sorted(
        abs(math.log(a / b)) for a, b in ((find.box.width, last.width), (find.box.height, last.height))
    )
    if min(find.confidence, track.best) < LIKELY:
        return max(apart / length / WEAK_REACH, least / 0.25, most / 0.8, gap / (2 * SHORT_GAP_S))
    # One find gives no speed.
    reach = (2.0 if path.expected(at) == last else 0.7) + min(gap, 1.0)
    return max(apart / length / reach, least / (0.4 + 0.4 * gap), most / 1.2)
