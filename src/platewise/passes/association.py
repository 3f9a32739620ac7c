"""Which plate in this frame is which from earlier frames, and when a pass is over."""

from collections.abc import Sequence
from itertools import combinations

from platewise.matching import pair_off
from platewise.media.pixels import Pixels
from platewise.passes.motion import Motion
from platewise.passes.sighting import Sighting
from platewise.passes.track import UNBROKEN_S, Track
from platewise.results import Box, Plate, Vehicle
from platewise.text import comparable, distance, is_piece, overlaps
from platewise.vision.evidence import carrier

PATIENCE_S = 2.0
"""A pass ends this long after the last sign of it."""
FOLLOW_S = 8.0
"""A moving vehicle whose plate has gone out of sight keeps its pass open for at most this long."""
REREAD_S = 0.4
SHORT_TEXT = 2
COMPACT_AFTER_S = 1.0


class Association:
    """Give it each examined frame's plates with `update`, and it returns the events."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.tracks: list[Track] = []
        self._updated = 0.0

    @property
    def visible(self) -> list[Track]:
        return [track for track in self.tracks if track.last_seen >= self._updated]

    def sightings(self) -> list[Sighting]:
        sure = [track for track in self.visible if track.announced and not track.is_caption]
        return [self._sighting(track, "sure") for track in sure]

    def _sighting(self, track: Track, event: str) -> Sighting:
        return track.sighting(event, self.source, just_read=track.read_at >= self._updated)

    def known(self, at: float, box: Box) -> Track | None:
        """The settled track that this box plainly continues, so that it need not be read again yet."""
        for track in self.visible:
            fresh = at - track.read_at < REREAD_S and box.width < 1.2 * track.read_width
            if track.announced and fresh and track.trajectory.expected(at).iou(box) > 0.5:
                return track
        return None

    def update(
        self,
        at: float,
        frame: Pixels,
        plates: Sequence[Plate],
        vehicles: list[Vehicle],
        known: Sequence[tuple[Track, Box]] = (),
        motion: Motion | None = None,
    ) -> list[Sighting]:
        """`known` are boxes that were not read."""
        # Frames may be far apart, as from a camera that records only motion. What was gone by then does not come back.
        events = self._end([t for t in self.tracks if t.alive_at < min(self._updated, at - PATIENCE_S)])
        for track, box in known:
            track.see(at, box, carrier(box, vehicles))
        lost = [track for track in self.tracks if track.last_seen < self._updated]
        for track in lost:
            track.miss(at)
        seen = {track for track, _ in known}
        # A lost track leaves the plate to the unread one in its place, which it takes in if their texts agree.
        replaced = {track.may_be for track in self.visible if not track.vote.text}
        waiting = [track for track in self.tracks if track not in seen and track not in replaced]
        fits = [(_misfit(t, at, plate), i, j) for i, t in enumerate(waiting) for j, plate in enumerate(plates)]
        pairs = {j: waiting[i] for i, j in pair_off(fit for fit in fits if fit[0] <= 1).items()}
        doubted = {j: t for j, t in pairs.items() if t in lost and _needs_proof(t, at) and not plates[j].text}
        for j in pairs.keys() - doubted.keys():
            pairs[j].see(at, plates[j].box, plates[j].vehicle)
            pairs[j].read(at, plates[j], frame)
            seen.add(pairs[j])
        fresh = {j: Track(at, plate, frame) for j, plate in enumerate(plates) if j not in pairs or j in doubted}
        for j, track in fresh.items():
            track.burnt_in, track.may_be = bool(motion and motion.burnt_in(track.first_box)), doubted.get(j)
        shown = [*seen, *fresh.values()]
        taken = [track.vehicle for track in shown if track.vote.text and not track.is_caption]
        for track in self.tracks:
            if track not in seen:
                _wait_for(track, at, vehicles, taken, bool(motion and track.parked and motion.obscured(track.box)))
        for track in shown:
            if track.may_be and not track.vote.text and at - track.may_be.last_seen < FOLLOW_S:
                track.may_be.alive_at = at
        self.tracks += fresh.values()
        self._updated = at
        self._merge()

        for track in self.tracks:
            if track.settled and not track.announced and not track.is_caption:
                track.announced = True
                events.append(self._sighting(track, "sure"))
        return events + self._tidy(at)

    def idle(self, at: float) -> list[Sighting]:
        """Note a frame that looks like the last examined one: what held then holds now."""
        for track in self.tracks:
            if track.last_seen >= self._updated:
                track.still_there(at)
            if track.alive_at >= self._updated and (track.parked or at - track.last_seen < FOLLOW_S):
                track.alive_at = at
        return self._tidy(at)

    def blind(self, at: float) -> list[Sighting]:
        """Note time with no frames. A parked car is taken to be there still, so a reconnect does not repeat it."""
        for track in self.tracks:
            if track.parked:
                track.alive_at = at
        return self._tidy(at)

    def flush(self) -> list[Sighting]:
        """End every open pass."""
        return self._end(self.tracks)

    def _tidy(self, at: float) -> list[Sighting]:
        for track in self.tracks:
            if at - track.shot.at > COMPACT_AFTER_S and (track.parked or len(self.tracks) > 4):
                track.shot.compact()
        return self._end([track for track in self.tracks if at - track.alive_at > PATIENCE_S])

    def _end(self, over: list[Track]) -> list[Sighting]:
        self.tracks = [track for track in self.tracks if track not in over]
        for track in self.tracks:
            track.may_be = None if track.may_be in over else track.may_be
        return [self._sighting(track, "ended") for track in over if track.is_pass]

    def _merge(self) -> None:
        """Join tracks that have come to the same text: a plate that was lost and found, or its reflection."""
        for older, younger in combinations([track for track in self.tracks if track.vote.text], 2):
            ours, theirs = comparable(older.vote.text or ""), comparable(younger.vote.text or "")
            same = ours == theirs and min(older.vote.confidence, younger.vote.confidence) >= 0.5
            same = same or (younger.may_be is older and (ours == theirs or is_piece(theirs, ours)))
            if same and older in self.tracks and younger in self.tracks and not (older.announced and younger.announced):
                if younger.announced:
                    older.id, older.announced = younger.id, True
                older.absorb(younger)
                self.tracks.remove(younger)


def _needs_proof(track: Track, at: float) -> bool:
    """Whether only a text can continue a lost track: an unread plate on its path may be the next car's."""
    return track.announced and not track.parked and at - track.last_seen > UNBROKEN_S


def _misfit(track: Track, at: float, plate: Plate) -> float:
    """How badly a plate continues a track, by place and by text. Over 1, it does not."""
    gap, misfit = at - track.last_seen, track.trajectory.misfit(at, plate.box)
    if gap > UNBROKEN_S:
        # Only its own text brings back a plate that drove out of the frame, and a fresher track has first claim.
        left = not track.parked and track.trajectory.expected(track.last_seen + UNBROKEN_S).share_in(track.frame) < 0.5
        misfit = 2 if left else max(misfit, 0.9)
    if not plate.text or not track.vote.text:
        return misfit
    ours, theirs = comparable(track.vote.text), comparable(plate.text)
    if ours == theirs:
        return min(misfit, 1) - 2
    (shorter, narrow), (longer, wide) = sorted([(ours, track.box), (theirs, plate.box)], key=lambda each: len(each[0]))
    # A character or two are a piece of many texts, so their plate must look like a piece too.
    if is_piece(shorter, longer) and (len(shorter) > SHORT_TEXT or narrow.width < 0.75 * wide.width):
        return misfit
    # A plate that slides past a post shows one end, and then the other.
    if gap <= UNBROKEN_S and overlaps(ours, theirs):
        return misfit
    sure = min(track.vote.confidence, plate.confidence)
    # An unbroken path vouches for a misread character or two. After a break, only a doubtful reading can be one.
    slips = 3 if sure < 0.85 else 2 if gap <= UNBROKEN_S else 0
    allowed = len(ours) if sure < 0.5 else min(slips, (len(longer) + 1) // 2)
    return misfit if distance(ours, theirs) <= allowed else 2


def _wait_for(track: Track, at: float, vehicles: list[Vehicle], taken: list[Box | None], obscured: bool) -> None:
    """Keep a track whose plate is out of sight open, while there is reason to think that it is still there."""
    if last := track.vehicle:
        own = max((v.box for v in vehicles if v.box not in taken), key=last.iou, default=None)
        if own and own.iou(last) > 0.5 and (track.parked or at - track.last_seen < FOLLOW_S):
            # A parked one's box stays put, or it would wander off with each vehicle that passes.
            track.alive_at, track.vehicle = at, last if track.parked else own
    if track.parked:
        place = track.box
        # Another plate in the very same place means that this one has gone.
        replaced = last is not None and any(box and box.iou(last) > 0.7 for box in taken)
        if not replaced and (obscured or any(place.share_in(v.box) > 0.5 for v in vehicles)):
            track.alive_at = at
