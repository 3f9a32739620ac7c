"""Plates as people type them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise.text import groups, plain


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("tü-gg 704", "TUGG704"),
        ("Nº 12", "NO12"),
        ("ČK 123-ŠŽ", "CK123SZ"),
        ("苏\uff21·\uff11\uff12345", "苏A12345"),
        ("12\u1100\u1161 3456", "12가3456"),
        ("117 تونس 3989", "117TU3989"),
        ("\u06f8\u06f1 \u06cc \u06f6\u06f3\u06f8 \u0627\u06ccر\u0627ن \u06f1\u06f3", "81ي63813"),
        ("\u0663\u0669\u0664\u0665 جبط", "3945جبط"),
        ("ط ب ج 3945", "3945جبط"),
        ("أ \u0647\u0640 \u0649 12", "12ي\u0647\u0627"),
    ],
)
def test_any_typed_form_gives_the_text(typed, text):
    assert plain(typed) == text


def test_gaps_of_any_kind_part_the_groups():
    assert groups(" B-NO  762.") == ["B", "NO", "762"]


@given(st.text("aZ09üÅ -.苏가\u0663\u06f4", max_size=12))
def test_a_plain_text_stays_as_it_is(typed):
    assert plain(plain(typed)) == plain(typed)
