"""Talking to the person at the terminal. Everything but results goes to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
PATIENCE_S = 1.0


def printable(text: str) -> str:
    """Text with control characters spelled out, so that a file's name cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    """One line of a table. Rows print as they come, so a cell that is too long pushes the rest along."""
    print("  ".join(printable(cell).ljust(width) for cell, width in zip(cells, [*widths, 0], strict=True)).rstrip())


def with_progress(items: Iterable[Item], total: int | None, label: str) -> Iterator[Item]:
    """Pass items through, and show a bar once the run has proved long."""
    remaining, began, done = iter(items), time.monotonic(), 0
    for item in remaining:
        yield item
        done += 1
        if sys.stderr.isatty() and time.monotonic() - began > PATIENCE_S:
            break
    else:
        return
    # Imported late: it costs a short run a tenth of its time.
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in remaining:
            yield item
            bar.advance(task)
