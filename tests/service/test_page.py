"""The page, in real Chromium. Each flow is done at a phone's width, and each view is checked at four sizes.

With SCREENSHOTS set to a folder, each is also done at a desktop's width, and pictures of the views are kept.
"""

import io
import os
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest
import sample_site
from cameras import free_port, wait_until
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from rig import Receiver, SnapshotCamera
from sample_site import passing
from serving import Served

from platewise.media.images import encode
from platewise.results import COLOURS
from platewise.service.store import Store
from platewise.synthetic.scenes import street_with_car

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SCREENSHOTS = os.environ.get("SCREENSHOTS")
SIZES = {"desktop": (1280, 800, 100), "phone": (390, 760, 100), "small": (320, 640, 100), "large-text": (390, 760, 175)}
VIEW = "a-token-that-can-look"
DAY = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 3 * 86400))
CUT_OFF = """() => [...document.querySelectorAll("body *:not(svg *, option)")].filter((node) => {
    const box = node.getBoundingClientRect();
    if (!node.checkVisibility() || !box.width) return false;
    if (!["date", "time"].includes(node.type)) return box.left < -1 || box.right > innerWidth + 1;
    node.style.width = "max-content";
    const needed = node.getBoundingClientRect().width;
    node.style.width = "";
    return needed > box.width + 1;
}).map((node) => node.outerHTML.slice(0, 80))"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
expect.set_options(timeout=30_000)


def add_passes(served, *entries):
    with closing(Store(served.data / "platewise.db")) as store:
        sample_site.keep(store, entries)


@pytest.fixture(scope="module")
def browser(tmp_path_factory, scene):
    (webcam := tmp_path_factory.mktemp("browser") / "webcam.mjpeg").write_bytes(encode(scene[0]) * 3)
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", "--disable-quic"]
    # Nothing but loopback resolves, so the browser can call nowhere else.
    flags += [f"--use-file-for-fake-video-capture={webcam}", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
        yield browser


@pytest.fixture(scope="module", params=["phone", "desktop"] if SCREENSHOTS else ["phone"])
def size(request):
    return request.param


@pytest.fixture(scope="module")
def served(tmp_path_factory, size):
    with closing(SnapshotCamera()) as camera, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        settings = f"""
            threads = 1
            http = {{view_tokens = ["{VIEW}"]}}
            cameras = [{{name = "entrance", url = "{camera.url}", masks = ["0%,0%,100%,15%"], entry = "any"}}]
        """
        with Served(tmp_path_factory.mktemp("served"), settings) as served:
            served.camera, now = camera, time.time()
            add_passes(
                served,
                *sample_site.traffic(760, now - 2 * 86400, 240),
                passing("KT58 WXB", now - 90000, None, "red", outcome="match", name="<b>Van</b>"),
                passing("LM63 RTO", now - 4 * 3600, "entry", "blue"),
                passing("KT58 WXB", now - 900, "entry", "red", outcome="match", name="<b>Van</b>"),
                passing("KT58 WXE", now - 600, None, "grey", outcome="near", name="Ada", known_plate="KT58WXB"),
                passing("١٢٣ ج ب أ", now - 300),
            )
            yield served
            assert "Traceback" not in served.log


class Visitor:
    """One browser, with what the tests do again and again."""

    def __init__(self, browser, served, size):
        self.context = browser.new_context(locale="en-US", timezone_id="UTC", has_touch=False)
        self.page, self.served, self.size, self.faults = self.context.new_page(), served, size, []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda sent: "//127.0.0.1:" in sent.url or self.faults.append(sent.url))
        self.resize(size)

    def resize(self, size):
        width, height, text = SIZES[size]
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.evaluate(f"document.documentElement.style.fontSize = '{text}%'")

    def visit(self, address, token=None):
        self.context.request.post(f"{self.served.url}/v1/login", data={"token": token or self.served.token})
        self.page.goto(f"{self.served.url}/#{address}")
        return self.page

    @property
    def top(self):
        """The dialog that is open, or else the page."""
        return self.page.locator("body, dialog[open]").last

    def button(self, name):
        return self.top.get_by_role("button", name=name, exact=True)

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def fill(self, fields):
        for label, value in fields.items():
            self.top.get_by_label(label, exact=True).fill(value)

    def choose(self, label, option):
        self.top.get_by_label(label, exact=True).select_option(label=option)

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def look(self, name):
        for size in SIZES:
            self.resize(size)
            assert not self.page.evaluate(CUT_OFF), size
            if SCREENSHOTS and self.size == "phone":
                self.page.screenshot(path=Path(SCREENSHOTS, f"{name}-{size}.png"))
        self.resize(self.size)

    def download(self, link):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=link).click()
        return Path(download.value.path())


@pytest.fixture
def visitors(browser, served, size):
    made = []
    yield lambda: made.append(Visitor(browser, served, size)) or made[-1]
    for each in made:
        each.context.close()
        assert not each.faults


@pytest.fixture
def user(visitors):
    return visitors()


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_logging_in_and_out_and_a_viewer_is_offered_no_change(user):
    page = user.page
    page.goto(f"{user.served.url}/#cameras")
    user.fill({"Token": "wrong"})
    user.press("Log in")
    user.sees("That is not the token.")
    user.look("login")
    user.fill({"Token": VIEW})
    page.keyboard.press("Enter")
    for screen, sign in (
        ("Cameras", "Mask 1"), ("Known", "0 entries"), ("Car park", "LM63 RTO"), ("Alerts", "Nobody"),
        ("Settings", "Kept for ever"), ("Passes", "KT58 WXE"),
    ):  # fmt: skip
        page.get_by_role("link", name=screen, exact=True).click()
        user.sees(sign)
        assert not page.get_by_role("button", name=re.compile("Add|Edit|Remove|Import|Rules|left|Change|Conn")).count()
    page.get_by_text("KT58 WXE").click()
    user.sees("No earlier visit")
    assert user.top.get_by_role("button").count() == 1
    page.keyboard.press("Escape")
    user.press("Log out")
    expect(page.get_by_label("Token")).to_be_visible()
    assert not user.context.cookies() and not page.get_by_text("KT58").count()


def test_the_last_photo_chosen_is_the_one_shown_whatever_its_format(user, scene):
    page, held = user.visit("read"), []
    page.locator("#photo").set_input_files(file("a.jpg", b"junk"))
    user.sees("Not a JPEG")
    page.route("**/v1/read*", lambda route: held.append(route), times=1)
    page.locator("#photo").set_input_files(file("first.jpg", encode(street_with_car("RD73 AKE")[0])))
    user.sees("Reading…")
    wait_until(lambda: page.wait_for_timeout(20) or held)
    Image.fromarray(scene[0][..., ::-1]).save(tiff := io.BytesIO(), "TIFF")
    page.locator("#photo").set_input_files(file("second.tif", tiff.getvalue()))
    expect(page.locator(".plate")).to_have_text(re.compile("KT58 ?WXB"))
    with page.expect_request_finished(lambda sent: "/v1/read" in sent.url):
        held[0].continue_()
    user.look("read")
    expect(page.get_by_alt_text("Your photo")).to_have_js_property("naturalWidth", 1280)
    expect(page.locator(".stage polygon")).to_be_visible()
    expect(page.locator(".plate")).to_have_text(re.compile("KT58 ?WXB"))
    user.press("Dismiss")
    expect(page.get_by_text("Not a JPEG")).to_have_count(0)


def test_the_live_camera_rides_out_a_429_and_stop_leaves_no_stream_on(user):
    user.page.add_init_script("""const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        window.streams = [];
        navigator.mediaDevices.getUserMedia = async (wish) => streams[streams.push(await ask(wish)) - 1];""")
    page = user.visit("read")
    page.route("**/v1/read*", lambda route: route.fulfill(status=429, json={"error": "busy"}), times=1)
    user.button("Use this device\u2019s camera").dblclick()
    expect(page.locator(".plate")).to_have_text(re.compile("KT58 ?WXB"))
    user.press("Stop the camera")
    assert page.evaluate("streams.map((each) => each.active)") == [False] and not page.get_by_text("busy").count()


def test_search_lives_in_the_address_and_the_list_goes_to_its_end(user):
    page = user.visit("passes")
    user.sees(f"{(total := user.served.client.get('/v1/passes/count').json()['count']):,} passes")
    user.sees("Like KT58WXB (Ada)")
    # The characters of an Arabic plate run from left to right, as they stand.
    lefts = page.locator(".plate").first.evaluate("""(plate) => [...plate.textContent].map((_, at) => {
        const range = new Range();
        range.setStart(plate.firstChild, at), range.setEnd(plate.firstChild, at + 1);
        return range.getBoundingClientRect().left;
    })""")
    assert len(lefts) == 9 and lefts == sorted(lefts)
    user.look("passes")
    wait_until(lambda: page.evaluate("scrollTo(0, 1e9), document.querySelectorAll('.pass').length") == total > 1480)
    user.fill({"Plate": "k?58*", "Name": "van"})
    user.sees("2 passes")
    page.reload()
    expect(page.locator(".pass")).to_contain_text(["<b>Van</b>"] * 2)
    page.get_by_text("More filters").click()
    expect(page.get_by_label("Colour").locator("option")).to_have_text(["All", *map(str.capitalize, COLOURS)])
    user.fill({"Plate": "", "Name": "", "From": DAY, "To": DAY})
    user.choose("Outcome", "Allowed")
    day = {"outcome": "match", "since": f"{DAY}T00:00Z", "until": f"{DAY}T23:59:59.999Z"}
    user.sees(f"{(found := len(user.served.passes(**day, limit=1000)))} passes")
    assert 0 < found == user.download("Export CSV").read_text().count("\n") - 1
    user.look("search")


def test_the_list_stays_still_under_the_pointer(user):
    page = user.visit("passes?plate=NEW")
    add_passes(user.served, passing("NEW 1", time.time()))
    page.get_by_text("NEW 1").hover()
    add_passes(user.served, passing("NEW 2", time.time()))
    expect(user.button("Show 1 new pass")).to_be_visible()
    expect(page.locator(".pass .plate")).to_have_text(["NEW 1"])
    user.press("Show 1 new pass")
    expect(page.locator(".pass .plate")).to_have_text(["NEW 2", "NEW 1"])


def test_a_pass_is_opened_corrected_made_known_deleted_and_erased(user):
    now = time.time()
    add_passes(user.served, *(passing("GV20 HCD", now - days * 86400, None, "green") for days in (1, 2, 3)))
    add_passes(user.served, passing("GV20 HC0", now - 60, None, "green"))
    page = user.visit("passes?plate=GV20")
    page.get_by_role("link", name="GV20 HC0").press("Enter")
    user.sees("The plate is not known.")
    expect(page.get_by_alt_text("The vehicle")).to_have_js_property("naturalWidth", 960)
    user.press("Correct the text")
    user.fill({"Plate": "GV20 *"})
    page.keyboard.press("Enter")
    user.sees("can never be read")
    user.fill({"Plate": "gv20 hcd"})
    page.keyboard.press("Enter")
    user.sees("3 earlier visits")
    expect(user.top.locator("dd .plate")).to_have_text("GV20 HC0")
    user.look("pass")
    user.press("Make it known")
    user.fill({"Name": "Gardener"})
    user.press("Add")
    user.sees("GV20 HCD is now a known plate.")
    (entry,) = user.served.client.get("/v1/known?search=gardener").json()
    assert user.served.client.delete(f"/v1/known/{entry['id']}").is_success and entry["printed"] == "GV20 HCD"
    page.go_back()
    expect(page.locator("dialog")).to_have_count(0)
    assert b"GV20HCD" in user.download("Export corrections").read_bytes()
    page.get_by_text("Corrected", exact=True).click()
    user.press("Delete this pass", "Delete")
    user.sees("3 passes")
    page.locator(".pass").first.click()
    user.press("Erase this plate")
    user.look("erase")
    user.press("Erase 3 passes")
    user.sees("No pass fits this search.")


def test_known_plates_are_imported_edited_searched_and_removed_with_an_undo(user):
    page = user.visit("known")
    plates = page.locator(".list .plate")
    sample = user.download("Sample file").read_bytes()
    page.locator("#import").set_input_files(file("flats.csv", sample))
    user.sees("Adds 4")
    user.press("Import")
    expect(plates).to_have_text(["7PWX 042", "AB12 CDE", "TÜ-GG 704", "XY34 ZZZ"])
    page.locator("#import").set_input_files(file("flats.csv", b"plate,until\nA1,01/02/2031"))
    user.sees("Nothing was imported from flats.csv. Line 2")
    user.press("Dismiss")
    later = sample.replace(b"Flat 1", b"Flat 2").replace(b"7PWX 042", b"LM63 RTO")
    page.locator("#import").set_input_files(file("flats (1).csv", later))
    expect(user.top.locator("summary")).to_have_text(["Removes 1", "Changes 1", "Adds 1"])
    user.look("import")
    user.press("Cancel", "Edit AB12 CDE")
    page.get_by_text("Only at some times").click()
    user.fill({"First day": "2031-05-17", "Last day": "2031-05-01", "Hours from": "08:00", "Hours until": "17:30"})
    user.top.get_by_label("Sun").uncheck()
    user.press("Save")
    expect(user.top.get_by_role("alert")).to_have_text("The first day is after the last day.")
    user.look("known-form")
    user.fill({"First day": ""})
    user.press("Save")
    user.sees("Mon to Sat · 08:00-17:30 · until May 1, 2031")

    before = user.served.client.get("/v1/known").json()
    user.button("Remove AB12 CDE").dblclick(delay=150)
    user.sees("3 entries")
    user.look("known")
    user.press("Undo removing AB12 CDE")
    user.sees("4 entries")
    assert [each | {"id": 0} for each in user.served.client.get("/v1/known").json()] == [e | {"id": 0} for e in before]
    user.fill({"Search": "clean"})
    expect(plates).to_have_text(["TÜ-GG 704"])


def areas(served):
    return served.client.get("/v1/cameras").json()[0]["areas"]


def test_areas_are_shaped_by_pointer_and_keyboard_and_two_devices_lose_nothing(visitors):
    user, other = visitors(), visitors()
    for each in (user, other):
        each.visit("cameras")
        expect(each.page.get_by_alt_text("The view from entrance")).to_have_js_property("naturalWidth", 640)
        each.press("Edit areas")
    user.press("+ Zone", "Remove area", "+ Gate zone")
    for key in ("Shift+ArrowRight", "ArrowDown"):
        user.page.keyboard.press(key)
    user.press("Undo")
    user.button("Corner 3 of Gate zone 1").hover()
    user.page.mouse.down()
    user.page.mouse.move(*SIZES[user.size][:2], steps=3)
    user.page.mouse.up()
    user.press("Add a corner after corner 1")
    user.look("areas")
    user.press("Remove corner", "Save areas")
    user.sees("The areas are saved.")
    (gate_zone,) = areas(user.served)["gate_zones"]
    assert gate_zone.startswith("33.0%,28.0%,78.0%,28.0%,100.0%,") and gate_zone.endswith("33.0%,73.0%")

    other.press("+ Zone", "Save areas")
    other.sees("changed on another device")
    other.press("Dismiss", "Save areas")
    other.sees("The areas are saved.")
    assert [len(each) for each in areas(user.served).values()] == [1, 1, 1]
    other.press("Edit areas", "Use the settings file", "Cancel")
    assert areas(user.served)["zones"]
    other.press("Use the settings file", "Delete the drawn areas")
    other.sees("The drawn areas are deleted.")
    assert areas(user.served) == {"zones": [], "masks": ["0%,0%,100%,15%"], "gate_zones": []}


def test_a_gate_is_set_up_from_nothing(user):
    relay, page = Receiver(), user.visit("cameras")
    with closing(SnapshotCamera()) as camera:
        user.press("Add a camera")
        for address, answer in (
            ("/home/me/gate.mp4", "Address: Give a network address"),
            (f"rtsp://127.0.0.1:{free_port()}/", "Nothing answers at this port"),
            (camera.url, "It works: snapshots of 640 \u00d7 360"),
        ):
            user.fill({"Name": "Back Gate", "Address": address})
            user.press("Test")
            user.sees(answer)
        user.choose("Count as leaving", "Every vehicle")
        user.look("camera-form")
        user.press("Add")
        panel = page.get_by_role("article", name="back-gate")
        expect(panel).to_contain_text("Online")

        page.get_by_role("link", name="Known").click()
        user.press("Add a plate")
        user.fill({"Plate": "RD73 AKE"})
        user.press("Add")
        page.get_by_role("link", name="Settings").click()
        user.press("Add a relay")
        user.fill({"Address": f"http://127.0.0.1:{relay.port}/open"})
        user.choose("Call it with", "POST, with the pass as JSON")
        user.top.get_by_label("back-gate").check()
        user.press("Add")
        user.sees("When a plate is allowed · back-gate")
        camera.send("RD73 AKE")
        assert wait_until(lambda: relay.at("/open")) == [("match", "RD73AKE")]
        user.press("Change how long things are kept")
        user.fill({"Days to keep passes": "90"})
        user.press("Save", "Delete and save")
        user.sees("Kept for 90 days")
        user.press("Connect")
        user.fill({"Host": "127.0.0.1", "Port": str(free_port())})
        user.press("Connect")
        user.sees("Not connected")
        user.look("settings")
        user.press("Disconnect", "Disconnect")
        user.press("Remove", "Remove")
        user.sees("There is none yet")

        page.get_by_role("link", name="Cameras").click()
        expect(panel).to_contain_text("the last seen under a minute ago")
        user.look("cameras")
        panel.get_by_role("button", name="Edit", exact=True).click()
        camera.dead = True
        user.fill({"Name": "yard"})
        user.press("Save")
        expect(page.get_by_role("article", name="yard")).to_contain_text("No picture since today")
        user.look("dead-camera")
        user.press("Remove", "Remove")
        expect(page.get_by_role("article")).to_have_count(1)
    relay.stop()


def test_the_car_park_now_and_on_one_day(user):
    page = user.visit("car-park")
    user.press("Rules")
    user.fill({"Spaces": "40", "Longest stay allowed, in minutes": "180"})
    user.press("Save")
    expect(page.get_by_role("region", name="Overstaying")).to_contain_text(re.compile("LM63 RTO.*4 h"))
    expect(page.locator(".tiles").first).to_contain_text("2inside38free1overstaying")
    expect(page.get_by_role("region", name="Uncertain")).to_contain_text("An exit may have been missed")
    user.look("car-park")
    user.press("LM63 RTO has left")
    expect(page.locator(".tiles").first).to_contain_text("1inside39free0overstaying")
    user.press("Undo")
    expect(page.locator(".tiles").first).to_contain_text("2inside")
    page.get_by_role("link", name="report").click()
    user.fill({"Day": DAY})
    report = user.served.client.get(f"/v1/car-park/report?day={DAY}&zone=UTC").json()
    user.sees(f"{len(report['stays'])} stays")
    expect(page.locator(".bars i.entries")).to_have_count(24)
    page.locator(".chart").first.evaluate("chart => chart.scrollIntoView({block: 'end'})")
    user.look("report")
    assert user.download("Export CSV").read_text().count("\n") - 1 == len(report["stays"]) > 300


def test_an_alert_is_set_up_and_tested(user):
    phone, page = Receiver(), user.visit("alerts")
    user.press("Add a receiver")
    user.fill({"Name": "My phone", "Server": f"http://127.0.0.1:{phone.port}", "Topic": "s3cret"})
    user.top.get_by_label("An overstay").uncheck()
    user.look("alert-form")
    user.press("Add", "Send a test")
    user.sees("A test was sent to My phone.")
    ((path, picture),) = phone.requests
    assert path.startswith("/s3cret?") and picture.startswith(b"\xff\xd8")
    phone.stop()
    user.press("Send a test")
    user.sees("The test did not reach My phone. It cannot be reached.")
    user.look("alerts")
    assert "s3cret" not in page.content() + user.served.client.get("/v1/alerts").text + user.served.log
    user.press("Dismiss", "Remove", "Remove")
    user.sees("Nobody gets alerts yet.")


def test_the_page_follows_a_stop_and_a_restart_with_other_cameras(user):
    served, page = user.served, user.visit("cameras")
    user.sees("Online")
    served.kill()
    user.sees("The service does not answer.")
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text("entrance No answer")
    user.look("stopped")
    settings = served.folder / "platewise.toml"
    settings.write_text(settings.read_text().replace('"entrance"', '"side"'))
    served.start()
    expect(page.get_by_role("article").get_by_role("heading")).to_have_text("side Online")
    expect(page.get_by_text("does not answer")).to_have_count(0)
