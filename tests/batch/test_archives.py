"""Large folders and large photos: processes, resuming, and reduced decoding."""

import io
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from cameras import wait_until
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import platewise
from platewise.batch.reading import Job
from platewise.batch.resuming import ResultsFile
from platewise.media.images import encode, load, save
from platewise.results import Box, Failure, Plate, Result
from platewise.synthetic.scenes import car, park, street, street_with_car


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    photos = [encode(street_with_car(f"KT5{index} WXB", 640, 360)[0]) for index in range(3)]
    for index in range(200):
        (tmp_path / f"archive/{index:03}.jpg").write_bytes(photos[index % 3] if index != 7 else b"broken")


def timeless(text):
    return re.sub(r'"elapsed_ms": [\d.]+', "", text)


def kill_when(begun, folder, *arguments):
    """Kill the command alone, and see that its workers follow."""
    command = [sys.executable, "-m", "platewise", *arguments, "--threads", "2"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        wait_until(begun)
        run.kill()
        run.communicate(timeout=20)
    assert run.returncode == -signal.SIGKILL


@pytest.mark.parametrize("out", ["found.jsonl", "found.CSV"])
def test_a_killed_run_on_two_cores_resumes_to_the_results_of_one(cli, archive, tmp_path, out):
    form, file = out.partition(".")[2].lower(), tmp_path / out
    expected = cli("read", "archive", "--format", form, "--threads", 1, status=1).stdout
    kill_when(lambda: file.exists() and file.read_text().count("\n") > 10, tmp_path, "read", "archive", "--out", out)
    assert file.read_text().count("\n") < 200
    assert "add --resume" in cli("read", "archive", "--out", out, status=2).stderr
    assert "none of these" in cli("read", tmp_path / "archive", "--out", out, "--resume", status=2).stderr
    for _ in range(2):
        cli("read", "archive", "--out", out, "--resume", status=1)
        assert timeless(file.read_text()) == timeless(expected)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.sampled_from(["jsonl", "csv"]),
    st.dictionaries(st.text('a=",\n\r苏\udcff', min_size=1, max_size=4), st.integers(-1, 2), min_size=1, max_size=5),
    st.floats(0, 1),
)
def test_a_file_cut_at_any_byte_resumes_to_the_whole(tmp_path, form, counts, share):
    plate = Plate("苏A12345", "苏A 12345", 0.9, (), (), Box(0, 0, 9, 9), (), 0.9, None)

    def run():
        with ResultsFile(file, form, resume=True) as results:
            for job in results.remaining([Job(name, name, name) for name in counts]):
                count = counts[job.source]
                results.add(
                    Failure(job.source, "bad") if count < 0 else Result(job.source, 9, 9, 1, (plate,) * count, ())
                )
        return file.read_bytes()

    (file := tmp_path / "results").unlink(missing_ok=True)
    whole = run()
    file.write_bytes(whole[: round(len(whole) * share)])
    assert run() == whole


@pytest.mark.parametrize("out", ["notes.jsonl", "notes.csv"])
@pytest.mark.parametrize("content", ["my notes", "my notes\n", '{"source": "car.jpg"}\n'])
def test_resuming_leaves_another_kind_of_file_alone(cli, photo, tmp_path, out, content):
    (tmp_path / out).write_text(content)
    assert "is not what" in cli("read", "car.jpg", "--out", out, "--resume", status=2).stderr
    assert (tmp_path / out).read_text() == content


def test_two_runs_cannot_share_a_file(cli, photo, tmp_path):
    with ResultsFile(tmp_path / "found.jsonl", "jsonl", resume=False):
        assert "another run" in cli("read", photo, "--out", "found.jsonl", "--resume", status=2).stderr


def test_a_killed_redaction_resumes_and_never_trusts_other_files(cli, archive, tmp_path):
    def copies():
        with suppress(FileNotFoundError):
            return [name for name in os.listdir(tmp_path / "clean") if name.endswith(".jpg")]
        return []

    kill_when(lambda: len(copies()) > 20, tmp_path, "redact", "archive", "--out", "clean")
    redone = cli("redact", "archive", "--out", "clean", "--resume", "--json", status=1).stdout.splitlines()
    assert 0 < len(redone) < 190 and len(copies()) == 199
    assert not any(plate.text for name in copies()[::20] for plate in platewise.read(tmp_path / "clean" / name).plates)
    assert "no unfinished run" in cli("redact", "archive", "--out", "clean", "--resume", status=2).stderr


@pytest.mark.parametrize(("car_width", "in_full"), [(1800, False), (260, True)])
@pytest.mark.parametrize("on_its_side", [False, True])
def test_a_large_jpeg_is_decoded_in_full_only_for_a_small_plate(recognizer, car_width, in_full, on_its_side):
    scene = np.repeat(np.repeat(street(1008, 756), 4, 0), 4, 1)[:3023, :4031].copy()
    box = park(scene, car("KT58 WXB"), (2300, 1800), car_width)
    stored, tags, file = Image.fromarray(np.rot90(scene, on_its_side)[..., ::-1]), Image.Exif(), io.BytesIO()
    tags[ExifTags.Base.Orientation] = 6 if on_its_side else 1
    stored.save(file, "JPEG", quality=90, exif=tags)
    seen = recognizer.pipeline.examine(file.getvalue())
    result = seen.result
    assert (result.width, result.height, seen.picture.seconds > 0) == (4031, 3023, in_full)
    assert result.plates[0].text == "KT58WXB" and result.plates[0].box.iou(box) > 0.8


def test_a_large_jpeg_that_is_cut_short_is_refused_and_one_that_is_drawn_keeps_its_size(cli, tmp_path):
    save(np.full((3000, 4000, 3), 90, np.uint8), tmp_path / "large.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "large.jpg").read_bytes()[:90_000])
    assert "truncated" in cli("read", "large.jpg", "cut.jpg", "--draw", "drawn", status=1).stderr
    assert load(tmp_path / "drawn/large.jpg").shape == (3000, 4000, 3)


def test_a_csv_of_an_earlier_release_goes_on_in_its_own_columns(cli, photo, tmp_path):
    stored = "source,text,confidence,x1,y1,x2,y2,vehicle,error\nold.jpg,,,,,,,,the file is empty\n"
    (tmp_path / "found.csv").write_text(stored)
    cli("read", "old.jpg", "car.jpg", "--out", "found.csv", "--resume", status=1)
    added = (tmp_path / "found.csv").read_text().removeprefix(stored)
    assert re.fullmatch(r"car\.jpg,KT58WXB,([\d.]+,){5}car,\n", added)
