"""`platewise read`"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from platewise.cli import options
from platewise.cli.terminal import print_row, say, with_progress
from platewise.errors import UsageError
from platewise.results import Failure, Result
from platewise.tasks import rows
from platewise.tasks.batch import jobs_for, read_all
from platewise.vision.recognizer import Recognizer

WIDTHS = (11, 10, 10, 22)


@click.command()
@click.argument("inputs", metavar="IMAGE|FOLDER...", nargs=-1, required=True)
@options.form
@options.recognizer(default_threads=1)
@options.crop
@click.option("--draw", type=options.FOLDER, metavar="DIR", help="Write annotated copies.")
@click.option("--explain", type=options.FOLDER, metavar="DIR", help="Show each stage, and why candidates were dropped.")
def read(
    inputs: tuple[str, ...], form: str, recognizer: Recognizer, crop: bool, draw: Path | None, explain: Path | None
) -> None:
    """Read the plates in images, in every image under folders, or in standard input (-)."""
    if inputs.count("-") > 1:
        raise UsageError("standard input holds one image: give - once")
    if draw and explain and draw.resolve() == explain.resolve():
        raise UsageError("--draw and --explain need different folders")
    jobs = jobs_for(inputs, sys.stdin.buffer.read() if "-" in inputs else b"", filter(None, (draw, explain)))
    results = read_all(recognizer, jobs, crop, draw, explain)
    if print_results(with_progress(results, len(jobs), "Reading"), form):
        sys.exit(1)


def print_results(results: Iterable[Result | Failure], form: str) -> int:
    """Print results as they come, and return how many failed."""
    if form == "table":
        print_row(("TEXT", "CONFIDENCE", "VEHICLE", "BOX", "SOURCE"), WIDTHS)
    elif form == "csv":
        print(rows.csv_line(rows.COLUMNS))
    failed = 0
    for result in results:
        if form == "jsonl":
            print(json.dumps(result.to_dict()))
        elif form == "csv":
            for row in rows.rows_of(result):
                print(rows.csv_line(row))
        else:
            _print_in_table(result)
        if isinstance(result, Failure):
            failed += 1
            say(f"{result.source}: {result.error}")
    return failed


def _print_in_table(result: Result | Failure) -> None:
    source = result.source or ""
    if isinstance(result, Failure) or not result.plates:
        print_row(("(failed)" if result.error else "(no plate)", "", "", "", source), WIDTHS)
        return
    for plate in result.plates:
        text = (plate.text, f"{plate.confidence:.2f}") if plate.text else ("(unread)", "")
        box = " ".join(f"{edge:.0f}" for edge in plate.box)
        print_row((*text, plate.vehicle.kind if plate.vehicle else "", box, source), WIDTHS)
