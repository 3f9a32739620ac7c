"""The reader's recipe: real and rendered plates, and the look-alikes that it must not read."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import accumulate, groupby
from random import Random
from statistics import mean
from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.geometry import Floats, frame_of, grow, quad_of, within
from platewise.media.pixels import Pixels
from platewise.media.sampling import flatten
from platewise.synthetic import placards, plates
from platewise.synthetic.overlays import add_caption
from platewise.text import LONGEST_TEXT, comparable
from platewise.training import augment, views
from platewise.training.data import UNREAD_REGIONS, Crop, Scene
from platewise.training.recipe import Batch, Recipe, Sample
from platewise.vision import networks
from platewise.vision.corners import CornerFinder
from platewise.vision.models import SHIPPED, ModelFolder, load_network
from platewise.vision.printing import ACCENTS, gaps_and_forms
from platewise.vision.shapes import ALPHABET, READER_MARGIN, READER_SIZE, Form, Verdict

HOPELESS = 5.0
"""A sample with a loss far over this is illegible or mislabelled, and pulls ever less."""
SOFTENING = 1.5
"""The temperature at which a teacher's frames are learnt."""
FREE = -100
"""The target of a gap or a form that a label does not tell."""
OWN_DIGITS = {"eg": Form.ARABIC_DIGIT, "ir": Form.PERSIAN_DIGIT}
REGIONS_WITH_ACCENTS = (None, "eu", "de", "hr", "fi", "se")
GROUPS = dict.fromkeys(("eg", "fr", "id", "ro", "tn", "tr"), r"\d+|\D+") | {
    "cl": "..", "cn": "^..|.+", "ir": r"^\d\d|\D|\d{3}|\d\d", "pe": "...",
}  # fmt: skip
"""Labels have no gaps, but in these regions every plate's groups are the matches of one pattern."""
LAYOUTS = {
    "latin": plates.LATIN_LAYOUTS, "free": plates.FREE_LAYOUTS,
    "eastern": plates.EASTERN_LAYOUTS, "arabic": plates.ARABIC_LAYOUTS,
}  # fmt: skip
TRIED, EASIEST, USUAL = 60, 0.06, 0.09
"""A source weighs `EASIEST` plus the share misread of so many crops. Other scripts weigh `USUAL`."""
TURNED = 0.025
"""The share of plates that are shown upside down, and again the share that are mirrored."""


class ReaderRecipe(Recipe):
    name, batch_size, outputs = "reader", 64, ("frames", "verdict", "printing")
    network = staticmethod(networks.Reader)
    normalise = staticmethod(networks.standardised)
    # Real plates alone teach their countries' formats, and so harm all others. Free layouts undo that.
    mix: ClassVar = {
        "real": 38, "latin": 24, "free": 10, "eastern": 15, "arabic": 2,
        "partial": 4, "unread": 2, "placard": 2, "clutter": 3,
    }  # fmt: skip

    @staticmethod
    def settled(network: nn.Module) -> list[nn.Module]:
        return [network.get_submodule(f"features.{index}") for index in range(3)]

    @cached_property
    def _real(self) -> tuple[list[Crop], list[float]]:
        """Labelled crops and their cumulative weights, which lift small and hard sources, and rare letters."""
        legible = [crop for crop in self.data.crops if crop.text and len(crop.text) <= LONGEST_TEXT]
        crops = self.data.some(legible, "crops with text")
        groups = [next((c for c in crop.text or "" if not c.isascii()), crop.source) for crop in crops]
        sizes = Counter(groups)
        # Sources that the reader has mastered teach it little.
        hardness = {source: EASIEST + share for source, share in self._shares_misread(crops).items()}
        return crops, list(
            accumulate(
                (hardness[crop.source] if group == crop.source else USUAL) / math.sqrt(max(sizes[group], 25))
                for crop, group in zip(crops, groups, strict=True)
            )
        )

    def _shares_misread(self, crops: list[Crop]) -> dict[str, float]:
        """By the shipped reader, in each source's first crops."""
        network, alphabet = load_network(SHIPPED, "reader"), ModelFolder(SHIPPED).alphabet
        misread: defaultdict[str, list[bool]] = defaultdict(list)
        for crop in crops:
            if len(misread[crop.source]) < TRIED:
                image, quad = self._flattened(crop)
                frames = network(flatten(image, grow(quad, READER_MARGIN), READER_SIZE))[0]
                text = "".join(alphabet[symbol - 1] for symbol, _ in groupby(frames.argmax(1)) if symbol)
                misread[crop.source].append(comparable(text) != comparable(crop.text or ""))
        return {source: mean(each) for source, each in misread.items()}

    @cached_property
    def _unread(self) -> list[Crop]:
        return [crop for crop in self.data.crops if not crop.text and crop.region in UNREAD_REGIONS]

    @cached_property
    def _flattened(self) -> Callable[[Crop], tuple[Pixels, Floats]]:
        """A crop's pixels and the quad that the corner finder gives, worked out once."""
        finder = CornerFinder(load_network(SHIPPED, "corners"))

        @cache
        def flattened(crop: Crop) -> tuple[Pixels, Floats]:
            image = crop.decode()
            return image, finder.find(image, crop.box, 1.0)

        return flattened

    def samples(self, random: Random) -> Iterator[Sample]:
        scene = random.choice(self.data.scenes)
        backdrop, mix = scene.decode(), self.mix | {"real": self.mix["real"] * self.data.emphasis}
        while True:
            kind, text, verdict = random.choices(list(mix), list(mix.values()))[0], "", Verdict.PLATE
            printing: list[tuple[int, int]] = []
            if kind == "real":
                crop = self._real_crop(random)
                picture, text, printing = self._real_view(random, crop), crop.text or "", _known_printing(crop)
            elif kind in LAYOUTS:
                plate = plates.plate_among(random, LAYOUTS[kind], self.data.typefaces)
                picture = views.rendered(random, backdrop, plate.image, fine=not plate.text.isascii())
                text, printing = plate.text, [*gaps_and_forms(plate.printed)]
            elif kind == "partial":
                picture, verdict = self._partial(random, backdrop), Verdict.PARTIAL
            elif kind == "unread":
                picture, verdict = self._unread_view(random, backdrop), Verdict.UNKNOWN_SCRIPT
            elif kind == "placard":
                board = (placards.goods_panel if random.random() < 0.25 else placards.placard)(random)
                picture, verdict = views.rendered(random, backdrop, board, fine=True), Verdict.PLACARD
            else:
                picture, verdict = self._clutter(random, scene, backdrop), Verdict.CLUTTER
            if not set(text) <= set(ALPHABET):
                verdict = Verdict.UNKNOWN_SCRIPT
            # A character or two can look the same either way.
            if len(text) > 3 and (draw := random.random()) < 2 * TURNED:
                upside_down = draw < TURNED
                picture = picture[:: -1 if upside_down else 1, ::-1]
                verdict = Verdict.UPSIDE_DOWN if upside_down else Verdict.MIRRORED
            symbols = [ALPHABET.index(c) + 1 for c in text] if verdict == Verdict.PLATE else []
            yield {
                "picture": picture,
                "symbols": np.array(symbols + [0] * (LONGEST_TEXT - len(symbols))),
                "printing": np.array(printing + [(FREE, FREE)] * (LONGEST_TEXT - len(printing))),
                "verdict": np.array(int(verdict)),
                "latin": np.array(verdict == Verdict.PLATE and text.isascii()),
            }

    def _real_crop(self, random: Random) -> Crop:
        crops, weights = self._real
        return random.choices(crops, cum_weights=weights)[0]

    def _real_view(self, random: Random, crop: Crop) -> Pixels:
        image, quad = self._flattened(crop)
        picture = views.as_found(random, image, quad if random.random() < 0.75 else quad_of(crop.box))
        # Other colours make a plate seen before a new one.
        if random.random() < 0.25:
            picture = np.ascontiguousarray(picture[..., random.sample(range(3), 3)])
        if random.random() < 0.1:
            picture = 255 - picture
        if random.random() < 0.3:
            picture = augment.shade(random, picture)
        return views.photographed(random, picture, gently=True)

    def _unread_view(self, random: Random, backdrop: Pixels) -> Pixels:
        if self._unread and random.random() < 0.35:
            return self._real_view(random, random.choice(self._unread))
        return views.rendered(random, backdrop, plates.plate_among(random, plates.UNREAD_LAYOUTS).image)

    def _partial(self, random: Random, backdrop: Pixels) -> Pixels:
        """A plate with room for a character or more behind something, framed whole or as the piece that shows."""
        if random.random() < 0.6:
            image, quad = self._flattened(self._real_crop(random))
            image = image.copy()
        else:
            image, quad = views.mounted(random, backdrop, plates.random_plate(random).image)
        # Across the plate, from -1 to 1. One hidden character is the hardest to see, and so the commonest.
        side, edge = random.choice([-1, 1]), random.triangular(-0.3, 0.72, 0.62)
        at_an_end = random.random() < 0.85
        near, far = (edge, edge + random.uniform(0.45, 1.4)) if at_an_end else (edge - 0.55, edge - 0.1)
        views.obstruct(random, backdrop, image, quad, near * side, far * side)
        if at_an_end and random.random() < 0.7:
            left, right = sorted((-side, side * (edge + random.uniform(0, 0.16))))
            quad = within(quad, quad_of((left, -1, right, 1)))
        return views.photographed(random, views.as_found(random, image, quad), gently=True)

    def _clutter(self, random: Random, scene: Scene, backdrop: Pixels) -> Pixels:
        """A word from a sign, a caption, a plate on its side, or some other part of a scene."""
        draw = random.random()
        if draw < 0.3 and self.data.words:
            word = random.choice(self.data.words).decode()
            picture = views.as_found(random, word, quad_of(frame_of(word).grown(1.05, random.uniform(1, 1.4))))
        elif draw < 0.5:
            captioned = backdrop.copy()
            box = add_caption(random, captioned, random.uniform(10, 26))
            return augment.capture(random, views.as_found(random, captioned, quad_of(box)))
        elif draw < 0.6:
            plate = np.ascontiguousarray(np.rot90(plates.random_plate(random).image, random.choice([1, 3])))
            picture = views.as_found(random, plate, quad_of(frame_of(plate).grown(random.uniform(1, 2), 1)))
        else:
            if scene.plates is None:
                # Its plates could be anywhere, but none is as large as the whole scene.
                box = frame_of(backdrop)
            else:
                backdrop = backdrop.copy()
                for quad in scene.plates:
                    cv2.fillConvexPoly(backdrop, grow(quad, (1.1, 1.2)).astype(np.int32), cv2.mean(backdrop))
                box = views.somewhere(random, backdrop)
            picture = views.as_found(random, backdrop, quad_of(box))
        return views.photographed(random, picture, gently=True)

    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        frames, verdicts, printing = outputs
        symbols, verdict = batch["symbols"], batch["verdict"]
        lengths = (symbols > 0).sum(1)
        counts = torch.full_like(lengths, frames.shape[1])
        surprise = F.ctc_loss(frames.log_softmax(2).transpose(0, 1), symbols, counts, lengths, reduction="none")
        numbers = verdict == Verdict.PLATE
        # Text that is there but no plate's is left to the verdict: unlearning it would cost real reads.
        loss = (HOPELESS * (surprise / HOPELESS).log1p() * numbers).mean() / 4 + F.cross_entropy(verdicts, verdict) / 2

        # Where a text is read rightly, the frame at which each character starts is known.
        spelt, starts = _best_paths(frames)
        read = numbers & (spelt == symbols).all(1)
        logits = printing.gather(1, starts[..., None].expand(-1, -1, printing.shape[2]))
        gap, form = batch["printing"].masked_fill(~read[:, None, None], FREE).unbind(2)
        told = gap != FREE
        gap_loss = (
            F.binary_cross_entropy_with_logits(logits[..., 0], (gap == 1).float(), reduction="none") * told
        ).sum()
        form_loss = F.cross_entropy(logits[..., 1:].transpose(1, 2), form, ignore_index=FREE, reduction="sum")
        return {
            "loss": loss + (gap_loss / 8 + form_loss / 3) / len(frames),
            "read": read.sum() / numbers.sum().clamp(min=1),
            "verdict": (verdicts.argmax(1) == verdict).float().mean(),
            "gaps": (((logits[..., 0] > 0) == gap) & told).sum() / told.sum().clamp(min=1),
        }

    def imitation(self, outputs: tuple[Tensor, ...], taught: tuple[Tensor, ...], batch: Batch) -> Tensor:
        """On Latin plates only, since a teacher may know no other script."""
        own, theirs = (F.log_softmax(each[0][batch["latin"]] / SOFTENING, 2) for each in (outputs, taught))
        return F.kl_div(own, theirs, reduction="sum", log_target=True) * SOFTENING / 4 / len(outputs[0])

    @staticmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        same_text = (_best_paths(expected[0])[0] == _best_paths(found[0])[0]).all(1)
        verdict = expected[1].argmax(1)
        alike: Tensor = (verdict == found[1].argmax(1)) & (same_text | (verdict != Verdict.PLATE))
        return alike


def _known_printing(crop: Crop) -> list[tuple[int, int]]:
    """What a real crop's region tells of its gaps and forms."""
    text, region = crop.text or "", crop.region or ""
    accentable = "".join(letters for _, letters in ACCENTS.values()) if crop.region in REGIONS_WITH_ACCENTS else ""
    digits = OWN_DIGITS.get(region, Form.PLAIN if region else FREE)
    starts = {group.start() for group in re.finditer(GROUPS[region], text)} - {0} if region in GROUPS else None
    return [
        (FREE if starts is None else at in starts, digits if c.isdigit() else FREE if c in accentable else Form.PLAIN)
        for at, c in enumerate(text)
    ]


def _best_paths(frames: Tensor) -> tuple[Tensor, Tensor]:
    """The symbols that the likeliest frames spell, padded with 0, and the frame at which each starts."""
    path = frames.argmax(2)
    path = path * (path != F.pad(path, (1, -1)))
    starts = (path == 0).to(torch.uint8).argsort(dim=1, stable=True)[:, :LONGEST_TEXT]
    return path.gather(1, starts), starts
