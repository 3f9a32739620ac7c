"""Whether a pass opens the gate, and why. It is decided from one sighting, with no other state."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from platewise.passes.areas import ActiveArea
from platewise.passes.sighting import Read, Sighting
from platewise.results import Box
from platewise.service.known import Known
from platewise.service.settings import Gate
from platewise.text import comparable, distance, grouped_otherwise, shortened

SHORTEST_NEAR = 3
"""Texts shorter than this are all one character from too many others for that to mean anything."""


@dataclass(frozen=True)
class Lane:
    """Where, and which way, a camera's gate is approached. None is anywhere, or any way."""

    zone: ActiveArea | None = None
    direction: str | None = None
    entry: str | None = None
    exit: str | None = None
    """The directions that lead into the car park and out of it. "any" takes those that the other does not."""
    trial: bool = False
    """Whether the camera is a recording, whose passes are decided and kept but must cause nothing."""

    def movement(self, sighting: Sighting) -> str | None:
        """Whether a pass is an entry, an exit or neither."""
        ways = {self.entry: "entry", self.exit: "exit"}
        return next((ways[way] for way in (*sighting.directions, "any") if way in ways), None)

    def holds(self, box: Box, sighting: Sighting) -> bool:
        return not self.zone or self.zone.holds(box.centre, sighting.size)


class GateDecision(NamedTuple):
    outcome: str
    """match, denied, near or unknown; or held, for a known plate that has not met every rule."""
    why: tuple[str, ...]
    entry: Known | None = None


class KnownPlates:
    """Entries by plate, and by every text one character short of it, which finds near plates at once."""

    def __init__(self, entries: Iterable[Known] = ()) -> None:
        self._exact: defaultdict[str, list[Known]] = defaultdict(list)
        self._near: defaultdict[str, list[Known]] = defaultdict(list)
        for entry in entries:
            self._exact[comparable(entry.plate)].append(entry)
            for text in shortened(comparable(entry.plate)):
                self._near[text].append(entry)

    def exact(self, plate: str) -> list[Known]:
        return self._exact.get(plate, [])

    def printed_so(self, text: str, printed: str) -> list[Known]:
        """The entries of this very plate, and not of one with its gap between other letters."""
        return [entry for entry in self.exact(comparable(text)) if not grouped_otherwise(entry.printed, printed)]

    def near(self, plate: str) -> Known | None:
        for entry in (entry for text in shortened(plate) for entry in self._near.get(text, ())):
            if distance(comparable(entry.plate), plate) == 1 and max(len(entry.plate), len(plate)) >= SHORTEST_NEAR:
                return entry
        return None


def decide(sighting: Sighting, known: KnownPlates, rules: Gate, lane: Lane, cooling: str | None = None) -> GateDecision:
    """`cooling` is why an earlier match of the plate still stands, if it does."""
    seen = sighting.seen
    if not seen.text:
        return GateDecision("unknown", ("the plate could not be read",))
    if not (spelt := known.exact(comparable(seen.text))):
        if entry := known.near(comparable(seen.text)):
            return GateDecision("near", ("it is one character from a known plate",), entry)
        return GateDecision("unknown", ("the plate is not known",))
    if not (entries := known.printed_so(seen.text, seen.printed or "")):
        return GateDecision("near", ("it is spelt like a known plate, with its gap between other letters",), spelt[0])

    limits = {entry: entry.why_not(seen.source, datetime.fromtimestamp(seen.last_seen)) for entry in entries}
    applying = [entry for entry in entries if not limits[entry]]
    if denied := [entry for entry in applying if entry.denied]:
        return GateDecision("denied", ("it is marked as denied",), denied[0])
    if not applying:
        return GateDecision("denied", tuple(dict.fromkeys(filter(None, limits.values()))), entries[0])

    checks = [*_checks(sighting, applying[0], rules, lane), *([(False, cooling)] if cooling else [])]
    if failed := tuple(reason for met, reason in checks if not met):
        return GateDecision("held", failed, applying[0])
    return GateDecision("match", ("the text is exact", *(reason for _, reason in checks)), applying[0])


def _checks(sighting: Sighting, entry: Known, rules: Gate, lane: Lane) -> Iterator[tuple[bool, str]]:
    """Each rule: whether it is met, and how things stand."""
    seen = sighting.seen
    yield seen.confidence >= rules.min_confidence, f"confidence {seen.confidence:.3f}, of {rules.min_confidence} needed"
    inside = lane.holds(sighting.box, sighting)
    if seen.event == "ended":
        yield False, "it has left"
    elif inside:
        fresh = _fresh_reads(sighting, entry, rules, lane)
        yield fresh >= rules.min_frames, f"{fresh} fresh reads agree, of {rules.min_frames} needed"
    if sighting.fuller:
        yield False, "one frame showed more characters, so part of the plate may be hidden"
    if sighting.at_a_post:
        yield False, "something stands at one end of the plate, so part of it may be hidden"
    if rules.needs_vehicle:
        yield bool(sighting.carrier), f"on a {sighting.carrier}" if sighting.carrier else "no vehicle was seen"
    if lane.zone:
        yield inside, f"{'in' if inside else 'outside'} the gate zone"
    if lane.direction:
        yield lane.direction in sighting.directions, f"{_moving(sighting)}, with {lane.direction} needed"


def _moving(sighting: Sighting) -> str:
    words = {"approaching": "approaching", "receding": "receding", "still": "standing still"}
    return " and ".join(words.get(direction, f"moving {direction}") for direction in sighting.directions)


def _fresh_reads(sighting: Sighting, entry: Known, rules: Gate, lane: Lane) -> int:
    """How many reads say that the plate which is at the gate now is this one.

    The vote cannot: it may stem from another place, or from the car that went before on the same path.
    """

    def agrees(read: Read) -> bool:
        same = comparable(read.text or "") == comparable(entry.plate)
        return same and not grouped_otherwise(entry.printed, read.printed or "")

    if not (sighting.just_read and sighting.reads and agrees(sighting.reads[-1])):
        return 0
    count = 0
    for read in reversed(sighting.reads):
        sure = read.confidence >= rules.min_confidence
        if not lane.holds(read.box, sighting) or (sure and read.text and not agrees(read)):
            break
        count += sure and agrees(read)
    return count
