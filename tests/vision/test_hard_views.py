"""Plates that are smeared by motion, or lie at a slant."""

import math

import cv2
import numpy as np
import pytest

from platewise.geometry import frame_of, quad_of
from platewise.results import SURE
from platewise.synthetic.plates import plain_plate
from platewise.synthetic.scenes import street_with_car
from platewise.vision import reader, smear
from platewise.vision.corners import CornerFinder
from platewise.vision.models import SHIPPED, load_network

TEXTS = ["KT58WXB", "BN36HMD", "WM08RSE", "HD63NGC", "MV19EBH", "GU85DWN"]


def smeared(image, x, y):
    moves = (np.array([[1, 0, x * step], [0, 1, y * step]]) for step in np.linspace(-0.5, 0.5, 41))
    shifted = [cv2.warpAffine(image, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE) for move in moves]
    noisy = np.mean(shifted, 0) + np.random.default_rng(0).normal(0, 1, image.shape)
    return noisy.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("step", [(14, 0), (24, 0), (12, 12), (16, -9), (0, 15)])
def test_a_smear_is_measured_and_undone(step):
    plate = cv2.resize(plain_plate(TEXTS[0]).image, smear.FINE, interpolation=cv2.INTER_AREA)
    moved, quad = smeared(plate, *step), quad_of(frame_of(plate))
    found = np.array(smear.smear_of(moved, smear.FINE))
    assert min(math.dist(found, step), math.dist(-found, step)) < 2
    sharp, blurred = (cv2.resize(each, None, fx=0.5, fy=0.5) for each in (plate, moved))
    assert cv2.norm(smear.unsmeared(moved, quad), sharp) < 0.8 * cv2.norm(blurred, sharp)


def test_a_flat_picture_comes_out_as_it_went_in():
    flat = np.full((40, 120, 3), 90, np.uint8)
    assert abs(smear.unsmeared(flat, quad_of(frame_of(flat))) - 90.0).max() <= 1


def test_sharpening_reads_smeared_plates_but_is_never_sure(recognizer, monkeypatch):
    scenes = [street_with_car(text, 640, 480) for text in TEXTS]
    photos = [smeared(scene, 0.09 * box.width, 0) for scene, box in scenes]

    def right():
        read = zip(TEXTS, map(recognizer.read, photos), strict=True)
        return {text: plate.confidence for text, result in read for plate in result.plates if plate.text == text}

    sharpened = right()
    monkeypatch.setattr(reader, "WORTH_SHARPENING", 0)
    gained = sharpened.keys() - right().keys()
    assert len(gained) >= 2 and all(sharpened[text] < SURE for text in gained)


@pytest.mark.parametrize("degrees", [-50, -30, 30, 50])
def test_corners_are_fitted_along_a_slanted_plate(degrees):
    scene, box = street_with_car(TEXTS[0], 640, 480)
    turn = cv2.getRotationMatrix2D(box.centre, degrees, 1)
    true, rough = (cv2.transform(quad_of(each)[None], turn)[0] for each in (box, box.grown(1.1, 1.2)))
    fitted = CornerFinder(load_network(SHIPPED, "corners")).fit(cv2.warpAffine(scene, turn, (640, 480)), rough)
    assert np.linalg.norm(fitted - true, axis=1).max() < 0.04 * box.width
