"""Video as recorders write it."""

import itertools
import json
import shutil
from datetime import datetime, timedelta
from fractions import Fraction

import av
import cv2
import films
import numpy as np
import pytest
import testsets

import platewise
from platewise.media.images import load
from platewise.media.orientation import Orientation
from platewise.media.video import Video
from platewise.synthetic.scenes import street

FRAMES, BOXES = map(list, zip(*films.crossing(count=20), strict=True))
ORIENTATIONS = [Orientation(turn, mirror) for turn in (0, 90, 180, 270) for mirror in (False, True)]


def decoded(file):
    with Video(str(file)) as video:
        return [(frame.time, frame.pixels) for frame in video.frames()]


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


def is_covered(pixels, box):
    x1, y1, x2, y2 = map(round, box)
    return pixels[y1:y2, x1:x2].std((0, 1)).max() < 3


def test_orientations_compose_invert_and_move_boxes_as_they_move_pixels():
    picture = np.zeros((4, 6, 3), np.uint8)
    picture[1:2, 0:2] = 255
    for one, other in itertools.product(ORIENTATIONS, repeat=2):
        assert np.array_equal(one.then(other).apply(picture), other.apply(one.apply(picture)))
    for each in ORIENTATIONS:
        rows, columns = np.nonzero(each.apply(picture)[..., 0])
        expected = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        assert each.box(platewise.Box(0, 1, 2, 2), (6, 4)) == expected and each.then(each.inverse) == (0, False)


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [((-1, 0, 0, 1), np.fliplr), ((1, 0, 0, -1), np.flipud), ((0, 1, 1, 0), lambda frame: frame.transpose(1, 0, 2)),
     ((0, -1, -1, 0), lambda frame: frame[::-1, ::-1].transpose(1, 0, 2)), ((0, 1, -1, 0), np.rot90)],
)  # fmt: skip
def test_a_display_matrix_is_followed_also_where_it_mirrors(tmp_path, matrix, stored):
    file = films.record(tmp_path / "a.mp4", map(stored, FRAMES[:2]), matrix=matrix)
    assert difference(decoded(file)[0][1], FRAMES[0]) < 4 < difference(FRAMES[0][:, ::-1], FRAMES[0])
    platewise.redact(file, tmp_path / "b.mp4")
    assert is_covered(decoded(tmp_path / "b.mp4")[0][1], BOXES[0])


@pytest.mark.parametrize(("name", "size"), [("a.mp4", (320, 360)), ("a.h264", (320, 360)), ("a.mkv", (640, 180))])
def test_pixels_that_are_not_square_are_stretched(tmp_path, name, size):
    squeezed = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in FRAMES[:2]]
    file = films.record(tmp_path / name, squeezed, aspect=Fraction(640 * size[1], 360 * size[0]))
    assert difference(decoded(file)[0][1], FRAMES[0]) < 4
    platewise.redact(file, tmp_path / "b.mp4")
    assert is_covered(decoded(tmp_path / "b.mp4")[0][1], BOXES[0])


def test_interlaced_video_is_read_from_one_field_and_covered_in_both(tmp_path):
    file = films.record(tmp_path / "a.ts", films.woven(FRAMES), interlaced=True)
    assert [seen.text for seen in platewise.watch(file)] == ["KT58WXB"]
    platewise.redact(file, tmp_path / "b.ts")
    with av.open(tmp_path / "b.ts") as copy:
        for number, frame in enumerate(copy.decode(video=0)):
            assert frame.interlaced_frame
            assert all(is_covered(frame.to_ndarray(format="bgr24"), box) for box in BOXES[2 * number : 2 * number + 2])


@pytest.mark.skipif(not testsets.TEST.exists(), reason="no test sets: see docs/benchmarks.md")
@pytest.mark.parametrize("kind", ["interlaced", "mirrored", "sideways"])
def test_real_footage_as_recorders_write_it(kind):
    folder = testsets.TEST.parent / "faults" / f"{kind}-video"
    for row in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
        texts = [seen.text.replace("O", "0") for seen in platewise.watch(folder / row["video"]) if seen.text]
        assert texts[:1] == [text.replace("O", "0") for text in row["plates"]], row["video"]


@pytest.mark.parametrize("lying", [Orientation(90), Orientation(180), Orientation(0, True), Orientation(270, True)])
def test_a_file_with_no_tag_is_set_upright_by_its_plates(tmp_path, caplog, lying):
    stored = [lying.apply(frame) for frame in [street(640, 360)] * 20 + FRAMES]
    # An area is given as a player shows the file.
    right_part = lying.box(platewise.Box(200, 0, 640, 360), (640, 360))
    sure, ended = platewise.watch(films.record(tmp_path / "a.mp4", stored), early=True, zones=[right_part])
    assert (sure.id, ended.text, ended.direction) == (ended.id, "KT58WXB", "right") and 2.3 < ended.first_seen < 2.7
    assert load(ended.frame_jpeg).shape == (360, 640, 3) and "to set its plates upright" in caplog.text


def test_a_sideways_file_is_drawn_and_reported_upright(cli, tmp_path):
    films.record(tmp_path / "a.mp4", map(np.rot90, FRAMES[:8]))
    assert "WXB" in cli("watch", "a.mp4", "--draw", "drawn.mp4").stdout
    assert [pixels.shape for _, pixels in decoded(tmp_path / "drawn.mp4")] == [(360, 640, 3)] * 8
    platewise.find("KT58WXB", tmp_path / "a.mp4", index=tmp_path / "index", report=tmp_path / "hits")
    assert load(tmp_path / "hits/a_000m00s_KT58WXB.jpg").shape == (360, 640, 3)


def test_one_mirrored_plate_does_not_turn_a_file(tmp_path, caplog):
    frames = [FRAMES[0][:, ::-1], *[street(640, 360)] * 30, *FRAMES[:8]]
    assert list(platewise.watch(films.record(tmp_path / "a.mp4", frames)))[-1].direction == "right" and not caplog.text


def test_joined_transport_streams_run_on(tmp_path):
    parts = [films.record(tmp_path / "part.ts", each, sound=True).read_bytes() for each in (FRAMES, FRAMES[::-1][:15])]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    platewise.redact(tmp_path / "joined.ts", tmp_path / "clean.mp4")
    for file in ("joined.ts", "clean.mp4"):
        times = [at for at, _ in decoded(tmp_path / file)]
        assert np.diff(times) == pytest.approx([0.1] * 34, abs=0.01)
    assert all(is_covered(pixels, box) for (_, pixels), box in zip(decoded(tmp_path / file)[20:], BOXES[::-1]))  # noqa: B905
    with av.open(tmp_path / "clean.mp4") as copy:
        assert float(copy.streams.audio[0].duration * copy.streams.audio[0].time_base) == pytest.approx(3.5, abs=0.4)


def test_a_transport_stream_that_lost_packets_is_still_damaged(tmp_path):
    data = films.record(tmp_path / "a.ts", FRAMES).read_bytes()
    (tmp_path / "a.ts").write_bytes(data[: 188 * (at := len(data) // 188 * 6 // 10)] + data[188 * (at + 9) :])
    with pytest.raises(platewise.VideoError, match="damaged"):
        decoded(tmp_path / "a.ts")


def test_every_command_takes_recorders_files_and_says_what_it_skipped(cli, photo, tmp_path):
    (folder := tmp_path / "in").mkdir()
    films.record(folder / "a.H264", FRAMES[:8], form="h264")
    films.record(folder / "b.asf", FRAMES[:8], "wmv2")
    start = datetime(2024, 3, 9, 17, 45, 2)
    films.record_dav(folder / "c.dav", FRAMES[:8], [start + timedelta(seconds=n / 10) for n in range(8)])
    (folder / "notes.txt").touch()
    shutil.copy(photo, folder)
    watched = cli("watch", "in", "--format", "jsonl")
    found = [
        (each["source"], each["text"], each["first_seen"]) for each in map(json.loads, watched.stdout.splitlines())
    ]
    assert found == [(f"in/{name}", "KT58WXB", 0) for name in ("a.H264", "b.asf", "c.dav")]
    assert "not videos: 1 .jpg, 1 .txt, such as 'in/car.jpg'" in watched.stderr
    assert "not images: 1 .h264, 1 .asf, 1 .dav, 1 .txt" in cli("read", "in").stderr
    assert "not images or videos: 1 .txt" in cli("redact", "in", "--out", "out").stderr
    for name in ("a.H264", "b.asf", "c.dav"):
        frames = decoded(tmp_path / f"out/{name}.mkv")
        assert frames[-1][0] < 1 and all(is_covered(p, box) for (_, p), box in zip(frames, BOXES[:8], strict=True))


def test_a_tag_that_is_not_utf_8_does_not_keep_a_video_from_opening(tmp_path):
    file = films.record(tmp_path / "old.avi", FRAMES[:3], title="cafX")
    file.write_bytes(file.read_bytes().replace(b"cafX", "café".encode("latin-1")))
    assert len(decoded(file)) == 3
