"""The errors that platewise raises on purpose. Each message names its cause."""

from importlib.util import find_spec


class PlatewiseError(Exception):
    """Base of every error below."""


class ImageError(PlatewiseError, ValueError):
    """An image is missing, damaged, too large or of a kind that cannot be read."""


class VideoError(PlatewiseError):
    """A video or a camera cannot be opened, read to its end, or written."""


class ModelError(PlatewiseError):
    """A model folder or checkpoint is incomplete, damaged or from a later release."""


class UsageError(PlatewiseError, ValueError):
    """A setting, a labels file or a training folder cannot be used as given."""


def needs_extra(extra: str, purpose: str) -> str:
    """The one line that tells how to install a missing extra."""
    return f"{purpose} needs the '{extra}' extra: run pip install \".[{extra}]\" in the platewise checkout"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise `UsageError` unless the extra's modules are installed."""
    if not all(map(find_spec, modules)):
        raise UsageError(needs_extra(extra, purpose))
