"""What was found in each file, in one SQLite file."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from platewise.errors import PlatewiseError, UsageError
from platewise.footage.query import Query
from platewise.patterns import doubtful, loosened
from platewise.results import Box, Hit, Vehicle
from platewise.text import comparable

APPLICATION_ID, FORMAT = int.from_bytes(b"PWix"), 1
BUSY_WAIT_S = 60.0
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,  -- absolute, in the file system's own bytes
    stamp TEXT NOT NULL,        -- the file's size and modification time, and the settings that it was read with
    error TEXT,
    turn INTEGER NOT NULL,      -- what set a video upright, beyond its tags
    mirror INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS plates (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    plate TEXT NOT NULL,        -- the text with 0 for O, and empty if there is none
    doubtful TEXT,              -- the same with _ for each doubtful character, if it has any
    kind TEXT,
    colour TEXT,
    clock REAL,                 -- the wall-clock time, in seconds since 1970 as if it were UTC
    zone INTEGER,               -- that clock's seconds east of UTC, if the file tells
    seconds REAL NOT NULL,      -- how long it was in view
    record TEXT NOT NULL        -- JSON
);
CREATE INDEX IF NOT EXISTS search ON plates (file, plate, doubtful, kind, colour, clock, zone, seconds);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Found(NamedTuple):
    """A plate in a photo, or a pass in a video."""

    record: dict[str, Any]
    """The JSON form of the `Plate` or the `Pass`, with `time_from`."""
    time: datetime | None


class Entry(NamedTuple):
    """One file that has been read."""

    path: bytes
    stamp: str
    found: Sequence[Found]
    error: str | None = None
    orientation: tuple[int, bool] = (0, False)


class Stored(NamedTuple):
    id: int
    stamp: str
    error: str | None


def default_file() -> Path:
    """In the user's own cache folder: footage often lies where nothing can be written."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(cache, "platewise", "index.sqlite")


class Index:
    """Use it in a `with` block. Several searches may share the file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                # It says who was where and when, so only its owner may read it.
                file.touch(0o600)
            self._database = sqlite3.connect(file, BUSY_WAIT_S)
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"cannot open the index {file}: {error}") from error
        try:
            self._prepare()
        except BaseException:
            self._database.close()
            raise

    def _prepare(self) -> None:
        foreign = UsageError(f"{self.file} is not an index of `platewise find`: name another file")
        try:
            made_by, form, tables = self._database.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        except sqlite3.DatabaseError as error:
            raise foreign if error.sqlite_errorname == "SQLITE_NOTADB" else self._fault(error) from error
        if tables and made_by != APPLICATION_ID:
            raise foreign
        if form > FORMAT:
            raise UsageError(f"{self.file} has format {form}, and this release reads {FORMAT}: upgrade")
        with self._transaction() as database:
            database.executescript(f"PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; {'' if tables else SCHEMA}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _fault(self, error: sqlite3.Error) -> PlatewiseError:
        advice = ": delete it, and the files will be read again" if error.sqlite_errorname == "SQLITE_CORRUPT" else ""
        return PlatewiseError(f"cannot use the index {self.file}: {error}{advice}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.Error as error:
            raise self._fault(error) from error

    def under(self, roots: Iterable[bytes]) -> dict[bytes, Stored]:
        """What is known of these files, and of the files in these folders."""
        query = "SELECT path, id, stamp, error FROM files WHERE path = ? OR path BETWEEN ? AND ?"
        with self._transaction() as database:
            spans = ((root, inside := os.path.join(root, b""), inside + b"\xff\xff") for root in roots)
            return {row[0]: Stored(*row[1:]) for span in spans for row in database.execute(query, span)}

    def forget(self, paths: Iterable[bytes]) -> None:
        with self._transaction() as database:
            for path in paths:
                database.execute("DELETE FROM files WHERE path = ?", (path,))

    def add(self, entries: Iterable[Entry]) -> None:
        """Each file is stored whole or not at all, in place of what was known of it."""
        with self._transaction() as database:
            for entry in entries:
                database.execute("DELETE FROM files WHERE path = ?", (entry.path,))
                values = entry.path, entry.stamp, entry.error, *entry.orientation
                file = database.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
                rows = [(file, *_columns(each)) for each in entry.found]
                database.executemany("INSERT INTO plates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def orientation(self, file: int) -> tuple[int, bool]:
        with self._transaction() as database:
            turn, mirror = database.execute("SELECT turn, mirror FROM files WHERE id = ?", (file,)).fetchone()
            return turn, bool(mirror)

    def search(self, query: Query, names: Mapping[int, str]) -> tuple[list[Hit], int]:
        """The hits in these files, exact ones first and then by time, and how many were left out for having no time."""
        values: dict[str, object] = {"glob": query.glob, "loose": loosened(query.glob), "colour": query.colour}
        values |= {"files": json.dumps(list(names)), "kinds": json.dumps(query.kinds)}
        tests = ["file IN (SELECT value FROM json_each(:files))", "(plate GLOB :glob OR doubtful GLOB :loose)"]
        tests += ["kind IN (SELECT value FROM json_each(:kinds))"] * bool(query.kinds)
        tests += ["colour = :colour"] * bool(query.colour)
        for name, moment, test in (("since", query.since, "+ seconds >="), ("until", query.until, "<")):
            if moment:
                # A clock with no zone is taken to be in this machine's.
                values |= {name: moment.timestamp(), f"{name}_zone": _zone(moment)}
                tests.append(f"(clock IS NULL OR clock - coalesce(zone, :{name}_zone) {test} :{name})")
        select = f"SELECT file, plate GLOB :glob, clock, zone, record FROM plates WHERE {' AND '.join(tests)}"
        with self._transaction() as database:
            rows = database.execute(select, values).fetchall()
        timed = [row for row in rows if row[2] is not None] if query.since or query.until else rows
        return sorted((_hit(names[file], *rest) for file, *rest in timed), key=_rank), len(rows) - len(timed)


def _zone(moment: datetime) -> float | None:
    return None if (offset := moment.utcoffset()) is None else offset.total_seconds()


def _columns(found: Found) -> tuple[object, ...]:
    record, time = found
    plate, vehicle = record["text"] or "", record["vehicle"] or {}
    return (
        comparable(plate), doubtful(plate, record["character_confidences"]),
        vehicle.get("kind"), vehicle.get("colour"),
        time and time.replace(tzinfo=UTC).timestamp(), time and _zone(time),
        record.get("last_seen", 0) - record.get("first_seen", 0), json.dumps(record),
    )  # fmt: skip


def _hit(source: str, exact: bool, clock: float | None, zone: int | None, stored: str) -> Hit:
    record, time = json.loads(stored), None
    if clock is not None:
        shown = datetime.fromtimestamp(clock - (zone or 0), UTC)
        time = (shown.replace(tzinfo=None) if zone is None else shown).astimezone()
    seen = record["vehicle"]
    vehicle = seen and Vehicle(Box(*seen["box"]), seen["kind"], seen["confidence"], seen["colour"])
    fields = ("text", "printed", "confidence", "time_from", "first_seen", "last_seen", "best_seen", "direction")
    same: dict[str, Any] = {name: record.get(name) for name in fields}
    match = "exact" if exact else "doubtful"
    return Hit(source, match=match, time=time, box=Box(*record["box"]), vehicle=vehicle, **same)


def _rank(hit: Hit) -> tuple[bool, bool, float, str, float]:
    when = hit.time.timestamp() if hit.time else 0
    return hit.match != "exact", hit.time is None, when, hit.source, hit.first_seen or 0
