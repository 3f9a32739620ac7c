"""The entry point, and the one place where errors become exit statuses."""

import logging
import sys
from importlib import import_module

import click

import platewise
from platewise.cli.terminal import prepare_output, say

COMMANDS = {
    "read": "read.read",
    "watch": "watch.watch",
    "find": "find.find",
    "redact": "redact.redact",
    "serve": "serve.serve",
    "backup": "backup.backup",
    "restore": "backup.restore",
    "eval": "evaluate.evaluate",
    "train": "train.train",
    "export": "export.export",
    "demo": "demo.demo",
}
"""Each one's module in this folder, and its function there."""


class _Commands(click.Group):
    """Imports only the command that is run: the models' libraries take longer to load than a search takes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module, _, name = COMMANDS.get(cmd_name, "").partition(".")
        return getattr(import_module(f"platewise.cli.{module}"), name) if module else None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(platewise.__version__, message="platewise %(version)s")
def app() -> None:
    """Find and read licence plates."""


def main() -> None:
    prepare_output()
    logging.basicConfig(format="platewise: %(message)s")
    try:
        app(prog_name="platewise")
    except (platewise.PlatewiseError, OSError) as error:
        say(f"platewise: {error}")
        sys.exit(2 if isinstance(error, platewise.UsageError | platewise.ModelError) else 1)
