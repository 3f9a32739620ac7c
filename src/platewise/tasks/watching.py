"""Several sources at once, with saved pictures and an annotated video on the side."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import Queue
from threading import Event, Thread

from platewise.errors import VideoError
from platewise.media.addresses import is_file
from platewise.media.encoding import film
from platewise.media.feed import Feed
from platewise.media.files import write_whole
from platewise.media.pixels import Pixels
from platewise.media.video import Frame
from platewise.passes.areas import Watched
from platewise.passes.watcher import Watcher, follow
from platewise.results import Pass
from platewise.tasks.drawing import AMBER, BLUE, GREEN, RED, outline
from platewise.vision.recognizer import Recognizer

EVENT_QUEUE = 64


@dataclass(frozen=True)
class Watch:
    recognizer: Recognizer
    watched: Watched
    stop: Event
    save_to: Path | None = None
    draw_to: Path | None = None
    progress: Callable[[str, float], None] | None = None
    """Told a file's name, and the share of it that is done."""

    def all(self, sources: Sequence[str]) -> Iterator[Pass | VideoError]:
        """Files in turn, and beside them every live source at once. One that fails does not stop the rest."""
        lanes = [[source] for source in sources if not is_file(source)]
        lanes += filter(None, [[source for source in sources if is_file(source)]])
        events: Queue[Pass | Exception | None] = Queue(EVENT_QUEUE)

        def run(lane: list[str]) -> None:
            for source in lane:
                try:
                    for event in () if self.stop.is_set() else self._one(source):
                        events.put(event)
                except Exception as error:
                    events.put(error)
            events.put(None)

        for lane in lanes:
            Thread(target=run, args=(lane,), name="platewise-watch", daemon=True).start()
        for _ in lanes:
            for event in iter(events.get, None):
                if not isinstance(event, Pass | VideoError):
                    raise event
                yield event

    def _one(self, source: str) -> Iterator[Pass]:
        feed, fault = Feed(source), None
        watcher = Watcher(feed.name, self.recognizer, self.watched)
        with ExitStack() as stack:
            add = stack.enter_context(film(self.draw_to, feed.rate)) if self.draw_to else None

            def after_frame(frame: Frame) -> None:
                if add:
                    add(self._annotated(frame, watcher), frame.time)
                if self.progress and feed.duration and not feed.live:
                    self.progress(feed.name, frame.time / feed.duration)

            try:
                for event in follow(feed, watcher, self.stop, after_frame):
                    if self.save_to and event.event == "ended":
                        write_whole(self.save_to / f"{event.id}.jpg", event.frame_jpeg)
                        write_whole(self.save_to / f"{event.id}-plate.jpg", event.crop_jpeg)
                    yield event
            except VideoError as error:
                # Raised outside the block, so that what was drawn up to the damage is kept.
                fault = error
        if fault:
            raise fault

    def _annotated(self, frame: Frame, watcher: Watcher) -> Pixels:
        canvas = frame.pixels.copy()
        for areas, colour in ((self.watched.zones, BLUE), (self.watched.masks, RED)):
            for area in areas:
                outline(canvas, area.outline(frame.size), colour)
        for track in watcher.tracker.visible:
            if track.announced or not track.is_caption:
                label = f"{track.vote.text} {track.vote.confidence:.2f}" if track.announced else ""
                outline(canvas, track.path.expected(frame.time), GREEN if track.announced else AMBER, label)
        return canvas
