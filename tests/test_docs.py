"""The examples in the README and the manual, as a reader would run them."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click
import films
import pytest
from serving import Served

from platewise.cli.app import app
from platewise.evaluation.labels import read_labels
from platewise.vision.regions import Region

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_MORE = r"://|--ray|--device cuda|my-models|^platewise (serve|train|export)"
"""These take a camera, a cluster, a GPU or minutes. Their options are checked here, and other tests run them."""


def blocks(language):
    pattern = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [text for page in PAGES for kind, text in pattern.findall(page.read_text("utf-8")) if kind == language]


def commands(program):
    """Whole commands, without the synopses, whose options are in brackets."""
    lines = (
        line.partition("  #")[0].strip().removeprefix("uv run ") for text in blocks("") for line in text.split("\n")
    )
    return sorted({line for line in lines if line.startswith(f"{program} ") and "[" not in line})


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    return films.write(tmp_path_factory.mktemp("film") / "gate.mp4", [frame for frame, _ in films.crossing(count=12)])


@pytest.fixture
def files(photo, film, tmp_path, own_cache):
    for name in ("photo.jpg", "album/car.jpg", "album/gate.mp4", "gate.mp4", "drive.mp4"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(film if name.endswith(".mp4") else photo, tmp_path / name)


@pytest.mark.parametrize("line", commands("platewise"))
def test_a_command_runs(line, files, cli, tmp_path, monkeypatch):
    arguments = shlex.split(line)[1:]
    if not re.search(NEEDS_MORE, line):
        printed = cli(*arguments).stdout + "".join(file.read_text() for file in tmp_path.glob("*.jsonl"))
        assert re.search("KT58WXB|PW27XKD|[12]plates?covered", printed.replace(" ", ""))
        return
    monkeypatch.chdir(tmp_path)
    (tmp_path / "DATA").mkdir()
    command = app
    while isinstance(command, click.Group):
        command = command.get_command(None, arguments.pop(0))
    assert command.make_context("platewise", arguments).params


@pytest.mark.parametrize("program", sorted(set(blocks("python"))), ids=lambda program: program.split("\n")[2][:40])
def test_a_program_runs(program, files, tmp_path):
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"KT58WXB|^1 \(", done.stdout) and not done.returncode, done.stderr


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_request_is_answered(files, tmp_path):
    (line,) = commands("curl")
    with Served(tmp_path) as served:
        request = [*shlex.split(line.replace("8080", str(served.port))), "--noproxy", "*"]
        assert "KT58WXB" in subprocess.run(request, cwd=tmp_path, capture_output=True, text=True).stdout


def test_the_sample_labels_and_formats_load(tmp_path):
    (tmp_path / "labels.jsonl").write_text(next(text for text in blocks("json") if text.startswith('{"image"')))
    (tmp_path / "formats.toml").write_text(next(text for text in blocks("toml") if text.startswith("formats")))
    assert read_labels(tmp_path / "labels.jsonl")[0].plates[0].text == "7ABC123"
    assert Region(tmp_path / "formats.toml").fitted("FLEETO7") == "FLEET07"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.is_file()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if heading else []
        assert not heading or heading in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]


@pytest.mark.skipif(not all(map(find_spec, ("torch", "ray"))), reason="needs the train and ray extras")
def test_the_programs_pass_a_type_check(tmp_path):
    for number, program in enumerate(sorted(set(blocks("python")))):
        (tmp_path / f"example{number}.py").write_text(f"# mypy: allow-untyped-defs\n{program}", "utf-8")
    # From the project's folder, so that its own check has filled the cache.
    done = subprocess.run([sys.executable, "-m", "mypy", "src", tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert not done.returncode, done.stdout + done.stderr
