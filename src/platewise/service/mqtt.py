"""Events over MQTT, with Home Assistant's discovery."""

import hashlib
import json
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event, Lock
from typing import Any, get_args

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

import platewise
from platewise.media.trust import Trust, certificate_failure
from platewise.service import settings
from platewise.service.alarms import Alarms
from platewise.service.outputs import NO_HOST_NAME, Output, Undelivered
from platewise.service.records import Record
from platewise.service.store import Store

PORT, TLS_PORT = 1883, 8883
COUNTS = {"inside": "Inside", "free": "Free spaces", "overstaying": "Overstaying", "uncertain": "Uncertain stays"}


def _client_id(data: Path) -> str:
    """With an id that lasts, the broker ends the old session, and sends its `offline`, before the new one begins.

    One service at a time holds a data folder, so no two share an id. Every broker must take 23 letters and digits.
    """
    return "platewise" + hashlib.sha256(ascii((socket.gethostname(), str(data.resolve()))).encode()).hexdigest()[:14]


class Mqtt(Output):
    """Nothing that names a plate is retained, so the broker keeps no copy and replays no match."""

    def __init__(self, broker: settings.Mqtt, cameras: Sequence[str], data: Path, store: Store, alarms: Alarms) -> None:
        super().__init__("mqtt", "MQTT", (*get_args(settings.Outcome), "pass"), (), store, alarms)
        self._broker, self._cameras, self._root = broker, cameras, broker.prefix
        self._connected, self._showing = Event(), Lock()
        self._counts: dict[str, int | None] | None = None
        self._announced: set[str] = set()
        self._port, self._trust = broker.port or (TLS_PORT if broker.tls else PORT), Trust(broker.trust)
        client = self._client = Client(CallbackAPIVersion.VERSION2, broker.client_id or _client_id(data))
        if broker.username:
            client.username_pw_set(broker.username, broker.password.get_secret_value() if broker.password else None)
        if broker.tls:
            client.tls_set_context(self._trust.context)
            client.on_pre_connect = self._before_tls
        client.will_set(f"{self._root}/status", "offline", qos=1, retain=True)
        client.reconnect_delay_set(1, 8)
        client.max_queued_messages_set(500)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_disconnect = client.on_connect_fail = self._on_loss

    def start(self) -> None:
        try:
            self._broker.host.encode("idna")  # It would end the client's thread, with no word.
            self._client.connect_async(self._broker.host, self._port, keepalive=10)
            self._client.loop_start()
        except UnicodeError:
            self._alarms.raise_(self.title, NO_HOST_NAME)
        super().start()

    def stop(self) -> None:
        super().stop()
        self._client.publish(f"{self._root}/status", "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def show(self, cameras: Sequence[str], counts: dict[str, int | None] | None) -> None:
        """Follow the service's cameras, and its car park if it has one."""
        other_entities = list(cameras) != list(self._cameras) or (counts is None) != (self._counts is None)
        recounted = counts != self._counts
        self._cameras, self._counts = cameras, counts
        if other_entities and self._connected.is_set():
            self._introduce()
        elif recounted:
            self._publish_counts()

    def send_signal(self, message: Record, crop: bytes, deadline: float) -> None:
        topic = f"{self._root}/{message['source']}"
        # The picture's acknowledgement proves that the broker is awake. A frozen one would take the event into its
        # socket, and pass it on when it thaws.
        picture = self._acknowledged(f"{topic}/image", crop)
        if not self._confirmed(picture, deadline) or time.time() >= deadline:
            raise Undelivered("the broker does not answer")
        # At QoS 0, so that no queue holds it for later.
        if self._client.publish(f"{topic}/event", json.dumps(message | {"event_type": message["event"]})).rc:
            raise Undelivered("the connection was lost")

    def send_history(self, message: Record) -> None:
        sent = self._acknowledged(f"{self._root}/{message['source']}/pass", json.dumps(message))
        # The client sends it again by itself after a reconnect.
        while not self._confirmed(sent, time.time() + 1):
            if self._stopped.is_set():
                raise Undelivered("the service is stopping")

    def _acknowledged(self, topic: str, payload: str | bytes) -> MQTTMessageInfo:
        if not self._connected.is_set() or (sent := self._client.publish(topic, payload, qos=1)).rc:
            raise Undelivered("there is no connection to the broker")
        return sent

    def _confirmed(self, sent: MQTTMessageInfo, deadline: float) -> bool:
        try:
            sent.wait_for_publish(max(deadline - time.time(), 0))
            return sent.is_published()
        except RuntimeError:
            raise Undelivered("the connection was lost") from None

    def _before_tls(self, client: Client, _: Any) -> None:
        self._trust.meet(self._broker.host, self._port, client.connect_timeout)
        # Otherwise paho would check the name by itself, also in a broker's own certificate.
        client.tls_insecure_set(not self._trust.context.check_hostname)

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self._alarms.raise_(self.title, f"the broker refused the connection: {reason}")
            return
        self._connected.set()
        self._alarms.clear(self.title)
        client.subscribe(f"{self._root}/status")
        if self._broker.discovery_prefix:
            client.subscribe(f"{self._broker.discovery_prefix}/status")
        self._introduce()

    def _on_loss(self, *_: Any) -> None:
        self._connected.clear()
        if self._stopped.is_set():
            return
        # paho calls this while it handles the error, and does not pass it on.
        if cause := certificate_failure(sys.exception()):
            self._alarms.raise_(self.title, cause)
        elif self.title not in self._alarms.current:
            self._alarms.raise_(self.title, "there is no connection to the broker")

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        if message.topic != f"{self._root}/status":
            if message.payload == b"online":
                self._introduce()
        # The last word of a session under another id, as after a container has been made anew.
        elif message.payload == b"offline" and not self._stopped.is_set():
            client.publish(message.topic, "online", retain=True)

    def _introduce(self) -> None:
        with self._showing:
            configs = {topic: json.dumps(config) for topic, config in self._entities()}
            # An empty config takes an entity out of Home Assistant.
            gone, self._announced = dict.fromkeys(self._announced, ""), set(configs)
            for topic, config in (gone | configs).items() if self._broker.discovery_prefix else ():
                self._client.publish(f"{self._broker.discovery_prefix}/{topic}/config", config, retain=True)
        self._client.publish(f"{self._root}/status", "online", retain=True)
        self.alarms_changed()
        self._publish_counts()

    def _publish_counts(self) -> None:
        if counts := self._counts:
            self._client.publish(f"{self._root}/car_park", json.dumps(counts), retain=True)

    def alarms_changed(self) -> None:
        alarms = self._alarms.current
        self._client.publish(f"{self._root}/alarm", json.dumps({"alarms": alarms}), retain=True)
        for camera in self._cameras:
            status = "offline" if f"camera {camera}" in alarms else "online"
            self._client.publish(f"{self._root}/{camera}/status", status, retain=True)

    def _entities(self) -> Iterator[tuple[str, dict[str, Any]]]:
        root, version = self._root, platewise.__version__

        def entity(component: str, key: str, name: str, camera: str = "", **more: Any) -> tuple[str, dict[str, Any]]:
            device = f"{root}_{camera}".rstrip("_")
            statuses = [f"{root}/status"] + [f"{root}/{camera}/status"] * bool(camera)
            return f"{component}/{device}/{key}", {
                "name": name,
                "unique_id": f"{device}_{key}",
                "default_entity_id": f"{component}.{device}_{key}".replace("-", "_").lower(),
                "device": {"identifiers": [device], "name": f"{root} {camera}".strip(), "sw_version": version},
                "origin": {"name": "platewise", "sw_version": version},
                "availability": [{"topic": topic} for topic in statuses],
                "availability_mode": "all",
                **more,
            }

        yield entity(
            "binary_sensor", "alarm", "Alarm", device_class="problem", state_topic=f"{root}/alarm",
            json_attributes_topic=f"{root}/alarm", value_template="{{ 'ON' if value_json.alarms else 'OFF' }}",
        )  # fmt: skip
        for key, name in COUNTS.items() if self._counts else ():
            yield entity(
                "sensor", key, name, state_topic=f"{root}/car_park", state_class="measurement", icon="mdi:parking",
                value_template=f"{{{{ value_json.{key} }}}}",
            )  # fmt: skip
        for camera in self._cameras:
            topic = f"{root}/{camera}"
            outcomes = list(get_args(settings.Outcome))
            yield entity("event", "vehicle", "Vehicle", camera, state_topic=f"{topic}/event", event_types=outcomes)
            yield entity("image", "picture", "Plate picture", camera, image_topic=f"{topic}/image")
            yield entity(
                "sensor", "last_plate", "Last plate", camera, state_topic=f"{topic}/pass", force_update=True,
                json_attributes_topic=f"{topic}/pass", value_template="{{ value_json.text or 'unread' }}",
            )  # fmt: skip
