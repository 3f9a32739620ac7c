"""Options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from platewise.vision.recognizer import ENGINES


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the results.")]
Engine = Annotated[str, Option(metavar="NAME", help=f"How to find plates: {', '.join(ENGINES)}.")]
Threads = Annotated[int, Option(min=1, metavar="N", help="The most cores to use.")]
Region = Annotated[str | None, Option(metavar="CODE", help="Favour a region's formats: a code, or a .toml file.")]
Models = Annotated[Path | None, Option(metavar="DIR", help="A model folder of your own.")]
Crop = Annotated[bool, Option("--crop", help="Each image is one plate already.")]
