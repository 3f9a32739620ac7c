"""The passes in the SQLite file: writing, searching, correcting and deleting them."""

import json
import sqlite3
import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from platewise.patterns import pattern
from platewise.service.database import Database, StoreError
from platewise.service.pictures import PICTURES, Pictures
from platewise.service.records import Entry, Record, completed, own_name
from platewise.service.schema import folded
from platewise.text import comparable, plain

FILTERS: dict[str, tuple[str, Callable[[Any], object] | None]] = {
    # The + keeps SQLite to the index that is in order of time, and holds all that is asked about.
    "plate": ("+plate GLOB ?", pattern),
    "text": ("plate = ?", lambda typed: comparable(plain(typed))),
    "name": ("instr(name, ?)", folded),
    "camera": ("camera = ?", None),
    "outcome": ("outcome = ?", None),
    "vehicle": ("kind = ?", None),
    "colour": ("colour = ?", None),
    "since": ("first_seen >= ?", None),
    "until": ("first_seen < ?", None),
    "corrected": ("correction IS NOT NULL AND ?", None),
    "after": (
        "(first_seen, camera, plate, seq) < (SELECT first_seen, camera, plate, seq FROM passes WHERE id = ?)",
        None,
    ),
}
NEWEST_FIRST = "ORDER BY first_seen DESC, camera DESC, plate DESC, seq DESC"
AMONG = "IN (SELECT value FROM json_each(?))"
"""For a list of any length, given as JSON."""
DAY_S, CACHED_DAYS = 86400, 60
_MOVEMENTS = (
    "FROM passes INDEXED BY movements"
    " WHERE movement IS NOT NULL AND first_seen >= {day} * 86400 AND first_seen < ({day} + 1) * 86400"
)
_AT = attrgetter("at")


class Movement(NamedTuple):
    """A pass into the car park or out of it."""

    seq: int
    at: float
    plate: str
    """Its `comparable` text, which is empty if it is unread."""
    way: str
    still: bool = False
    outcome: str = "unknown"
    left_at: float | None = None
    """When a user said that the vehicle of this entry had left."""


class Brief(NamedTuple):
    """Which pass, and whose."""

    id: str
    text: str | None
    printed: str | None
    name: str | None


def _where(filters: dict[str, Any]) -> tuple[str, list[object]]:
    tests, values = ["1"], []
    for name, given in filters.items():
        value = given.strip() if isinstance(given, str) else given
        if value not in (None, "") and value is not False:
            test, prepare = FILTERS[name]
            tests.append(test)
            values.append(prepare(value) if prepare else value)
    # SQLite would rather go through every pass in order than sort the few that were corrected.
    index = "INDEXED BY passes_corrected" if filters.get("corrected") else ""
    return f"{index} WHERE {' AND '.join(tests)}", values


class History(Database):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self.pictures = Pictures(file.with_name(PICTURES))
        self.revision = 0
        """It rises with each change that the car park may depend on."""
        self._edits = 0
        """It rises with those that may touch a day that is over."""
        self._past_days: dict[int, tuple[tuple[int, int], list[Movement]]] = {}

    def _record(self, stored: str, correction: str | None = None) -> Record:
        try:
            return completed(json.loads(stored), json.loads(correction) if correction else None)
        except ValueError:
            self.damage = self.damage or "a pass is garbled"
            raise StoreError("cannot read the history: a pass is garbled") from None

    def _write_pass(self, database: sqlite3.Connection, entry: Entry) -> None:
        record, vehicle = entry.record, entry.record.get("vehicle") or {}
        database.execute(
            "INSERT INTO passes (id, camera, first_seen, plate, ended, record, outcome, kind, colour, name, movement,"
            " still) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT (id) DO UPDATE SET"
            " first_seen = ?3, ended = ?5, record = ?6, outcome = ?7, kind = ?8, colour = ?9, movement = ?11,"
            " still = ?12, plate = iif(correction IS NULL, ?4, plate), name = iif(correction IS NULL, ?10, name)",
            (record["id"], record["source"], record["first_seen"], comparable(record["text"] or ""),
             record["event"] == "ended", json.dumps(record), record.get("outcome"), vehicle.get("kind"),
             vehicle.get("colour"), folded(own_name(record)), record.get("movement"),
             record.get("direction") == "still"),
        )  # fmt: skip
        # Not RETURNING, which came with SQLite 3.35: RHEL 9 has 3.34.
        ((seq,),) = database.execute("SELECT seq FROM passes WHERE id = ?", (record["id"],))
        if entry.crop:
            database.execute("INSERT OR REPLACE INTO crops VALUES (?, ?)", (seq, entry.crop))
        database.executemany("INSERT OR IGNORE INTO outbox VALUES (?, ?)", [(seq, each) for each in entry.outputs])

    def search(self, limit: int = 50, **filters: Any) -> list[Record]:
        """Newest first. Those of the `FILTERS` that are empty do not apply."""
        where, values = _where(filters)
        # The records are fetched last, so that none is read only to be sorted away.
        found = f"SELECT seq FROM passes {where} {NEWEST_FIRST} LIMIT ?"
        query = f"SELECT record, correction FROM passes WHERE seq IN ({found}) {NEWEST_FIRST}"
        return [self._record(*row) for row in self._rows(query, *values, limit)]

    def count(self, **filters: Any) -> int:
        where, values = _where(filters)
        query = f"SELECT count(*) FROM passes {where if values else ''}"
        return sum(count for (count,) in self._rows(query, *values))

    def record(self, pass_id: str) -> Record | None:
        rows = self._rows("SELECT record, correction FROM passes WHERE id = ?", pass_id)
        return self._record(*rows[0]) if rows else None

    def _many(self, columns: str, rest: str, *values: object) -> list[list[Any]]:
        """Thousands of rows as one. Python gives up its lock for each row, and then waits for a camera's thread."""
        rows = self._rows(f"SELECT json_group_array(json_array({columns})) {rest}", *values, since_format=2)
        return json.loads(rows[0][0]) if rows else []

    def briefs(self, seqs: Iterable[int]) -> dict[int, Brief]:
        text, printed, name = (
            f"json_extract(coalesce(correction, record), '$.{key}')" for key in ("text", "printed", "name")
        )
        columns = f"seq, id, {text}, {printed}, iif(name IS NULL, NULL, {name})"
        rows = self._many(columns, f"FROM passes WHERE seq {AMONG}", json.dumps(list(seqs)))
        return {seq: Brief(*brief) for seq, *brief in rows}

    def among_passes(self, pass_ids: Collection[str]) -> set[str]:
        return {each for (each,) in self._rows(f"SELECT id FROM passes WHERE id {AMONG}", json.dumps(list(pass_ids)))}

    def unended(self) -> list[Record]:
        """As they were read, with no correction."""
        return [self._record(record) for (record,) in self._rows("SELECT record FROM passes WHERE NOT ended")]

    def crop(self, pass_id: str) -> bytes | None:
        rows = self._rows("SELECT jpeg FROM crops JOIN passes USING (seq) WHERE id = ?", pass_id)
        return rows[0][0] if rows else None

    def movements(self, since: float, until: float) -> list[Movement]:
        """Oldest first."""
        edits, days = self._edits, range(int(since // DAY_S), int(until // DAY_S) + 1)
        counts = self._rows(
            f"SELECT value, (SELECT count(*) {_MOVEMENTS.format(day='value')}) FROM json_each(?)",
            json.dumps(list(days)), since_format=2,
        )  # fmt: skip
        found = [each for day, count in counts if count for each in self._movements_on(day, (edits, count))]
        return found[bisect_left(found, since, key=_AT) : bisect_left(found, until, key=_AT)]

    def _movements_on(self, day: int, state: tuple[int, int]) -> list[Movement]:
        """The car park asks for the same week again and again, and a day that is over seldom changes."""
        if (cached := self._past_days.get(day)) and cached[0] == state:
            return cached[1]
        is_over = day < time.time() // DAY_S
        rows = self._many("seq, first_seen, plate, movement, still, outcome, left_at", _MOVEMENTS.format(day="?1"), day)
        found = sorted(map(Movement._make, rows), key=_AT)
        if is_over:
            self._past_days = (self._past_days if len(self._past_days) < CACHED_DAYS else {}) | {day: (state, found)}
        return found

    def _changed(self, earliest: float = 0) -> None:
        """Call it once a change is committed, with the time of the earliest pass that it touched."""
        self.revision += 1
        self._edits += earliest // DAY_S < time.time() // DAY_S

    def _update(self, statement: str, *values: object) -> bool:
        with self._writing() as database:
            return database.execute(statement, values).rowcount > 0

    def correct(self, record: Record, correction: Record | None) -> None:
        """Lay the `CORRECTABLE` fields over a pass, or with None go back to its first read."""
        shown = completed(record | (record["first_read"] or {}), correction)
        self._update(
            "UPDATE passes SET correction = ?, plate = ?, name = ? WHERE id = ?",
            correction and json.dumps(correction), comparable(shown["text"] or ""), folded(own_name(shown)),
            record["id"],
        )  # fmt: skip
        self._changed()

    def mark_left(self, entry_id: str, at: float | None) -> bool:
        found = self._update("UPDATE passes SET left_at = ? WHERE id = ? AND movement = 'entry'", at, entry_id)
        self._changed()
        return found

    def _delete(self, database: sqlite3.Connection, which: str, *values: object) -> int:
        """The pictures go first: without its pass, nothing would lead to one."""
        doomed = [pass_id for (pass_id,) in database.execute(f"SELECT id FROM passes WHERE {which}", values)]
        try:
            self.pictures.remove(doomed)
        except OSError as error:
            raise StoreError(f"cannot delete a picture: {error.strerror}") from error
        return database.execute(f"DELETE FROM passes WHERE id {AMONG}", (json.dumps(doomed),)).rowcount

    def delete(self, pass_id: str) -> bool:
        with self._writing() as database:
            count = self._delete(database, "id = ?", pass_id)
        self._changed()
        return count > 0

    def expire(self, before: float) -> int:
        """Delete some of the passes older than `before`, few enough to hold up no new one. Returns how many."""
        with self._writing() as database:
            database.execute("DELETE FROM cool_downs WHERE last_seen < ? AND parked_at IS NULL", (before,))
            return self._delete(database, "first_seen < ? AND ended LIMIT 500", before)

    def erase(self, plate: str, doomed: Callable[[str], bool]) -> int:
        """Delete the passes whose text is `doomed`, down to the bytes in the file. Returns how many.

        Other cars' passes stay, but no longer say that they were like `plate` or first read as it, or whose that is.
        """
        with self._writing() as database:
            database.create_function("doomed", 1, doomed)
            database.create_function("comparable", 1, lambda text: comparable(plain(text or "")))
            count = self._delete(database, "doomed(plate)")
            database.execute("DELETE FROM cool_downs WHERE doomed(plate)")
            database.execute(
                "UPDATE passes SET record = json_set(record, '$.known_plate', NULL, '$.name', NULL)"
                " WHERE comparable(json_extract(record, '$.known_plate')) = ?",
                (plate,),
            )
            misread = "correction IS NOT NULL AND doomed(comparable(json_extract(record, '$.text')))"
            database.execute(f"DELETE FROM alerts WHERE pass IN (SELECT id FROM passes WHERE {misread})")
            database.execute(
                f"UPDATE passes SET record = json_set(record, '$.text', NULL, '$.printed', NULL) WHERE {misread}"
            )
        self._changed()
        self._rewrite()
        return count
