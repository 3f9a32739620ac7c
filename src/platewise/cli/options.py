"""Options that several commands share."""

import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

from platewise.vision.recognizer import ENGINES, Recognizer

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


def threads(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--threads", type=click.IntRange(1), metavar="N", default=default, help="The most cores to use."
    )


def recognizer(default_threads: int) -> Callable[[Command], Command]:
    """Add the options of `Recognizer`, and hand the command a `recognizer` in their place."""

    def decorate(command: Command) -> Command:
        @click.option("--engine", type=click.Choice(list(ENGINES)), default="cascade", help="How to find plates.")
        @threads(default_threads)
        @click.option("--region", metavar="CODE", help="Favour a region's formats: a code, or a .toml file.")
        @click.option("--models", type=FOLDER, metavar="DIR", help="A model folder of your own.")
        @wraps(command)
        def with_recognizer(engine: str, threads: int, region: str | None, models: Path | None, **rest: Any) -> None:
            command(recognizer=Recognizer(engine, threads, region, models), **rest)

        return with_recognizer

    return decorate
