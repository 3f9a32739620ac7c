"""`platewise train`. Training code is imported inside the commands, because torch is an extra."""

import math
import shutil
import time
from itertools import chain
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import click

from platewise.cli import options
from platewise.cli.terminal import print_row, say
from platewise.errors import PlatewiseError, UsageError, require_extra
from platewise.evaluation.datasets import read_datasets
from platewise.vision.models import SHIPPED
from platewise.vision.recognizer import Recognizer

if TYPE_CHECKING:
    from platewise.training.data import Data

NETWORKS = ("detector", "corners", "reader", "colours", "words", "cars", "plates", "published-plates", "digits")
WIDTHS = (24, 6, 6)

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The Parquet training folder.",
)
fonts_option = click.option(
    "--fonts",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A folder of further plate typefaces.",
)
sources_option = click.option(
    "--source", "sources", multiple=True, metavar="NAME", help="Use only the rows of this source. Repeatable."
)
out_option = click.option("--out", required=True, type=options.FOLDER, metavar="DIR", help="The folder to write to.")


class _NeedsTheExtra(click.Command):
    """The check comes after the options are parsed, so that --help works without the extra."""

    def invoke(self, ctx: click.Context) -> object:
        require_extra("train", "training", "torch", "onnx", "safetensors", "pyarrow", "huggingface_hub")
        return super().invoke(ctx)


@click.group()
def train() -> None:
    """Train the networks, and export them as a model folder."""


train.command_class = _NeedsTheExtra


def _figures(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


@train.command("all")
@data_option
@out_option
@fonts_option
@sources_option
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=120.0,
    help="The training time, over any number of calls.",
)
@click.option("--start", default="shipped", help="shipped, scratch, or a model folder.")
@click.option(
    "--network", "networks", type=click.Choice(NETWORKS[:3]), multiple=True, help="Train only this one. Repeatable."
)
@click.option(
    "--device", type=click.Choice(["cpu", "cuda"]), help="Where to train. By default on a GPU if there is one."
)
def everything(
    data: Path, out: Path, fonts: Path | None, minutes: float, start: str, networks: tuple[str, ...],
    sources: tuple[str, ...], device: str | None,
) -> None:  # fmt: skip
    """Train the default engine's networks on every core, and write a checked model folder."""
    from platewise.training import trials
    from platewise.training.calibration import calibrate
    from platewise.training.data import Data
    from platewise.training.loop import Machine, Progress
    from platewise.training.programme import Stage, train_all

    def report(stage: Stage, progress: Progress) -> None:
        print(f"{stage.network}, {stage.name}, step {progress.step}: {_figures(progress.validation)}", flush=True)

    origin = None if start == "scratch" else SHIPPED if start == "shipped" else Path(start)
    parts = Data(data, False, fonts, sources), Data(data, True, fonts, sources)
    machine = Machine.whole(options.CORES, device)
    if not train_all(networks or NETWORKS[:3], *parts, out / "run", origin, minutes, machine, report):
        raise PlatewiseError(f"stopped, and saved in {out / 'run'}: run the same command to go on")
    _export(out / "run", *parts, out, origin or SHIPPED)
    calibrate(out, trials.from_data(Random(0), parts[1], min(1, minutes / 30)), options.CORES)
    _validate(data, Recognizer(threads=options.CORES, models=out))
    say(f"Next: platewise read PHOTO --models {out}")


@click.command(cls=_NeedsTheExtra)
@data_option
@out_option
@fonts_option
@sources_option
@click.option("--steps", type=click.IntRange(1), default=5000, help="The length of the run, over any number of calls.")
@click.option("--start", default="shipped", help="shipped, scratch, or a .safetensors checkpoint.")
@click.option("--rate", type=click.FloatRange(0), default=3e-4, help="The peak learning rate.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the samples and the random weights.")
@click.option("--only", default="", metavar="PREFIX", help="Train only the layers so named, such as verdict or kind.")
@click.option("--teacher", default="", metavar="FILE", help="A reader or detector to learn from, beside the labels.")
@click.option("--minutes", type=click.FloatRange(0), help="Save and stop after this long.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where to train.")
@options.threads
@click.option("--workers", type=click.IntRange(0), default=0, help="Processes that prepare batches; a GPU needs many.")
def network(
    data: Path, out: Path, fonts: Path | None, sources: tuple[str, ...], steps: int, start: str, rate: float,
    seed: int, only: str, teacher: str, minutes: float | None, device: str, threads: int, workers: int,
) -> None:  # fmt: skip
    """Train this network, or go on with its run in --out."""
    deadline = math.inf if minutes is None else time.monotonic() + minutes * 60
    from platewise.training.data import Data
    from platewise.training.loop import Machine, Plan, Run

    name = str(click.get_current_context().info_name)
    plan, machine = Plan(steps, start, rate, seed, only, teacher), Machine(device, threads, workers)
    run = Run(name, Data(data, False, fonts, sources), Data(data, True, fonts, sources), out, plan, machine)
    for progress in run.train(deadline):
        print(f"step {progress.step} of {steps}, on validation: {_figures(progress.validation)}")
    then = "Run the same command to go on." if run.step < steps else f"Next: platewise train export {out}"
    say(f"Saved {run.checkpoint}. {then}")


for _name in NETWORKS:
    train.add_command(network, _name)


@train.command()
@click.argument("name", type=click.Choice(NETWORKS))
@click.argument("checkpoints", metavar="FIRST SECOND", type=options.FILE, nargs=2)
@click.option("--share", type=click.FloatRange(0, 1), default=0.5, help="The first one's.")
@click.option("--out", required=True, type=options.FILE, help="The checkpoint to write.")
def average(name: str, checkpoints: tuple[Path, Path], share: float, out: Path) -> None:
    """Average a checkpoint with the one that it started from, which often beats both."""
    from platewise.training.checkpoints import average
    from platewise.training.loop import RECIPES

    average(RECIPES[name].network(), *checkpoints, share, out)


@train.command()
@click.argument("labels", metavar="LABELS...", nargs=-1, required=True, type=Path)
@out_option
@click.option("--minutes", type=click.FloatRange(0), default=11.0, help="The most time to spend on training.")
@options.recognizer
@options.crop
def tune(labels: tuple[Path, ...], out: Path, minutes: float, recognizer: Recognizer, crop: bool) -> None:
    """Fine-tune on a few hundred labelled photos of your own, and write a model folder for --models."""
    from platewise.training.tuning import tune

    photos, crop, notes = read_datasets(labels, crop)
    for note in notes:
        say(note)
    tuned = tune(photos, out, recognizer, crop, minutes, say)
    before, after = tuned.before, tuned.after
    print_row((f"{before.images} photos held back", "before", "after", "of"), WIDTHS)
    for name, *counts in (
        ("plates found", before.loose.found, after.loose.found, after.loose.found + after.loose.missed),
        ("exact reads", before.read, after.read, after.with_text),
        ("wrong reads", before.wrong, after.wrong, after.with_text),
    ):
        if counts[-1]:
            print_row((name, *map(str, counts)), WIDTHS)
    if tuned.is_worse:
        raise PlatewiseError("tuning made the reads worse, so nothing was written: check the labels, or add photos")
    say(f"Tuned: {', '.join(tuned.networks)}. Next: platewise read PHOTO --models {out}")


@train.command()
@data_option
@out_option
@click.option("--models", type=options.FOLDER, metavar="DIR", help="The model folder. By default the package's.")
@click.option("--photos", type=Path, multiple=True, metavar="LABELS", help="Further labelled photos. Repeatable.")
@click.option("--crops", type=Path, multiple=True, metavar="LABELS", help="Further labelled crops. Repeatable.")
def scores(data: Path, out: Path, models: Path | None, photos: tuple[Path, ...], crops: tuple[Path, ...]) -> None:
    """Fit anew the two scores that decide on plates and texts, and write a model folder with them."""
    from platewise.training import trials
    from platewise.training.calibration import calibrate
    from platewise.training.data import Data

    models, random = models or SHIPPED, Random(0)
    if out.exists() and any(out.iterdir()) and not out.samefile(models):
        raise UsageError(f"{out} is not empty: choose another --out, or the folder of --models itself")
    recognizer = Recognizer(threads=options.CORES, models=models)
    labelled = [read_datasets([path], crop) for paths, crop in ((photos, False), (crops, True)) for path in paths]
    own = [trials.from_photos(random, trials.checked(recognizer, x.photos, x.crop), x.crop) for x in labelled]
    if not (out.exists() and out.samefile(models)):
        shutil.copytree(models, out, ignore=shutil.ignore_patterns("run"), dirs_exist_ok=True)
    found = calibrate(out, chain(trials.from_data(random, Data(data, True)), *own), options.CORES, anew=True)
    say(f"Fitted to {len(found)} finds. Next: platewise read PHOTO --models {out}")


@train.command()
@click.argument("run", type=options.FOLDER)
@data_option
@out_option
def export(run: Path, data: Path, out: Path) -> None:
    """Turn a run's checkpoints into an int8 model folder for --models."""
    from platewise.training.data import Data

    _export(run, Data(data), Data(data, validation=True), out, SHIPPED)


def _export(run: Path, training: "Data", validation: "Data", out: Path, base: Path) -> None:
    from platewise.training.export import export

    for model in export(run, training, validation, out, base):
        print(f"{model.name}: {model.size / 1e6:.1f} MB, agrees with torch on {model.agreement:.1%} of decisions")


@train.command()
@data_option
@options.recognizer
def validate(data: Path, recognizer: Recognizer) -> None:
    """Score a model folder on the validation scenes: plates, vehicles and their kinds."""
    _validate(data, recognizer)


def _validate(data: Path, recognizer: Recognizer) -> None:
    from platewise.training.validation import validate

    for name, (count, of) in validate(recognizer, data).items():
        print(f"{name}: {count} of {of}" + (f" ({count / of:.1%})" if of else ""))
