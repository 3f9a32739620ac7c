"""`platewise train`. Training code is imported inside the commands, because torch is an extra."""

import math
import time
from pathlib import Path

import click

from platewise.cli import options
from platewise.cli.terminal import say
from platewise.errors import require_extra
from platewise.vision.recognizer import Recognizer

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The Parquet training folder.",
)
out_option = click.option("--out", required=True, type=options.FOLDER, metavar="DIR", help="The folder to write to.")


@click.group()
def train() -> None:
    """Train the networks, and export them as a model folder."""
    require_extra("train", "training", "torch", "onnx", "safetensors", "pyarrow", "huggingface_hub")


def _figures(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


@click.command()
@data_option
@out_option
@click.option("--steps", type=click.IntRange(1), default=5000, help="The length of the run, over any number of calls.")
@click.option("--start", default="shipped", help="shipped, scratch, or a .safetensors checkpoint.")
@click.option("--rate", type=click.FloatRange(0), default=3e-4, help="The peak learning rate.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Decides the samples and the random weights.")
@click.option("--only", default="", metavar="PREFIX", help="Train only the layers so named, such as verdict or kind.")
@click.option("--minutes", type=click.FloatRange(0), help="Save and stop after this long.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where to train.")
@options.threads(options.CORES)
@click.option("--workers", type=click.IntRange(0), default=0, help="Processes that prepare batches; a GPU needs many.")
def network(
    data: Path, out: Path, steps: int, start: str, rate: float, seed: int, only: str, minutes: float | None,
    device: str, threads: int, workers: int,
) -> None:  # fmt: skip
    """Train this network, or go on with its run in --out."""
    deadline = math.inf if minutes is None else time.monotonic() + minutes * 60
    from platewise.tasks.training.loop import Machine, Plan, Run

    name = str(click.get_current_context().info_name)
    run = Run(name, data, out, Plan(steps, start, rate, seed, only), Machine(device, threads, workers))
    for progress in run.train(deadline):
        print(f"step {progress.step} of {steps}, on validation: {_figures(progress.validation)}")
    then = "Run the same command to go on." if run.step < steps else f"Next: platewise train export {out}"
    say(f"Saved {run.checkpoint}. {then}")


for _name in ("detector", "corners", "reader", "words", "cars", "plates", "published-plates", "digits"):
    train.add_command(network, _name)


@train.command()
@click.argument("run", type=options.FOLDER)
@data_option
@out_option
def export(run: Path, data: Path, out: Path) -> None:
    """Turn a run's checkpoints into an int8 model folder for --models."""
    from platewise.tasks.training.export import export

    for model in export(run, data, out):
        print(f"{model.name}: {model.size / 1e6:.1f} MB, agrees with torch on {model.agreement:.1%} of decisions")


@train.command()
@data_option
@options.recognizer(default_threads=options.CORES)
def validate(data: Path, recognizer: Recognizer) -> None:
    """Score a model folder on the validation scenes: plates, vehicles and their kinds."""
    from platewise.tasks.training.validation import validate

    for name, (count, of) in validate(recognizer, data).items():
        print(f"{name}: {count} of {of}" + (f" ({count / of:.1%})" if of else ""))
