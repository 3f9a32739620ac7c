"""The exported app in Chromium on one core, with a 720p video as its camera and the server stopped: phone.py

It prints a Markdown table. It needs Linux, npm and Chromium.
"""

import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import av
import cv2
import measuring
import testsets
import webapp

from platewise.exporting.folder import export
from platewise.text import comparable
from platewise.vision.models import SHIPPED

WORK, VIDEOS = testsets.WORK / "phone", testsets.TEST / "videos"
CAMERAS = {"toll": 18, "delft": 24}
"""How the videos' names start, and the rate at which they are played. Delft's were recorded at 12."""
SLICE_S = 0.004
COUNT_ANSWERS = """
window.answers = 0;
window.Worker = class extends Worker {
  constructor(...given) { super(...given); this.addEventListener("message", () => answers++); }
};
"""


def camera(name: str) -> tuple[Path, float, set[str], set[str]]:
    """The videos joined and cut to 16:9; how many seconds they last; the plates that they show, and may show."""
    labels = [json.loads(line) for line in (VIDEOS / "labels.jsonl").read_text().splitlines()]
    labels = [label for label in labels if label["video"].startswith(name)]

    def frames():
        for label in labels:
            with av.open(VIDEOS / label["video"]) as video:
                for frame in video.decode(video=0):
                    spare = (frame.height - frame.width * 9 // 16) // 2
                    yield cv2.resize(frame.to_ndarray(format="bgr24")[spare : frame.height - spare], (1280, 720))

    if not (file := WORK / f"{name}.y4m").exists():
        webapp.write_camera(file.with_suffix(".part"), frames(), CAMERAS[name]).rename(file)
    plates, optional = ({comparable(t) for each in labels for t in each.get(k, [])} for k in ("plates", "optional"))
    return file, file.stat().st_size / (1280 * 720 * 1.5) / CAMERAS[name], plates, optional


@contextmanager
def slowed(processes: list[int], times: int) -> Iterator[None]:
    """Let the processes run for one part in so many. The throttling of Chromium's own tools leaves workers alone."""
    done = threading.Event()

    def pause() -> None:
        while times > 1 and not done.is_set():
            for order, parts in ((signal.SIGSTOP, times - 1), (signal.SIGCONT, 1)):
                for process in processes:
                    os.kill(process, order)
                time.sleep(parts * SLICE_S)

    (thread := threading.Thread(target=pause)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def measure(name: str, slowdowns: tuple[int, ...]) -> None:
    file, seconds, plates, optional = camera(name)
    with webapp.browser_with(file) as browser:
        context = browser.new_context(**webapp.PHONE, permissions=["camera"])
        context.add_init_script(COUNT_ANSWERS)
        page, tools = context.new_page(), browser.new_browser_cdp_session()
        with closing(webapp.Site(WORK / "app")) as site:
            page.goto(site.url)
            page.get_by_text("The app works offline.").wait_for(timeout=300_000)
        page.reload()
        # By then the browser has compiled the runtime's busy parts.
        page.wait_for_function("() => answers > 30", polling=250, timeout=300_000)
        requests = []
        context.on("request", requests.append)
        page.on("dialog", lambda dialog: dialog.accept())

        def processes() -> list[dict]:
            return tools.send("SystemInfo.getProcessInfo")["processInfo"]

        for times in slowdowns:
            page.evaluate("document.getElementById('clear').click()")
            with slowed([each["id"] for each in processes() if each["type"] == "renderer"], times):
                cpu, began, first = sum(each["cpuTime"] for each in processes()), time.time(), page.evaluate("answers")
                page.wait_for_timeout(1000 * seconds)
                frames, took = page.evaluate("answers") - first, time.time() - began
                cpu = sum(each["cpuTime"] for each in processes()) - cpu
            texts = set(map(comparable, webapp.listed(page)))
            cells = (
                name, times, f"{frames / took:.1f} of {CAMERAS[name]}", f"{1000 * cpu / frames:.0f}",
                f"{len(texts & plates)} of {len(plates)}", " ".join(texts - plates - optional) or 0, len(requests),
            )  # fmt: skip
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    measuring.warn_if_busy()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    export(SHIPPED, WORK / "app")
    webapp.install(WORK / "app")
    print("| video | times slower | frames a second | CPU ms a frame | plates listed | wrong texts | requests |")
    print("|---" * 7 + "|")
    for name in CAMERAS:
        measure(name, (1, 4))
