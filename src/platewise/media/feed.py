"""A source decoded in its own thread, behind a bounded queue."""

import logging
import os
from collections.abc import Generator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread

from platewise.errors import VideoError
from platewise.media.frames import Frame
from platewise.media.orientation import UPRIGHT, Orientation
from platewise.media.trust import Trust
from platewise.media.video import Video

log = logging.getLogger("platewise")

FILE_QUEUE = 6
POLL_S = 0.2
FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 15.0


class Feed:
    """A file gives every frame. A live source gives only its newest, and reconnects when it drops or stalls.

    `trust` is what `Trust` takes. Raises `VideoError` if the source cannot be opened in the first place.
    """

    def __init__(
        self, address: str, trust: str | os.PathLike[str] | None = None, orientation: Orientation = UPRIGHT
    ) -> None:
        self._address, self._trust = address, Trust(trust)
        self.video = Video(address, self._trust, orientation)
        self.name, self.live = self.video.name, self.video.live
        self.rate, self.duration = self.video.rate, self.video.duration
        self._queue: Queue[Frame | Exception | None] = Queue(1 if self.live else FILE_QUEUE)
        self._closed, self._wait = Event(), FIRST_RETRY_S

    def frames(self) -> Generator[Frame | None, None, None]:
        """Frames, and None whenever `POLL_S` passes without one, so that the caller stays in control."""
        thread = Thread(target=self._run, name="platewise-decode", daemon=True)
        thread.start()
        try:
            while True:
                try:
                    item = self._queue.get(timeout=POLL_S)
                except Empty:
                    yield None
                    continue
                if isinstance(item, Exception):
                    raise item
                if item is None:
                    return
                yield item
        finally:
            self._closed.set()
            with suppress(Empty):
                self._queue.get_nowait()
            # A stalled read ends by its own timeout, which is too long to wait for.
            thread.join(2 * POLL_S)

    def close(self) -> None:
        """For a feed whose frames will never be asked for."""
        self.video.container.close()

    def _run(self) -> None:
        try:
            if self.live:
                self._follow()
            else:
                self._drain(self.video)
            self._put(None)
        except Exception as error:
            self._put(error)

    def _follow(self) -> None:
        video: Video | None = self.video
        while not self._closed.is_set():
            try:
                self._drain(video or Video(self._address, self._trust, self.video.orientation))
            except VideoError as error:
                log.warning("%s; trying again in %.1f s", error, self._wait)
                self._closed.wait(self._wait)
                video, self._wait = None, min(self._wait * 2, LONGEST_RETRY_S)

    def _drain(self, video: Video) -> None:
        with video:
            if self.live and not video.live:
                raise VideoError(f"{self.name}: it gives a recording in place of its stream")
            for count, frame in enumerate(video.frames()):
                if self._closed.is_set():
                    return
                if self.live:
                    if count == 0 and video is not self.video:
                        log.warning("%s: connected again", self.name)
                    # Only a connection that lasts resets the wait: one that gives a frame and drops must not spin.
                    self._wait = FIRST_RETRY_S if count > 10 else self._wait
                    with suppress(Empty):
                        self._queue.get_nowait()
                self._put(frame)

    def _put(self, item: Frame | Exception | None) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                return self._queue.put(item, timeout=POLL_S)
        return None
