"""Writing a copy of a photo with parts painted out, and nothing else in it that could show them."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin

from platewise.errors import ImageError, UsageError
from platewise.media.files import IMAGE_SUFFIXES, appearing_whole
from platewise.media.pixels import Pixels

Tag, Turn = ExifTags.Base, Image.Transpose
# A list of what stays, because thumbnails and positions hide under too many names to list what goes.
KEPT_TAGS = (Tag.Orientation, Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright)
KEPT_CAMERA_TAGS = (
    Tag.DateTimeOriginal, Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings, Tag.FocalLength, Tag.ColorSpace,
)  # fmt: skip
# From the upright picture back to the stored one, by EXIF orientation.
AS_STORED = {
    2: Turn.FLIP_LEFT_RIGHT, 3: Turn.ROTATE_180, 4: Turn.FLIP_TOP_BOTTOM, 5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90, 7: Turn.TRANSVERSE, 8: Turn.ROTATE_270,
}  # fmt: skip
QUALITY: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90, "speed": 8},
    "HEIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def save_painted(picture: Image.Image, mask: Pixels, grey: int, file: Path) -> None:
    """Save `picture` with grey wherever the single-channel `mask` of the upright picture is set.

    `picture` itself may be painted on.
    """
    suffix = file.suffix.lower()
    if suffix not in IMAGE_SUFFIXES or not (form := Image.registered_extensions().get(suffix)):
        raise UsageError(f"cannot write an image named {file.name}: end it with .jpg, .png or another image suffix")
    # The further pictures of an MPO or a HEIC are previews and depth maps, which must go.
    if picture.format not in ("MPO", "HEIF") and getattr(picture, "n_frames", 1) > 1:
        raise ImageError("it holds several pages or frames: save each as its own image, or as a video")
    tags = picture.getexif()
    stencil = Image.fromarray(mask)
    if (turn := AS_STORED.get(tags.get(Tag.Orientation, 1))) is not None:
        stencil = stencil.transpose(turn)

    copy = _paintable(picture, form)
    if copy.mode.startswith("I"):
        copy = Image.fromarray(np.where(np.asarray(stencil), grey * 257, np.asarray(copy)).astype(np.uint16))
    elif painted := stencil.getbbox():
        colour = Image.new("L", (1, 1), grey).convert(copy.mode).getpixel((0, 0))
        copy.paste(colour, painted, stencil.crop(painted))  # type: ignore[arg-type]

    options = QUALITY.get(form, {}) | {"exif": _kept(tags).tobytes()}
    if dpi := picture.info.get("dpi"):
        options["dpi"] = dpi
    if Image.getmodebase(copy.mode) == Image.getmodebase(picture.mode) or picture.mode == "P":
        options["icc_profile"] = picture.info.get("icc_profile")
    if isinstance(picture, JpegImagePlugin.JpegImageFile) and form == "JPEG":
        # With the same tables, blocks that were not painted come out almost as they went in.
        del options["quality"]
        options |= {"qtables": picture.quantization, "subsampling": JpegImagePlugin.get_sampling(picture)}
    copy.info = {}
    with appearing_whole(file) as partial:
        try:
            copy.save(partial, form, **options)
        except (OSError, ValueError) as error:
            raise ImageError(f"cannot write {file}: {error}") from error


def _paintable(picture: Image.Image, form: str) -> Image.Image:
    if picture.has_transparency_data:
        return picture.convert("RGB" if form == "JPEG" else "RGBA")
    # A file of another kind carries tags outside `info`, which its writer would keep.
    if picture.format == "JPEG":
        return picture
    return picture.copy() if picture.mode in ("L", "RGB", "CMYK") or picture.mode[0] == "I" else picture.convert("RGB")


def _kept(tags: Image.Exif) -> Image.Exif:
    kept, camera = Image.Exif(), tags.get_ifd(ExifTags.IFD.Exif)
    kept.update({tag: tags[tag] for tag in KEPT_TAGS if tag in tags})
    if settings := {tag: camera[tag] for tag in KEPT_CAMERA_TAGS if tag in camera}:
        kept[ExifTags.IFD.Exif] = settings
    return kept
