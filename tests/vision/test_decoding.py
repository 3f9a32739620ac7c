import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewise import UsageError
from platewise.vision import ctc
from platewise.vision.regions import Region
from platewise.vision.shapes import ALPHABET


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.3, 1, 4])] * 3).filter(any), min_size=1, max_size=4))
def test_beam_search_sums_the_same_paths_as_brute_force(rows):
    frames = np.array(rows) / np.sum(rows, 1, keepdims=True)
    exact = Counter()
    for path in itertools.product(range(3), repeat=len(rows)):
        text = "".join(ALPHABET[symbol - 1] for symbol, _ in itertools.groupby(path) if symbol)
        exact[text] += math.prod(frames[row, symbol] for row, symbol in enumerate(path))
    found = ctc.decode(frames, ALPHABET)
    for text, chance in exact.items():
        assert found.get(text, 0) == pytest.approx(chance, abs=0.025)


def test_o_and_zero_count_as_one_text():
    assert ctc.ranked({"B0X": 0.25, "B8X": 0.4, "BOX": 0.35}) == [("BOX", 0.6), ("B8X", 0.4)]


def test_doubt_falls_on_the_disputed_character():
    assert ctc.character_confidences([("AB8C", 0.6), ("ABBC", 0.3), ("B8C", 0.1)]) == pytest.approx((0.9, 1, 0.7, 1))


def test_a_region_settles_look_alikes_and_leaves_a_clear_vanity_plate():
    def best(texts):
        return ctc.ranked(Region("GB").weigh(texts))[0][0]

    assert best({"AB1O0XY": 0.99}) == "AB10OXY"
    assert best({"ABI2CDE": 0.7, "AB12CDE": 0.3}) == "AB12CDE"
    assert best({"ABI2CDE": 0.97, "AB12CDE": 0.02}) == "AB12CDE"
    assert best({"MISSION": 0.98, "MI55ION": 0.01}) == "MISSION"
    assert Region("gb").weigh({"AB12CDE": 0.2}) == pytest.approx({"AB12CDE": 0.2})


@pytest.mark.parametrize(
    ("code", "seen", "meant"),
    [("kr", "1221234", "12가1234"), ("cn", "苏A1234", "苏A12345"), ("vn", "51611234", "51G11234")],
)
def test_a_region_in_asia_favours_its_own_formats(code, seen, meant):
    assert ctc.ranked(Region(code).weigh({seen: 0.7, meant: 0.2}))[0][0] == meant


@given(
    st.dictionaries(st.text("AO0I1苏", min_size=6, max_size=7), st.floats(0.001, 0.2), max_size=5),
    st.sampled_from(["us", "cn"]),
)
def test_a_region_only_moves_probability(texts, code):
    weighed = Region(code).weigh(texts)
    assert sum(weighed.values()) == pytest.approx(sum(texts.values()))
    assert set(map(ctc.comparable, weighed)) == set(map(ctc.comparable, texts))


@pytest.mark.parametrize(
    ("region", "read", "meant"),
    [("us", "123ABC0", "123ABC0"), ("us", "123ABC1", "123ABC1"), ("us", "7ABC1O3", "7ABC103"),
     ("cn", "苏AG1234O", "苏AG12340"), ("cn", "沪A12345B", "沪A12345B"), ("nl", "AB123O", "AB123O"),
     ("nl", "AB1O34", "AB1034"), ("nl", "V12BBB", "V12BBB"), ("nl", "1O2AB1", "102AB1"), ("de", "BN0762", "BNO762"),
     ("de", "MAB12E", "MAB12E"), ("kz", "2O1VCZO3", "201VCZ03"), ("id", "B9140B0D", "B9140BOD"),
     ("hr", "ZG12O4AB", "ZG1204AB"), ("eg", "538طمع", "538طمع"), ("ir", "31م81313", "31م81313"),
     ("tn", "1O6TU2131", "106TU2131"), ("gb, nl", "1O2AB1", "102AB1"), (["nl", "GB"], "AB1O0XY", "AB10OXY"),
     ("nl", "AB10OXY", None)],
)  # fmt: skip
def test_a_regions_series_fit_its_formats(region, read, meant):
    assert Region(region).fitted(read) == meant


def test_a_californian_plate_keeps_its_last_digit():
    assert ctc.ranked(Region("us").weigh({"123ABC1": 0.9, "123ABCI": 0.1}))[0][0] == "123ABC1"


@pytest.mark.parametrize("written", ["", "@{3,1}", "[]", "#{1,9}" * 5, "@(2)", "É##", 7])
def test_what_is_no_format_is_refused(tmp_path, written):
    (tmp_path / "own.toml").write_text(f"formats = [{written!r}]")
    with pytest.raises(UsageError, match="no format"):
        Region(tmp_path / "own.toml")


def test_a_user_can_give_formats_of_their_own(tmp_path):
    file = tmp_path / "fleet.toml"
    file.write_text('formats = ["F-@##"]', "utf-8-sig")
    assert list(Region(file).weigh({"F0O1": 1.0})) == ["FO01"]
    file.write_text('formats = ["F-@##"]\nfavour = 99')
    assert Region(file).weigh({"FA12": 0.5, "FA1Z": 0.5})["FA12"] == pytest.approx(0.99)
    file.write_text('formats = ["[a-z]+"]')
    with pytest.raises(UsageError, match="no format"):
        Region(file)
    with pytest.raises(UsageError, match="use one of us, gb"):
        Region("atlantis")
