"""The two published methods."""

import cv2
import engines
import numpy as np
import pytest
import testsets

import platewise
from platewise import Box
from platewise.synthetic.lettering import filled, line, stamp
from platewise.synthetic.plates import PLAIN_TYPEFACE
from platewise.synthetic.scenes import car, park, street, street_with_car
from platewise.vision.corners import CornerFinder
from platewise.vision.models import SHIPPED
from platewise.vision.published import characters
from platewise.vision.published.edges import snapped
from platewise.vision.published.mser import Mser
from platewise.vision.published.multicnn import MultiCnn
from platewise.vision.published.placing import Window, on_a_car, symmetry

ENGINES = ("mser", "multicnn")
real = pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_reads_a_car_without_the_corner_finder(engine, monkeypatch):
    monkeypatch.delattr(CornerFinder, "find")
    frame, box = street_with_car("KT58 WXB", 800, 600)
    (plate,) = platewise.Recognizer(engine).read(frame).plates
    assert plate.text == "KT58WXB" and plate.box.iou(box) > 0.5 and plate.vehicle


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_finds_nothing_where_nothing_is(engine):
    recognizer = platewise.Recognizer(engine)
    for frame in (street(), np.zeros((1, 1), np.uint8), np.zeros((3, 9000), np.uint8), np.zeros((9000, 3), np.uint8)):
        assert recognizer.read(frame).plates == ()


@pytest.mark.parametrize(
    ("engine", "stages"),
    [("mser", ["vehicles", "characters", "rows", "words", "refinement"]), ("multicnn", ["cars", "plates", "digits"])],
)
def test_explain_shows_an_engines_own_stages(cli, photo, tmp_path, engine, stages):
    cli("read", "car.jpg", "--engine", engine, "--explain", "why")
    written = [file.stem[2:] for file in sorted((tmp_path / "why/car.jpg").glob("*.jpg"))]
    assert written == [*stages, "candidates", "reading", "result"]


def test_characters_of_like_height_on_one_line_make_a_row():
    row = [(100 + 14 * step, 200, 110 + 14 * step, 220) for step in range(6)]
    strays = [(186, 190, 196, 235), (114, 240, 124, 260), (300, 200, 310, 220)]
    assert characters.rows(np.array(row + strays, np.float32), (440, 350)) == [Box(100, 200, 180, 220)]
    assert characters.widest([Box(100, 200, 160, 220), Box(100, 200, 180, 220)]) == [Box(100, 200, 180, 220)]


def test_edge_projection_finds_a_panels_sides():
    frame = np.full((200, 300, 3), 40, np.uint8)
    frame[80:130, 100:200] = 230
    assert snapped(frame, Box(106, 86, 208, 127), (0.08, 0.15)) == pytest.approx((100, 80, 200, 130), abs=1.5)


def plates_found(engine, frame, box):
    return [plate.box.iou(box) > 0.5 for plate in platewise.Recognizer(engine).read(frame).plates]


def inside(frame, box):
    return frame[round(box.y1) : round(box.y2), round(box.x1) : round(box.x2)]


def test_mser_finds_a_pale_plate_on_a_white_car():
    frame = street(800, 600)
    box = park(frame, car("KT58 WXB", (250, 250, 250)), (400, 340), 440)
    plate = inside(frame, box.grown(1.3, 1.6))
    plate[:] = 225 + plate * 0.025
    assert [plate.text for plate in platewise.Recognizer("mser").read(frame).plates] == ["KT58WXB"]


def test_mser_finds_a_dim_plate_in_haze():
    frame, box = street_with_car("KT58 WXB", 800, 600)
    inside(frame, box)[:] //= 6
    assert plates_found("mser", (frame * 0.14 + 110).astype(np.uint8), box) == [True]


def test_mser_takes_the_plate_and_not_the_sticker_beside_it():
    frame, box = street_with_car("KT58 WXB", 800, 600)
    sticker = filled(36, 90, (240, 240, 240))
    for words, top in (("SAVE THE", 0.08), ("WHALES", 0.52)):
        stamp(sticker, line(words, PLAIN_TYPEFACE, 4), (0.06, top, 0.94, top + 0.42), (130, 40, 10))
    left, top = round(box.x2) + 14, round(box.y1)
    frame[top : top + 36, left : left + 90] = sticker
    inside(frame, box)[:] = cv2.GaussianBlur(inside(frame, box), (0, 0), 1.5)
    assert plates_found("mser", frame, box) == [True]


@pytest.mark.parametrize("toned", [lambda plate: plate // 6, lambda plate: 60 - plate // 5], ids=["dark", "reversed"])
def test_multicnn_finds_a_small_plate_that_is_not_light(toned):
    frame = street(360, 240)
    box = park(frame, car("KT58 WXB"), (170, 130), 105)
    inside(frame, box)[:] = toned(inside(frame, box))
    assert box.width < 36 and plates_found("multicnn", cv2.GaussianBlur(frame, (0, 0), 0.8), box) == [True]


def test_a_window_is_likelier_a_plate_where_a_car_would_carry_one():
    grey, windows = np.zeros((240, 360), np.uint8), np.array([[180, 120, 160, 1.0], [60, 40, 160, -6.0]])
    carried, in_a_tree = (
        on_a_car(grey, Window(Box(x, y, x + 28, y + 14), 1), windows) for x, y in ((166, 130), (46, 50))
    )
    assert carried.confidence > 0.8 and in_a_tree.confidence < 0.3 and carried.car == (100, 60, 260, 180)


def test_a_car_is_symmetric_about_its_plate_and_not_about_a_lamp():
    frame, box = street_with_car("KT58 WXB", 800, 600)
    lamp = box._replace(x1=box.x1 + 120, x2=box.x2 + 120)
    assert symmetry(frame[..., 1], box) > 0.8 and symmetry(frame[..., 1], lamp) < 0.4


@real
def test_mser_on_caltech():
    at = engines.Measured(Mser(SHIPPED), testsets.photos("caltech-1999")).at
    assert at[0.5].found >= 125 and at[0.5].false_alarms <= 2 and at[0.7].found >= 120


@real
@pytest.mark.parametrize(
    ("name", "every", "found", "false_alarms"), [("caltech-1999", 1, 121, 4), ("caltech-2001", 3, 152, 4)]
)
def test_multicnn_on_caltech(name, every, found, false_alarms):
    """caltech-2001 is frames of video, so its neighbours are much alike."""
    at = engines.Measured(MultiCnn(SHIPPED), testsets.photos(name)[::every]).at
    assert at[0.3].found >= found and at[0.3].false_alarms <= false_alarms
