"""Options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

from platewise.errors import UsageError
from platewise.vision.recognizer import DEVICES, ENGINES, Recognizer

Command: TypeAlias = Callable[..., None]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

form = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "jsonl", "csv"], case_sensitive=False),
    default="table",
    help="How to print the results.",
)
crop = click.option("--crop", is_flag=True, help="Each image is one plate already.")
threads = click.option("--threads", type=click.IntRange(1), metavar="N", default=CORES, help="The most cores to use.")
ray = click.option("--ray", metavar="ADDRESS", help="Spread the files over a Ray cluster: HOST:PORT, or auto.")


def recognizer(command: Command) -> Command:
    """Add the options of `Recognizer`, and hand the command a `recognizer` in their place."""

    @click.option("--engine", type=click.Choice(ENGINES), default="cascade", help="How to find plates.")
    @threads
    @click.option("--region", metavar="CODE", help="Favour a region's formats: a code, or a .toml file.")
    @click.option("--models", type=FOLDER, metavar="DIR", help="A model folder of your own.")
    @click.option("--device", type=click.Choice(DEVICES), default="cpu", help="Where the networks run.")
    @wraps(command)
    def with_recognizer(
        engine: str, threads: int, region: str | None, models: Path | None, device: str, **rest: Any
    ) -> None:
        if rest.get("ray") and device != "cpu":
            raise UsageError("--ray runs on the cluster's CPUs: leave out --device")
        command(recognizer=Recognizer(engine, threads, region, models, device), **rest)

    return with_recognizer
