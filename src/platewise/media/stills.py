"""Writing a copy of a photo with parts painted out, and nothing else in it that could show them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin

from platewise.errors import ImageError, UsageError
from platewise.media.files import IMAGE_SUFFIXES, appearing_whole
from platewise.media.images import depth_of
from platewise.media.orientation import EXIF_ORIENTATIONS, UPRIGHT
from platewise.media.painting import Patch, luma_and_chroma, paint
from platewise.media.panoramas import projection_tags

Tag = ExifTags.Base
# A list of what stays, because thumbnails and positions hide under too many names to list what goes.
KEPT_TAGS = (Tag.Orientation, Tag.Make, Tag.Model, Tag.DateTime, Tag.Artist, Tag.Copyright)
KEPT_CAMERA_TAGS = (
    Tag.DateTimeOriginal, Tag.ExposureTime, Tag.FNumber, Tag.ISOSpeedRatings, Tag.FocalLength, Tag.ColorSpace,
)  # fmt: skip
QUALITY: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90, "speed": 8},
    "HEIF": {"quality": 90},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}


def save_painted(picture: Image.Image, patches: Sequence[Patch], file: Path) -> None:
    """Save `picture` with the patches, which are in the pixels of the upright picture, painted.

    `picture` itself may be painted on.
    """
    suffix = file.suffix.lower()
    if suffix not in IMAGE_SUFFIXES or not (form := Image.registered_extensions().get(suffix)):
        raise UsageError(f"cannot write an image named {file.name}: end it with .jpg, .png or another image suffix")
    # The further pictures of an MPO or a HEIC are previews and depth maps, which must go.
    if picture.format not in ("MPO", "HEIF") and getattr(picture, "n_frames", 1) > 1:
        raise ImageError("it holds several pages or frames: save each as its own image, or as a video")
    tags = picture.getexif()
    orientation = EXIF_ORIENTATIONS.get(tags.get(Tag.Orientation, 1), UPRIGHT)
    projection = projection_tags(picture.info.get("xmp"))
    stored = [patch.stored(orientation, orientation.size(picture.size), picture.size) for patch in patches]
    copy = _with_patches(_paintable(picture, form), stored)

    options = QUALITY.get(form, {}) | {"exif": _kept(tags).tobytes()}
    if projection:
        options |= _xmp_options(projection, form, _kept(tags))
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


def _with_patches(picture: Image.Image, patches: Sequence[Patch]) -> Image.Image:
    if picture.mode.startswith("I"):
        levels = np.asarray(picture).clip(0, 65535).astype(np.uint16)
        step = 1 << (depth_of(levels) - 8)
        for patch in patches:
            paint(levels, patch, luma_and_chroma(patch)[0] * step)
        return Image.fromarray(levels)
    for patch in patches:
        if placed := patch.stencil(picture.size):
            left, top, stencil = placed
            colour = Image.new("RGB", (1, 1), patch.colour[::-1]).convert(picture.mode).getpixel((0, 0))
            picture.paste(colour, (left, top), Image.fromarray(stencil))  # type: ignore[arg-type]
    return picture


def _xmp_options(xmp: bytes, form: str, tags: Image.Exif) -> dict[str, Any]:
    if form == "PNG":
        chunks = PngImagePlugin.PngInfo()
        chunks.add_itxt("XML:com.adobe.xmp", xmp)
        return {"pnginfo": chunks}
    if form == "TIFF":
        tags[Tag.XMLPacket] = xmp
        return {"exif": tags.tobytes()}
    return {"xmp": xmp}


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
