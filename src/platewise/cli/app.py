"""The entry point, and the one place where errors become exit statuses."""

import io
import sys
from typing import Annotated

import typer

import platewise
from platewise.cli import demo, evaluate, read, train
from platewise.cli.terminal import say

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(read.read)
app.command("eval")(evaluate.evaluate)
app.add_typer(train.app, name="train")
app.command()(demo.demo)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"platewise {platewise.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Find and read licence plates."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name need not be valid text.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        app(prog_name="platewise")
    except (platewise.PlatewiseError, OSError) as error:
        say(f"platewise: {error}")
        sys.exit(2 if isinstance(error, platewise.UsageError | platewise.ModelError) else 1)
