"""The reader: what a flattened plate says, and what kind of thing it is."""

from typing import NamedTuple

import numpy as np

from platewise.exporting.graph import ctc
from platewise.exporting.graph.arrays import collect, concatenate, floats, length, maximum, softmax, where
from platewise.exporting.graph.corners import fit_corners
from platewise.exporting.graph.geometry import grow, sides
from platewise.exporting.graph.networks import Network
from platewise.exporting.graph.sampling import flatten
from platewise.exporting.graph.tracing import Operand, Value, branch, loop, value
from platewise.vision.reader import (
    AS_IT_LIES,
    CONCLUSIVE,
    LEGIBLE_WIDTH,
    OTHER_FRAMINGS,
    RIGHTED,
    WORTH_REREADING,
)
from platewise.vision.shapes import READER_MARGIN, READER_SIZE, Verdict


class Reading(NamedTuple):
    quad: Value
    text: Value
    chance: Value
    """The network's own probability of the text, and 0 if there is none."""
    verdict: Value

    @property
    def merit(self) -> Value:
        return self.chance * self.verdict[Verdict.PLATE]


def unread(quad: Value) -> Reading:
    return Reading(quad, value(np.zeros(ctc.LONGEST, np.int64)), value(0.0), value(np.eye(len(Verdict))[Verdict.PLATE]))


class Reader:
    def __init__(self, network: Network, alphabet: str, corners: Network | None) -> None:
        """With no network for `corners`, an unsure plate is not framed anew and read again."""
        self._network, self._alphabet, self._corners = network, alphabet, corners

    def read(self, frame: Value, quad: Value, detection: Value) -> Reading:
        legible = sides(quad)[0] >= LEGIBLE_WIDTH
        return Reading(*branch(legible, lambda: self._read(frame, quad, detection), unread(quad)))

    def _read(self, frame: Value, quad: Value, detection: Value) -> Reading:
        def attempt(step: Value, order: Value, *_: Value) -> list[Operand]:
            texts, chances, verdicts = self._decode(frame, quad[order], value(READER_MARGIN))
            verdict = verdicts[0].argmax()
            turned = value([each in RIGHTED for each in Verdict])[verdict]
            order = order[value([RIGHTED.get(each, AS_IT_LIES) for each in Verdict])[verdict]]
            return [turned, order, turned, texts, chances, verdicts]

        # A plate that is upside down or mirrored is put right, and gets a second attempt.
        nothing_yet = np.zeros((0, ctc.LONGEST), np.int64), np.zeros(0), np.zeros((0, len(Verdict)))
        order, turned, *first = loop(2, attempt, AS_IT_LIES, False, *nothing_yet)
        reading = self._averaged(quad[order], *first)
        if corners := self._corners:

            def reread(framing: Value) -> tuple[Value, Value, Value]:
                fitted = fit_corners(corners, frame, quad, framing[0])
                return self._decode(frame, fitted[order], framing[1:])

            def again() -> Reading:
                framings = value([(growth, *margin) for growth, margin in OTHER_FRAMINGS])
                return self._averaged(quad[order], *collect(framings, reread, *first))

            worth_it = maximum(reading.merit, reading.chance * detection) > WORTH_REREADING
            reading = Reading(*branch((reading.merit < CONCLUSIVE) & worth_it & ~turned, again, reading))
        upside_down = order[0].equals(RIGHTED[Verdict.UPSIDE_DOWN][0])
        withheld = turned | (upside_down & (reading.merit < CONCLUSIVE))
        return reading._replace(chance=where(withheld, 0, reading.chance))

    def _decode(self, frame: Value, quad: Value, margin: Value) -> tuple[Value, Value, Value]:
        """Rows of texts and of their probabilities, and one row of the verdicts'."""
        frames, verdict = self._network(flatten(frame, grow(quad, margin), READER_SIZE))
        # A reader gives no chance to the verdicts that it was not taught.
        verdict = concatenate(softmax(verdict), np.zeros(len(Verdict)))[: len(Verdict)]
        return *ctc.decode(softmax(frames), self._alphabet), verdict[None]

    def _averaged(self, quad: Value, texts: Value, chances: Value, verdicts: Value) -> Reading:
        chances = where(texts[:, -1] > 0, chances / floats(length(verdicts)), 0)
        texts, chances = ctc.ranked(*ctc.merged(texts, chances, texts), self._alphabet)
        return Reading(quad, texts[0], chances[0], verdicts.mean(0))
