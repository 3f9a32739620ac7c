"""The reader: what a flattened plate says, and what kind of thing it is."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from platewise.geometry import Floats, grow, sides
from platewise.media.layered import Picture
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.vision import ctc
from platewise.vision.corners import WIDER, CornerFinder
from platewise.vision.models import Network
from platewise.vision.printing import decode_printing
from platewise.vision.regions import Region
from platewise.vision.shapes import READER_MARGIN, READER_SIZE, Verdict
from platewise.vision.smear import unsmeared

LEGIBLE_WIDTH = 27
"""In pixels. On a narrower plate most texts are wrong, and the verdict says nothing."""
WORTH_REREADING, CONCLUSIVE = 0.12, 0.97
"""A text between these probabilities is read again."""
WORTH_SHARPENING = 0.8
"""If it is then still under this, it is read once more, with its motion blur undone."""
OTHER_FRAMINGS = ((WIDER, (1.02, 1.0)), (1.0, (1.2, 1.26)))
"""For each further reading, by how much its box grows for a new fit of its corners, and its margin round those.

A doubtful text often turns on where the corners lie, so the readings are averaged.
"""
AS_IT_LIES = [0, 1, 2, 3]
RIGHTED = {Verdict.UPSIDE_DOWN: [2, 3, 0, 1], Verdict.MIRRORED: [1, 0, 3, 2]}
"""The order of a quad's corners that undoes each verdict."""


@dataclass(frozen=True, slots=True)
class Reading:
    quad: Floats
    """Turned to start at the plate's top left, if it was upside down or mirrored."""
    texts: list[tuple[str, float]]
    """Likeliest first, each with the network's own probability, as if this were a whole plate."""
    verdict: Floats
    """The probability of each `Verdict`."""
    printed: str | None = None
    """The likeliest text as the plate prints it."""

    @property
    def chance(self) -> float:
        return self.texts[0][1] if self.texts else 0.0

    @property
    def merit(self) -> float:
        """For choosing between readings of one place."""
        return self.chance * float(self.verdict[Verdict.PLATE])


class Decoding(NamedTuple):
    """What the network made of one crop. `frames` and `printing` are its logits."""

    texts: ctc.Texts
    verdict: Floats
    frames: Floats
    printing: Floats


class Reader:
    def __init__(self, network: Network, alphabet: str, corners: CornerFinder, region: Region | None = None) -> None:
        self._network, self._alphabet, self._corners, self._region = network, alphabet, corners, region

    def read(self, frame: Picture, quad: Floats, detection: float) -> Reading:
        """`detection` is the engine's score. Where it and the verdict both doubt a plate, it is read only once."""
        if sides(quad)[0] < LEGIBLE_WIDTH:
            return Reading(quad, [], np.eye(len(Verdict))[Verdict.PLATE])
        first, order = self._decode(frame, quad, READER_MARGIN), AS_IT_LIES
        if (verdict := Verdict(int(first.verdict.argmax()))) in RIGHTED:
            order = RIGHTED[verdict]
            righted = self._decode(frame, quad[order], READER_MARGIN)
            if int(righted.verdict.argmax()) in RIGHTED:
                return Reading(quad, [], first.verdict)
            quad, first = quad[order], righted
        reading = self._averaged(quad, [first])
        if reading.merit < CONCLUSIVE and max(reading.merit, reading.chance * detection) > WORTH_REREADING:
            reading = self._reread(frame, quad, order, first)
        # The corners of a plate that was found upside down were found upside down too, and less well.
        upside_down = verdict == Verdict.UPSIDE_DOWN
        return replace(reading, texts=[], printed=None) if upside_down and reading.merit < CONCLUSIVE else reading

    def _reread(self, frame: Picture, quad: Floats, order: list[int], first: Decoding) -> Reading:
        """`order` is that by which `quad` was righted."""
        decodings = [first]
        for growth, margin in OTHER_FRAMINGS:
            decodings.append(self._decode(frame, self._corners.fit(frame, quad[order], growth)[order], margin))
        reading = self._averaged(quad, decodings)
        if reading.merit < WORTH_SHARPENING:
            sharp = self._decoded(unsmeared(frame, grow(quad, READER_MARGIN)))
            if self._averaged(quad, [sharp]).merit > reading.merit:
                # Sharpening can invent strokes. With half of the weight, it cannot make a text sure by itself.
                return self._averaged(quad, decodings + [sharp] * len(decodings))
        return reading

    def _decode(self, frame: Picture, quad: Floats, margin: tuple[float, float]) -> Decoding:
        return self._decoded(flatten(frame, grow(quad, margin), READER_SIZE))

    def _decoded(self, crop: Pixels) -> Decoding:
        frames, verdict, printing = self._network(crop)
        return Decoding(ctc.decode(ctc.softmax(frames), self._alphabet), ctc.softmax(verdict), frames, printing)

    def _averaged(self, quad: Floats, decodings: list[Decoding]) -> Reading:
        spelt = [decoding.texts for decoding in decodings]
        texts = {text: sum(each.get(text, 0.0) for each in spelt) / len(spelt) for one in spelt for text in one if text}
        ranked = ctc.ranked(self._region.weigh(texts) if self._region else texts)
        verdict, printed = sum(decoding.verdict for decoding in decodings) / np.float32(len(decodings)), None
        if ranked:
            clearest = max(decodings, key=lambda decoding: decoding.texts.get(ranked[0][0], 0.0))
            printed = decode_printing(ranked[0][0], clearest.frames, clearest.printing, self._alphabet)
        return Reading(quad, ranked, np.asarray(verdict), printed)
