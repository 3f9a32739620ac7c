"""The decisions, with the shipped scores and made-up readings."""

import json
import shutil

import numpy as np
import pytest
from builders import reading

import platewise
from platewise import Box, Vehicle
from platewise.vision.engine import Trace
from platewise.vision.evidence import Evidence, carrier
from platewise.vision.models import SHIPPED
from platewise.vision.scores import FILE, load_scores
from platewise.vision.shapes import Verdict
from platewise.vision.verify import AGAINST, READING, WATCHING, Find, best_first, verify

FRAME, SCORES = np.zeros((480, 640, 3), np.uint8), load_scores(SHIPPED)
CAR = Vehicle(Box(0, 0, 400, 300), "car", 0.9)


def decide(read, detection=0.85, vehicles=(CAR,), thresholds=READING):
    return verify(FRAME, [Find(read, detection)], vehicles, SCORES, thresholds)[0]


def looking_like(verdict):
    return np.eye(len(Verdict))[verdict] * 0.999 + 0.001 / len(Verdict)


def test_a_clear_text_on_a_car_is_sure_even_if_the_detector_is_not():
    assert decide(reading(("AB12CDE", 0.998)), 0.5).plate.confidence > 0.9


def test_an_unlikely_text_is_withheld_but_the_plate_is_kept():
    found = decide(reading(("ABC123", 0.08), ("A8C123", 0.05))).plate
    assert (found.text, found.confidence, found.alternatives) == (None, 0, ())


def test_watching_takes_texts_that_reading_withholds():
    readings = [reading(("AB12CDE", chance)) for chance in np.linspace(0.02, 0.9, 60)]
    given = [
        sum(bool(decide(each, thresholds=thresholds).plate.text) for each in readings)
        for thresholds in (READING, WATCHING)
    ]
    assert 0 < given[0] < given[1] < 60


def test_alternatives_stay_behind_the_text_and_the_probabilities_sum_to_one_at_most():
    for chance in (0.5, 0.7, 0.95):
        plate = decide(reading(("AB12CDE", chance), ("A812CDE", 0.98 - chance))).plate
        (other,) = plate.alternatives
        assert other.confidence <= plate.confidence and other.confidence + plate.confidence <= 1
        assert plate.character_confidences[1] == pytest.approx(plate.confidence)


def test_a_plate_that_runs_out_of_the_frame_is_not_sure_unless_it_is_a_close_up():
    cut, close_up = (decide(reading(("BC1234", 0.99), box=box)) for box in ((-4, 100, 80, 125), (-4, 100, 640, 300)))
    assert cut.plate.confidence < 0.6 < 0.85 < close_up.plate.confidence


@pytest.mark.parametrize(
    ("verdict", "words"), [(Verdict.CLUTTER, "does not look like a plate"), (Verdict.PLACARD, "placard")]
)
def test_a_dropped_candidate_leaves_its_reason(verdict, words):
    trace = Trace()
    assert best_first([decide(reading(("SALE", 0.5), verdict=looking_like(verdict)), 0.62, [])], trace) == []
    assert words in trace.decisions[0].reason


def test_every_measure_has_a_plain_reason():
    assert set(AGAINST) == set(Evidence._fields)


def test_a_speck_is_a_plate_only_where_no_nearer_one_shows():
    speck, near = decide(reading(box=(9, 9, 29, 15)), 0.95, vehicles=[]), decide(reading(("ABC123", 0.9)))
    assert best_first([speck], Trace()) == [speck.plate] and best_first([speck, near], Trace()) == [near.plate]


def test_a_vehicle_speaks_for_a_faint_find_and_a_clearer_plate_on_it_against():
    car = Vehicle(Box(100, 100, 260, 230), "car", 0.9)
    faint, clear = Find(reading(box=(167, 170, 193, 183)), 0.5), Find(reading(box=(130, 200, 156, 213)), 0.9)
    alone, carried, outshone = (
        verify(FRAME, finds, vehicles, SCORES, READING)[0].score
        for finds, vehicles in (([faint], []), ([faint], [car]), ([faint, clear], [car]))
    )
    assert alone < 0.5 < carried and outshone < 0.5


def test_a_plate_belongs_to_the_car_and_not_the_bus_behind_it():
    bus, car = Vehicle(Box(0, 0, 600, 450), "bus", 0.9), Vehicle(Box(60, 30, 260, 170), "car", 0.8)
    assert carrier(Box(130, 120, 190, 135), [bus, car]) is car
    assert carrier(Box(610, 0, 640, 10), [bus, car]) is None


def test_a_folders_own_scores_decide_and_one_with_none_takes_the_packages(tmp_path, photo):
    folder = shutil.copytree(SHIPPED, tmp_path / "models", ignore=shutil.ignore_patterns("*.safetensors"))
    stored = json.loads((folder / FILE).read_text())
    stored["text"]["bias"] -= 20
    (folder / FILE).write_text(json.dumps(stored))
    assert [plate.text for plate in platewise.Recognizer(models=folder).read(photo).plates] == [None]
    (folder / FILE).unlink()
    assert platewise.Recognizer(models=folder).read(photo).plates[0].text == "KT58WXB"


@pytest.mark.parametrize(
    "curve", ['"detection": [[1, 0], [0, 1]]', '"luck": [[0], [0]]', '"detection": [[0], [NaN]]', ""]
)
def test_damaged_scores_are_refused(tmp_path, curve):
    (tmp_path / FILE).write_text(f'{{"plate": {{"bias": 0, {curve}}}, "text": {{"bias": 0, {curve}}}}}')
    with pytest.raises(platewise.ModelError, match="is damaged"):
        load_scores(tmp_path)
