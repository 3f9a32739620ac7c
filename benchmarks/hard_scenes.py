"""Development sets of the kinds of scene that the engines from papers find hard. They need the train extra.

The cars are those of the validation scenes, and most carry a photographed American plate from dev/.
"""

import json
from random import Random

import cv2
import numpy as np
import testsets

from platewise.evaluation.labels import Photo, read_labels
from platewise.geometry import bounds, frame_of, quad_of
from platewise.media.images import load
from platewise.media.sampling import flatten
from platewise.results import Box
from platewise.synthetic.lettering import blend
from platewise.training import hardships, mounting
from platewise.training.data import Data

NEAR = {"near": None, "washed-out": hardships.wash_out, "haze": hardships.haze, "stickers": None}
"""Cars 440 px wide, as `mser` expects them."""
DISTANT = {
    "distant": None,
    "off-centre": None,
    "dark": hardships.darken,
    "light-on-dark": hardships.light_on_dark,
    "shaded": hardships.overshadow,
}
"""Frames of 360x240 with plates 18 to 35 px wide, among trees and signs."""
ROADSIDE = "roadside"
"""Such frames with no car."""
EACH_NEAR, EACH_DISTANT, FRAME = 60, 120, (360, 240)


def photos(kind: str) -> list[Photo]:
    folder = testsets.WORK / "hard-scenes" / kind
    if not (labels := folder / "labels.jsonl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        rows = []
        for index, (image, plates, others) in enumerate(_scenes(kind, Random(kind))):
            cv2.imwrite(str(folder / f"{index}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 75])
            rows.append(
                {"image": f"{index}.jpg", "plates": [{"box": box, "text": None} for box in plates], "ignore": others}
            )
        labels.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_labels(labels)


def _scenes(kind, random):
    scenes = Data(testsets.MATERIAL / "data" / "train", validation=True).scenes
    american = testsets.photos("dev/us-crops")
    # By day, and large enough to be shown at the size that is wanted.
    cars = [car for car in hardships.facing_cars(scenes) if car.box.width > 240 and "dashcam" not in car.scene.source]
    random.shuffle(cars)
    if kind == "washed-out":
        cars.sort(key=lambda car: -hardships.paint_beside(car.scene.decode(), car.quad).mean())
    for car in cars[: EACH_NEAR if kind in NEAR else EACH_DISTANT]:
        if kind == ROADSIDE:
            yield _roadside(random, scenes), [], []
            continue
        image, quad = car.scene.decode(), car.quad
        if kind == "off-centre":
            mounting.remove_plate(random, image, quad)
            quad = quad + np.float32([random.choice([-1, 1]) * random.uniform(0.12, 0.3) * car.box.width, 0])
        if kind == "off-centre" or bounds(quad).width > 2.4 * bounds(quad).height or random.random() < 0.3:
            crop = random.choice(american)
            plate = load(crop.image)
            plate = flatten(plate, quad_of(crop.boxes[0] if crop.boxes else frame_of(plate)), (160, 80))
            quad = hardships.refit(random, image, car.box, quad, plate)
        if hardship := (NEAR | DISTANT)[kind]:
            hardship(random, image, quad)
        for _ in range(2 * (kind == "stickers")):
            hardships.stick(random, image, car.box, quad)
        boxes = [bounds(each) for each in (quad, *(other for other in car.scene.plates if other is not car.quad))]
        if kind in NEAR:
            scale = 440 / car.box.width
            image = cv2.GaussianBlur(cv2.resize(image, None, fx=scale, fy=scale), (0, 0), 0.7)
            boxes = [[edge * scale for edge in box] for box in boxes]
        else:
            image, boxes = _from_afar(random, image, car.box, boxes, _roadside(random, scenes))
        yield image, boxes[:1], boxes[1:]


def _roadside(random, scenes):
    """A photo with no vehicle, most often of signs, or else what a photo shows above its vehicles."""
    if random.random() < 0.35:
        image = random.choice([scene for scene in scenes if scene.plates == []]).decode()
        return cv2.resize(image, FRAME, interpolation=cv2.INTER_AREA)
    tops = [(scene, min(box.y1 for box, _, _ in scene.vehicles)) for scene in scenes if scene.vehicles]
    scene, top = random.choice([pair for pair in tops if pair[1] > 130])
    image = scene.decode()[: int(top)]
    left = random.randint(0, max(0, image.shape[1] - int(2 * top)))
    return cv2.resize(image[:, left : left + int(2 * top)], FRAME, interpolation=cv2.INTER_AREA)


def _from_afar(random, image, car, boxes, roadside):
    """The photo shrunk into a frame, with `roadside` where it does not reach."""
    scale = min(random.uniform(18, 35) / boxes[0].width, 220 / car.width)
    scale = max(scale, 110 / car.width)
    x, y = car.centre[0] + random.uniform(-45, 45) / scale, car.centre[1] + random.uniform(-25, 10) / scale
    view = Box(x, y, x, y).sized(FRAME[0] / scale, FRAME[1] / scale)
    inside = np.pad(np.full((image.shape[0] - 8, image.shape[1] - 8), 255, np.uint8), 4)
    frame = blend(
        roadside, flatten(image, quad_of(view), FRAME), cv2.blur(flatten(inside, quad_of(view), FRAME), (5, 5))
    )
    frame = cv2.GaussianBlur(frame, (0, 0), random.uniform(0.5, 0.9))
    return frame, [[(edge - shift) * scale for edge, shift in zip(box, view[:2] * 2, strict=True)] for box in boxes]
