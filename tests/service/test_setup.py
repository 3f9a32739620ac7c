"""A site that is set up through the API alone, as the page does it, with real cameras and receivers on loopback."""

import csv
import io
import json
import time
import zipfile
from contextlib import closing

import films
import pytest
from builders import record
from cameras import PASSWORD, free_port, wait_until
from certificates import self_signed
from rig import MOSQUITTO, Broker, Receiver, Road, SnapshotCamera, digest_login
from serving import Served

import platewise
from platewise import UsageError
from platewise.evaluation.labels import read_labels
from platewise.service.configuration import Configuration
from platewise.service.http import replies
from platewise.service.records import Entry
from platewise.service.settings import Settings
from platewise.service.store import Store


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    films.write(folder / "drive.mp4", [frame for frame, _ in films.crossing("TR14 LXV", 15)])
    settings = f"""
        threads = 1
        keep_days = 90
        known = [{{plate = "TR14LXV"}}]
        cameras = [{{name = "filed", url = "rtsp://127.0.0.1:{free_port()}/", entry = "left"}}]
    """
    with Served(folder, settings, "--video", "drive.mp4") as service:
        yield service
        assert not any(secret in service.log for secret in ("Traceback", PASSWORD, "p%40ss", "KT58"))


@pytest.fixture
def call(served):
    def request(line, body=None, status=None):
        reply = served.client.request(*line.split(), json=body)
        assert reply.status_code == status if status else reply.is_success, reply.text
        return reply.json() if reply.content else None

    return request


@pytest.fixture
def relay(call):
    receiver = Receiver()
    hook = call("POST /v1/webhooks", {"url": f"http://127.0.0.1:{receiver.port}/open", "events": ["match", "pass"]})
    yield receiver
    call(f"DELETE /v1/webhooks/{hook['id']}")
    receiver.stop()


def camera(call, name):
    return next((each for each in call("GET /v1/cameras") if each["name"] == name), None)


def ended(served, count=1, **filters):
    def found():
        passes = served.passes(**filters)
        return len(passes) >= count and all(each["event"] == "ended" for each in passes) and passes

    return wait_until(found, 60)


def test_a_video_is_decided_like_a_camera_and_opens_no_gate(served, call, relay):
    ended(served, camera="trial")
    wait_until(lambda: not camera(call, "trial")["playing"])
    call("POST /v1/cameras/trial/play")
    again, first = ended(served, 2, camera="trial")
    assert (again["outcome"], first["outcome"], again["trial"]) == ("match", "match", True)
    assert abs(again["first_seen"] - time.time()) < 600 and camera(call, "trial")["check"]["at"]
    call(f"POST /v1/webhooks/{call('GET /v1/webhooks')[0]['id']}/test")
    assert relay.at("/open") == [("test", None)]
    call("DELETE /v1/cameras/trial", status=409)


@pytest.mark.parametrize(
    "url", ["drive.mp4", "/tmp/drive.mp4", "file:///tmp/drive.mp4", "0", "concat:drive.mp4", "http://", "C:\\drive.mp4"]
)
def test_only_a_network_address_is_taken(call, url):
    for route in ("POST /v1/cameras", "POST /v1/cameras/test"):
        assert "network address" in call(route, {"name": "new", "url": url}, 400)["error"]


def test_no_request_names_a_file_to_trust(served, call, tmp_path):
    own, address = self_signed(tmp_path), f"127.0.0.1:{free_port()}"
    trust = {"trust": str(own.certificate)}
    call("POST /v1/cameras", {"name": "new", "url": f"rtsps://{address}/", **trust}, 400)
    call("POST /v1/webhooks", {"url": f"https://{address}/", "events": ["match"], **trust}, 400)
    call("PUT /v1/mqtt", {"host": "127.0.0.1", "tls": True, **trust}, 400)
    with open(own.certificate) as pem:
        added = call("POST /v1/cameras", {"name": "new", "url": f"rtsps://{address}/", "certificate": pem.read()})
    assert added["trust"] == "certificate" and call("PATCH /v1/cameras/new", {"trust": None})["trust"] == "public"
    call("DELETE /v1/cameras/new")


def test_a_stream_is_tested_added_turned_and_removed_with_no_restart(call, rtsp, tmp_path):
    url = Road(rtsp, tmp_path).url
    assert "refused the user name" in call("POST /v1/cameras/test", {"url": url.replace(PASSWORD, "x")}, 502)["error"]
    assert call("POST /v1/cameras/test", {"url": url})["size"] == [640, 360]
    assert PASSWORD not in json.dumps(call("POST /v1/cameras", {"name": "yard", "url": url}))
    assert "already" in call("POST /v1/cameras", {"name": "yard", "url": url}, 409)["error"]
    wait_until(lambda: camera(call, "yard")["size"] == [640, 360])
    call("PATCH /v1/cameras/yard", {"turn": 90})
    wait_until(lambda: camera(call, "yard")["size"] == [360, 640])
    call("DELETE /v1/cameras/yard")
    assert "yard" not in call("GET /v1/health", status=503)["cameras"]


def test_what_the_settings_file_sets_is_changed_only_there(call):
    dead = wait_until(lambda: (found := camera(call, "filed"))["problem"] and found)
    assert "nothing answers at this port" in dead["problem"] and dead["offline_since"] < time.time()
    for line, body in (
        ("PATCH /v1/cameras/filed", {"name": "other"}), ("PATCH /v1/cameras/filed", {"exit": "left"}),
        ("DELETE /v1/cameras/filed", None), ("PATCH /v1/settings/history", {"keep_days": 1}),
    ):  # fmt: skip
        assert "settings file" in call(line, body, 409)["error"]
    assert call("PATCH /v1/cameras/filed", {"gate_direction": "up"})["gate_direction"] == "up"
    limits = call("PATCH /v1/settings/history", {"picture_days": 7})["history"]
    assert limits == {"keep_days": 90, "picture_days": 7, "picture_gigabytes": 5}


def test_a_camera_of_the_settings_file_is_tested_as_it_is_turned(tmp_path):
    with (
        closing(SnapshotCamera()) as lane,
        Served(tmp_path, f'cameras = [{{name = "lane", url = "{lane.url}", turn = 90}}]') as own,
    ):
        assert own.client.post("/v1/cameras/test", json={"name": "lane"}).json()["size"] == [360, 640]


def test_the_settings_file_may_name_a_camera_of_the_page_and_no_other(tmp_path):
    file = Settings(known=[{"plate": "AB12CDE", "cameras": ["gate"]}])
    assert Configuration(file, {"cameras": {"gate": {"url": "rtsp://127.0.0.1/"}}}, tmp_path).settings.cameras
    with pytest.raises(UsageError, match=r"known\[1\].cameras: there is no camera 'gate'"):
        Configuration(file, {"cameras": {"gate": {"entry": "any"}}}, tmp_path)


def test_areas_saved_from_an_outdated_view_are_refused(call):
    revision = camera(call, "filed")["revision"]
    call(f"PUT /v1/cameras/filed/areas?revision={revision}", {"masks": ["0%,0%,9%,9%"]})
    call(f"PUT /v1/cameras/filed/areas?revision={revision}", {"zones": ["0%,0%,9%,9%"]}, 409)
    call(f"DELETE /v1/cameras/filed/areas?revision={revision}", status=409)
    assert camera(call, "filed")["areas"]["masks"] == ["0%,0%,9%,9%"]


@pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")
def test_a_snapshot_camera_runs_a_gate_and_a_car_park_through_a_renaming_and_a_restart(served, call, relay, tmp_path):
    with closing(SnapshotCamera(digest_login(logins := []))) as lane, closing(Broker(tmp_path)) as broker:
        given = {"name": "lane", "url": lane.url.replace("//", "//admin:p%40ss@"), "entry": "right", "exit": "left"}
        assert call("POST /v1/cameras/test", given)["snapshots"] and "Basic" not in logins
        call("PUT /v1/mqtt", {"host": "127.0.0.1", "port": broker.port})
        call("POST /v1/cameras", given)
        call("POST /v1/known", {"plate": "KT58 WXB", "cameras": ["lane"]})
        call("PUT /v1/cameras/lane/areas", {"masks": ["0%,0%,9%,9%"]})
        lane.send("KT58 WXB")
        (came,) = ended(served, camera="lane")
        assert ("match", "KT58WXB") in relay.at("/open") and came["movement"] == "entry"
        assert replies.Pass.model_validate(came, extra="forbid").picture
        assert (
            platewise.read(served.client.get(f"/v1/passes/{came['id']}/frame.jpg").content).plates[0].text == "KT58WXB"
        )
        wait_until(lambda: any(counts["inside"] == 1 for counts in broker.on("platewise/car_park")))
        assert broker.on("homeassistant/sensor/platewise/inside/config")[-1]["state_topic"] == "platewise/car_park"

        call("PATCH /v1/cameras/lane", {"name": "barrier"})
        wait_until(lambda: any("platewise_lane" in each.topic and not each.payload for each in broker.messages))
        call("DELETE /v1/mqtt")
        served.kill()
        served.start()
        assert camera(call, "barrier")["areas"]["masks"] and not camera(call, "lane")
        assert call("GET /v1/known?search=kt58")[0]["cameras"] == ["barrier"]
        lane.send("KT58 WXB", backwards=True)
        went, _ = ended(served, 2, camera="barrier")
        assert went["movement"] == "exit" and call("GET /v1/car-park")["inside"] == 0
        day = time.strftime("%Y-%m-%d", time.gmtime(went["first_seen"]))
        (stay,) = table(served, f"/v1/car-park/report.csv?day={day}&zone=UTC")
        assert (stay["text"], stay["state"]) == ("KT58WXB", "left")
        call("DELETE /v1/cameras/barrier")


def table(served, path):
    return list(csv.DictReader(io.StringIO(served.client.get(path).content.decode("utf-8-sig"))))


def test_the_export_marks_a_near_plate_as_like_a_known_one(served):
    with closing(Store(served.data / "platewise.db")) as store:
        store.write([Entry(record("NEAR13", outcome="near", name="Ada", known_plate="NEAR12"), b"")])
    (row,) = table(served, "/v1/passes.csv?outcome=near")
    assert (row["text"], row["name"], row["like"]) == ("NEAR13", "", "NEAR12")


def test_corrected_passes_export_as_labels(served, call, tmp_path):
    first = ended(served, camera="trial")[-1]
    assert "more than one plate" in call(f"PUT /v1/passes/{first['id']}/text", {"text": "A1 / B2"}, 400)["error"]
    call("POST /v1/known", {"plate": "B-NO 762", "name": "Ada"})
    names = [call(f"PUT /v1/passes/{first['id']}/text", {"text": text})["name"] for text in ("b no 762", "bn o 762")]
    assert names == ["Ada", None]
    fixed = call(f"PUT /v1/passes/{first['id']}/text", {"text": "tü-14 lxw"})
    assert (fixed["text"], fixed["printed"], fixed["first_read"]["text"]) == ("TU14LXW", "TÜ 14 LXW", "TR14LXV")
    assert call("GET /v1/passes/count?corrected=true") == {"count": 1}
    zipfile.ZipFile(io.BytesIO(served.client.get("/v1/labels.zip").content)).extractall(tmp_path)
    ((photo,), (crop,)) = (read_labels(tmp_path / name) for name in ("labels.jsonl", "crops.jsonl"))
    assert photo.plates[0].text == crop.plates[0].text == "TU14LXW" and crop.image.exists()
    assert platewise.read(photo.image).plates[0].box.iou(photo.plates[0].box) > 0.7
    call(f"DELETE /v1/passes/{first['id']}")
    assert served.client.get(f"/v1/passes/{first['id']}/frame.jpg").status_code == 404


def test_every_json_reply_has_its_fields_in_openapi(served, call, photo):
    reading = served.client.post("/v1/read?picture=true", files={"image": photo.read_bytes()}).json()
    assert replies.Reading.model_validate(reading, extra="forbid").picture
    assert replies.Health.model_validate(served.client.get("/v1/health").json(), extra="forbid").role == "owner"
    untyped = [
        path
        for path, methods in call("GET /openapi.json")["paths"].items()
        for operation in methods.values()
        for status, reply in operation["responses"].items()
        if (form := reply.get("content", {}).get("application/json")) and "$ref" not in json.dumps(form)
    ]
    assert sorted(untyped) == ["/v1/plate-reader", "/v1/vision/alpr"]  # their forms are other products'
