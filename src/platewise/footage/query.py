"""What to look for."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import TypeAlias

from platewise import patterns
from platewise.errors import UsageError, checked
from platewise.results import COLOURS, KINDS

TimeInput: TypeAlias = datetime | date | str

LONGEST_PATTERN = 40
OTHER_NAMES = {
    "gray": "grey", "silver": "grey", "beige": "brown", "gold": "brown", "lorry": "truck", "motorbike": "motorcycle",
}  # fmt: skip
VAN = ("car", "truck")
"""The detector has no kind for vans, and calls one by either of these."""


@dataclass(frozen=True)
class Query:
    glob: str
    """A `patterns.pattern`."""
    since: datetime | None = None
    until: datetime | None = None
    kinds: tuple[str, ...] = ()
    colour: str | None = None

    @classmethod
    def of(
        cls, pattern: str, since: TimeInput | None = None, until: TimeInput | None = None, kind: str | None = None,
        colour: str | None = None,
    ) -> "Query":  # fmt: skip
        """From what a person gives. A time with no zone is local, and a date alone is the whole day."""
        if not patterns.is_pattern(checked(pattern, str, "pattern")) or len(pattern) > LONGEST_PATTERN:
            raise UsageError(f"{pattern!r} is no pattern: give up to {LONGEST_PATTERN} letters, digits, ? and *")
        first, last = _moment(since, "since", 0), _moment(until, "until", 1)
        if first and last and first >= last:
            raise UsageError(f"since, {first}, must come before until, {last}")
        kind = None if kind is None else _one_of(kind, (*KINDS, "van"), "kind")
        kinds = VAN if kind == "van" else (kind,) if kind else ()
        colour = None if colour is None else _one_of(colour, COLOURS, "colour")
        return cls(patterns.pattern(pattern), first, last, kinds, colour)


def _one_of(given: str, names: tuple[str, ...], what: str) -> str:
    name = checked(given, str, what).strip().lower()
    if (name := OTHER_NAMES.get(name, name)) not in names:
        raise UsageError(f"unknown {what} {given!r}: use {', '.join(names)}")
    return name


def _moment(given: TimeInput | None, what: str, days_on: int) -> datetime | None:
    """A date alone stands for midnight, `days_on` days later."""
    if given is None:
        return None
    try:
        if isinstance(given, str):
            given = (datetime if len(given.strip()) > len("2000-01-01") else date).fromisoformat(given.strip())
        if not isinstance(given, datetime):
            given = datetime.combine(given, time()) + timedelta(days_on)
        return given.astimezone()
    except (TypeError, ValueError, OverflowError, OSError):
        raise UsageError(f"{what} must be like 2025-03-09 or 2025-03-09T17:45, year first, not {given!r}") from None
