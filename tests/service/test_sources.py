"""What an http address gives: a stream, single pictures, or a recording."""

import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import films
import pytest
from cameras import wait_until

from platewise import VideoError
from platewise.media.feed import Feed
from platewise.media.images import encode
from platewise.service import settings, snapshots
from platewise.service.sources import first_frame, open_camera
from platewise.synthetic.scenes import street

ROAD = street(640, 360)
JPEG = encode(ROAD)
MULTIPART = "multipart/x-mixed-replace; boundary=frame"
PART = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(JPEG), JPEG)


@pytest.fixture
def camera():
    """Give each request's type, body and how often to send that; the last goes for the rest. It counts `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind, body, times = answers[min(len(serve.requests), len(answers) - 1)]
            serve.requests.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            with suppress(OSError):
                for _ in range(times):
                    self.wfile.write(body)
                    time.sleep(0.02)

        def log_message(self, *_):
            pass

    def serve(path, *given):
        answers.extend(given)
        return settings.Camera(name="gate", url=f"http://127.0.0.1:{server.server_port}/{path}")

    answers, serve.requests = [], []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield serve
        server.shutdown()


@pytest.mark.parametrize("path", ["video", "video.jpg"])
def test_a_stream_is_opened_once(camera, path):
    source = open_camera(camera(path, (MULTIPART, PART, 3000)))
    assert isinstance(source, Feed) and first_frame(source).size == (640, 360) and len(camera.requests) == 1


@pytest.mark.parametrize(
    ("path", "kind", "suffix"),
    [("live.jpg", "image/jpeg", ".jpg"), ("snap.cgi", "application/octet-stream", ".jpg"), ("a", "image/png", ".png")],
)
def test_one_picture_makes_a_snapshot_camera_whatever_it_is_called(camera, path, kind, suffix):
    source = open_camera(camera(path, (kind, encode(ROAD, suffix), 1)))
    assert isinstance(source, snapshots.Snapshots) and first_frame(source).size == (640, 360)


def test_a_bare_run_of_pictures_is_a_stream(camera, monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_BYTES", 3 * len(JPEG))
    source = open_camera(camera("video", ("image/jpeg", JPEG, 3000)))
    assert isinstance(source, Feed) and first_frame(source).size == (640, 360)


def test_a_recording_is_refused_also_when_it_takes_a_streams_place(camera, tmp_path, caplog):
    recording = "video/mp4", films.write(tmp_path / "a.mp4", [ROAD[:180]] * 5, movflags="faststart").read_bytes(), 1
    given = camera("video", (MULTIPART, PART, 5), recording)
    with closing(open_camera(given).frames()) as frames:
        seen = []
        wait_until(lambda: seen.append(next(frames)) or "gives a recording" in caplog.text)
    assert {frame.size for frame in seen if frame} == {(640, 360)}
    with pytest.raises(VideoError, match="must not open gates"):
        open_camera(given)
