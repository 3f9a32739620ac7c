"""Where the cascade looks, with a detector that knows the scene and no networks."""

from types import SimpleNamespace

import numpy as np

from platewise import Box, Vehicle
from platewise.geometry import frame_of, quad_of
from platewise.vision.cascade import Cascade
from platewise.vision.detector import Detection, View, cut_by
from platewise.vision.engine import Trace

HD, UHD = (1280, 720), (3840, 2160)


class FakeDetector:
    """Sees a plate from 12 of its own pixels wide, and a vehicle from 24. A lamp passes for a plate while tiny."""

    def __init__(self, plates, vehicles, lamps):
        self.plates, self.vehicles, self.lamps = plates, vehicles, lamps

    def view(self, frame, window, scale, with_vehicles=True):
        boxes = [box for box in self.plates if box.width * scale >= 12]
        boxes += [box for box in self.lamps if box.width * scale < 16]
        shown = [box for box in boxes if box.share_in(window) > 0.5]
        plates = [Detection(box.clipped(window), 0.9, scale, cut_by(window, box, frame_of(frame))) for box in shown]
        vehicles = [box for box in self.vehicles if box.width * scale >= 24 and box.share_in(window) > 0.5]
        return View(window, plates, [Vehicle(box, "car", 0.9) for box in vehicles if with_vehicles])


def search(size, plates=(), vehicles=(), lamps=(), thorough=False):
    corners = SimpleNamespace(find=lambda frame, box, score: quad_of(box))
    frame, trace = np.broadcast_to(np.uint8(0), (*size[::-1], 3)), Trace()
    candidates, _ = Cascade(FakeDetector(plates, vehicles, lamps), corners).locate(frame, trace, thorough)
    return sorted(candidate.box for candidate in candidates), trace


def at(x, y, width, height):
    return Box(x, y, x + width, y + height)


def test_a_clear_plate_costs_one_survey_and_no_look():
    plate = at(580, 450, 120, 30)
    found, trace = search(HD, [plate], [at(400, 200, 480, 400)])
    assert found == [plate] and len(trace.surveys) == 1 and not trace.looks


def test_a_plate_needs_no_vehicle():
    assert search(HD, [plate := at(580, 450, 120, 30)])[0] == [plate]


def test_a_plate_too_small_for_the_survey_is_found_by_a_look_at_its_vehicle():
    plate, vehicle = at(2100, 1150, 48, 12), at(2000, 1000, 260, 220)
    found, trace = search(UHD, [plate], [vehicle])
    assert found == [plate] and not any(view.detections for view in trace.surveys)
    assert vehicle.share_in(trace.looks[0].window) == 1


def test_a_large_frame_with_no_plate_is_surveyed_again_finer():
    found, trace = search(UHD, [plate := at(2100, 1150, 70, 18)])
    assert found == [plate] and len(trace.surveys) > 1 and not trace.surveys[0].detections


def test_a_closer_look_rules_out_a_lamp_and_says_so():
    found, trace = search(HD, lamps=[lamp := at(300, 300, 40, 12)])
    assert not found and [(each.box, each.reason) for each in trace.decisions] == [
        (lamp, "a closer look found no plate there")
    ]


def test_no_plate_of_a_crowd_is_dropped():
    places = [(40 + 380 * column, 60 + 350 * row) for column in range(10) for row in range(6)]
    plates = [at(x + 120, y + 170, 60, 15) for x, y in places]
    assert search(UHD, plates, [at(x, y, 300, 250) for x, y in places])[0] == sorted(plates)


def test_a_thorough_search_finds_what_the_usual_one_passes_over():
    near, far = at(1500, 1500, 300, 70), at(3000, 400, 40, 10)
    assert search(UHD, [near, far])[0] == [near]
    assert search(UHD, [near, far], thorough=True)[0] == [near, far]


def test_a_thorough_search_finds_a_small_plate_beside_an_advert():
    advert, plate = at(2020, 1020, 150, 40), at(2100, 1150, 26, 8)
    assert search(UHD, [advert, plate], [at(2000, 1000, 200, 180)], thorough=True)[0] == [advert, plate]
