"""The exported web app on a static server, in Chromium at a phone's size, with a video as its camera."""

import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
INSECURE_HOST = "lan.test"
"""A name for loopback that the browser does not trust as it does localhost."""


def install(app: Path) -> None:
    command = ["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline"]
    subprocess.run(command, cwd=app, check=True, capture_output=True)


def write_camera(file: Path, frames: Iterable[np.ndarray], rate: int) -> Path:
    """BGR frames as a file that Chromium plays as its camera, over and over, with no decoding."""
    with file.open("wb") as out:
        for index, frame in enumerate(frames):
            if not index:
                out.write(f"YUV4MPEG2 W{frame.shape[1]} H{frame.shape[0]} F{rate}:1 Ip A1:1 C420jpeg\n".encode())
            out.write(b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420).tobytes())
    return file


class Site:
    """A folder on a server that knows nothing of the app, not even the type of a .mjs or .wasm file."""

    def __init__(self, folder: Path) -> None:
        self.requests = requests = []

        class Handler(SimpleHTTPRequestHandler):
            def guess_type(self, path):
                return "application/octet-stream" if path.endswith((".mjs", ".wasm")) else super().guess_type(path)

            def log_message(self, *_):
                requests.append(self.requestline)

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


@contextmanager
def browser_with(camera: Path) -> Iterator[Browser]:
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}", "--disable-quic"]
    # Nothing but loopback resolves, so the browser can call nowhere else.
    flags += [f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--no-proxy-server", "--disable-gpu"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


def listed(page: Page) -> list[str]:
    return page.locator("#plates li").evaluate_all("rows => rows.map(row => row.dataset.text)")
