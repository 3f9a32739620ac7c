"""Opening a camera, and saying in plain words why one does not open."""

import re
import time
from contextlib import ExitStack, closing, suppress

from platewise.errors import VideoError
from platewise.media.addresses import public_name, scheme_of
from platewise.media.feed import Feed
from platewise.media.frames import Frame
from platewise.media.orientation import Orientation
from platewise.service import settings
from platewise.service.snapshots import Endless, Snapshots

FIRST_FRAME_S = 15.0
ADVICE = {
    "401|403": "the camera refused the user name or the password",
    "404|400 Bad": "the camera has no stream at this address: check the part after its host",
    "connection refused": "nothing answers at this port: check the port, and that the camera's stream is switched on",
    "timed out|immediate exit|unreachable|no route": "the camera does not answer: check its address, power and cable",
    "5XX": "the camera reports a fault of its own: it may be starting, or have too many viewers",
    "not valid video": "the address gives neither video nor a picture",
}


def open_camera(given: settings.Camera) -> Feed | Snapshots:
    """A live source, or `VideoError`."""
    address, orientation = given.url.get_secret_value(), Orientation(given.turn, given.mirror)
    on_the_web = scheme_of(address) in ("http", "https")
    # As a stream first, which is so opened only once: small cameras serve one viewer, and are slow to see one leave.
    try:
        feed = Feed(address, given.trust, orientation)
    except VideoError as error:
        if on_the_web:
            # FFmpeg lacks the newer kinds of Digest login.
            with suppress(VideoError):
                return Snapshots(address, given.trust, orientation)
        cause = str(error).removeprefix(f"{public_name(address)}: ")
        advice = (words for sign, words in ADVICE.items() if re.search(sign, cause, re.IGNORECASE))
        raise VideoError(f"{public_name(address)}: {next(advice, cause)}") from None
    # FFmpeg does not tell one picture from a bare run of them.
    if on_the_web and re.fullmatch(r"image2|\w+_pipe", feed.video.form):
        with ExitStack() as unwanted:
            unwanted.callback(feed.close)
            with suppress(Endless):
                return Snapshots(address, given.trust, orientation)
            unwanted.pop_all()
    if not feed.live:
        feed.close()
        raise VideoError("its address gives a recording, which must not open gates")
    return feed


def first_frame(source: Feed | Snapshots) -> Frame:
    """The source is then closed."""
    deadline = time.monotonic() + FIRST_FRAME_S
    with closing(source.frames()) as frames:
        for frame in frames:
            if frame:
                return frame
            if time.monotonic() > deadline:
                break
    raise VideoError("the camera answers, but sends no picture")
