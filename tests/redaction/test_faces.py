import json
import pickle
import shutil

import films
import numpy as np
import pytest
import redaction

import platewise
from platewise.media.images import load
from platewise.media.orientation import Orientation
from platewise.media.video import Video
from platewise.redaction import faces

FOLDER = redaction.DATA / "dev" / "faces"
needs_yunet = pytest.mark.skipif(not redaction.YUNET.exists(), reason="no face model: see docs/benchmarks.md")


@pytest.fixture(scope="module")
def portrait():
    """A street photo at half its size, and the middle of a large face in it that looks at the camera."""
    labels = map(json.loads, (FOLDER / "labels.jsonl").read_text().splitlines())
    heads = ((platewise.Box(*face), label["image"]) for label in labels for face in label["faces"])
    box, image = next((box, image) for box, image in heads if box.height == 145)
    x1, y1, x2, y2 = map(round, box.grown(0.4, 0.4))
    return load(FOLDER / image)[::2, ::2].copy(), np.s_[y1 // 2 : y2 // 2, x1 // 2 : x2 // 2]


@needs_yunet
@pytest.mark.parametrize("turn", [0, 90])
def test_a_face_is_covered_only_when_asked(portrait, turn):
    (pixels, face), way = portrait, Orientation(turn)
    result, record = platewise.redact_array(way.apply(pixels), faces=redaction.YUNET)
    assert record.faces >= 1 and way.inverse.apply(result)[face].std((0, 1)).max() < 2
    assert platewise.redact_array(pixels)[0][face].std() > 10


@needs_yunet
def test_a_face_stays_covered_in_a_frame_where_it_is_not_found(portrait, tmp_path, monkeypatch):
    (pixels, face), find, calls = portrait, faces.FaceFinder.find, iter(range(999))
    monkeypatch.setattr(faces.FaceFinder, "find", lambda self, frame: [] if next(calls) == 2 else find(self, frame))
    source = films.write(tmp_path / "in.mp4", [pixels] * 4, times=[0, 300, 600, 900])
    (record,) = platewise.redact(source, tmp_path / "out.mp4", faces=redaction.YUNET)
    with Video(str(tmp_path / "out.mp4")) as video:
        assert record.faces >= 1 and all(frame.pixels[face].std((0, 1)).max() < 3 for frame in video.frames())


@needs_yunet
def test_the_model_comes_from_the_hubs_cache_when_asked_and_can_go_to_a_worker(cli, photo, tmp_path, monkeypatch):
    cached = tmp_path / f"hub/models--{faces.REPOSITORY.replace('/', '--')}/snapshots/{faces.REVISION}"
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = "redact", "car.jpg", "--out", "clean.jpg", "--faces", "download"
    assert "cannot fetch" in cli(*command, status=2).stderr
    cached.mkdir(parents=True)
    shutil.copy(next(redaction.YUNET.glob("*.onnx")), cached / faces.FILE)
    assert "0 faces covered" in cli(*command).stdout
    assert pickle.loads(pickle.dumps(faces.FaceFinder(str(cached)))).find(load(photo)) == []


@pytest.mark.parametrize("name", ["missing.onnx", "car.jpg"])
def test_what_is_no_face_model_is_refused(photo, tmp_path, name):
    with pytest.raises(platewise.ModelError, match="face model"):
        platewise.redact(photo, tmp_path / "out.jpg", faces=tmp_path / name)
