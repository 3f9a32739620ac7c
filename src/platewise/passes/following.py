"""Following one source, and setting upright a file that lies on its side or is mirrored with no tag that says so."""

import logging
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from threading import Event

from platewise.errors import VideoError
from platewise.geometry import Size
from platewise.media.feed import Feed
from platewise.media.frames import Frame
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.passes.areas import ActiveArea
from platewise.passes.motion import Motion
from platewise.passes.scheduler import Scheduler
from platewise.passes.sighting import Sighting
from platewise.passes.watch import follow
from platewise.results import SURE
from platewise.vision.recognizer import Recognizer
from platewise.vision.turning import orientation_of

FIRST_STEP_S, LONGEST_STEP_S, SLOWING = 0.3, 1.0, 1.05
"""Until a plate shows, frames in which something moves are read as photos this far apart."""
SECOND_LOOK_S = 0.1
MOST_HELD = 6
"""So many events show that a file can be read as it lies."""


class _Misoriented(Exception):
    pass


class OrientationVote:
    """Which way a picture lies, going by its first clear plates. It costs nothing once it has an `answer`."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer, self._votes = recognizer, Counter[Orientation]()
        self._motion: Motion | None = None
        self._due, self._step, self._unconfirmed = -math.inf, FIRST_STEP_S, False
        self.answer: Orientation | None = None
        self.size: Size = (0, 0)
        """Of the frames, as they lie."""

    def see(self, frame: Frame) -> None:
        if self.answer is not None or frame.time < self._due:
            return
        if self._motion is None or self.size != frame.size:
            self._motion, self.size = Motion(frame.size, ActiveArea()), frame.size
        self._due = frame.time + self._step
        if not self._motion.moved(frame.thumbnail()) and not self._unconfirmed:
            return
        self._motion.examined(frame.time)
        self._step = min(self._step * SLOWING, LONGEST_STEP_S)
        plates = [plate for plate in self._recognizer.read(frame.pixels).plates if plate.confidence >= SURE]
        # A sign may run down a wall, and a shop window mirrors a street. So one upright plate settles it,
        # and any other way takes a plate on a vehicle, twice.
        other = next((orientation_of(plate) for plate in plates if plate.vehicle), None)
        self._unconfirmed = other is not None
        if UPRIGHT in map(orientation_of, plates):
            self.answer = UPRIGHT
        elif other is not None:
            self._votes[other] += 1
            self.answer, self._due = other if self._votes[other] > 1 else None, frame.time + SECOND_LOOK_S


class Following:
    """A source with its scheduler. Both are replaced if a file has to be begun again, turned."""

    def __init__(
        self, address: str, recognizer: Recognizer, active_area: ActiveArea, trust: str | os.PathLike[str] | None = None
    ) -> None:
        self._address, self._trust, self._recognizer = address, trust, recognizer
        self.feed = Feed(address, trust)
        self.scheduler = Scheduler(self.feed.name, recognizer, active_area)
        self._vote = OrientationVote(recognizer)
        # A camera cannot be begun again. It has settings for this.
        self._vote.answer = UPRIGHT if self.feed.live else None

    def settle(self, stop: Event) -> None:
        """Find the orientation beforehand, for a caller that cannot take back the frames that it has been shown."""
        if self._vote.answer is None:
            with suppress(VideoError), closing(self.feed.frames()) as frames:
                for frame in frames:
                    if frame:
                        self._vote.see(frame)
                    if stop.is_set() or self._vote.answer is not None:
                        break
            self._begin_again()

    def sightings(self, stop: Event, after_frame: Callable[[Frame], None] | None = None) -> Iterator[Sighting]:
        """As `follow` gives them. The first few wait until the orientation is known, so none has to be taken back."""
        held: list[Sighting] = []

        def vote(frame: Frame) -> None:
            self._vote.see(frame)
            if self._vote.answer not in (None, self.feed.video.orientation):
                raise _Misoriented
            if after_frame:
                after_frame(frame)

        try:
            for sighting in follow(self.feed, self.scheduler, stop, vote):
                held.append(sighting)
                if self._vote.answer is None and len(held) >= MOST_HELD:
                    self._vote.answer = UPRIGHT
                while held and self._vote.answer is not None:
                    yield held.pop(0)
        except _Misoriented:
            self._begin_again()
            yield from follow(self.feed, self.scheduler, stop, after_frame)
            return
        except (VideoError, KeyboardInterrupt):
            yield from held
            raise
        yield from held

    def _begin_again(self) -> None:
        self._vote.answer = orientation = self._vote.answer or UPRIGHT
        self.feed = Feed(self._address, self._trust, orientation)
        active_area = self.scheduler.active_area.turned(orientation, self._vote.size)
        self.scheduler = Scheduler(self.feed.name, self._recognizer, active_area)
        if orientation != UPRIGHT:
            steps = [f"turned {orientation.turn} degrees clockwise"] * bool(orientation.turn)
            done = " and ".join(steps + ["mirrored"] * orientation.mirror)
            logging.getLogger("platewise").warning("%r was %s, to set its plates upright", self.feed.name, done)
