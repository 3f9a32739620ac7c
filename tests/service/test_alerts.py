"""Alerts through real Apprise, to a receiver on loopback."""

import base64
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from builders import record, seen, sighting
from cameras import wait_until
from rig import Receiver

from platewise import UsageError
from platewise.media.images import encode, load
from platewise.service import alerts, settings
from platewise.service.alarms import Alarms
from platewise.service.configuration import Configuration
from platewise.service.gate import KnownPlates, Lane
from platewise.service.known import Known
from platewise.service.lookout import DEAD_AFTER_S, Lookout
from platewise.service.recorder import Recorder
from platewise.service.records import Entry
from platewise.service.store import Store
from platewise.service.wiring import Wiring
from platewise.synthetic.scenes import street

FRAME = encode(street(640, 360))


class Site:
    """A history, a recorder and a phone."""

    def __init__(self, stack, folder, phone, **given):
        self.store, self.alarms = stack.enter_context(closing(Store(folder / "platewise.db"))), Alarms()
        self.recorder = Recorder(self.store, settings.Gate(), [], self.alarms)
        self.recorder.known = KnownPlates([Known(plate="XY34ZZ", name="Mallory", denied=True)])
        alert = settings.Alert(url=f"json://127.0.0.1:{phone.port}/s3cret", **given)
        self.receiver = alerts.Receiver(alert, self.store, self.alarms)
        self.recorder.receivers, self.lookout = [self.receiver], Lookout(self.store, self.recorder)
        self.receiver.start()
        stack.callback(self.receiver.stop)

    def drive(self, text, **lane):
        self.recorder.note(sighting(seen(text, frame_jpeg=FRAME)), Lane(**lane))
        self.recorder.flush()

    def settle(self):
        self.recorder.flush()
        wait_until(lambda: not self.store.alerts_waiting(self.receiver.key))


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(alerts, "FIRST_RETRY_S", 0.01)
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def phone(stack):
    stack.callback((phone := Receiver()).stop)
    return phone


def titles(phone):
    return [body["title"] for _, body in phone.requests]


def picture(body):
    return load(base64.b64decode(body["attachments"][0]["base64"]))


def test_a_denied_plate_waits_out_an_outage_and_a_restart_and_comes_with_its_picture(stack, phone, tmp_path, caplog):
    phone.stop()
    with ExitStack() as first_run:
        site = Site(first_run, tmp_path, phone)
        site.drive("AB12CDE")
        site.drive("XY34ZZ", trial=True)
        site.drive("XY34ZZ")
        assert "cannot be reached" in wait_until(lambda: site.alarms.current)["alerts to JSON"]
    phone.start()
    Site(stack, tmp_path, phone).settle()
    ((_, body),) = phone.requests
    assert body["title"] == "Denied: XY34ZZ (Mallory)" and "marked as denied" in body["message"]
    assert picture(body).shape == (360, 640, 3) and "s3cret" not in caplog.text and "XY34" not in caplog.text


def test_an_erased_plates_alert_is_not_sent_and_leaves_no_copy(stack, phone, tmp_path):
    phone.stop()
    site = Site(stack, tmp_path, phone)
    site.drive("XY34ZZ")
    assert site.store.alerts_waiting(site.receiver.key) == site.recorder.erase("XY34ZZ") == 1
    assert not any(b"XY34ZZ" in each.read_bytes() for each in tmp_path.glob("platewise.db*"))


def test_an_overstay_is_told_once_also_across_a_restart(stack, phone, tmp_path):
    rules, now = settings.CarPark(max_stay_minutes=60), time.time()
    for run in range(2):
        with ExitStack() as running:
            site = Site(running, tmp_path, phone, events=["overstay"])
            site.drive("XY34ZZ")
            site.store.write([Entry(record("AB12", now, id="a", movement="entry"), b"crop")])
            for minutes in (59, 61, 62):
                counts = site.lookout.watch_car_park(rules, now + 60 * minutes)
                site.settle()
                assert counts.overstaying == (minutes > 60) and len(phone.requests) == (run or minutes > 60)
    assert titles(phone) == ["Overstay: AB12"]


def test_a_dead_camera_is_told_once_with_its_last_picture_and_so_is_its_return(stack, phone, tmp_path):
    site, camera = Site(stack, tmp_path, phone), SimpleNamespace(name="gate", picture=lambda: FRAME)
    for since, now in ((100, 105), (None, 106), (200, 200 + DEAD_AFTER_S), (200, 900), (None, 901), (None, 902)):
        camera.offline_since = since
        site.lookout.watch_cameras([camera], now)
    site.settle()
    assert titles(phone) == ["Camera down: gate", "Camera back: gate"] and picture(phone.requests[0][1]).any()


def test_a_receiver_that_refuses_pictures_still_gets_the_words(stack, tmp_path):
    picky = Receiver(challenge=lambda request: "Basic" if int(request.headers["Content-Length"]) > 5000 else None)
    stack.callback(picky.stop)
    site = Site(stack, tmp_path, picky)
    site.drive("XY34ZZ")
    site.settle()
    assert titles(picky) == ["Denied: XY34ZZ (Mallory)"] and not picky.requests[0][1]["attachments"]


def test_an_address_that_apprise_does_not_know_is_refused_without_being_shown():
    with pytest.raises(UsageError, match="Apprise cannot send") as caught:
        alerts.Receiver(settings.Alert(url="pigeon://s3cret"), None, Alarms())
    assert "s3cret" not in str(caught.value)


def test_two_phones_with_no_name_have_an_alarm_each(stack, tmp_path):
    def wired(count, before=None):
        saved = {"alerts": {str(n): {"url": f"json://127.0.0.1/{n}"} for n in range(count)}}
        return Wiring(Configuration(settings.Settings(), saved, tmp_path), tmp_path, store, Alarms(), before)

    store = stack.enter_context(closing(Store(tmp_path / "platewise.db")))
    titles = [each.title for each in wired(3, wired(2)).receivers.values()]
    assert titles == ["alerts to JSON", "alerts to JSON (2)", "alerts to JSON (3)"]
