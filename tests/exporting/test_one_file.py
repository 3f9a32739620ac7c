"""`platewise export`, and platewise.onnx against the library's reads."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
import testsets
import webapp
from PIL import ExifTags, Image

import platewise
from platewise.geometry import quad_of
from platewise.synthetic import arabic, eastern
from platewise.synthetic.overlays import paste
from platewise.synthetic.plates import plate_among
from platewise.synthetic.scenes import car, park, street, street_with_car
from platewise.vision.models import SHIPPED

onnx = pytest.importorskip("onnx", reason="needs the 'export' extra")

import onefile  # noqa: E402

from platewise.exporting.folder import export  # noqa: E402

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/one-file"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return export(SHIPPED, tmp_path_factory.mktemp("exported"))


@pytest.fixture(scope="module")
def model(file):
    return onefile.OneFile(file)


def test_the_file_is_small_standard_and_keeps_its_contract(file, model):
    assert file.stat().st_size < 10e6
    onnx.checker.check_model(file)
    assert [each.domain for each in onnx.load(file).opset_import] == [""]
    ends = [(each.name, each.type, each.shape[1:]) for each in model.session.get_inputs() + model.session.get_outputs()]
    assert ends == [
        ("picture", "tensor(uint8)", ["height", "width", 3]), ("corners", "tensor(float)", [4, 2]),
        ("text", "tensor(int32)", [16]), ("confidence", "tensor(float)", []),
    ]  # fmt: skip


def cars(width, height, *widths):
    scene = street(width, height)
    for place, size in enumerate(widths):
        park(scene, car(f"AB{place}7 XKD"), (width * (place + 0.5) / len(widths), height * 0.6), size)
    return scene


def carrying(image):
    scene, box = street_with_car("")
    paste(scene, image, quad_of(box.sized(box.width, box.width * image.shape[0] / image.shape[1])))
    return scene


def cut(margin):
    scene, box = street_with_car("KT58 WXB")
    x1, y1, x2, y2 = map(round, box.grown(margin, margin))
    return scene[y1:y2, x1:x2]


PICTURES = {
    "the nearest of three first": lambda: cars(1280, 720, 240, 420, 320),
    "far in 12 megapixels": lambda: cars(4000, 3000, 330),
    "a huge close-up": lambda: cv2.resize(np.pad(cut(1.2), ((45, 45), (0, 0), (0, 0)), "edge"), (4000, 3000)),
    "upside down": lambda: street_with_car("KT58 WXB")[0][::-1, ::-1],
    "mirrored": lambda: street_with_car("KT58 WXB")[0][:, ::-1],
    "a tight crop": lambda: cut(0.92),
    "a short text": lambda: street_with_car("ABC 123")[0],
    "Chinese": lambda: carrying(plate_among(Random(0), {eastern.chinese: 1}).image),
    "Arabic": lambda: carrying(plate_among(Random(0), {arabic.iranian: 1}).image),
}


@pytest.mark.parametrize("name", PICTURES)
def test_it_reads_as_the_library_does(name, model, recognizer):
    picture = np.ascontiguousarray(PICTURES[name]())
    found, expected = model.read(picture).plates, [plate for plate in recognizer.read(picture).plates if plate.text]
    assert expected and [plate.text for plate in found] == [plate.text for plate in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert np.allclose(ours.corners, theirs.corners, atol=0.08 * theirs.box.width)
        assert ours.confidence == pytest.approx(theirs.confidence, abs=0.25)


def test_a_piece_of_a_plate_is_never_sure(model, scene):
    pixels, box = scene
    end = round(box.x2 - 0.3 * box.width)
    behind_a_post = pixels.copy()
    behind_a_post[:, end : end + 70] = (30, 200, 220)
    for picture in (behind_a_post, pixels[:, :end]):
        assert all(plate.confidence < 0.7 for plate in model.read(picture).plates)


@pytest.mark.parametrize("size", [(0, 0), (0, 9), (1, 1), (2, 3000), (3000, 2), (720, 1280), (3000, 4000)])
def test_an_empty_picture_gives_no_rows(size, model):
    outputs = model.session.run(None, {"picture": np.full((1, *size, 3), 200, np.uint8)})
    assert [each.shape for each in outputs] == [(0, 4, 2), (0, 16), (0,)]


@pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
def test_it_matches_the_library_on_real_photos(model):
    cars, signs = onefile.compare("openalpr", model), onefile.compare("no-plates", model)
    assert cars.ours.read >= cars.theirs.read - 2 and cars.ours.sure_and_wrong <= cars.theirs.sure_and_wrong + 1
    assert cars.same_texts >= 0.93 * cars.ours.images and np.mean(cars.gaps) < 0.03
    assert signs.ours.images == 91 and signs.with_text[0] <= 2


def test_a_folder_of_format_1_is_exported_with_its_own_reader_and_scores(cli, scene, tmp_path):
    old = shutil.copytree(SHIPPED, tmp_path / "old", ignore=shutil.ignore_patterns("reader.*", "*.safetensors"))
    shutil.copytree(ROOT / "tests/vision/model-folder-1", old, dirs_exist_ok=True)
    manifest, today = (json.loads((folder / "models.json").read_bytes()) for folder in (old, SHIPPED))
    manifest["sha256"] |= {name: today["sha256"][name] for name in ("detector", "corners")}
    (old / "models.json").write_text(json.dumps(manifest))
    scores = json.loads((old / "scores.json").read_bytes())
    (old / "scores.json").write_text(json.dumps(scores | {"text": {"bias": 0, "length": [[0, 1], [0, 0.5]]}}))
    assert "npm install" in cli("export", "--out", "app", "--models", old).stderr
    (ours,) = onefile.OneFile(tmp_path / "app/platewise.onnx").read(scene[0]).plates
    (theirs,) = platewise.Recognizer(models=old).read(scene[0]).plates
    assert ours.text == theirs.text == "KT58WXB"
    assert [ours.confidence, theirs.confidence] == pytest.approx([1 / (1 + np.exp(-0.5))] * 2)


def test_nothing_is_written_over_another_project_or_from_a_bad_folder(cli, tmp_path):
    (tmp_path / "package.json").write_text('{"name": "mine"}')
    assert "package.json would be overwritten" in cli("export", "--out", ".", status=2).stderr
    assert "not a model folder" in cli("export", "--out", "app", "--models", "nowhere", status=2).stderr
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("package.json", '{"name": "mine"}')]


@pytest.fixture
def turned_photo(scene, tmp_path):
    """As a phone saves it: on its side, with a tag that says so."""
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(scene[0][..., ::-1])).save(tmp_path / "turned.jpg", exif=exif, quality=92)
    return tmp_path / "turned.jpg"


def test_the_python_example_needs_no_platewise(file, turned_photo):
    barred = "import runpy, sys; sys.modules['platewise'] = None; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    command = [sys.executable, "-c", barred, EXAMPLES / "read.py", file, turned_photo]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.startswith("KT58WXB ") and not done.stderr


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_the_node_example_reads(file, turned_photo, tmp_path):
    home = shutil.copytree(EXAMPLES, tmp_path / "example", ignore=shutil.ignore_patterns("node_modules"))
    pins = (json.loads((folder / "package.json").read_bytes())["dependencies"] for folder in (file.parent, home))
    assert next(pins).items() < next(pins).items()
    webapp.install(home)
    done = subprocess.run(["node", home / "read.mjs", file, turned_photo], capture_output=True, text=True)
    assert done.stdout.startswith("KT58WXB "), done.stderr
