"""All the known plates: those of the settings, of their CSV file and of the history."""

import os
from collections.abc import Callable, Sequence
from threading import RLock
from typing import NamedTuple

from platewise.errors import UsageError
from platewise.patterns import fits, is_pattern, pattern
from platewise.service.gate import KnownPlates
from platewise.service.known import Known
from platewise.service.recorder import Recorder
from platewise.service.settings import Settings
from platewise.service.sheets import from_csv
from platewise.service.store import Store


class Listed(NamedTuple):
    key: int | None
    """None for an entry from a file."""
    entry: Known


class KnownList:
    def __init__(self, settings: Callable[[], Settings], store: Store, recorder: Recorder) -> None:
        self._settings, self._store, self._recorder = settings, store, recorder
        self.from_files = list(settings().known)
        self.listed: Sequence[Listed] = ()
        """In the order of their plates. It is replaced and never changed."""
        self.lock = RLock()
        self._csv_stamp: tuple[int, int] | None = None
        self.follow_csv()
        self.reload()

    def checked(self, entries: list[Known]) -> list[Known]:
        self._settings().check_cameras(camera for entry in entries for camera in entry.cameras)
        return entries

    def reload(self) -> None:
        """After any change to the stored entries."""
        with self.lock:
            listed = [Listed(None, entry) for entry in self.from_files]
            listed += map(Listed._make, self._store.known().items())
            self._recorder.known = KnownPlates(each.entry for each in listed)
            self.listed = sorted(listed, key=lambda each: each.entry.plate)

    def search(self, typed: str) -> Sequence[Listed]:
        """The entries whose plate fits a pattern, or whose name holds the text."""
        if not (name := typed.strip().casefold()):
            return self.listed
        glob = pattern(typed) if is_pattern(typed) else ""
        return [each for each in self.listed if name in each.entry.name.casefold() or fits(each.entry.plate, glob)]

    def follow_csv(self) -> None:
        """Read the settings' CSV file if it has changed."""
        settings = self._settings()
        if not (file := settings.known_csv):
            return
        try:
            status = os.stat(file)
            if (stamp := (status.st_mtime_ns, status.st_size)) == self._csv_stamp:
                return
            self.from_files = [*settings.known, *self.checked(from_csv(file.read_bytes()))]
        except (OSError, UsageError) as error:
            raise UsageError(f"known_csv: {file}: {getattr(error, 'strerror', error)}") from None
        self.reload()
        self._csv_stamp = stamp
