"""Passes on their way to the history. They wait here, so that no disk can hold up a camera or a gate."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import Event, Lock

from platewise.errors import ImageError
from platewise.results import Box
from platewise.service.alarms import Alarms
from platewise.service.cool_down import CoolDown
from platewise.service.database import StoreError
from platewise.service.records import Entry, Message, Record
from platewise.service.store import Store

MOST_WAITING = 2000
"""Passes that are kept in memory while the history cannot be written. Past this the oldest are lost."""
MOST_FRAMES = 50
"""Only the newest of them keep their picture of the vehicle, which is a hundred times the size of the rest."""
HEAD_START_S = 0.25
"""An event waits at most this long for its pass to be written, so that a crash does not lose what was announced."""


class Backlog:
    def __init__(self, store: Store, alarms: Alarms, written: Callable[[], None]) -> None:
        """`written` is called when there is something new to send."""
        self._store, self._alarms, self._written = store, alarms, written
        self._waiting: dict[str, Entry] = {}
        self._cool_downs: dict[tuple[str, str], CoolDown] = {}
        self._messages: deque[Message] = deque(maxlen=MOST_WAITING)
        self._lock, self._flushing, self._added = Lock(), Lock(), Event()
        self._flushed = Event()
        """Set once the next flush has ended, well or not."""

    def add(self, entry: Entry, messages: Iterable[Message] = ()) -> Callable[[], object]:
        """It takes the place of an earlier state of the same pass. Returns what waits out its head start."""
        with self._lock:
            flushed, until = self._flushed, time.monotonic() + HEAD_START_S * ("history" not in self._alarms.current)
            if before := self._waiting.get(entry.record["id"]):
                entry = replace(entry, crop=entry.crop or before.crop, frame=entry.frame or before.frame)
            self._waiting[entry.record["id"]] = entry
            self._messages += messages
            if len(self._waiting) > MOST_WAITING:
                del self._waiting[next(iter(self._waiting))]
            for old in [each for each in self._waiting.values() if each.frame][:-MOST_FRAMES]:
                old.frame = b""
        self._added.set()
        return lambda: flushed.wait(max(0, until - time.monotonic()))

    def add_messages(self, messages: Iterable[Message]) -> None:
        with self._lock:
            self._messages += messages
        self._added.set()

    def keep_cool_down(self, cool_down: CoolDown) -> None:
        with self._lock:
            self._cool_downs[cool_down.camera, cool_down.plate] = cool_down
        self._added.set()

    def wait(self, seconds: float) -> None:
        """Until something has been added since the last flush."""
        self._added.wait(seconds)

    def flush(self) -> None:
        """Write what waits. If that fails, raise the alarm and keep it."""
        with self._flushing:
            self._added.clear()
            with self._lock:
                batch, cool_downs, messages = dict(self._waiting), dict(self._cool_downs), list(self._messages)
                flushed, self._flushed = self._flushed, Event()
            # First, so that whoever finds a pass finds its picture.
            self._keep_pictures(batch.values())
            try:
                if batch or cool_downs or messages or not self._store.opened_for_writing:
                    self._store.write(batch.values(), cool_downs.values(), messages)
            except StoreError as error:
                message = f"{error}; up to {MOST_WAITING} passes wait in memory, and gates still work"
                self._alarms.raise_("history", message)
                return
            finally:
                flushed.set()
            with self._lock:
                self._waiting = {key: entry for key, entry in self._waiting.items() if entry is not batch.get(key)}
                self._cool_downs = {k: each for k, each in self._cool_downs.items() if each is not cool_downs.get(k)}
                self._messages = deque((each for each in self._messages if each not in messages), MOST_WAITING)
            self._alarms.clear("history")
        if batch or messages:
            self._written()

    def _keep_pictures(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if frame := entry.frame:
                record, vehicle = entry.record, entry.record["vehicle"]
                try:
                    self._store.pictures.keep(
                        record["id"], frame, Box(*record["box"]), vehicle and Box(*vehicle["box"])
                    )
                except (OSError, ImageError) as error:
                    cause = getattr(error, "strerror", error)
                    return self._alarms.raise_("pictures", f"pictures of vehicles cannot be saved: {cause}")
                entry.frame = b""
                self._alarms.clear("pictures")
        return None

    def drop(self, doomed: Callable[[Record], bool], cooling: Callable[[str], bool] = lambda plate: False) -> None:
        """Once this returns, no `doomed` pass is waiting or being written, and no cool-down of a `cooling` plate."""
        with self._flushing:
            with self._lock:
                dropped = {key for key, entry in self._waiting.items() if doomed(entry.record)}
                self._waiting = {key: entry for key, entry in self._waiting.items() if key not in dropped}
                self._cool_downs = {key: each for key, each in self._cool_downs.items() if not cooling(each.plate)}
            self._store.pictures.remove(dropped)
