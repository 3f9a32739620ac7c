"""What kind of source a string names, and how to name it in public."""

import os
import re

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_HARMLESS_KEYS = "action|camera|channel|chn|cmd|id|monitor|profile|resolution|src|stream|subtype"
_SECRET = re.compile(rf"([?&;](?!(?:{_HARMLESS_KEYS})=)[^=&]+=|(?:pass\w*|pwd|token)=)[^&]*", re.IGNORECASE)


def scheme_of(address: str) -> str | None:
    return found[0][:-3].lower() if (found := _URL.match(address)) else None


def is_camera(address: str) -> bool:
    """Whether it names a webcam: by its number, its device, or on Windows as `video=NAME`."""
    return address.startswith(("/dev/video", "/dev/v4l/")) or (
        (address.isdecimal() or address.startswith("video=")) and not os.path.exists(address)
    )


def is_file(address: str) -> bool:
    return not scheme_of(address) and not is_camera(address)


def public_name(address: str) -> str:
    """The address without its secrets, for results and logs.

    Passwords often hold a bare @ or /, so all that comes before the last @ goes. Cameras also take
    them in the query or the path, under many names, so only values known to be harmless stay.
    """
    if os.path.exists(address) or is_camera(address):
        return address
    scheme = found[0] if (found := _URL.match(address)) else ""
    rest = address[len(scheme) :]
    login, _, place = rest.rpartition("@")
    if _SECRET.search(login):
        # The @ may end a login or lie in a query's value. Nothing on either side is safe to show.
        return f"{scheme}***"
    return scheme + _SECRET.sub(r"\1***", place if scheme or ":" in login else rest)
