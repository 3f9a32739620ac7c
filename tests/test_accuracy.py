"""Floors on the real test sets, with default settings."""

import functools

import accuracy
import pytest
import testsets

pytestmark = pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
measure = functools.cache(accuracy.measure)


@pytest.mark.parametrize(
    ("name", "floor"),
    [("openalpr", 188), ("far", 185), ("tilted", 188), ("crowded", 155)],
)
def test_plates_read(name, floor):
    assert measure(name).read >= floor


@pytest.mark.parametrize(("name", "floor"), [("caltech-1999", 125)])
def test_plates_found(name, floor):
    assert measure(name).loose.found >= floor


def test_few_plates_get_a_wrong_text():
    assert measure("openalpr").wrong <= 10


def test_signs_are_not_read_as_plates():
    total = measure("no-plates")
    assert total.images == 91 and not total.failures and total.false_alarms_with_text <= 2
