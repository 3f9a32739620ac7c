"""Reads with and without `--region`, and Chinese and Korean plates: regions.py. It needs the train extra."""

from functools import cache

import testsets

import platewise
from platewise.cli.options import CORES
from platewise.evaluation.scoring import read_photos, score
from platewise.text import comparable
from platewise.training.data import Crop, Data

PHOTOS = {
    "openalpr-us": ["us"], "caltech-1999": ["us"], "us-crops": ["us"], "openalpr-br": ["br", "mercosur"],
    "india": ["in"], "vietnam-motorbike": ["vn"],
}  # fmt: skip
CROPS = {"cn-lyl8213": "cn", "kr-cvlab": "kr", "france-qanastek": "fr", "romania-dashcam": "ro"}
"""The validation part of these sources. All of the first two is held out."""


@cache
def _held_out(source: str) -> list[Crop]:
    crops = Data(testsets.MATERIAL / "data" / "train", validation=True).crops
    return [each for each in crops if each.source == source and each.text]


def crop_outcomes(source: str, region: str | None = None, crop: bool = True) -> list[tuple[float, bool]]:
    """The confidence of each text that is given, and whether it is right."""
    crops = _held_out(source)
    results = platewise.Recognizer(threads=CORES, region=region).read_many((c.encoded for c in crops), crop=crop)
    read = [(r.plates[0], c.text) for r, c in zip(results, crops, strict=True) if r.plates and r.plates[0].text]
    return [(plate.confidence, comparable(plate.text) == comparable(truth)) for plate, truth in read]


def crops_read(source: str, region: str | None = None, crop: bool = True) -> tuple[int, int, int]:
    """Right, wrong, and of how many."""
    right = [is_right for _, is_right in crop_outcomes(source, region, crop)]
    return sum(right), right.count(False), len(_held_out(source))


def row(name: str, texts: int, without: tuple[int, int], region: str, given: tuple[int, int]) -> None:
    print(f"| {name} | {texts} | {without[0]} ({without[1]}) | {region} | {given[0]} ({given[1]}) |", flush=True)


if __name__ == "__main__":
    print("| set | texts | read (wrong) | region | read (wrong) with it |\n|---|---|---|---|---|")
    for name, regions in PHOTOS.items():
        photos = testsets.photos(name)
        plain, *others = (
            score(read_photos(platewise.Recognizer(threads=CORES, region=r), photos)) for r in (None, *regions)
        )
        for region, total in zip(regions, others, strict=True):
            row(name, plain.with_text, (plain.read, plain.wrong), region, (total.read, total.wrong))
    for name, region in CROPS.items():
        for crop in (True, False):
            (right, wrong, of), favoured = crops_read(name, None, crop), crops_read(name, region, crop)
            row(name + " --crop" * crop, of, (right, wrong), region, favoured[:2])
