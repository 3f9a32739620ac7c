"""The folder that `platewise export` writes: the model, and the web app around it."""

import hashlib
import json
from pathlib import Path

from platewise.errors import UsageError
from platewise.exporting.model import live_model, whole_model
from platewise.media.files import write_whole

APP = Path(__file__).with_name("app")
MODEL, PACKAGE, SERVICE_WORKER = "platewise.onnx", "package.json", "service-worker.js"


def export(models: Path, out: Path) -> Path:
    """Write the folder, or bring an earlier one up to date. Returns the model's file."""
    # The package's file first: it marks the folder as ours, also if the rest cannot be written.
    files = {PACKAGE: b""} | {file.name: file.read_bytes() for file in sorted(APP.iterdir())}
    _refuse_anothers_files(out, list(files))
    files |= {MODEL: whole_model(models), "live.onnx": live_model(models)}
    version = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    script = files.pop(SERVICE_WORKER).decode().replace("{{version}}", version)
    cached = [name for name in files if name != PACKAGE]
    # Last, because a browser that sees a new one fetches all the others.
    files[SERVICE_WORKER] = script.replace("[/* {{files}} */]", json.dumps(cached)).encode()
    for name, content in files.items():
        write_whole(out / name, content)
    return out / MODEL


def _refuse_anothers_files(out: Path, names: list[str]) -> None:
    """The app's files have common names, such as index.html and package.json."""
    package = out / PACKAGE
    exported_before = package.is_file() and b'"name": "platewise-app"' in package.read_bytes()
    if not exported_before and (taken := [name for name in names if (out / name).exists()]):
        raise UsageError(f"{out / taken[0]} would be overwritten: give --out a new folder, or one that export wrote")
