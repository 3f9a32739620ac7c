"""A bounded number of cores, handed out in the order that they were asked for."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock


class Cores:
    """Like a semaphore, but fair: Python's lets a busy thread take its turn again before a waiting one wakes."""

    def __init__(self, count: int) -> None:
        self._free, self._lock = count, Lock()
        self._waiting: deque[Event] = deque()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._waiting.append(turn := Event())
        try:
            turn.wait()
        except BaseException:
            # Interrupted: give up the place in the queue, or the core if it had just been handed over.
            with self._lock:
                if not turn.is_set():
                    self._waiting.remove(turn)
                    raise
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1

    @contextmanager
    def lent(self) -> Iterator[None]:
        """For a holder that is about to wait: let another have the core until the block ends."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()
