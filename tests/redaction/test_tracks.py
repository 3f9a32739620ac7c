"""Tracks and covers, from finds that are made up."""

import numpy as np
import pytest

from platewise import Box
from platewise.geometry import bounds, quad_of
from platewise.media.painting import painted
from platewise.redaction.changes import Changes
from platewise.redaction.covers import Painter
from platewise.redaction.finding import Find
from platewise.redaction.judging import bare_vehicles, judged
from platewise.redaction.outlines import share_under
from platewise.redaction.places import Kind, Place, Places, Plan
from platewise.redaction.report import BARE_VEHICLE, LOST_PLATE
from platewise.redaction.tracks import Linker

SIZE = (1280, 720)


def plate(box, confidence=0.9, text=None):
    return Find(Kind.PLATE, quad_of(box), confidence, text)


def moving(number):
    return Box(100 + 15 * number, 300, 180 + 15 * number, 320)


def follow(count, finds, keep=(), light=lambda number: 50 + number % 2 * 5):
    """Ten frames a second. `light` is each frame's grey level: by default the picture is never still.

    A frame whose finds are None is not searched.
    """
    changes, linker = Changes(SIZE), Linker(frozenset(keep), 10)
    for number in range(count):
        changes.add(number / 10, np.full((180, 320), light(number), np.uint8))
    for number in range(count):
        if number in changes.cuts:
            linker.cut()
        if finds(number) is not None:
            linker.add(number, number / 10, finds(number))
        elif finds(number + 1) is not None:
            linker.rest(number, number / 10)
    tracks = linker.tracks()
    places = judged([track for track in tracks if track.kind is not Kind.VEHICLE], changes)
    return places + list(bare_vehicles([track for track in tracks if track.kind is Kind.VEHICLE], places, changes))


def hidden(places, box, count):
    """The frames in which all that shows of `box(frame)` is covered."""
    covers = Places([place for place in places if place.covered])
    shown = (quad_of(box(number).clipped(Box(0, 0, *SIZE))) for number in range(count))
    return [n for n, quad in enumerate(shown) if share_under(quad, [each.at(n) for each in covers.at(n)]) == 1]


def record(places):
    return Plan(SIZE, places, False).record(None, None)


def test_a_gap_is_filled_and_a_track_runs_on_both_ways():
    places = follow(60, lambda n: [plate(moving(n))] if 15 <= n < 22 or 30 <= n < 40 else [])
    assert set(range(6, 49)) <= set(hidden(places, moving, 60)) <= set(range(5, 50))
    assert record(places).plates == 1
    assert [(doubt.reason, doubt.start, doubt.end) for doubt in record(places).unsure] == [(LOST_PLATE, 2.1, 3.0)]


@pytest.mark.parametrize(
    ("confidence", "frames", "covered"),
    [(0.5, 1, False), (0.4, 3, True), (0.2, 15, False), (0.4, 15, True), (1.0, 1, True)],
)
def test_a_flicker_or_a_lasting_weak_find_is_no_plate(confidence, frames, covered):
    places = follow(30, lambda n: [plate(moving(0), confidence)] if 10 <= n < 10 + frames else [])
    assert (10 in hidden(places, lambda _: moving(0), 30)) == covered


@pytest.mark.parametrize(
    ("box", "confidence", "covered"),
    [(Box(0, 0, 12, 4), 0.6, None), (Box(0, 0, 12, 4), 0.8, True), (Box(0, 0, 900, 300), 0.4, False),
     (Box(0, 0, 900, 300), 0.6, True)],
)  # fmt: skip
def test_a_speck_and_a_large_sign_need_higher_scores(box, confidence, covered):
    places = follow(20, lambda _: [plate(box, confidence)])
    assert [place.covered for place in places] == [covered] * (covered is not None)


def test_a_lamp_that_was_found_first_does_not_lead_the_cover_astray():
    places = follow(30, lambda n: [plate(moving(n))] if n > 10 else [plate(Box(250, 350, 330, 370), 0.2)] * (n == 10))
    assert set(range(2, 30)) <= set(hidden(places, moving, 30))


@pytest.mark.parametrize(("bright", "last"), [(range(20, 40), 19), (range(20, 21), 29)], ids=["cut", "flash"])
def test_a_cover_ends_at_a_cut_but_not_at_a_flash(bright, last):
    places = follow(40, lambda n: [plate(moving(n))] * (n < 20), light=lambda n: 150 if n in bright else 50)
    assert places[0].frames[-1] in (last - 1, last)


def test_a_plate_wholly_in_view_gets_no_bar_to_the_edge():
    (place,) = follow(60, lambda n: [plate(Box(40, 300, 120, 320))] * (20 <= n < 40))
    assert place.reach.x1 > 25 and place.reach.area < 2.5 * 80 * 20


def test_a_small_find_whose_size_wavers_gets_no_bar_down_its_lane():
    def nearing(number):
        return Box(600, 100 + 30 * number, 630, 108 + 30 * number).grown(*[1.5 if number > 9 else 1] * 2)

    (place,) = follow(30, lambda n: [plate(nearing(n))] * (8 <= n < 12))
    assert max(bounds(quad).height for quad in place.quads) < 100


def test_a_plate_that_waits_half_out_of_the_frame_stays_covered():
    def leaving(number):
        left = max(260 - 15 * number, -40)
        return Box(left, 300, left + 80, 320)

    places = follow(120, lambda n: [plate(leaving(n))] * (leaving(n).x1 >= 0), light=lambda n: 50 + min(n, 20) % 2 * 5)
    assert hidden(places, leaving, 120) == [*range(120)]


@pytest.mark.parametrize("blurred", [(), (12, 13)])
def test_a_plate_that_stands_and_then_sets_off_is_covered_in_the_frames_that_were_not_searched(blurred):
    def lurching(number):
        return moving(3 * max(number - 11, 0))

    places = follow(20, lambda n: None if n < 12 and n % 3 else [plate(lurching(n))] * (n not in blurred))
    assert set(range(12)) <= set(hidden(places, lurching, 20))


def test_a_cover_is_steadier_than_the_corners_that_were_found():
    jitter = np.random.default_rng(0).normal(0, 1.5, (40, 4))
    (place,) = follow(40, lambda n: [plate(np.add(moving(n), jitter[n]))])
    widths = [bounds(place.at(number)).width for number in range(40)]
    assert np.diff(widths).std() < 0.7 * np.diff(jitter[:, 2] - jitter[:, 0]).std()


def test_a_kept_plate_is_open_only_between_sure_reads():
    places = follow(60, lambda n: [plate(moving(n), 1.0, "AB12" if 20 <= n <= 40 else None)], keep=["AB12"])
    assert hidden(places, moving, 60) == [*range(20), *range(41, 60)] and record(places).kept == 1


def test_misreads_do_not_open_another_cars_plate():
    places = follow(30, lambda n: [plate(moving(n), 1.0, "AB12" if n in (9, 10) else "AB13")], keep=["AB12"])
    assert hidden(places, moving, 30) == [*range(30)] and (record(places).plates, record(places).kept) == (1, 0)


@pytest.mark.parametrize("with_plate", [False, True])
def test_a_vehicle_that_never_shows_a_plate_is_listed_once(with_plate):
    def finds(number):
        vehicle = Find(Kind.VEHICLE, quad_of(moving(number).sized(300, 200)), 0.8)
        return [vehicle] + [plate(moving(number))] * (with_plate and number < 15)

    assert [doubt.reason for doubt in record(follow(40, finds)).unsure] == [BARE_VEHICLE] * (not with_plate)


TILTED = np.float32([[100, 100], [200, 130], [200, 160], [100, 130]])


def covered(picture, painter=None, number=0):
    painter = painter or Painter([Place.in_photo(Kind.PLATE, TILTED)], (300, 300), "blank")
    return painted(picture, painter.patches(lambda: picture, (300, 300), number, number / 25))


def test_a_cover_follows_its_quad_and_tells_nothing_of_what_it_hides():
    random = np.random.default_rng(0)
    picture = random.integers(0, 200, (300, 300, 3), np.uint8)
    inside = (covered(np.full_like(picture, 255)) < 226).all(2)
    other = np.where(inside[..., None], 255 - picture, picture)
    assert inside.sum() >= 100 * 30 and np.array_equal(covered(picture), covered(other))
    assert np.array_equal(covered(picture)[100:115, 185:200], picture[100:115, 185:200])


def test_a_cover_takes_the_scenes_light_slowly_and_has_a_soft_edge():
    dim, bright = (np.tile(np.uint8([0, 0, level]), (300, 100))[..., None].repeat(3, 2) for level in (60, 200))
    assert covered(dim)[130, 150, 0] == 60 and covered(bright)[130, 150, 0] == 200
    assert len(set(covered(bright)[138:156, 150, 0])) > 3
    painter = Painter([Place(Kind.PLATE, np.int32([0, 9]), np.stack([TILTED] * 2))], (300, 300), "blank")
    levels = [int(covered((dim, bright)[number % 2], painter, number)[130, 150, 0]) for number in range(10)]
    assert np.abs(np.diff(levels)).max() < 10
