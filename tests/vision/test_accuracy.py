"""Floors on the real test sets, with default settings."""

import functools
from importlib.util import find_spec

import accuracy
import pytest
import testsets

pytestmark = pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
measure = functools.cache(accuracy.measure)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("openalpr", 192), ("far", 192), ("tilted", 191), ("crowded", 167), ("close-up", 195), ("blurred", 159),
     ("india", 91), ("vietnam-motorbike", 139), ("us-crops", 255), ("us-crops --crop", 258)],
)  # fmt: skip
def test_plates_read(name, floor):
    assert measure(name).read >= floor


@pytest.mark.parametrize(("name", "floor"), [("caltech-1999", 125), ("caltech-2001", 470), ("romania-dashcam", 61)])
def test_plates_found(name, floor):
    assert measure(name).loose.found >= floor


@pytest.mark.parametrize(
    ("name", "floor"),
    [("kazakhstan-crops", 196), ("kazakhstan-small-crops", 156), ("indonesia-crops", 169), ("china-crops", 190),
     ("egypt-crops", 79), ("iran-crops", 132), ("tunisia-crops", 82), ("croatia-lorries", 42), ("us-monochrome", 41)],
)  # fmt: skip
def test_plates_of_other_countries_read(name, floor):
    assert measure(f"dev/{name}").read >= floor


def test_japanese_plates_get_no_text():
    total = measure("dev/japan-crops")
    assert total.images == 75 and total.texts_without_label <= 2


def test_few_plates_get_a_wrong_text():
    assert measure("openalpr").wrong <= 10


def test_most_reads_are_sure_and_few_sure_ones_are_wrong():
    totals = [measure(name) for name in ("openalpr", "india", "vietnam-motorbike", "us-crops")]
    assert totals[0].sure >= 168 and sum(t.sure_and_wrong for t in totals) <= 0.015 * sum(t.sure for t in totals)


def test_signs_are_not_read_as_plates():
    total = measure("no-plates")
    assert total.images == 91 and not total.failures and total.false_alarms_with_text <= 1


@pytest.mark.skipif(not find_spec("pyarrow"), reason="needs the 'train' extra")
@pytest.mark.parametrize(("source", "floor"), [("cn-lyl8213", 830), ("kr-cvlab", 22)])
def test_chinese_and_korean_plates_read(source, floor):
    import regions

    assert regions.crops_read(source)[0] >= floor
