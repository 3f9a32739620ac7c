"""`platewise eval`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from platewise.cli import options
from platewise.cli.terminal import print_row, say, with_progress
from platewise.errors import UsageError
from platewise.media.images import save
from platewise.tasks.labels import read_labels
from platewise.tasks.mistakes import MOST_TILES, contact_sheet
from platewise.tasks.scoring import SURE, Score, read_photos, score
from platewise.vision.recognizer import Recognizer


def evaluate(
    labels: Annotated[list[Path], typer.Argument(metavar="LABELS.jsonl...", help="Several are scored as one set.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a contact sheet of the mistakes (.jpg or .png).")
    ] = None,
    engine: options.Engine = "cascade",
    threads: options.Threads = options.CORES,
    region: options.Region = None,
    models: options.Models = None,
    crop: options.Crop = False,
) -> None:
    """Score the recogniser on labelled photos."""
    photos = [photo for file in labels for photo in read_labels(file)]
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"--sheet writes .jpg or .png, not {sheet.name}")
    if sheet and sheet.resolve() in {photo.image.resolve() for photo in photos}:
        raise UsageError(f"--sheet would overwrite {sheet}, one of the labelled photos")
    recognizer = Recognizer(engine, threads, region, models)
    total = score(with_progress(read_photos(recognizer, photos, crop), len(photos), "Scoring"))
    if as_json:
        print(json.dumps(total.to_dict()))
    else:
        _print_table(total)
    failed = {failure.source for failure in total.failures}
    mistakes = [mistake for mistake in total.mistakes if str(mistake.photo.image) not in failed]
    if sheet and mistakes:
        save(contact_sheet(mistakes), sheet)
        say(f"{sheet} shows {min(len(mistakes), MOST_TILES)} of {len(mistakes)} mistakes")
    elif sheet:
        say(f"No mistakes, so {sheet} was not written")
    elif mistakes and not as_json:
        say(f"Add --sheet mistakes.jpg to see the {len(mistakes)} mistakes")
    for failure in total.failures:
        say(f"{failure.source}: {failure.error}")
    if failed:
        raise typer.Exit(1)


def _print_table(total: Score) -> None:
    def cell(value: float | None) -> str:
        return "-" if value is None else f"{value:.1%}" if isinstance(value, float) else str(value)

    loose, tight = total.loose.to_dict(), total.tight.to_dict()
    print(f"{total.images} images, {total.to_dict()['plates']} plates, {total.with_text} with a text\n")
    print_row(("", f"IoU {loose['iou']}", f"IoU {tight['iou']}"), (24, 8))
    for key in ("found", "missed", "false_alarms", "precision", "recall", "detection_ratio"):
        print_row((key.replace("_", " "), cell(loose[key]), cell(tight[key])), (24, 8))
    print()
    for name, count, of in (
        ("exact reads", total.read, total.with_text),
        ("wrong reads", total.wrong, total.with_text),
        (f"wrong at {SURE} or more", total.sure_and_wrong, total.sure),
        ("false alarms with text", total.false_alarms_with_text, total.loose.false_alarms),
    ):
        print_row((name, f"{count} of {of}" + (f" ({count / of:.1%})" if of else "")), (24,))
