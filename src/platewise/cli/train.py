"""`platewise train`. Training code is imported inside the commands, because torch is an extra."""

import math
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from platewise.cli import options
from platewise.cli.terminal import say
from platewise.errors import UsageError, needs_extra

app = typer.Typer(no_args_is_help=True, help="Train the networks, and export them as a model folder.")

Data = Annotated[Path, typer.Option(metavar="DIR", exists=True, file_okay=False, help="The Parquet training folder.")]
Out = Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to write to.")]


def _require_extra() -> None:
    if not all(map(find_spec, ("torch", "onnx", "safetensors", "pyarrow", "huggingface_hub"))):
        raise UsageError(needs_extra("train", "training"))


def _figures(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


@app.command("detector", help="Train the network that marks plates and vehicles.")
@app.command("corners", help="Train the network that finds a plate's corners.")
@app.command("reader", help="Train the network that reads a plate.")
def network(
    context: typer.Context,
    data: Data,
    out: Out,
    steps: Annotated[int, typer.Option(min=1, help="The length of the whole run, over any number of calls.")] = 5000,
    start: Annotated[str, typer.Option(help="shipped, scratch, or a .safetensors checkpoint.")] = "shipped",
    rate: Annotated[float, typer.Option(min=0, help="The peak learning rate.")] = 3e-4,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    minutes: Annotated[float | None, typer.Option(min=0, help="Save and stop after this long.")] = None,
    device: Annotated[str, typer.Option(help="cpu, or cuda.")] = "cpu",
    threads: options.Threads = options.CORES,
    workers: Annotated[int, typer.Option(min=0, help="Processes that prepare batches; a GPU needs many.")] = 0,
) -> None:
    deadline = math.inf if minutes is None else time.monotonic() + minutes * 60
    _require_extra()
    from platewise.tasks.training.loop import Machine, Plan, Run

    run = Run(str(context.info_name), data, out, Plan(steps, start, rate, seed), Machine(device, threads, workers))
    for progress in run.train(deadline):
        print(f"step {progress.step} of {steps}, on validation: {_figures(progress.validation)}")
    then = "Run the same command to go on." if run.step < steps else f"Next: platewise train export {out}"
    say(f"Saved {run.checkpoint}. {then}")


@app.command()
def export(run: Annotated[Path, typer.Argument(help="The --out folder of training.")], data: Data, out: Out) -> None:
    """Turn a run's checkpoints into an int8 model folder for --models."""
    _require_extra()
    from platewise.tasks.training.export import export

    for model in export(run, data, out):
        print(f"{model.name}: {model.size / 1e6:.1f} MB, agrees with torch on {model.agreement:.1%} of decisions")


@app.command()
def validate(data: Data, models: options.Models = None) -> None:
    """Score a model folder on the validation scenes: plates, vehicles and their kinds."""
    _require_extra()
    from platewise.tasks.training.validation import validate
    from platewise.vision.recognizer import Recognizer

    for name, (count, of) in validate(Recognizer(threads=options.CORES, models=models), data).items():
        print(f"{name}: {count} of {of}" + (f" ({count / of:.1%})" if of else ""))
