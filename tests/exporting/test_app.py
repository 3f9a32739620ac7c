"""The exported app, in real Chromium at a phone's size. With SCREENSHOTS set to a folder, pictures of it are kept."""

import csv
import io
import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import webapp
from PIL import ExifTags, Image
from playwright.sync_api import expect

from platewise.media.images import encode
from platewise.synthetic.scenes import car, park, street
from platewise.vision.models import SHIPPED

pytest.importorskip("onnx", reason="needs the 'export' extra")

from platewise.exporting.folder import APP, export

pytestmark = pytest.mark.skipif(not (webapp.CHROMIUM and shutil.which("npm")), reason="needs chromium and Node.js")
FOLDER = "in/a folder"
PATIENCE_MS = 240_000


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    export(SHIPPED, (root := tmp_path_factory.mktemp("site")) / FOLDER)
    webapp.install(root / FOLDER)
    return root


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    near, far, frames = car("KT58 WXB"), car("PW27 XKD", (200, 120, 40)), []
    for shift in (0, 8, 16, 8):
        frames.append(frame := street(960, 540))
        park(frame, near, (290 + shift, 320), 400)
        park(frame, far, (740 - shift, 260), 220)
    with webapp.browser_with(webapp.write_camera(tmp_path_factory.mktemp("camera") / "cars.y4m", frames, 4)) as browser:
        yield browser


@pytest.fixture
def site(root):
    with closing(webapp.Site(root)) as site:
        yield site


@pytest.fixture
def page(browser):
    with browser.new_context(**webapp.PHONE) as context:
        context.set_default_timeout(PATIENCE_MS)
        errors, page = [], context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors


def sees(page, text):
    page.get_by_text(text).first.wait_for()


def choose(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Read a photo").click()
    chooser.value.set_files({"name": name, "mimeType": "image/jpeg", "buffer": content})


def keep_picture(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"app-{name}.png"))


def test_with_the_server_stopped_it_reads_the_camera_and_a_photo_and_exports(page, site, scene):
    page.goto(f"{site.url}{FOLDER}/")
    sees(page, "The app works offline.")
    sees(page, "The camera is not allowed.")
    keep_picture(page, "refused")
    obstacles = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in obstacles} <= {"in-incognito"}
    site.close()

    page.context.grant_permissions(["camera"])
    page.reload()
    page.get_by_role("button", name="Stop camera").wait_for()
    page.wait_for_function("() => document.querySelectorAll('#outlines .sure').length === 2", polling=200)
    requests = []
    page.context.on("request", lambda request: request.url.startswith("blob:") or requests.append(request.url))
    assert sorted(webapp.listed(page)) == ["KT58WXB", "PW27XKD"] and len(page.workers) == 1
    assert page.evaluate("video.srcObject.getTracks()[0].getConstraints().facingMode") == "environment"
    keep_picture(page, "camera")

    # As a phone saves it: on its side, with a tag that says so.
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    park(picture := street(), car("LM34 RST"), (640, 400), 520)
    Image.fromarray(np.rot90(picture[..., ::-1])).save(turned := io.BytesIO(), "JPEG", exif=exif, quality=92)
    choose(page, '=1+1,"<b>.jpg', turned.getvalue())
    page.locator("#in-photo [data-text='LM34RST']").wait_for()
    assert page.evaluate("video.srcObject.getTracks()[0].readyState") == "ended"
    outline, photo = (page.locator(each).bounding_box() for each in ("#outlines polygon", "#photo"))
    assert outline["x"] + outline["width"] / 2 == pytest.approx(photo["width"] / 2, abs=4)
    assert outline["width"] == pytest.approx(photo["width"] * scene[1].width / 1280, abs=4)
    keep_picture(page, "photo")

    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    *_, last = rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row["text"] for row in rows] == webapp.listed(page)[::-1] and rows[0]["source"] == "camera"
    assert (last["source"], last["shown"]) == ("'=1+1,\"<b>.jpg", "\u202dLM34RST\u202c")

    choose(page, "notes.jpg", b"not a picture")
    sees(page, "notes.jpg cannot be read. It is damaged")
    choose(page, "road.jpg", encode(street(320, 180)))
    sees(page, "No plate could be read.")
    page.get_by_role("button", name="Remove PW27XKD").click()
    assert not requests

    page.context.clear_permissions()
    page.reload()
    sees(page, "The camera is not allowed.")
    assert webapp.listed(page) == ["LM34RST", "KT58WXB"]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("button", name="Export CSV")).to_be_disabled()


def test_a_new_export_takes_the_place_of_the_cached_one(page, root, scene, tmp_path):
    app = shutil.copytree(root / FOLDER, tmp_path / "app", ignore=shutil.ignore_patterns("node_modules"))
    (app / "node_modules").symlink_to(root / FOLDER / "node_modules")
    models = shutil.copytree(SHIPPED, tmp_path / "models", ignore=shutil.ignore_patterns("*.safetensors"))
    scores = json.loads((models / "scores.json").read_bytes())
    (models / "scores.json").write_text(json.dumps(scores | {"text": {"bias": 0, "length": [[0, 1], [0, 0.5]]}}))
    with closing(webapp.Site(app)) as site:
        page.goto(site.url)
        sees(page, "The app works offline.")
        export(models, app)
        page.reload()
        sees(page, "A new version is ready.")
    page.get_by_role("button", name="Reload").click()
    sees(page, "The camera is not allowed.")
    choose(page, "car.jpg", encode(scene[0]))
    sees(page, "62% · not sure enough for the list")
    assert not webapp.listed(page) and len(page.evaluate("caches.keys()")) == 1


def test_it_says_what_keeps_it_from_working(page, site):
    page.goto(f"{site.url.replace('127.0.0.1', webapp.INSECURE_HOST)}{FOLDER}/")
    sees(page, "only to a page on HTTPS or localhost")
    sees(page, "The app will not work offline here.")

    page.add_init_script(
        "MediaDevices.prototype.getUserMedia = async () => { throw new DOMException('', 'NotFoundError'); }"
    )
    page.goto(f"{site.url}{FOLDER}/")
    sees(page, "This device has no camera. You can still read a photo.")

    with closing(webapp.Site(APP)) as uninstalled:
        page.goto(uninstalled.url)
        sees(page, "The model did not load. The server lacks")
        expect(page.get_by_role("button", name="Read a photo")).to_be_disabled()


def in_node(module, expression):
    script = f"import * as it from {json.dumps((APP / module).as_uri())}; console.log(JSON.stringify({expression}))"
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", script]))


def agreed(*frames):
    """What is agreed in each frame. They are 0.1 s apart, and a plate is its text, its confidence and its x."""
    plates = [
        [{"text": t, "confidence": c, "corners": [[x, 0], [x + 100, 0], [x + 100, 20], [x, 20]]} for t, c, x in frame]
        for frame in frames
    ]
    updates = f"((a) => {json.dumps(plates)}.map((frame, at) => a.update(frame, 100 * at)))(new it.Agreement())"
    return [[plate["agreed"] for plate in frame if plate["agreed"]] for frame in in_node("agreement.js", updates)]


@pytest.mark.parametrize(
    ("frames", "texts"),
    [
        pytest.param([[("AB12CDE", 0.99, 0)]] * 2, set(), id="two frames are too few"),
        pytest.param([[("AB12CDE", 0.5, 0)]] * 20, set(), id="doubt does not add up"),
        pytest.param([[("AB12CDE", 0.9, 0)], [("AB12CDF", 0.9, 0)]] * 8, set(), id="frames disagree"),
        pytest.param([[("AB12CDF", 0.5, 0)]] * 30 + [[("AB12CDE", 0.99, 0)]] * 12, {"AB12CDE"}, id="clear at last"),
        pytest.param([[("AB12CDE", 0.99, 0)], *[[]] * 20] * 3, set(), id="far apart in time"),
        pytest.param([[("AB10", 0.9, 0)], [("AB1O", 0.8, 300)], [], [("AB10", 0.9, 600)]], {"AB10"}, id="O and 0"),
        pytest.param([[("AB12CDE", 0.9, 0), ("AB12CDF", 0.9, 120)]] * 3, {"AB12CDE", "AB12CDF"}, id="a fleet"),
        pytest.param([[("AB12CDE", 0.9, 0)]] * 3 + [[("AB12", 0.99, 0)]] * 20, {"AB12CDE"}, id="then partly hidden"),
    ],
)  # fmt: skip
def test_what_frames_agree_on(frames, texts):
    assert {each["text"] for frame in agreed(*frames) for each in frame} == texts


def test_a_whole_text_replaces_its_piece_but_another_plate_does_not():
    frames = [[("AB12", 0.99, 0)]] * 12 + [[("AB12CDE", 0.9, 0)]] * 3 + [[("XY98ZZZ", 0.99, 0)]] * 3
    changes = [(each["replaces"], each["text"]) for frame in agreed(*frames) for each in frame if "replaces" in each]
    assert changes == [("AB12", "AB12CDE")]


def test_a_text_that_was_agreed_too_soon_gives_way_to_the_majority():
    *_, last = (
        each for frame in agreed(*[[("9M2D333", 0.92, 0)]] * 3, *[[("QM2D333", 0.85, 0)]] * 5) for each in frame
    )
    assert (last["text"], last["replaces"]) == ("QM2D333", "9M2D333")


def test_arabic_stands_as_on_the_plate_and_chinese_is_kept():
    entries = [
        {"text": text, "confidence": 1, "source": "camera", "first": 0, "last": 0} for text in ("京A123", "12بم")
    ]
    content = in_node("csv.js", f"it.csv({json.dumps(entries)})")
    rows = [(row["text"], row["shown"][1:-1]) for row in csv.DictReader(io.StringIO(content))]
    assert content[0] == "\ufeff" and rows == [("12بم", "12 ب م"), ("京A123", "京A123")]
