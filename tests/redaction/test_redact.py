import io
import json
import signal
import subprocess
import sys

import av
import cv2
import films
import numpy as np
import pytest
from cameras import wait_until
from PIL import ExifTags, Image, ImageCms

import platewise
from platewise.media.images import load, opened, save
from platewise.media.orientation import Orientation
from platewise.media.video import Video
from platewise.redaction.covers import GREY
from platewise.synthetic.scenes import street, street_with_car


def spread(pixels, box):
    """How much is left to see in a box: about 80 for a plate, and 0 for a flat cover."""
    x1, y1, x2, y2 = map(round, box)
    return pixels[y1:y2, x1:x2].std((0, 1)).max()


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [(".JPG", "RGB"), (".jpg", "CMYK"), (".jpg", "L"), (".png", "P"), (".png", "RGBA"), (".png", "I;16"),
     (".webp", "RGB"), (".avif", "RGB"), (".tif", "RGB"), (".heic", "RGB")],
)  # fmt: skip
def test_a_photo_loses_its_plate_and_keeps_the_rest(scene, photo, tmp_path, suffix, mode):
    load(photo)  # registers HEIC
    picture = Image.fromarray(scene[0][..., ::-1]).transpose(Image.Transpose.ROTATE_90)
    deep = Image.fromarray(np.asarray(picture.convert("L"), np.uint16) * 257)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    source, out = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    (deep if mode == "I;16" else picture.convert(mode)).save(source, exif=exif.tobytes())
    (record,) = platewise.redact(source, out)
    before, after = load(source), load(out)
    assert record.plates == 1 and after.shape == scene[0].shape and spread(after, scene[1]) < 2
    assert np.abs(after[:300].astype(int) - before[:300]).mean() < 1.5


def test_previews_and_positions_go_and_the_colour_profile_stays(scene, tmp_path):
    picture, preview = Image.fromarray(scene[0][..., ::-1]), io.BytesIO()
    picture.resize((640, 360)).save(preview, "JPEG")
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "Camera"
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (48.0, 51.0, 27.0)}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.MakerNote: preview.getvalue()[:30000], ExifTags.Base.FNumber: 2.0}
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extras = {"exif": exif, "xmp": b"<x>SECRET</x>", "comment": b"SECRET", "icc_profile": profile}
    picture.save(tmp_path / "in.jpg", "MPO", save_all=True, append_images=[picture], **extras)
    with (tmp_path / "in.jpg").open("ab") as file:
        file.write(b"\0\0\0\x18ftypmp42SECRET")  # a motion photo's clip
    platewise.redact(tmp_path / "in.jpg", tmp_path / "out.jpg")
    data = (tmp_path / "out.jpg").read_bytes()
    assert data.count(b"\xff\xd8\xff") == 1 and b"SECRET" not in data and data.endswith(b"\xff\xd9")
    with opened(data) as out:
        assert out.info["icc_profile"] == profile and out.getexif()[ExifTags.Base.Model] == "Camera"
        assert not out.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        assert out.getexif().get_ifd(ExifTags.IFD.Exif) == {ExifTags.Base.FNumber: 2.0}


def test_a_plate_under_transparency_is_covered_too(scene, tmp_path):
    Image.fromarray(np.dstack([scene[0][..., ::-1], np.zeros((720, 1280), np.uint8)])).save(tmp_path / "in.png")
    platewise.redact(tmp_path / "in.png", tmp_path / "out.png")
    assert spread(np.asarray(Image.open(tmp_path / "out.png"))[..., :3], scene[1]) == 0


@pytest.mark.parametrize(("turn", "mirror"), [(90, False), (180, False), (270, False), (0, True), (90, True)])
def test_a_photo_that_lies_wrongly_with_no_tag_is_covered(scene, turn, mirror):
    way = Orientation(turn, mirror)
    result, record = platewise.redact_array(way.apply(scene[0]))
    assert spread(way.inverse.apply(result), scene[1]) == 0 and record.plates == 1


@pytest.mark.parametrize("tag", range(2, 9))
def test_a_cover_lands_rightly_under_each_exif_orientation(tmp_path, tag):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = tag
    Image.new("RGB", (64, 48), "white").save(tmp_path / "in.png", exif=exif)
    platewise.redact(tmp_path / "in.png", tmp_path / "out.png", covers=[(4, 8, 20, 14)])
    assert np.allclose(cv2.boundingRect(cv2.inRange(load(tmp_path / "out.png"), GREY, GREY)), (4, 8, 16, 6), atol=1)


def test_a_second_plate_on_its_side_is_found_in_the_painted_result(scene):
    other, box = street_with_car("PW27 XKD")
    result, record = platewise.redact_array(np.hstack([scene[0], Orientation(90).apply(other[:, 280:1000])]))
    assert spread(result, scene[1]) == 0 and record.plates == 2
    assert spread(Orientation(270).apply(result[:, 1280:]), np.subtract(box, (280, 0, 280, 0))) == 0


@pytest.mark.parametrize("channels", [None, 1, 3, 4])
def test_an_array_is_redacted_in_its_own_shape_and_is_not_changed(scene, channels):
    grey = cv2.cvtColor(scene[0], cv2.COLOR_BGR2GRAY)
    pixels = {None: grey, 1: grey[..., None], 3: scene[0], 4: np.dstack([scene[0], grey])}[channels]
    before = pixels.copy()
    result, record = platewise.redact_array(pixels)
    assert isinstance(record, platewise.Redaction) and (record.plates, record.faces) == (1, None)
    assert result.shape == pixels.shape and spread(result, scene[1]) == 0 and np.array_equal(pixels, before)


def test_a_plate_that_fills_the_picture_is_covered(scene):
    x1, y1, x2, y2 = map(round, scene[1])
    result, _ = platewise.redact_array(scene[0][y1:y2, x1:x2])
    assert spread(result, (0, 0, x2 - x1, y2 - y1)) == 0


def test_only_the_plate_to_keep_stays_open(scene):
    other, box = street_with_car("KT58 WXE")
    both = np.vstack([scene[0], other])
    result, record = platewise.redact_array(both, keep=["kt58-wxb"])
    assert (record.plates, record.kept) == (1, 1) and spread(result[720:], box) == 0
    assert [plate.text for plate in platewise.read(result).plates if plate.text] == ["KT58WXB"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"keep": "KT58WXB"}, "must be a list"), ({"keep": ["KT*"]}, "one whole plate"), ({"keep": [" "]}, "one whole"),
     ({"style": "blur"}, "unknown style"), ({"covers": ["2000,0,2100,50"]}, "outside")],
)  # fmt: skip
def test_a_wrong_option_is_refused(photo, tmp_path, options, message):
    with pytest.raises(platewise.UsageError, match=message):
        platewise.redact(photo, tmp_path / "out.jpg", **options)
    assert not (tmp_path / "out.jpg").exists()


@pytest.mark.parametrize("engine", ["mser", "multicnn"])
def test_the_published_engines_are_refused(photo, tmp_path, engine):
    with pytest.raises(platewise.UsageError, match="misses too many"):
        platewise.redact(photo, tmp_path / "out.jpg", recognizer=platewise.Recognizer(engine))


def test_a_bad_name_fails_that_file_alone(cli, photo, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/loop.jpg").symlink_to("loop.jpg")
    # Each of these gets a further suffix in some output, and then has no room.
    save(load(photo), tmp_path / "in" / f"{'a' * 251}.bmp")
    films.write(tmp_path / "a.mkv", [frame for frame, _ in films.crossing(count=2)]).rename(
        tmp_path / "in" / f"{'b' * 251}.wmv"
    )
    photo.rename(tmp_path / "in/z.jpg")
    for command, failed in (
        ("redact in --out out --json", [False, True, True, False]),
        ("read in --draw drawn --format jsonl", [True, True, False]),
        ("read in --explain why --format jsonl", [True, True, False]),
    ):
        lines = cli(*command.split(), status=1).stdout.splitlines()
        assert ["error" in json.loads(line) for line in lines] == failed


def test_nothing_is_overwritten_unasked_and_an_input_never(cli, photo, tmp_path):
    before = photo.read_bytes()
    (tmp_path / "link.jpg").hardlink_to(photo)
    for out in ("car.jpg", ".", "link.jpg"):
        assert "never overwritten" in cli("redact", "car.jpg", "--out", out, "--overwrite", status=2).stderr
    cli("redact", ".", "--out", ".", "--overwrite", status=2)
    assert (
        cli("redact", "car.jpg", "--out", "clean.jpg").stdout == "clean.jpg: 1 plate covered; faces were not covered.\n"
    )
    assert "exists" in cli("redact", "car.jpg", "--out", "clean.jpg", status=2).stderr
    cli("redact", "car.jpg", "--out", "clean.jpg", "--overwrite", "--cover", "0,300,100,400")
    assert photo.read_bytes() == before and spread(load(tmp_path / "clean.jpg"), (8, 308, 92, 392)) < 1


def test_a_folder_keeps_its_shape_and_copies_nothing_unredacted(cli, photo, tmp_path):
    (tmp_path / "in/day").mkdir(parents=True)
    (tmp_path / "in/broken.jpg").write_bytes(photo.read_bytes()[:9000])
    (tmp_path / "in/track.gpx").write_text("positions")
    Image.open(photo).save(tmp_path / "in/pages.tif", save_all=True, append_images=[Image.open(photo)])
    photo.rename(tmp_path / "in/day/car.jpg")
    films.write(tmp_path / "in/day/drive.MP4", [frame for frame, _ in films.crossing(count=5)])
    done = cli("redact", "in", "--out", "out", "--json", status=1)
    assert ["error" in json.loads(line) for line in done.stdout.splitlines()] == [True, False, False, True]
    assert sorted(file.name for file in (tmp_path / "out").rglob("*")) == ["car.jpg", "day", "drive.MP4"]
    assert "track.gpx" in done.stderr and "several pages" in done.stderr


@pytest.mark.parametrize(
    ("name", "rotation", "codec", "pixels"),
    [("a.mp4", 90, "libx264", "yuv420p"), ("a.mov", 270, "libx265", "yuv420p10le"), ("a.mkv", 0, "libx264", "yuv444p")],
)
def test_a_video_keeps_sound_timing_and_form_and_loses_its_position(tmp_path, name, rotation, codec, pixels):
    frames, boxes = zip(*films.crossing(count=12), strict=True)
    times = [0, 40, 80, 200, 230, 500, 600, 610, 900, 1000, 1100, 1200]
    source = films.write(tmp_path / name, frames, times, rotation, True, codec, pixels)
    out = tmp_path / f"out-{name}"
    platewise.redact(source, out, covers=["0,80,60,140@0.5-0.6"])

    def facts(file):
        with av.open(file) as video:
            form = video.streams.video[0].codec_context
            sound = [(packet.pts * packet.time_base, bytes(packet)) for packet in video.demux(audio=0) if packet.size]
            return form.name, form.pix_fmt, form.width, form.height, sound

    assert facts(out) == facts(source)
    assert b"+48.8577" not in out.read_bytes() and not any("location" in key.lower() for key in av.open(out).metadata)
    with Video(str(source)) as before, Video(str(out)) as after:
        for one, other, box, at in zip(before.frames(), after.frames(), boxes, times, strict=True):
            assert (other.time, other.orientation) == (pytest.approx(one.time, abs=0.001), (-rotation % 360, False))
            assert spread(other.pixels, box) < 3
            assert (spread(other.pixels, (4, 84, 56, 136)) < 3) == (230 <= at <= 600)
            assert np.abs(other.pixels[:70].astype(int) - one.pixels[:70]).mean() < 2


def test_a_video_on_its_side_with_no_tag_is_covered_in_every_frame(tmp_path):
    frames, boxes = zip(*films.crossing(count=10), strict=True)
    source = films.write(tmp_path / "in.mp4", [Orientation(90).apply(frame) for frame in frames])
    (record,) = platewise.redact(source, tmp_path / "out.mp4")
    with Video(str(tmp_path / "out.mp4"), orientation=Orientation(270)) as video:
        assert all(spread(frame.pixels, box) < 3 for frame, box in zip(video.frames(), boxes, strict=True))
    assert record.plates == 1


def test_a_camera_that_is_turned_part_way_leaks_no_frame(tmp_path):
    frames, boxes = zip(*films.crossing(count=24, size=(560, 560)), strict=True)
    ways = [Orientation(0 if number < 8 else 90) for number in range(24)]
    source = films.write(tmp_path / "in.mp4", [way.apply(frame) for way, frame in zip(ways, frames, strict=True)])
    platewise.redact(source, tmp_path / "out.mp4")
    with Video(str(tmp_path / "out.mp4")) as video:
        for frame, way, box in zip(video.frames(), ways, boxes, strict=True):
            assert spread(way.inverse.apply(frame.pixels), box) < 3


def test_covers_keep_their_place_when_the_size_changes(tmp_path):
    frames, boxes = zip(*films.crossing(count=8), strict=True)
    parts = [frames[:4], [cv2.resize(frame, (960, 540)) for frame in frames[4:]]]
    joined = b"".join(films.write(tmp_path / "part.ts", part).read_bytes() for part in parts)
    (tmp_path / "in.ts").write_bytes(joined)
    platewise.redact(tmp_path / "in.ts", tmp_path / "out.mp4", covers=["80%,10%,100%,30%", "10,10,110,60"])
    with Video(str(tmp_path / "out.mp4")) as video:
        for frame, box in zip(video.frames(), boxes, strict=True):
            areas = frame.pixels[40:104, 516:], frame.pixels[14:56, 14:106]
            assert spread(frame.pixels, box) < 3 and all(np.abs(area - np.array(GREY)).max() < 8 for area in areas)


def test_a_cover_that_starts_after_the_end_is_refused(tmp_path):
    source = films.write(tmp_path / "in.mp4", [frame for frame, _ in films.crossing(count=5)])
    with pytest.raises(platewise.UsageError, match=r"starts at 3 seconds, and the video lasts only 0\.5"):
        platewise.redact(source, tmp_path / "out.mp4", covers=["0,0,50,50@3-4"])


def test_a_plate_that_shows_in_one_frame_of_a_still_scene_is_covered(tmp_path):
    ((flash, box),) = films.crossing(count=1)
    frames = [flash if number == 10 else street(640, 360) for number in range(20)]
    platewise.redact(films.write(tmp_path / "in.mp4", frames, range(0, 400, 20)), tmp_path / "out.mp4")
    with Video(str(tmp_path / "out.mp4")) as video:
        assert spread(list(video.frames())[10].pixels, box) < 3


def test_a_damaged_or_interrupted_video_leaves_no_output(cli, tmp_path):
    (tmp_path / "in").mkdir()
    # A still scene is quick to search, and takes long enough to write.
    ((frame, _),) = films.crossing(count=1)
    file = films.write(tmp_path / "in/a.mp4", [frame] * 300, range(0, 3000, 10), movflags="faststart")
    (tmp_path / "cut.mp4").write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "damaged" in cli("redact", "cut.mp4", "--out", "clean.mp4", status=1).stderr
    assert not (tmp_path / "clean.mp4").exists()
    with subprocess.Popen([sys.executable, "-m", "platewise", "redact", "in", "--out", "out"], cwd=tmp_path) as process:
        wait_until(lambda: (tmp_path / "out/UNFINISHED.txt").exists() and list(tmp_path.glob("out/.*.partial")), 120)
        process.send_signal(signal.SIGTERM)
    assert process.returncode != 0 and [file.name for file in (tmp_path / "out").iterdir()] == ["UNFINISHED.txt"]
