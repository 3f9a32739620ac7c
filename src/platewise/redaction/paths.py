"""From where a track was found to where its cover goes: steadied, across its gaps, and on past both ends."""

from itertools import takewhile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from platewise.geometry import Floats, bounds
from platewise.passes.trajectory import SPAN_S
from platewise.redaction.changes import Changes
from platewise.redaction.outlines import enclosing, lengths, widened
from platewise.redaction.scoring import LIKELY
from platewise.redaction.tracks import FRAME, LONGEST_PARKED_GAP_S, QUAD, SCORE
from platewise.results import Box

NEIGHBOURS, STEADIED_OVER = 8, 2
"""How many finds on either side say what a whole plate looks like, and how many steady its shape."""
ERROR_ALONG, ERROR_ACROSS = 0.2, 0.05
"""A guessed cover grows by these shares of the way from the nearest find, but by less than its own size."""
MOST_ZOOM = 1.5
"""A guessed plate grows no more than this, because its rate of growth is measured roughly."""
RUN_ON_STEP, WAITING_S = 4, 0.3

Numbers = NDArray[np.int32]


def cover_path(rows: Floats, run_on_s: float, changes: Changes) -> tuple[Numbers, Floats]:
    """Key frames and their quads, with no margin yet."""
    times = np.frombuffer(changes.times)
    found, quads = rows[:, FRAME].astype(np.int32), rows[:, QUAD].reshape(-1, 4, 2)
    whole = _whole(quads, rows[:, SCORE])
    course = _Course(times[found[whole]], quads[whole], rows[:, SCORE].max() == 1)
    expected = course.at(times[found])
    # Only a find that overlaps the plate is a piece of it. Another is a lamp, unless it is too clear for that.
    strayed = (np.abs((quads - expected).mean(1)) > np.ptp(expected, axis=1)).any(-1)
    expected[strayed] = quads[strayed]
    kept = whole | ~strayed | (rows[:, SCORE] >= LIKELY)
    found, quads, expected = found[kept], quads[kept], expected[kept]
    middles = (found[:-1] + found[1:])[np.diff(found) > 1] // 2
    keys = [(found, enclosing(expected, quads)), (middles, course.guess(times[middles]))]
    keys += [_run_on(course, int(found[end]), step, run_on_s, changes) for end, step in ((0, -1), (-1, 1))]
    frames, outlines = (np.concatenate(column) for column in zip(*keys, strict=True))
    order = frames.argsort()
    return frames[order].astype(np.int32), outlines[order].astype(np.float32)


def _around(values: Floats, count: int) -> Floats:
    """Each value with `count` neighbours on either side, along a new last axis."""
    padding = [(count, count)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding, "edge"), 2 * count + 1, axis=0)


def _whole(quads: Floats, scores: Floats) -> NDArray[np.bool_]:
    """Which finds show the whole plate. The centre of a piece, or of a weak find, would give a wrong speed."""
    across, down = lengths(quads).T
    aspect = across / down if np.median(across / down) >= 1 else down / across
    clear = scores >= 0.6 * _around(scores, NEIGHBOURS).max(-1)
    whole = clear & (aspect >= 0.85 * np.quantile(_around(aspect, NEIGHBOURS), 0.75, -1))
    return np.asarray(whole if whole.any() else clear)


class _Course:
    """The plate at any time: between finds in a straight line, and beyond them at its last speed."""

    def __init__(self, times: Floats, quads: Floats, gave_text: bool) -> None:
        # The size of a plate that never gave a text wavers, and taking that for perspective would cover a whole lane.
        self._in_perspective = gave_text
        self._times, centres = times, quads.mean(1, keepdims=True)
        self._quads = centres + _around(quads - centres, STEADIED_OVER).mean(-1)

    def at(self, times: Floats, in_perspective: bool = False) -> Floats:
        """`in_perspective`, a plate that was growing goes on at a steady speed on the road, and so ever faster here."""
        quads = np.stack([np.interp(times, self._times, each) for each in self._quads.reshape(-1, 8).T], -1)
        quads = quads.reshape(-1, 4, 2).astype(np.float32)
        for end, inwards in ((0, 1), (-1, -1)):
            beyond = (inwards * (self._times[end] - times)).clip(0)
            near = np.abs(self._times - self._times[end])[::inwards]
            other = min(max(int(near.searchsorted(SPAN_S, "right")) - 1, 1), len(near) - 1)
            moved = (self._quads[end] - self._quads[::inwards][other]).mean(0)
            spans = beyond[:, None, None] / max(near[other], 0.01)
            if in_perspective and beyond.any():
                last, before = lengths(self._quads[::inwards][[0, other]]).max(-1)
                growth = max(last / max(before, 1), 1)
                zoom = 1 / (1 - spans * (growth - 1)).clip(1 / MOST_ZOOM)
                quads += (quads - quads.mean(1, keepdims=True)) * (zoom - 1)
                spans = spans * zoom * growth
            quads += spans * moved
        return quads

    def guess(self, times: Floats) -> Floats:
        quads = self.at(times)
        nearest = np.interp(times, self._times, np.arange(len(self._times))).round().astype(int)
        way, sides = (quads - self._quads[nearest]).mean(1, keepdims=True), lengths(quads)
        far = np.linalg.norm(way, axis=-1)[:, 0].clip(1e-3)
        along = way * np.minimum(ERROR_ALONG, sides.max(-1) / 2 / far)[:, None, None]
        reach = enclosing(quads + along, self.at(times, self._in_perspective) + along)
        return widened(enclosing(quads - along, reach), np.minimum(ERROR_ACROSS * far, sides.min(-1) / 3))


def _run_on(course: _Course, end: int, step: int, seconds: float, changes: Changes) -> tuple[Numbers, Floats]:
    """A plate is in view before it can be found, and after: half in the frame, half hidden, or blurred."""
    times, shot, frame = np.frombuffer(changes.times), changes.shot(end), Box(0, 0, *changes.size)

    def onwards(start: int, span: float) -> list[int]:
        rest = range(start + step, shot.stop if step > 0 else shot.start - 1, step)
        return list(takewhile(lambda number: abs(times[number] - times[start]) <= span, rest))

    frames = np.array(onwards(end, seconds), np.int32)
    quads, last = course.guess(times[frames]), course.at(times[[end]])
    for index, (number, quad) in enumerate(zip(frames.tolist(), quads, strict=True)):
        if not (shown := bounds(quad).share_in(frame)):
            frames, quads = frames[: index + 1], quads[: index + 1]
            break
        if 0.2 < shown < 0.99:
            # With too little in view to be found, it may wait on the frame's edge. Then nothing moves there.
            waiting = number
            for later in onwards(number, LONGEST_PARKED_GAP_S):
                if not changes.still(max(waiting, later), bounds(quad)):
                    break
                waiting = later
            if abs(times[waiting] - times[number]) >= WAITING_S:
                held = enclosing(last, quad[None])
                until = [waiting, *onwards(waiting, seconds)][-1]
                return np.array([*frames[: index + 1], until], np.int32), np.concatenate([quads[:index], held, held])
    return frames[::-RUN_ON_STEP], quads[::-RUN_ON_STEP]
