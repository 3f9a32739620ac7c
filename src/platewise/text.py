"""The rules of plate text: how it is folded and compared.

A plate's `text` is upper case with no separators, with A-Z for Latin letters and 0-9 for digits.
Its `printed` form keeps the gaps, the accents and the plate's own digits.
Both run from left to right as the characters stand, also in Arabic script.
"""

import re
import unicodedata
from itertools import accumulate

from rapidfuzz.distance import Levenshtein

LONGEST_TEXT = 14
_ARABIC_LETTER = "[\u0621-\u064a\u066e-\u06d3]"
_COUNTRY_NAMES = {"تونس": " TU ", "ايران": " "}
# Persian and Egyptian forms of letters, and the stroke that only lengthens one.
_PLAIN_LETTERS = str.maketrans("\u06cc\u0649\u06a9\u06be\u06c1", "\u064a\u064a\u0643\u0647\u0647", "\u0640")
# A stroke through a Latin letter is no accent to Unicode.
_PLAIN_LETTERS |= str.maketrans("ØĐŁ", "ODL", "")


def groups(typed: str, wildcards: bool = False) -> list[str]:
    """The plain runs of characters between the gaps of a plate, as a person types it or as it is printed.

    What starts with an Arabic letter was typed from right to left, and is turned to stand as on the plate.
    """
    # Decomposing takes the accents off letters, and narrows the wide ones that East Asian keyboards type.
    bare = "".join(c for c in unicodedata.normalize("NFKD", typed).upper() if unicodedata.category(c) != "Mn")
    bare = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS).replace("الف", "\u0627")
    for name, stand_in in _COUNTRY_NAMES.items():
        bare = bare.replace(name, stand_in)
    bare = re.sub(r"\d", lambda digit: str(int(digit[0])), bare)
    runs = re.findall(r"(?:[^\W_]|[?*])+" if wildcards else r"[^\W_]+", bare)
    if re.match(f"[?*]*{_ARABIC_LETTER}", "".join(runs)):
        runs = ["".join(reversed(re.findall(r"\d[\d?*]*|.", run))) for run in reversed(runs)]
    return runs


def plain(typed: str) -> str:
    """A plate as a person types it, or as it is printed, in the form of `Plate.text`."""
    return "".join(groups(typed))


def as_printed(typed: str) -> str:
    """A plate as a person types it, in the form of `Plate.printed`."""
    if re.match(rf"\W*{_ARABIC_LETTER}", typed):
        return " ".join(groups(typed))
    return " ".join(re.findall(r"(?:[^\W_]|\.)+", unicodedata.normalize("NFC", typed.upper())))


def comparable(text: str) -> str:
    """The form in which texts are compared: many plates draw O and 0 alike."""
    return text.replace("O", "0")


def distance(one: str, other: str) -> int:
    """How many characters must be added, dropped or changed to turn one text into the other."""
    return Levenshtein.distance(one, other)


def shortened(text: str) -> list[str]:
    """A text, and it less each of its characters. Two texts at a `distance` of 1 share one of these."""
    return [text] + [text[:index] + text[index + 1 :] for index in range(len(text))]


def is_piece(text: str, of: str) -> bool:
    """Whether `text` is `of` with some characters hidden."""
    rest = iter(of)
    return len(text) < len(of) and all(character in rest for character in text)


def shows_more(other: str, text: str) -> bool:
    """Whether `other` is a view of the same plate as `text`, with characters that `text` lacks.

    It is longer and holds `text` with one slip at most, or it overlaps one end of `text` and goes on past it.
    """
    longer = len(other) > len(text) and distance(other, text) <= len(other) - len(text) + 1
    return longer or (other not in text and overlaps(other, text))


def overlaps(one: str, other: str) -> bool:
    """Whether one text ends with the three or more characters that the other starts with."""
    shared = range(3, min(len(one), len(other)) + 1)
    return any(one[-count:] == other[:count] or other[-count:] == one[:count] for count in shared)


def grouped_otherwise(typed: str, printed: str) -> bool:
    """Whether two forms of one text part a run of letters at different places, as B-NO 762 and BN-O 762 do.

    A gap that one of them merely lacks is no difference, and people group digits as they like.
    """
    ours, theirs = (set(accumulate(map(len, groups(form)))) for form in (typed, printed))
    runs = (set(range(run.start() + 1, run.end())) for run in re.finditer("[A-Z]+", plain(typed)))
    return any(inside & (ours - theirs) and inside & (theirs - ours) for inside in runs)


def as_it_stands(printed: str) -> str:
    """For plain text that people read: marks that keep a display from reordering a plate in Arabic script."""
    return f"\u202d{printed}\u202c" if re.search("[\u0600-\u06ff]", printed) else printed
