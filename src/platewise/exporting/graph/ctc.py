"""From the reader's frames to texts with probabilities.

A text is a row of `LONGEST` symbols with zeros in front, so that adding a character is a shift to the left.
"""

import numpy as np

from platewise.exporting.graph.arrays import (
    arange,
    concatenate,
    floats,
    largest,
    length,
    where,
)
from platewise.exporting.graph.tracing import Operand, Value, loop, op, value
from platewise.text import LONGEST_TEXT, comparable
from platewise.vision.ctc import BEAM, NEGLIGIBLE

LONGEST = LONGEST_TEXT + 2
"""A text that fills its row may have lost its start, and is dropped."""


def decode(frames: Value, alphabet: str) -> tuple[Value, Value]:
    """Prefix beam search over frames x symbols of probabilities: `BEAM` texts and theirs, which may be 0."""
    blanks, characters = frames[:, 0], frames[:, 1:]
    characters = where(characters > NEGLIGIBLE, characters, 0)
    likely = characters.max(1) > 0
    # Most frames can only be blank. Such a frame closes every prefix and scales them all alike, so it needs no step.
    quiet = where(likely, 1, blanks).prod()
    joined = floats(concatenate([False], likely[:-1])[likely])
    blanks, characters = blanks[likely], characters[likely]
    # Symbol 0 stands for the last character of an empty text, which nothing repeats.
    characters = op("Pad", characters, [0, 1, 0, 0])
    symbols = len(alphabet) + 1

    def advance(step: Value, texts: Value, closed: Value, held: Value) -> list[Operand]:
        chances, total, last = characters[step], closed + held, texts[:, -1]
        held = held * joined[step]
        repeats = floats(last[:, None].equals(np.arange(symbols)))
        grown = (total[:, None] - held[:, None] * repeats) * chances
        # What grows into a text that the beam holds already is added to that one.
        parent = floats(same(texts[:, 1:], texts[:, :-1]) & (total > 0))
        held = held * chances[last] + (grown[:, last] * parent).sum(0)
        closed = total * blanks[step]
        # The first column stands for each prefix as it is.
        options = concatenate((closed + held)[:, None], where(parent @ repeats > 0, 0, grown)[:, 1:], axis=1)
        total, places = largest(options.reshape(-1), BEAM)
        origin, symbol = places / symbols, op("Mod", places, symbols)
        stays, texts = symbol.equals(0), texts[origin]
        texts = where(stays[:, None], texts, concatenate(texts[:, 1:], symbol[:, None], axis=1))
        closed = where(stays, closed[origin], 0)
        return [True, texts, closed, total - closed]

    start = np.zeros((BEAM, LONGEST), np.int64), np.eye(BEAM)[0], np.zeros(BEAM)
    texts, closed, held = loop(length(blanks), advance, *start)
    return texts, where(texts[:, 0] > 0, 0, (closed + held) * quiet)


def same(texts: Value, others: Value) -> Value:
    """For each of `texts`, whether it is each of `others`."""
    return ~(~texts[:, None].equals(others)).any(2)


def merged(texts: Value, chances: Value, keys: Value) -> tuple[Value, Value]:
    """Likeliest first. Texts with the same key count as one, under the likeliest of them, and the rest get 0."""
    chances, order = largest(chances, length(chances))
    keys = keys[order]
    alike = floats(same(keys, keys))
    first = alike.argmax(1).equals(arange(length(chances)))
    chances, again = largest(where(first, alike @ chances, 0), length(chances))
    return texts[order[again]], chances


def ranked(texts: Value, chances: Value, alphabet: str) -> tuple[Value, Value]:
    """Likeliest first. Spellings that differ only in O and 0 count as one."""
    return merged(texts, chances, value([0, *map(ord, comparable(alphabet))])[texts])


def code_points(texts: Value, alphabet: str) -> Value:
    """Rows of texts as Unicode, with the zeros behind."""
    blanks = texts.equals(0).sum(1).astype(np.int64)
    places = op("Mod", blanks[:, None] + np.arange(LONGEST), LONGEST)
    return value([0, *map(ord, alphabet)], np.int32)[op("GatherElements", texts, places, axis=1)]
