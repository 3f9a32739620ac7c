import pytest

from platewise.patterns import fits, pattern


@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("?B12*", "AB12CDE", True), ("?B12*", "AB12", True), ("?B12*", "B12CDE", False), ("?B12*", "XAB12", False),
        ("b-12 c", "AB12CDE", True), ("*cde", "AB12CDE", True), ("AB??", "AB1", False), ("ao1*", "A01", True),
        ("a01", "AO1", True), ("tü *", "TUGG704", True), ("*", "", True), ("[A-Z]%_", "B", False),
        ("\uff1fA1\uff0a", "苏A12345", True), ("ع م ? 53?8", "5388طمع", True), ("53*ع", "5388طمع", True),
    ],
)  # fmt: skip
def test_a_pattern_fits_what_a_person_means(typed, text, expected):
    assert fits(text, pattern(typed)) is expected
