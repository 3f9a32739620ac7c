"""`platewise export`"""

from pathlib import Path

import click

from platewise.cli import options
from platewise.cli.terminal import say
from platewise.errors import require_extra


@click.command()
@click.option("--out", type=options.FOLDER, metavar="DIR", required=True, help="Where the model and the app go.")
@click.option("--models", type=options.FOLDER, metavar="DIR", help="A model folder of your own.")
def export(out: Path, models: Path | None) -> None:
    """Write platewise as one ONNX file, and a web app that runs it on a phone."""
    require_extra("export", "exporting", "onnx")
    from platewise.exporting import folder
    from platewise.vision.models import SHIPPED

    model = folder.export(models or SHIPPED, out)
    say(f"Wrote {model} ({model.stat().st_size / 1e6:.1f} MB), and the app beside it.")
    say(f"For the app, run `npm install` in {out} and serve that folder. A phone's camera needs HTTPS.")
