"""From a camera's sightings to the history and the outputs: decide and announce, whatever the disk does."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import RLock

from platewise.passes.motion import View
from platewise.passes.sighting import Sighting
from platewise.service import alerts
from platewise.service.alarms import Alarms
from platewise.service.backlog import Backlog
from platewise.service.cool_down import CoolDowns
from platewise.service.database import StoreError
from platewise.service.gate import GateDecision, KnownPlates, Lane, decide
from platewise.service.outputs import Output
from platewise.service.records import Entry, Record
from platewise.service.settings import Gate
from platewise.service.store import Store
from platewise.text import comparable, distance

REFRESH_S = 10.0
ANY_LANE = Lane()


@dataclass
class _Open:
    plate: str = ""
    decision: GateDecision | None = None
    announced: frozenset[str] = frozenset()
    written_at: float = 0.0
    pictured_at: float | None = None
    parked: bool = False
    movement: str | None = None
    erased: bool = False


class Recorder:
    def __init__(self, store: Store, rules: Gate, outputs: Sequence[Output], alarms: Alarms) -> None:
        self.known = KnownPlates()
        self.outputs = outputs
        self.receivers: Sequence[alerts.Receiver] = ()
        """Like `known` and `outputs`, it is replaced and never changed."""
        self._store, self._rules = store, rules
        self._cool_downs = CoolDowns(rules.cool_down_seconds, store.cool_downs())
        self._open: dict[str, _Open] = {}
        self.backlog = Backlog(store, alarms, self._wake)
        self._lock = RLock()
        # These were announced, and then the service died. Damage among them has its own alarm.
        with suppress(StoreError):
            for record in store.unended():
                self.backlog.add(self._entry(record | {"event": "ended"}))

    def note(self, sighting: Sighting, lane: Lane = ANY_LANE) -> str:
        """Take the latest state of a pass that is sure or has ended, and return its outcome."""
        seen, plate = sighting.seen, comparable(sighting.seen.text or "")
        ended = seen.event == "ended"
        with self._lock:
            state = self._open.pop(seen.id, _Open()) if ended else self._open.setdefault(seen.id, _Open())
            before = state.decision
            # A gate that has opened stays on record as it did.
            if not before or before.outcome != "match":
                decision = decide(sighting, self.known, self._rules, lane, self._cool_downs.why(sighting, plate))
                # What held a plate back when it came closest says more than that it has left, or is leaving.
                held = before and before.outcome == decision.outcome == "held" and plate == state.plate
                keep = before and held and (ended or len(decision.why) > len(before.why))
                state.decision, state.plate = before if keep else decision, plate
            assert state.decision is not None
            outcome, why, entry = state.decision
            if state.erased:
                return outcome

            # A recording is played again to see what a change does.
            cool_down = None if lane.trial else self._cool_downs.note(sighting, state.plate, outcome == "match")
            news, movement = outcome not in state.announced, lane.movement(sighting)
            stale = cool_down and (sighting.parked != state.parked or seen.last_seen - state.written_at > REFRESH_S)
            if not (ended or news or stale or movement != state.movement):
                return outcome
            frame = seen.frame_jpeg if seen.best_seen != state.pictured_at else b""
            state.announced |= {outcome}
            state.written_at, state.pictured_at = seen.last_seen, seen.best_seen
            state.parked, state.movement = sighting.parked, movement
            record = seen.to_dict() | {"outcome": outcome, "why": list(why), "movement": movement, "trial": lane.trial}
            record |= {"name": entry.name if entry else None, "known_plate": entry.plate if entry else None}
            record |= {"first_read": None}
            news = news and not lane.trial
            if cool_down:
                self.backlog.keep_cool_down(cool_down)
            messages = alerts.denied(self.receivers, record) if news and outcome == "denied" else ()
            written = self.backlog.add(self._entry(record, seen.crop_jpeg, frame), messages)
        for output in self.outputs:
            if news and outcome != "held":
                since = time.time() if ended else seen.last_seen
                output.signal(record | {"event": outcome}, seen.crop_jpeg, since, after=written)
        return outcome

    def look(self, camera: str, view: View) -> None:
        """Take what a camera sees besides plates: the time, and the places that are empty."""
        with self._lock:
            for cool_down in self._cool_downs.look(camera, view):
                self.backlog.keep_cool_down(cool_down)

    def _entry(self, record: Record, crop: bytes = b"", frame: bytes = b"") -> Entry:
        sent = record["event"] == "ended" and not record["trial"]
        outputs = [output.key for output in self.outputs if sent and output.wants("pass", record["source"])]
        return Entry(record, crop, outputs, frame)

    def _wake(self) -> None:
        for output in self.outputs:
            output.wake()
        for receiver in self.receivers:
            receiver.wake()

    def flush(self) -> None:
        self.backlog.flush()

    def rename(self, camera: str, to: str) -> None:
        with self._lock:
            self._cool_downs.rename(camera, to)

    def delete(self, pass_id: str) -> bool:
        """Forget one pass, even if it is under way."""
        self._abandon([pass_id])
        return self._store.delete(pass_id)

    def _abandon(self, pass_ids: Sequence[str]) -> None:
        with self._lock:
            for key in self._open.keys() & pass_ids:
                self._open[key].erased = True
        self.backlog.drop(lambda record: record["id"] in pass_ids)

    def erase(self, plate: str, near: bool = False) -> int:
        """Forget every pass of a plate, even one under way. With `near`, also those one character from it."""
        plate = comparable(plate)

        def doomed(text: str | None) -> bool:
            return bool(text) and distance(comparable(text or ""), plate) <= near

        with self._lock:
            for state in self._open.values():
                state.erased |= doomed(state.plate)
            self._cool_downs.forget(doomed)
            under_way = list(self._open)
        # A pass under way may have been corrected to this text.
        self._abandon([key for key in under_way if doomed((self._store.record(key) or {}).get("text"))])
        self.backlog.drop(lambda record: doomed(record["text"]), doomed)
        self.flush()
        return self._store.erase(plate, doomed)
