"""Cameras, history and outputs together: the real service, RTSP server and broker."""

import resource
import signal
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import cv2
import pytest
from builders import plate
from cameras import PASSWORD, free_port, wait_until
from rig import MOSQUITTO, Broker, Receiver, Road
from serving import Served

from platewise.service import checkup
from platewise.service.outputs import FRESH_S
from platewise.vision.cores import Cores


@pytest.fixture
def rig(rtsp, tmp_path):
    if not MOSQUITTO:
        pytest.skip("needs mosquitto")
    road, broker, hooks = Road(rtsp, tmp_path), Broker(tmp_path), Receiver()
    (tmp_path / "known.csv").write_text("plate,name\nKT58 WXB,Van\n")
    settings = f"""
        known_csv = "known.csv"
        cameras = [
            {{name = "gate", url = "{road.url}", gate_zones = ["50%,0%,100%,100%"], gate_direction = "right"}},
            {{name = "dead", url = "rtsp://a:{PASSWORD}@127.0.0.1:{free_port()}/"}},
        ]
        webhooks = [
            {{url = "http://127.0.0.1:{hooks.port}/open", events = ["match"]}},
            {{url = "http://127.0.0.1:{hooks.port}/log", events = ["pass"]}},
        ]
        mqtt = {{host = "127.0.0.1", port = {broker.port}}}
        gate = {{cool_down_seconds = 1}}
    """
    try:
        with Served(tmp_path, settings) as served:
            wait_until(lambda: online(served))
            yield served, road, broker, hooks
            assert PASSWORD not in served.log and "Traceback" not in served.log and "KT58" not in served.log
    finally:
        broker.close()
        hooks.stop()


def online(served):
    return served.client.get("/v1/health").json()["cameras"]["gate"]


def test_only_a_known_car_opens_the_gate_and_a_dead_camera_harms_no_other(rig):
    served, road, broker, hooks = rig
    texts = ["RD73AKE", "KT58WXE", "KT58WXB"]
    for text in texts:
        road.send(text)
    wait_until(lambda: len(hooks.at("/log")) == len(broker.on("platewise/gate/pass")) == 3)
    assert hooks.at("/open") == [("match", "KT58WXB")] and hooks.at("/log") == [("pass", text) for text in texts]
    events = broker.on("platewise/gate/event")
    assert [event["event_type"] for event in events] == ["unknown", "near", "match"]
    assert events[2]["name"] == "Van" and "in the gate zone" in events[2]["why"]
    assert [seen["id"] for seen in served.passes()] == [event["id"] for event in reversed(events)]
    health = served.client.get("/v1/health")
    assert health.status_code == 503 and list(health.json()["alarms"]) == ["camera dead"]
    assert 'platewise_passes_total{camera="gate",outcome="match"} 1.0' in served.client.get("/metrics").text

    topic = "homeassistant/event/platewise_gate/vehicle/config"
    (config,) = broker.on(topic)
    assert config["state_topic"] == "platewise/gate/event" and "match" in config["event_types"]
    broker.client.publish("homeassistant/status", "online")
    wait_until(lambda: len(broker.on(topic)) == 2)
    broker.messages.clear()
    broker.client.subscribe("#", 1)
    wait_until(lambda: broker.on(topic))
    served.kill()
    wait_until(lambda: any((m.topic, m.payload) == ("platewise/status", b"offline") for m in broker.messages))
    assert not any(b"KT58" in message.payload or message.topic.endswith("image") for message in broker.messages)


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_history_waits_out_an_outage_and_a_stale_match_is_never_sent(rig, outage):
    served, road, broker, hooks = rig
    hooks.stop()
    broker.stop() if outage == "stopped" else broker.process.send_signal(signal.SIGSTOP)
    road.send("KT58WXB")
    (match,) = wait_until(lambda: [seen for seen in served.passes() if seen["outcome"] == "match"])
    time.sleep(FRESH_S + 0.5)
    hooks.start()
    broker.start() if outage == "stopped" else broker.process.send_signal(signal.SIGCONT)
    wait_until(lambda: hooks.at("/log") and broker.on("platewise/gate/pass"))
    late = broker.on("platewise/gate/pass")[0]
    assert (late["id"], late["event"], late["first_seen"]) == (match["id"], "pass", match["first_seen"])
    assert hooks.at("/open") == broker.on("platewise/gate/event") == []


def test_a_recorded_pass_survives_kill_9_and_the_parked_car_does_not_reopen(rig):
    served, road, _, hooks = rig
    road.send("KT58WXB", parks=True)
    wait_until(lambda: hooks.at("/open") and served.passes())
    served.kill()
    time.sleep(2)  # past the cool-down
    served.start()
    again, first = wait_until(lambda: len(found := served.passes()) == 2 and found)
    assert (first["outcome"], first["event"], again["outcome"]) == ("match", "ended", "held")
    wait_until(lambda: hooks.at("/log"))
    assert len(hooks.at("/open")) == 1
    served.process.terminate()
    assert served.process.wait(20) == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_when_no_file_can_grow_the_gate_still_opens(rig):
    served, road, broker, hooks = rig
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))  # under one page
    road.send("KT58WXB")
    wait_until(lambda: hooks.at("/open") and "history" in broker.on("platewise/alarm")[-1]["alarms"])
    assert served.client.post("/v1/known", json={"plate": "NEW123"}).status_code == 507
    resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: hooks.at("/log") and "history" not in served.client.get("/v1/health").json()["alarms"])
    assert sqlite3.connect(served.data / "platewise.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_while_another_program_locks_the_history_the_gate_still_opens(rig):
    served, road, _, hooks = rig
    with closing(sqlite3.connect(served.data / "platewise.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        road.send("KT58WXB")
        wait_until(lambda: hooks.at("/open") and "history" in served.client.get("/v1/health").json()["alarms"])
        assert not served.passes()
    wait_until(lambda: hooks.at("/log"))
    assert [seen["outcome"] for seen in served.passes()] == ["match"]


def test_a_changed_csv_file_takes_effect_and_old_passes_expire(tmp_path):
    (tmp_path / "known.csv").write_text("plate\nAAA111\n")
    (tmp_path / "data").mkdir()
    with sqlite3.connect(tmp_path / "data/platewise.db") as database:
        dump = Path(__file__).with_name("history-format-1.sql").read_text()
        database.executescript(f"{dump} UPDATE passes SET first_seen = 1;")
    with Served(tmp_path, 'known_csv = "known.csv"') as served:
        (tmp_path / "known.csv").write_text("plate\nBBB2222\n")
        wait_until(lambda: "BBB2222" in served.client.get("/v1/known").text)
        assert "AAA111" not in served.client.get("/v1/known").text and len(served.passes()) == 1
    with Served(tmp_path, "keep_days = 30") as served:
        wait_until(lambda: not served.passes())


def test_cores_are_handed_out_in_turn():
    cores, order = Cores(1), []

    def work(name):
        for _ in range(3):
            with cores:
                order.append(name)

    with cores:
        threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
        for count, thread in enumerate(threads, 1):
            thread.start()
            wait_until(lambda count=count: len(cores._waiting) == count)
    for thread in threads:
        thread.join()
    assert order[:3] == list("abc")


def test_the_set_up_check_names_each_fault(scene, recognizer):
    def faults(frame):
        return set(checkup.advice([checkup.measure(frame, recognizer.read(frame).plates[0])]))

    frame = scene[0]
    assert faults(frame) == set()
    assert faults(cv2.resize(frame, None, fx=0.36, fy=0.36, interpolation=cv2.INTER_AREA)) == {"small"}
    assert faults(cv2.warpAffine(frame, cv2.getRotationMatrix2D((640, 450), 27, 1), (1280, 720))) == {"slanted"}
    assert set(checkup.advice([checkup.measure(cv2.blur(frame, (9, 1)), plate(scene[1]))])) == {"blurred"}
