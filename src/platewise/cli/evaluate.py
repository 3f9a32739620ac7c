"""`platewise eval`"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from platewise.cli import options
from platewise.cli.terminal import print_row, say, with_progress
from platewise.errors import UsageError
from platewise.evaluation.datasets import read_datasets
from platewise.evaluation.mistakes import MOST_TILES, contact_sheet
from platewise.evaluation.scoring import Score, read_photos, score
from platewise.media.images import save
from platewise.results import SURE
from platewise.vision.recognizer import Recognizer
from platewise.vision.setup import ENGINES, Setup


@click.command("eval")
@click.argument("labels", metavar="LABELS...", nargs=-1, required=True, type=Path)
@click.option("--compare", "others", multiple=True, metavar="ENGINE|DIR", help="Also score this engine or models.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and one more for each --compare.")
@click.option("--sheet", type=options.FILE, help="Write a contact sheet of the mistakes, as .jpg or .png.")
@options.setup
@options.crop
def evaluate(
    labels: tuple[Path, ...], others: tuple[str, ...], as_json: bool, sheet: Path | None, setup: Setup, threads: int,
    crop: bool,
) -> None:  # fmt: skip
    """Score the recogniser on labelled photos. Several sets are scored as one.

    LABELS is a JSON Lines file, or a folder of YOLO, COCO or Pascal VOC labels, or of crops named by their text.
    """
    photos, crop, notes = read_datasets(labels, crop)
    if sheet and sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError(f"--sheet writes .jpg or .png, not {sheet.name}")
    if sheet and sheet.resolve() in {photo.image.resolve() for photo in photos}:
        raise UsageError(f"--sheet would overwrite {sheet}, one of the labelled photos")
    names = [setup.models or setup.engine or "", *others]
    setups = [setup._replace(engine=name) if name in ENGINES else setup._replace(models=name) for name in others]
    recognizers = [Recognizer(threads=threads, **each._asdict()) for each in (setup, *setups)]
    for note in notes:
        say(note)
    totals = [score(with_progress(read_photos(r, photos, crop), lambda: len(photos), "Scoring")) for r in recognizers]
    if as_json:
        for name, total in zip(names, totals, strict=True):
            print(json.dumps({"name": name} | total.to_dict()))
    else:
        _print_table(names, totals)
    _show_mistakes(totals[0], sheet, as_json)
    if totals[0].failures:
        sys.exit(1)


def _show_mistakes(total: Score, sheet: Path | None, as_json: bool) -> None:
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


def _print_table(names: Sequence[str], totals: Sequence[Score]) -> None:
    """A column for each recogniser."""
    first, columns = totals[0], list(map(_measures, totals))
    print(f"{first.images} images, {first.plates} plates, {first.with_text} with a text\n")
    widths = [26, *(max(len(name), 22) for name in names[:-1])]
    print_row(("", *names), widths)
    for measure in columns[0]:
        print_row((measure, *(column[measure] for column in columns)), widths)


def _measures(total: Score) -> dict[str, str]:
    """Those that the labels allow."""

    def share(count: int, of: int) -> str:
        return f"{count} of {of}" + (f" ({count / of:.1%})" if of else "")

    rows, boxes = {}, total.loose.found + total.loose.missed
    for counts in (total.loose, total.tight) if boxes else ():
        rows[f"found (recall), IoU {counts.iou}"] = share(counts.found, boxes)
        rows[f"precision, IoU {counts.iou}"] = share(counts.found, counts.found + counts.false_alarms)
    rows["false alarms with text"] = share(total.false_alarms_with_text, total.loose.false_alarms)
    if total.with_text:
        rows["exact reads"] = share(total.read, total.with_text)
        rows["wrong reads"] = share(total.wrong, total.with_text)
        rows[f"wrong at {SURE} or more"] = share(total.sure_and_wrong, total.sure)
        rows["character error rate"] = share(total.character_errors, total.characters)
    return rows | {"median time": f"{total.to_dict()['median_ms'] or 0:.1f} ms"}
