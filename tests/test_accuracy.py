"""Floors on the real test sets, with default settings."""

import functools

import accuracy
import pytest
import testsets

pytestmark = pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
measure = functools.cache(accuracy.measure)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("openalpr", 192), ("far", 190), ("tilted", 190), ("crowded", 162), ("close-up", 193), ("blurred", 118),
     ("india", 93), ("vietnam-motorbike", 142), ("us-crops", 260), ("us-crops --crop", 265)],
)  # fmt: skip
def test_plates_read(name, floor):
    assert measure(name).read >= floor


@pytest.mark.parametrize(("name", "floor"), [("caltech-1999", 125), ("caltech-2001", 462), ("romania-dashcam", 61)])
def test_plates_found(name, floor):
    assert measure(name).loose.found >= floor


def test_few_plates_get_a_wrong_text():
    assert measure("openalpr").wrong <= 10


def test_signs_are_not_read_as_plates():
    total = measure("no-plates")
    assert total.images == 91 and not total.failures and total.false_alarms_with_text <= 2
