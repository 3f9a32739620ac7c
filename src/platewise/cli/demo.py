"""`platewise demo`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from platewise.cli.options import Format
from platewise.cli.read import print_results
from platewise.cli.terminal import say
from platewise.media.images import save
from platewise.tasks.drawing import annotate
from platewise.vision.recognizer import Recognizer

TEXT = "PW 27 XKD"


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Where the pictures go; a new temporary folder by default.")
    ] = None,
) -> None:
    """Render a street scene, read it, and show the result."""
    # Imported late, to keep them out of the start-up of other commands.
    import tempfile

    from platewise.tasks.rendering.scenes import street_with_car

    scene, _ = street_with_car(TEXT)
    result = Recognizer().read(scene)
    folder = out or Path(tempfile.mkdtemp(prefix="platewise-demo-"))
    save(scene, folder / "demo.jpg")
    save(annotate(scene, result), folder / "demo-read.jpg")
    say(f"Rendered a car with the plate {TEXT}, and read it in {result.elapsed_ms:.1f} ms.")
    print_results([replace(result, source=str(folder / "demo.jpg"))], Format.TABLE)
    say(f"See {folder / 'demo-read.jpg'}, then try a photo of your own: platewise read PHOTO")
