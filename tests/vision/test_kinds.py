"""Kinds of plate that are easily misread, and things that are easily taken for plates.

Each is tested on renderings, which every clone has, and on photos where those are at hand.
"""

import json
import re
from functools import cache
from itertools import count, islice
from random import Random

import pytest
import testsets

import platewise
from platewise.geometry import quad_of
from platewise.synthetic import arabic, eastern, latin, placards, unread
from platewise.synthetic.freeform import freeform
from platewise.synthetic.overlays import paste
from platewise.synthetic.plates import plate_among
from platewise.synthetic.scenes import street_with_car
from platewise.text import comparable, groups, plain

FAULTS = testsets.TEST.parent / "faults"
SURE = 0.9
WEAK_KINDS = {"chinese-motorcycle": 0.8, "umlauts": 0.7}
"""The share of photos that must be right, where the model card lists the kind as a weakness. Elsewhere it is 0.9."""


@cache
def bare_car():
    return street_with_car("", 640, 480)


def on_a_car(thing):
    scene, place = bare_car()[0].copy(), bare_car()[1]
    shape = thing.shape[1] / thing.shape[0]
    paste(scene, thing, quad_of(place.sized(58 * shape**0.5, 58 / shape**0.5)))
    return scene


def drawn(layout, fits=lambda plate: True):
    return list(islice(filter(fits, (plate_among(Random(seed), {layout: 1}) for seed in count())), 20))


@pytest.mark.parametrize(
    ("layout", "fits"),
    [
        pytest.param(freeform, lambda plate: len(plate.text) > 2, id="no format"),
        pytest.param(latin.american, lambda plate: len(plate.text) <= 2, id="one or two characters"),
        pytest.param(latin.american, lambda plate: re.fullmatch(r"[A-Z]{2}\d{3,5}", plate.printed), id="stacked"),
        pytest.param(eastern.chinese, lambda plate: plate.image.shape[1] < 150, id="Chinese motorcycle"),
        pytest.param(arabic.egyptian, lambda plate: True, id="Egypt"),
        pytest.param(arabic.iranian, lambda plate: True, id="Iran"),
        pytest.param(arabic.maghrebi, lambda plate: True, id="Tunisia and Morocco"),
    ],
)
def test_rendered_plates_are_read(recognizer, layout, fits):
    plates = drawn(layout, fits)
    read = [recognizer.read(plate.image, crop=True).plates[0].text for plate in plates]
    assert sum(comparable(text or "") == comparable(plate.text) for text, plate in zip(read, plates, strict=True)) >= 13


@pytest.mark.parametrize("layout", [latin.long, arabic.egyptian, arabic.iranian], ids=lambda layout: layout.__name__)
def test_gaps_accents_and_own_digits_are_printed(recognizer, layout):
    plates = drawn(layout, lambda plate: not plate.printed.isascii())
    found = [recognizer.read(plate.image, crop=True).plates[0] for plate in plates]
    assert all(plain(each.printed or "") == (each.text or "") for each in found)
    assert sum(comparable(a.printed or "") == comparable(b.printed) for a, b in zip(found, plates, strict=True)) >= 10


@pytest.mark.parametrize(
    "draw",
    [placards.goods_panel, placards.placard]
    + [
        lambda random, layout=layout: plate_among(random, {layout: 1}).image
        for layout in (eastern.japanese, unread.thai)
    ],
    ids=["goods panel", "placard", "Japan", "Thailand"],
)
def test_what_is_no_whole_number_gets_no_text(recognizer, draw):
    found = [plate for seed in range(20) for plate in recognizer.read(on_a_car(draw(Random(seed)))).plates]
    assert sum(plate.text is not None for plate in found) <= 1 and all(plate.confidence < SURE for plate in found)


def is_right(label, plates):
    if sign := label.get("not_a_plate"):
        return not any(plate.text and plate.box.share_in(platewise.Box(*sign["box"])) > 0.5 for plate in plates)
    printed = [comparable(plate.printed) for plate in plates if plate.text]
    if "printed" in label:
        return groups(comparable(label["printed"]))[0] in [groups(each)[0] for each in printed] and any(
            plain(each) == comparable(plain(label["printed"])) for each in printed
        )
    return all(comparable(plate["text"]) in [each.replace(" ", "") for each in printed] for plate in label["plates"])


@pytest.mark.skipif(not FAULTS.exists(), reason="no test sets: see docs/benchmarks.md")
@pytest.mark.parametrize(
    "kind",
    ["adr-panel", "chinese-motorcycle", "dealer-placard", "german-district-gap", "large-province-name",
     "mirrored-photo", "one-or-two-characters", "sideways-photo", "stacked-letters", "umlauts"],
)  # fmt: skip
def test_photos_of_each_kind(recognizer, kind):
    labels = [json.loads(line) for line in (FAULTS / kind / "labels.jsonl").read_text("utf-8").splitlines()]
    found = [recognizer.read(FAULTS / kind / label["image"]).plates for label in labels]
    assert sum(map(is_right, labels, found)) >= WEAK_KINDS.get(kind, 0.9) * len(labels)
    for label, plates in zip(labels, found, strict=True):
        truths = {comparable(plain(plate["text"])) for plate in label["plates"]}
        boxes = [platewise.Box(*each["box"]) for each in (*label["plates"], label.get("not_a_plate")) if each]
        sure = [plate for plate in plates if plate.confidence >= SURE and any(plate.box.iou(b) > 0.3 for b in boxes)]
        assert {comparable(plate.text) for plate in sure} <= truths
