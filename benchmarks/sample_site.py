"""A made-up car park's history, for the page's tests, its picture in the manual and its benchmark."""

import uuid
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random

from platewise.media.images import encode
from platewise.results import Box, Pass, Vehicle
from platewise.service.records import Entry
from platewise.service.store import Store
from platewise.synthetic.lettering import spell
from platewise.synthetic.scenes import CAR_SIZE, car, park, street
from platewise.text import plain

PAINTS = {"red": (45, 40, 165), "blue": (150, 80, 30), "grey": (165, 165, 160), "green": (60, 105, 40)}
FRAME, CAR_WIDTH = (960, 540), 420
WHY = {
    "match": ["the text is exact", "confidence 0.993, of 0.9 needed", "4 fresh reads agree, of 3 needed", "on a car"],
    "denied": ["it is marked as denied"],
    "near": ["it is one character from a known plate"],
    "unknown": ["the plate is not known"],
}
_road = cache(street)


def passing(
    printed: str | None, at: float, movement: str | None = None, paint: str | None = None, **added: object
) -> Entry:
    """A pass as the service stores it. With a `paint` it has a rendered car for its pictures."""
    box, frame, crop, centre = Box(419, 355, 541, 381), b"", b"", (480, 335)
    if paint:
        scene = _road(*FRAME).copy()
        box = park(scene, car(printed or "", PAINTS[paint]), centre, CAR_WIDTH)
        x1, y1, x2, y2 = map(round, box.grown(1.15, 1.3))
        frame, crop = encode(scene), encode(scene[y1:y2, x1:x2])
    body = Box(*centre, *centre).sized(CAR_WIDTH, CAR_WIDTH * CAR_SIZE[1] / CAR_SIZE[0])
    text, outcome = printed and plain(printed), added.get("outcome", "unknown")
    seen = Pass(
        uuid.uuid4().hex, "ended", "exit" if movement == "exit" else "entrance",
        text, printed, 0.993 if text else 0, (0.999,) * len(text or ""), 6, at, at + 3, at + 1, "receding", box,
        Vehicle(body, "car", 0.9, paint), frame, crop,
    )  # fmt: skip
    usual = {"outcome": outcome, "why": WHY[outcome], "name": None, "known_plate": text if "name" in added else None}
    return Entry(seen.to_dict() | usual | {"movement": movement, "trial": False} | added, crop, frame=frame)


def keep(store: Store, entries: Sequence[Entry]) -> None:
    for entry in entries:
        if entry.frame:
            record = entry.record
            store.pictures.keep(record["id"], entry.frame, Box(*record["box"]), Box(*record["vehicle"]["box"]))
    store.write(entries)


def traffic(visits: int, until: float, apart_s: float, seed: int = 0) -> Iterator[Entry]:
    """The entries and exits of visits that begin `apart_s` from each other. One exit in 25 is missed or misread."""
    random = Random(seed)
    plates = [spell(random, "AA99AAA") for _ in range(max(visits // 10, 2000))]
    for number in range(visits, 0, -1):
        text, came = random.choice(plates), until - apart_s * (number + random.random())
        went, luck = came + random.lognormvariate(8.2, 0.7), random.random()
        named = {"outcome": "match", "name": f"Flat {text[2:4]}"} if text < "H" else {}
        yield passing(f"{text[:4]} {text[4:]}", came, "entry", **named)
        if went < until and luck > 0.02:
            yield passing(f"{text[:4]} {text[4:-1]}{text[-1] if luck > 0.04 else 8}", went, "exit", **named)
