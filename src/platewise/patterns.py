"""Searches for a plate: what a person types, as a glob over texts."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from platewise.text import comparable, groups

DOUBTFUL_UNDER, MOST_DOUBTFUL = 0.95, 2
"""A search takes the least sure characters of a text, if they are under this, for any character."""


def pattern(typed: str) -> str:
    """A search as a person types it, as a glob over `comparable` texts, for `fits` or SQLite's GLOB.

    `?` is any one character and `*` any run. A search with neither is for any part of a text.
    """
    glob = comparable("".join(groups(typed.replace("\u061f", "?"), wildcards=True)))
    return re.sub(r"\*+", "*", glob if re.search(r"[?*]", glob) else f"*{glob}*")


def is_pattern(typed: str) -> bool:
    """Whether it asks for something. Separators alone would ask for everything."""
    return bool(groups(typed.replace("\u061f", "?"), wildcards=True))


def doubtful(text: str, confidences: Sequence[float]) -> str | None:
    """A `comparable` text with _ for each doubtful character, or None if it has none. Store it for `loosened`."""
    least = sorted((chance, index) for index, chance in enumerate(confidences))[:MOST_DOUBTFUL]
    places = {index for chance, index in least if chance < DOUBTFUL_UNDER}
    return "".join("_" if index in places else c for index, c in enumerate(comparable(text))) if places else None


def loosened(glob: str) -> str | None:
    """The glob that a `doubtful` text fits if it could be what a `pattern` asks for.

    None for a pattern with so few characters that doubtful ones could stand for them all.
    """
    loose, characters = re.subn(r"[^?*]", r"[\g<0>_]", glob)
    return loose if characters > MOST_DOUBTFUL else None


def fits(text: str, glob: str) -> bool:
    """Whether a text is one that a `pattern` asks for."""
    return fnmatchcase(comparable(text), glob)
