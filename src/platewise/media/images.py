"""Any image that a user brings, as upright BGR pixels."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import AvifImagePlugin, ExifTags, Image, ImageOps, JpegImagePlugin, UnidentifiedImageError

from platewise.errors import ImageError, needs_extra
from platewise.media.files import write_whole
from platewise.media.layered import Layered, Picture, in_full
from platewise.media.orientation import EXIF_ORIENTATIONS, UPRIGHT, Orientation
from platewise.media.pixels import Pixels

Encoded: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview
ImageInput: TypeAlias = Encoded | IO[bytes] | Image.Image | NDArray[Any] | None
"""Any array and None are allowed here because `cv2.imread` is typed so. What is no picture is refused when read."""

MAX_PIXELS = 200_000_000
TOO_LARGE = f"the image is past the limit of {MAX_PIXELS // 1_000_000} megapixels"
DAMAGED = "the image is truncated or damaged"
NO_HEIC = needs_extra("heic", "reading HEIC")
REDUCED_PIXELS = 700_000
REDUCTIONS = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 1: cv2.IMREAD_COLOR}
"""A JPEG is first decoded at the largest of these reductions that leaves `REDUCED_PIXELS`."""
_ENCODED = (str, os.PathLike, bytes, bytearray, memoryview)
FORMATS = "JPEG, PNG, WebP, AVIF, TIFF, BMP or HEIC"


def name_of(image: object) -> str | None:
    """The path that an image was given by, if any."""
    name = getattr(image, "name", None) if hasattr(image, "read") else image
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def is_one_image(value: object) -> bool:
    """Whether it is an image, though it can be iterated as if it were several."""
    if isinstance(value, np.ndarray):
        return value.dtype == np.uint8 and (value.ndim == 2 or (value.ndim == 3 and value.shape[2] <= 4))
    return isinstance(value, (*_ENCODED, Image.Image)) or hasattr(value, "read")


def _encoded(image: object) -> Encoded:
    """A path or bytes as they are, and a file object's content."""
    if isinstance(image, _ENCODED):
        return image
    if image is None:
        raise ImageError("the image is None, which is what cv2.imread gives for a file that it cannot read")
    if isinstance(image, io.TextIOBase) or not hasattr(image, "read"):
        wanted = "a path, bytes, a file opened as binary, a PIL image or a uint8 array"
        raise ImageError(f"expected {wanted}, not {type(image).__name__}")
    with _named_errors():
        # From the start, as Pillow reads one: a buffer that was just written stands at its end.
        with suppress(AttributeError, OSError):
            image.seek(0)  # type: ignore[attr-defined]
        return bytes(image.read())


def load(image: ImageInput) -> Pixels:
    """Decode an image. The result may be read-only, and may be the very array that was given."""
    if isinstance(image, np.ndarray):
        return _from_array(image)
    if isinstance(image, Image.Image):
        with _named_errors():
            _check_size(*image.size)
            image.load()
            # Turning copies the picture, even where there is nothing to turn.
            return _from_pillow(image if _orientation(image) == UPRIGHT else ImageOps.exif_transpose(image))
    return in_full(_decoded(_encoded(image), may_reduce=False))


def load_lazily(image: ImageInput) -> Picture:
    """`load`, but a large JPEG is decoded at a reduced size, which takes a fraction of the time and memory."""
    if isinstance(image, np.ndarray | Image.Image):
        return load(image)
    return _decoded(_encoded(image), may_reduce=True)


def _decoded(file: Encoded, may_reduce: bool) -> Picture:
    with _unread(file) as picture, _named_errors():
        if not (isinstance(picture, JpegImagePlugin.JpegImageFile) and picture.fp):
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
            return _from_pillow(picture)
        orientation, (width, height) = _orientation(picture), picture.size
        picture.fp.seek(0)
        decode = partial(_from_jpeg, picture.fp.read(), orientation)
    by = next((by for by in REDUCTIONS if may_reduce and width * height >= REDUCED_PIXELS * by * by), 1)
    return decode(1) if by == 1 else Layered(decode(by), orientation.size((width, height)), lambda: decode(1))


def _from_jpeg(content: bytes, orientation: Orientation, reduction: int) -> Pixels:
    """OpenCV decodes straight into an array. Getting the pixels out of Pillow takes as long again as decoding them."""
    flags = REDUCTIONS[reduction] | cv2.IMREAD_IGNORE_ORIENTATION  # It would miss one that is given as XMP.
    if (pixels := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise ImageError(DAMAGED)
    return orientation.apply(np.asarray(pixels))


def _orientation(picture: Image.Image) -> Orientation:
    return EXIF_ORIENTATIONS.get(picture.getexif().get(ExifTags.Base.Orientation, 1), UPRIGHT)


def size_of(file: Encoded) -> tuple[int, int]:
    """The upright width and height, from the file's header."""
    with _unread(file) as picture, _named_errors():
        # Pillow turns a TIFF itself, and no other format.
        return picture.size if picture.format == "TIFF" else _orientation(picture).size(picture.size)


def tags_of(file: Encoded) -> dict[int, Any]:
    """The EXIF tags that a camera writes about one shot. There are none if they are damaged."""
    with suppress(ImageError), _unread(file) as picture, _named_errors():
        return dict(picture.getexif().get_ifd(ExifTags.IFD.Exif))
    return {}


@contextmanager
def opened(file: Encoded) -> Iterator[Image.Image]:
    """The first picture in a file or its bytes, decoded as it is stored."""
    with _unread(file) as picture:
        with _named_errors():
            picture.load()
        yield picture


@contextmanager
def _unread(file: Encoded) -> Iterator[Image.Image]:
    with ExitStack() as stack:
        with _named_errors():
            raw = io.FileIO(file) if isinstance(file, str | os.PathLike) else io.BytesIO(file)
            picture = _identified(stack.enter_context(io.BufferedReader(raw)))
            _check_size(*picture.size)
        yield picture


@contextmanager
def _named_errors() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError as error:
        raise ImageError(TOO_LARGE) from error
    # Pillow's plugins raise nearly any exception on damaged input.
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"{DAMAGED} ({str(error).strip()})"
        raise ImageError(cause[0].lower() + cause[1:]) from error


def encode(image: Pixels, suffix: str = ".jpg") -> bytes:
    """A picture as a file in the format that `suffix` names, with no metadata."""
    encoded, content = cv2.imencode(suffix, image)
    if not encoded:
        raise ImageError(f"a picture of {image.shape[1]}x{image.shape[0]} does not fit in a {suffix} file")
    return content.tobytes()


def save(image: Pixels, file: Path) -> None:
    write_whole(file, encode(image, file.suffix))


@cache
def _formats() -> tuple[str, ...]:
    """Set Pillow up, and name the formats that it may open. Others, such as EPS, would start programs."""
    # Pillow has only a process-wide limit. Its default is under ours; one that the program chose stands.
    if Image.MAX_IMAGE_PIXELS == 1024**3 // 4 // 3:
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # Such an image is refused.
    AvifImagePlugin.DEFAULT_MAX_THREADS = 1
    formats = ("JPEG", "PNG", "AVIF", "BMP", "WEBP", "TIFF", "GIF")
    if not find_spec("pillow_heif"):
        return formats
    import pillow_heif

    pillow_heif.register_heif_opener(decode_threads=1)
    return (*formats, "HEIF")


def _identified(stream: "io.BufferedReader[Any]") -> Image.Image:
    head = stream.peek(12)[:12]
    if not head:
        raise ImageError("the file is empty")
    try:
        return Image.open(stream, formats=_formats())
    except UnidentifiedImageError:
        if head[4:11] in (b"ftyphei", b"ftypmif") and "HEIF" not in _formats():
            raise ImageError(NO_HEIC) from None
        raise ImageError(f"not a {FORMATS} image, or its header is damaged") from None


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ImageError(f"{TOO_LARGE}: it is {width}x{height}")
    if not width * height:
        raise ImageError(f"the image is empty: it is {width}x{height}")


def depth_of(levels: NDArray[Any]) -> int:
    """How many bits a 16-bit picture uses: cameras also keep 10 or 12 in such a file."""
    return next((bits for bits in (8, 10, 12) if levels.max() < 1 << bits), 16)


def _from_pillow(image: Image.Image) -> Pixels:
    if image.mode == "F":
        raise ImageError("floating-point pixels have no known range: save the image with 8 or 16 bits")
    if image.mode.startswith("I"):
        # Pillow would clip these at 255.
        levels = np.asarray(image)
        return _from_array((levels.clip(0, 65535) >> (depth_of(levels) - 8)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    # In strips, because Pillow holds two copies of whatever it turns into bytes.
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(1, 65536 // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.frombuffer(strip.tobytes("raw", "BGR"), np.uint8).reshape(-1, image.width, 3)
    return pixels


def _from_array(array: NDArray[Any]) -> Pixels:
    if array.dtype != np.uint8:
        raise ImageError(f"the array holds {array.dtype}: give uint8 values from 0 to 255, in BGR order")
    channels = 1 if array.ndim == 2 else array.shape[2] if array.ndim == 3 else 0
    if channels not in (1, 3, 4):
        raise ImageError(f"the array's shape is {array.shape}: give height x width, with 1, 3 or 4 channels last")
    _check_size(array.shape[1], array.shape[0])
    if channels == 3:
        return np.ascontiguousarray(array)
    return np.asarray(cv2.cvtColor(array, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR))
