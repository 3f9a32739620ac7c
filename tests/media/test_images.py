import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from platewise import ImageError
from platewise.media import images
from platewise.media.files import IMAGE_SUFFIXES, files_in
from platewise.media.images import load

RGB = np.zeros((64, 96, 3), np.uint8)
RGB[:32, :48], RGB[:32, 48:], RGB[32:, :48], RGB[32:, 48:] = (
    (220, 30, 30),
    (30, 200, 40),
    (20, 40, 210),
    (235, 235, 235),
)
PICTURE, BGR = Image.fromarray(RGB), RGB[..., ::-1]


def encoded(picture, form, **options):
    images._formats()  # registers HEIC
    buffer = io.BytesIO()
    picture.save(buffer, form, **options)
    return buffer.getvalue()


def assert_alike(pixels, expected):
    assert pixels.shape == expected.shape and pixels.dtype == np.uint8
    assert np.abs(pixels.astype(int) - expected).mean() < 5


@pytest.mark.parametrize(
    ("form", "mode"),
    [(form, "RGB") for form in ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "HEIF")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "P"), ("BMP", "P"), ("PNG", "RGBA"), ("WEBP", "RGBA")],
)
def test_formats_and_modes_keep_their_colours(form, mode):
    assert_alike(load(encoded(PICTURE.quantize() if mode == "P" else PICTURE.convert(mode), form)), BGR)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (4, "FLIP_TOP_BOTTOM"), (5, "TRANSPOSE"), (6, "ROTATE_90"),
     (7, "TRANSVERSE"), (8, "ROTATE_270")],
)  # fmt: skip
def test_exif_orientation_gives_the_upright_picture(form, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(PICTURE.transpose(Image.Transpose[stored]), form, exif=exif.tobytes())
    assert_alike(load(data), BGR)
    assert_alike(load(Image.open(io.BytesIO(data))), BGR)
    assert images.size_of(data) == PICTURE.size


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (99, 131, 3), np.uint8))
TURNED_BY_XMP = b'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="6"/>'


@pytest.mark.parametrize(
    ("mode", "options"),
    [("L", {}), ("CMYK", {}), ("RGB", {"progressive": True}), ("RGB", {"keep_rgb": True}),
     ("RGB", {"subsampling": 1}), ("RGB", {"xmp": TURNED_BY_XMP})],
)  # fmt: skip
def test_a_jpeg_is_what_pillow_makes_of_it_even_when_padded_and_is_refused_when_cut(mode, options):
    data = encoded(NOISE.convert(mode), "JPEG", **options)
    expected = load(Image.open(io.BytesIO(data))).astype(int)
    assert np.abs(load(data[:-2] + bytes(20) + data[-2:] + b"trailer") - expected).max() <= 2
    with pytest.raises(ImageError, match="truncated"):
        load(data[:-20])


@pytest.mark.parametrize("form", ["PNG", "TIFF"])
@pytest.mark.parametrize("gain", [257, 16])
def test_deep_grey_is_scaled_and_not_clipped(form, gain):
    grey = np.asarray(PICTURE.convert("L"))
    assert_alike(load(encoded(Image.fromarray(grey.astype(np.uint16) * gain), form)), np.dstack([grey] * 3))


def test_what_transparency_hides_stays_hidden():
    assert (load(encoded(Image.new("RGBA", (8, 8), (9, 9, 9, 0)), "PNG")) == 255).all()


def test_arrays_may_be_grey_bgra_or_strided():
    assert_alike(load(BGR), BGR)
    assert_alike(load(np.dstack([BGR, np.zeros((64, 96), np.uint8)])), BGR)
    assert_alike(load(RGB[..., 0]), RGB[..., [0, 0, 0]])
    assert_alike(load(RGB[..., :1]), RGB[..., [0, 0, 0]])


def png_claiming(width, height):
    data = encoded(PICTURE, "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg_claiming(width, height):
    data = encoded(PICTURE, "JPEG")
    at = data.index(b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", height, width) + data[at + 4 :]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (b"", "empty"),
        (b"<html>not found</html>", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
        (png_claiming(15000, 14000), "200 megapixels"),
        (jpeg_claiming(15000, 14000), "200 megapixels"),
        (png_claiming(60000, 60000), "200 megapixels"),
        (np.broadcast_to(np.uint8(0), (15000, 14000)), "200 megapixels"),
        (encoded(Image.new("F", (8, 8)), "TIFF"), "floating-point"),
        (np.zeros((8, 8, 3), np.float32), "float32"),
        (np.zeros((3, 8, 8), np.uint8), "shape"),
        (np.zeros((0, 8, 3), np.uint8), "empty"),
        ("no/such/file.jpg", "no such file"),
        (None, "is None"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(image, cause):
    with pytest.raises(ImageError, match=cause):
        load(image)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "HEIF"])
def test_a_truncated_file_is_refused(form):
    data = encoded(NOISE, form)
    with pytest.raises(ImageError, match="damaged"):
        load(data[: len(data) * 2 // 3])


def test_heic_without_its_extra_says_how_to_install_it(monkeypatch):
    data = encoded(PICTURE, "HEIF")
    monkeypatch.setattr(images, "_formats", lambda: ("JPEG", "AVIF"))
    with pytest.raises(ImageError, match=r"pip install .*\[heic\]"):
        load(data)


def test_folders_are_walked_in_order_without_hidden_files_or_loops(tmp_path):
    for name in ("b.JPG", "a/z.png", "a/notes.txt", "._b.JPG", ".cache/t.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert list(files_in(tmp_path, IMAGE_SUFFIXES)) == [tmp_path / "a/z.png", tmp_path / "b.JPG"]
