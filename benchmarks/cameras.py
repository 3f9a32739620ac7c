"""A real RTSP server on loopback, with cameras that publish to it."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from threading import Event, Thread

import av

MEDIAMTX = shutil.which(os.environ.get("MEDIAMTX", "mediamtx"))
PASSWORD = "s3cret-pw"
SETTINGS = """
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - user: viewer
    pass: {password}
    permissions: [{{action: publish}}, {{action: read}}]
paths:
  all_others:
"""


def free_port() -> int:
    """A port that a server may take, and that the system hands to no other test for the next minute."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        # The side that closes first leaves its port in TIME_WAIT.
        server.accept()[0].close()
        return server.getsockname()[1]


def wait_until(condition: Callable[[], object], seconds: float = 30) -> object:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)
    return value


def listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class RtspServer:
    def __init__(self, folder: Path) -> None:
        self.port, self._settings, self._closed = free_port(), folder / "mediamtx.yml", Event()
        self._settings.write_text(SETTINGS.format(port=self.port, password=PASSWORD))
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            [MEDIAMTX, self._settings], stdout=subprocess.DEVNULL, cwd=self._settings.parent
        )
        wait_until(lambda: listening(self.port))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self._closed.set()
        self.kill()

    def camera(self, name: str, next_file: Callable[[], Path]) -> str:
        """Publish H.264 files one after another in real time, through any outage. Returns the stream's URL."""
        url, flowing = f"rtsp://viewer:{PASSWORD}@127.0.0.1:{self.port}/{name}", Event()

        def run() -> None:
            while not self._closed.wait(0.1):
                with suppress(av.FFmpegError):
                    self._publish(url, next_file, flowing)

        Thread(target=run, daemon=True).start()
        wait_until(flowing.is_set)
        return url

    def _publish(self, url: str, next_file: Callable[[], Path], flowing: Event) -> None:
        with av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output:
            stream, began, played = None, time.monotonic(), Fraction(1)
            while not self._closed.is_set():
                with av.open(str(next_file())) as source:
                    video, end = source.streams.video[0], played
                    stream = stream or output.add_stream_from_template(video)
                    shift = round(played / video.time_base)
                    for packet in (each for each in source.demux(video) if each.dts is not None):
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        end = max(end, packet.pts * video.time_base + 1 / video.average_rate)
                        time.sleep(max(0, began + float(packet.dts * video.time_base) - 1 - time.monotonic()))
                        output.mux(packet)
                        flowing.set()
                    played = end
