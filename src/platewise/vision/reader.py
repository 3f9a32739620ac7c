"""The reader: what a flattened plate says, or that it says nothing."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from platewise.media.layered import Picture
from platewise.vision import ctc
from platewise.vision.geometry import Floats, flatten, grow, sides
from platewise.vision.models import Network
from platewise.vision.occlusion import ends_at_an_edge
from platewise.vision.regions import Region
from platewise.vision.shapes import READER_MARGIN, READER_SIZE, Verdict

Glance: TypeAlias = tuple[ctc.Texts, Floats]

TEMPERATURE = 1.05
"""Softens the frames, so that confidences agree with how often texts are right on validation plates."""
NEUTRAL_DETECTION, TRUST_IN_DETECTION = 0.35, 9.0
SURE = 0.92
HOPELESS = 0.05
WORTH_REREADING = 0.12
OTHER_MARGINS = ((1.02, 1.0), (1.2, 1.26))
"""An unsure plate is read again, framed tighter and looser, and the readings are averaged."""
TRUST_IN_A_PART = 0.25
"""How often a plate that looks partly hidden is read whole all the same."""
LONGEST_PIECE = 6
"""A longer text is seldom only part of a number."""
SHORTEST_TEXT = 3
LEGIBLE_WIDTH = 27
"""In pixels. On a narrower plate most texts are wrong, and the verdict says nothing."""


@dataclass(frozen=True, slots=True)
class Reading:
    quad: Floats
    """Turned to start at the plate's top left, if it was upside down."""
    texts: list[tuple[str, float]]
    """Likeliest first, each with the probability that this is a plate and holds exactly that text."""
    verdict: Floats
    """The probability of each `Verdict`."""

    @property
    def confidence(self) -> float:
        return self.texts[0][1] if self.texts else 0.0

    def halved(self) -> "Reading":
        """For a plate that may have more characters than show."""
        return replace(self, texts=[(text, chance / 2) for text, chance in self.texts])


class Reader:
    def __init__(self, network: Network, region: Region | None = None) -> None:
        self._network, self._region = network, region

    def read(self, frame: Picture, quad: Floats, detection: float) -> Reading:
        """`detection` is the engine's score: the surer it is of a plate, the more it takes to call this clutter."""
        if sides(quad)[0] < LEGIBLE_WIDTH:
            return Reading(quad, [], np.eye(len(Verdict))[Verdict.PLATE])
        prior = np.zeros(len(Verdict))
        prior[Verdict.CLUTTER] = TRUST_IN_DETECTION * min(0, NEUTRAL_DETECTION - detection)

        def look(quad: Floats, margin: tuple[float, float]) -> Glance:
            frames, verdict = self._network(flatten(frame, grow(quad, margin), READER_SIZE))
            verdict = ctc.softmax(np.append(verdict, [-np.inf] * (len(prior) - len(verdict))) + prior)
            return ctc.decode(ctc.softmax(frames / TEMPERATURE)) if _trust(verdict) > HOPELESS else {}, verdict

        glances, turned_over = [look(quad, READER_MARGIN)], False
        if glances[0][1].argmax() == Verdict.UPSIDE_DOWN:
            turned = quad[[2, 3, 0, 1]]
            glance = look(turned, READER_MARGIN)
            if glance[1].argmax() != Verdict.UPSIDE_DOWN:
                quad, glances, turned_over = turned, [glance], True
        reading = self._averaged(quad, glances)
        if WORTH_REREADING < reading.confidence < SURE:
            reading = self._averaged(quad, glances + [look(quad, margin) for margin in OTHER_MARGINS])
        if turned_over and reading.confidence < SURE:
            # Its corners were found upside down too, and less well.
            return replace(reading, texts=[])
        if reading.texts and len(reading.texts[0][0]) <= LONGEST_PIECE and ends_at_an_edge(frame, quad):
            return reading.halved()
        return reading

    def _averaged(self, quad: Floats, glances: list[Glance]) -> Reading:
        texts: ctc.Texts = {}
        for seen, verdict in glances:
            weight = _trust(verdict) / len(glances)
            for text, chance in seen.items():
                if len(text) >= SHORTEST_TEXT:
                    texts[text] = texts.get(text, 0.0) + chance * weight
        if self._region:
            texts = self._region.weigh(texts)
        return Reading(quad, ctc.ranked(texts), np.mean([verdict for _, verdict in glances], 0))


def _trust(verdict: Floats) -> float:
    """The probability that what is legible is a plate's whole number."""
    return float(verdict[Verdict.PLATE] + TRUST_IN_A_PART * verdict[Verdict.PARTIAL])
