"""What becomes of a video's tracks: which are covered, which are left open, and which a person should see."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from platewise.geometry import Floats, bounds
from platewise.redaction.changes import Changes
from platewise.redaction.outlines import lengths, padded
from platewise.redaction.pacing import LONGEST_REST_S
from platewise.redaction.paths import cover_path
from platewise.redaction.places import FOUND_PLATES, Kind, Place, Places
from platewise.redaction.report import BARE_VEHICLE, LEFT_OPEN, LOST_PLATE, WEAK_DETECTION, Doubt
from platewise.redaction.scoring import CONVINCING, worth_covering
from platewise.redaction.tracks import FRAME, KEEP, LONGEST_GAP_S, QUAD, SCORE, Track
from platewise.results import Box

RUN_ON_S, WEAK_RUN_ON_S = 1.0, LONGEST_REST_S
STEADIED_MARGIN = 0.65
"""The share of a photo's margin that corners need when they come from several frames."""
LASTING_S = 0.5
"""A gap, a doubtful track or a vehicle with no plate that is over sooner is not listed."""
AGREEMENT = 0.8
"""The share of a track's sure reads that must be of a plate to keep. One misread must not open another car's."""


def judged(tracks: list[Track], changes: Changes) -> list[Place]:
    """The places of the plates and faces. It empties `tracks` as it goes, so that both are not held at once."""
    places: list[Place] = []
    texts: set[tuple[str, int]] = set()
    while tracks:
        track = tracks.pop()
        rows, place = track.rows, _place(track, changes)
        if track.texts:
            # A plate that was lost and found again is still one plate.
            read = track.texts.most_common(1)[0][0], changes.shot(place.best).start
            place = replace(place, kind=Kind.SAME_PLATE) if read in texts else place
            texts.add(read)
        places += _opened(place, rows, changes)
    return places[::-1]


def bare_vehicles(vehicles: list[Track], places: list[Place], changes: Changes) -> Iterator[Place]:
    """The near vehicles that never showed a plate. A doubtful cover may be on a lamp, so it does not count."""
    plates = Places([place for place in places if place.kind in FOUND_PLATES])
    for rows in (vehicle.rows for vehicle in vehicles):
        frames, quads = rows[:, FRAME].astype(np.int32), rows[:, QUAD].reshape(-1, 4, 2)
        carried = sum(
            any(bounds(plate.at(number)).share_in(bounds(quad)) > 0.5 for plate in plates.at(number))
            for number, quad in zip(frames.tolist(), quads, strict=True)
        )
        # Another car's plate may pass in front of it.
        if carried <= len(frames) / 5:
            doubt = _doubt(BARE_VEHICLE, rows, changes)
            yield Place(Kind.VEHICLE, frames, quads, False, _best(rows), doubt)


def _place(track: Track, changes: Changes) -> Place:
    rows, sure = track.rows, track.score >= CONVINCING
    share = lengths(rows[:, QUAD].reshape(-1, 4, 2)).prod(-1).max() / math.prod(changes.size)
    covered = track.worth_following and worth_covering(track.score, float(share))
    frames, quads = cover_path(rows, RUN_ON_S if sure and track.legible else WEAK_RUN_ON_S, changes)
    if track.kind is Kind.FACE:
        return Place(Kind.FACE, frames, quads, covered, _best(rows))
    doubt = _lost(rows, changes) if sure else _doubt(WEAK_DETECTION if covered else LEFT_OPEN, rows, changes)
    kind = Kind.PLATE if sure else Kind.POSSIBLE_PLATE
    return Place(kind, frames, padded(quads, STEADIED_MARGIN), covered, _best(rows), doubt if track.legible else None)


def _best(rows: Floats) -> int:
    return int(rows[(rows[:, SCORE] * lengths(rows[:, QUAD].reshape(-1, 4, 2)).prod(-1)).argmax(), FRAME])


def _doubt(reason: str, rows: Floats, changes: Changes) -> Doubt | None:
    start, end = (changes.times[int(rows[index, FRAME])] for index in (0, -1))
    box = bounds(rows[:, QUAD].reshape(-1, 2)).clipped(Box(0, 0, *changes.size))
    return Doubt(box, reason, start, end) if end - start >= LASTING_S else None


def _lost(rows: Floats, changes: Changes) -> Doubt | None:
    """The gap in which the plate moved furthest, if it moved by its own length."""
    quads, times = rows[:, QUAD].reshape(-1, 4, 2), np.frombuffer(changes.times)[rows[:, FRAME].astype(int)]
    moved = np.linalg.norm(np.diff(quads.mean(1), axis=0), axis=-1) / lengths(quads[1:]).max(-1)
    moved *= (np.diff(times) >= LASTING_S) & (np.diff(rows[:, FRAME]) > 1)
    return _doubt(LOST_PLATE, rows[moved.argmax() :][:2], changes) if moved.max(initial=0) >= 1 else None


def _opened(place: Place, rows: Floats, changes: Changes) -> list[Place]:
    """The place in parts, of which those between two sure reads of a plate to keep are open."""
    reads = rows[rows[:, KEEP] != 0]
    wanted = reads[:, KEEP] > 0
    if not wanted.any() or wanted.mean() < AGREEMENT:
        return [place]
    frames = reads[:, FRAME].astype(int)
    joined = wanted[:-1] & wanted[1:] & (np.diff(np.frombuffer(changes.times)[frames]) <= LONGEST_GAP_S)
    edges = np.flatnonzero(np.diff(joined, prepend=False, append=False))
    starts = [int(place.frames[0]), *(frames[edges] + np.arange(len(edges)) % 2).tolist(), int(place.frames[-1]) + 1]
    parts = []
    for index, (first, after) in enumerate(pairwise(starts)):
        if first < after:
            keys = np.unique([first, *place.frames[(first < place.frames) & (place.frames < after)], after - 1])
            kind = Kind.KEPT_PLATE if index % 2 else Kind.SAME_PLATE if len(edges) else place.kind
            quads, best = np.stack([place.at(key) for key in keys]), min(max(place.best, first), after - 1)
            parts.append(Place(kind, keys.astype(np.int32), quads, kind is not Kind.KEPT_PLATE, best))
    return parts
