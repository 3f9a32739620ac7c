"""The Parquet training folder, and its fixed split into training and validation parts."""

import json
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from platewise.errors import UsageError
from platewise.geometry import Floats, quad_of
from platewise.media.images import load
from platewise.media.pixels import Pixels
from platewise.results import Box
from platewise.synthetic.typefaces import with_folder
from platewise.text import comparable
from platewise.vision.shapes import KINDS

HELD_OUT_SOURCES = ("cn-lyl8213", "kr-cvlab")
UNREAD_REGIONS = ("jp", "th")
"""Their plates have a script that the reader lacks, and must get no text."""
CORRECTIONS = Path(__file__).with_name("corrections.json")
"""Model-labelled texts for public crops whose own labels leave out stacked letters, by the CRC-32 of the image."""
TRUSTED_LABEL = 0.7
"""Vehicles are model-labelled. Those that scored less count as neither present nor absent."""


@dataclass(frozen=True)
class Picture:
    source: str
    encoded: bytes

    def decode(self) -> Pixels:
        """A fresh copy that the caller may draw on."""
        return load(self.encoded).copy()


@dataclass(frozen=True)
class Scene(Picture):
    plates: list[Floats] | None
    """Quads. None means that plates were not labelled."""
    vehicles: list[tuple[Box, int, float]]
    """Box, index into `KINDS`, score."""


@dataclass(frozen=True)
class Crop(Picture):
    box: Box
    text: str | None
    region: str | None = None


Item = TypeVar("Item")


class Data:
    """One part of a training folder. Tables are read when first used."""

    def __init__(
        self, folder: Path, validation: bool = False, fonts: Path | None = None, sources: Collection[str] = ()
    ) -> None:
        """`fonts` is a folder of further typefaces. With `sources`, rows from any other source are left out."""
        self.folder, self.validation, self.sources = folder, validation, sources
        self.typefaces = with_folder(fonts)
        self.emphasis = 1.0
        """How many times as often as usual the reader should see the real plates."""

    @classmethod
    def of(cls, scenes: list[Scene], crops: list[Crop], emphasis: float) -> "Data":
        """A part that is in memory."""
        data = cls(Path())
        data.scenes, data.crops, data.words, data.emphasis = scenes, crops, [], emphasis
        return data

    def _rows(self, table: str, *columns: str, optional: Collection[str] = ()) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for file in sorted(self.folder.glob(f"{table}*.parquet")):
            try:
                present = [column for column in optional if column in pq.read_schema(file).names]
                rows += pq.read_table(file, columns=[*columns, *present]).to_pylist()
            except pa.ArrowException as error:
                raise UsageError(f"{file} is not a Parquet table with the columns {', '.join(columns)}") from error
        return rows

    def _holds(self, source: str, key: bytes) -> bool:
        if self.sources and source not in self.sources:
            return False
        one_in = 1 if source in HELD_OUT_SOURCES else 10
        return (zlib.crc32(key) % one_in == 0) == self.validation

    def some(self, items: list[Item], what: str) -> list[Item]:
        """`items`, or an error if there are none."""
        if not items:
            part = "validation" if self.validation else "training"
            raise UsageError(f"{self.folder} has no {what} for {part}: docs/training.md gives the tables it needs")
        return items

    @cached_property
    def scenes(self) -> list[Scene]:
        scenes = []
        for row in self._rows("scenes", "source", "image", "plates", "vehicles"):
            if self._holds(row["source"], row["image"]):
                plates = row["plates"] and [
                    np.array(plate["corners"], np.float32) if plate["corners"] else quad_of(plate["box"])
                    for plate in row["plates"]
                ]
                vehicles = [(Box(*v["box"]), KINDS.index(v["kind"]), v["score"]) for v in row["vehicles"]]
                scenes.append(Scene(row["source"], row["image"], plates, vehicles))
        return self.some(scenes, "scenes")

    @cached_property
    def crops(self) -> list[Crop]:
        """Split by text, so that no plate is in both parts."""
        corrections, crops = json.loads(CORRECTIONS.read_bytes()), []
        for row in self._rows("crops", "source", "image", "box", "text", optional=["region"]):
            if self._holds(row["source"], comparable(row["text"]).encode() if row["text"] else row["image"]):
                text = corrections.get(f"{zlib.crc32(row['image']):08x}", row["text"])
                crops.append(Crop(row["source"], row["image"], Box(*row["box"]), text, row.get("region")))
        return self.some(crops, "crops")

    @cached_property
    def words(self) -> list[Picture]:
        """Text that is on no plate. The table is optional."""
        rows = self._rows("words", "image")
        return [Picture("words", row["image"]) for row in rows if self._holds("words", row["image"])]
