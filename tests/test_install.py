"""The package as a user gets it: outside the checkout, with core dependencies only."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages: set CI=true to run it")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_reads_a_photo(origin, photo, tmp_path):
    clean = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "VIRTUAL_ENV")}

    def run(*command, check=True):
        return subprocess.run(command, cwd=tmp_path, env=clean, capture_output=True, text=True, check=check)

    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run("uv", "build", "--out-dir", "dist", ROOT)
        (package,) = tmp_path.glob("dist/*.whl")
        assert package.stat().st_size < 25e6
    run("uv", "venv", "--python", sys.executable, "home")
    run("uv", "pip", "install", "--python", "home", "--constraints", ROOT / "constraints.txt", package)
    command = shutil.which("platewise", path=tmp_path / "home/bin")
    assert "KT58WXB" in run(command, "read", photo, "--format", "csv").stdout
    assert "PW27XKD" in run(command, "demo", "--out", "demo").stdout.replace(" ", "")
    refused = run(command, "train", "reader", "--data", ".", "--out", "run", check=False)
    assert refused.returncode == 2 and "platewise[train]" in refused.stderr and refused.stderr.count("\n") == 1
    assert "--minutes" in run(command, "train", "tune", "--help").stdout
    assert "platewise[export]" in run(command, "export", "--out", "app", check=False).stderr
    if origin == "wheel":
        run("uv", "pip", "install", "--python", "home", "--constraints", ROOT / "constraints.txt", f"{package}[export]")
        run(command, "export", "--out", "app")
        assert {"platewise.onnx", *os.listdir(ROOT / "src/platewise/exporting/app")} < set(os.listdir(tmp_path / "app"))
