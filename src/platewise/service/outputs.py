"""What every output shares: signals that are sent at once or never, and history that waits out an outage."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Event, Thread

from platewise.errors import PlatewiseError
from platewise.service.alarms import Alarms
from platewise.service.database import StoreError
from platewise.service.records import Record
from platewise.service.store import Store

FRESH_S = 5.0
"""Receivers act on delivery, so an older signal could open a gate for whoever is there by then."""
SIGNAL_RETRY_S, LONGEST_RETRY_S = 0.25, 10.0
NO_HOST_NAME = "its host is no valid name: check the dots in it"
"""Sockets raise `UnicodeError` for such a one, and no `OSError`."""


class Undelivered(PlatewiseError):
    """`maybe_arrived` says that the receiver may have acted on it all the same."""

    def __init__(self, cause: str, maybe_arrived: bool = False) -> None:
        super().__init__(cause)
        self.maybe_arrived = maybe_arrived


class Output(ABC):
    """Signals and history each have a thread, so that a match never queues behind a backlog."""

    def __init__(
        self, key: str, title: str, events: Sequence[str], cameras: Sequence[str], store: Store, alarms: Alarms
    ) -> None:
        """`key` names its queue in the history. No `cameras` means all of them."""
        self.key, self.title, self._store, self._alarms = key, title, store, alarms
        self._events, self._only_cameras = events, cameras
        self._signals: deque[tuple[Record, bytes, Callable[[], object]]] = deque(maxlen=100)
        self._signalled, self._woken, self._stopped = Event(), Event(), Event()
        # The queue may be from other settings. A relay that asks only for matches would open for each pass in it.
        jobs = [self._send_signals, self._send_history] if "pass" in events else [self._send_signals]
        self._threads = [Thread(target=job, daemon=True) for job in jobs]

    def wants(self, event: str, camera: str | None) -> bool:
        return event in self._events and (not camera or not self._only_cameras or camera in self._only_cameras)

    @abstractmethod
    def send_signal(self, message: Record, crop: bytes, deadline: float) -> None:
        """Deliver by the Unix time `deadline`, or raise `Undelivered` and leave nothing queued."""

    @abstractmethod
    def send_history(self, message: Record) -> None:
        """Return once the receiver has confirmed it, or raise `Undelivered`."""

    @abstractmethod
    def alarms_changed(self) -> None: ...

    def start(self) -> None:
        self._alarms.listeners.append(self.alarms_changed)
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._alarms.listeners.remove(self.alarms_changed)
        for event in (self._stopped, self._signalled, self._woken):
            event.set()
        for thread in self._threads:
            thread.join(1)

    def signal(self, message: Record, crop: bytes, since: float, after: Callable[[], object] = lambda: None) -> None:
        """Its own thread sends it, once `after` has returned."""
        if self.wants(message["event"], message.get("source")):
            self._signals.append((message | {"expires": round(since + FRESH_S, 3)}, crop, after))
            self._signalled.set()

    def wake(self) -> None:
        self._woken.set()

    def _send_signals(self) -> None:
        while self._signalled.wait() and not self._stopped.is_set():
            self._signalled.clear()
            while self._signals:
                message, crop, after = self._signals.popleft()
                after()
                while time.time() < message["expires"] and not self._stopped.is_set():
                    try:
                        self.send_signal(message, crop, message["expires"])
                        self._alarms.clear(self.title)
                        break
                    except Undelivered as error:
                        self._alarms.raise_(self.title, str(error))
                        # A second pulse would close a gate that toggles.
                        if error.maybe_arrived:
                            break
                        self._stopped.wait(SIGNAL_RETRY_S)

    def _send_history(self) -> None:
        # The marks of delivery cannot be written on a full disk, and the same pass must not go out again and again.
        unmarked: set[int] = set()
        wait = SIGNAL_RETRY_S
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                waiting = self._store.waiting(self.key, len(unmarked) + 1, self._only_cameras)
                fresh = [(seq, record) for seq, record in waiting if seq not in unmarked]
                for seq, record in fresh[:1]:
                    self.send_history(record | {"event": "pass"})
                    unmarked.add(seq)
                    self._alarms.clear(self.title)
                with suppress(StoreError):
                    for seq in list(unmarked):
                        self._store.delivered(self.key, seq)
                        unmarked.remove(seq)
                wait = SIGNAL_RETRY_S
                if not fresh:
                    self._woken.wait(LONGEST_RETRY_S)
            except (Undelivered, StoreError) as error:
                self._alarms.raise_(self.title, str(error))
                self._stopped.wait(wait)
                wait = min(2 * wait, LONGEST_RETRY_S)
