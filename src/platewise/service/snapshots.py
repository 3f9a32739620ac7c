"""A camera whose address gives one picture each time that it is asked."""

import time
from collections.abc import Generator
from contextlib import closing

import httpx

from platewise.errors import ImageError, VideoError
from platewise.media.addresses import public_name
from platewise.media.frames import Frame
from platewise.media.images import load, opened
from platewise.media.orientation import Orientation
from platewise.media.streams import STALL_TIMEOUT_S
from platewise.media.trust import Trust

STEP_S = 0.2
MOST_BYTES = 30_000_000


class Endless(VideoError):
    """The reply goes on and on, as a stream's does."""


class Snapshots:
    """Like a live `Feed`. Raises `VideoError` if the address gives no picture, as a stream's does not."""

    live = True

    def __init__(self, address: str, trust: str | None, orientation: Orientation) -> None:
        self._name, self._orientation, trusted = public_name(address), orientation, Trust(trust)
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            raise VideoError(f"{self._name}: the address is not valid") from None
        self._login = (url.username, url.password) if url.userinfo else None
        self._url = url.copy_with(userinfo=b"")
        if url.scheme == "https":
            trusted.meet(url.host, url.port or 443, STALL_TIMEOUT_S)
        self._client = httpx.Client(
            verify=trusted.context, trust_env=False, timeout=STALL_TIMEOUT_S, follow_redirects=True
        )
        try:
            self._first = self._fetch()
        except VideoError:
            self.close()
            raise

    def close(self) -> None:
        self._client.close()

    def frames(self) -> Generator[Frame | None, None, None]:
        """None stands for a request that failed. If all do for a while, it raises `VideoError`."""
        with closing(self):
            yield self._first
            asked = answered = time.monotonic()
            while True:
                time.sleep(max(0, asked + STEP_S - time.monotonic()))
                asked, frame = time.monotonic(), None
                try:
                    frame, answered = self._fetch(), time.monotonic()
                except VideoError:
                    if time.monotonic() - answered > STALL_TIMEOUT_S:
                        raise
                yield frame

    def _fetch(self) -> Frame:
        try:
            # Through Pillow: many cameras pad their JPEG files, and OpenCV would print a warning for every one.
            with opened(self._download()) as picture:
                return Frame.of(load(picture), time.time(), self._orientation)
        except (httpx.HTTPError, UnicodeError):
            raise VideoError(f"{self._name}: it cannot be reached") from None
        except (ImageError, KeyError, NotImplementedError):
            raise VideoError(f"{self._name}: it gives no picture that can be read") from None

    def _download(self) -> bytes:
        deadline, content = time.monotonic() + STALL_TIMEOUT_S, bytearray()
        with self._client.stream("GET", self._url) as reply:
            # The password goes only as the camera asks for it: Digest never sends it at all.
            if reply.status_code == 401 and self._login and not self._client.auth:
                digest = "digest" in reply.headers.get("www-authenticate", "").lower()
                self._client.auth = httpx.DigestAuth(*self._login) if digest else httpx.BasicAuth(*self._login)
                reply.close()
                return self._download()
            if not reply.is_success:
                raise VideoError(f"{self._name}: it answered {reply.status_code}, with no picture")
            if reply.headers.get("content-type", "").lower().startswith(("multipart/", "video/")):
                raise Endless(f"{self._name}: it gives a stream, and no single picture")
            for chunk in reply.iter_bytes():
                content += chunk
                if len(content) > MOST_BYTES or time.monotonic() > deadline:
                    raise Endless(f"{self._name}: its picture does not end")
        return bytes(content)
