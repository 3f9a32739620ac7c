"""Talking to the person at the terminal. Everything but results goes to standard error."""

import math
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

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


class ProgressBar(ExitStack):
    """A bar that appears on a terminal once the run has proved long."""

    def __init__(self) -> None:
        super().__init__()
        self._due = time.monotonic() + PATIENCE_S if sys.stderr.isatty() else math.inf
        self._bar: Progress | None = None

    def show(self, label: str, share: float) -> None:
        if self._bar is None and time.monotonic() >= self._due:
            # Imported late: it costs a short run a tenth of its time.
            from rich import console, progress

            self._bar = self.enter_context(
                progress.Progress(
                    progress.TextColumn("{task.description}", markup=False),
                    *progress.Progress.get_default_columns()[1:],
                    console=console.Console(stderr=True, soft_wrap=True),
                    transient=True,
                    redirect_stdout=sys.stdout.isatty(),
                )
            )
            self._bar.add_task("", total=1)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=printable(label), completed=share)


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    with ProgressBar() as bar:
        for done, item in enumerate(items, 1):
            yield item
            bar.show(f"{label} {done} of {total}", done / total)
