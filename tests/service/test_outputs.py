"""Webhooks and MQTT, each with a real history and a real receiver on loopback."""

import hashlib
import socket
import time
from contextlib import ExitStack, closing, suppress
from threading import Thread

import pytest
from builders import seen, sighting
from cameras import wait_until
from certificates import Authority, self_signed
from rig import MOSQUITTO, Broker, Receiver, digest_login

from platewise.service import backlog, settings
from platewise.service.alarms import Alarms
from platewise.service.gate import KnownPlates
from platewise.service.known import Known
from platewise.service.mqtt import Mqtt
from platewise.service.outputs import Undelivered
from platewise.service.recorder import Recorder
from platewise.service.records import Entry
from platewise.service.store import Store
from platewise.service.webhook import webhooks

MATCH = seen().to_dict() | {"event": "match"}
needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "platewise.db")) as store:
        yield store


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def receiver(stack, **how):
    stack.callback((made := Receiver(**how)).stop)
    return made


def hooks(store, *given):
    return webhooks([settings.Webhook(**each) for each in given], store, Alarms())


def run(stack, *outputs):
    for output in outputs:
        output.start()
        stack.callback(output.stop)


def queue(store, outputs, text, camera="gate"):
    keys = [output.key for output in outputs if output.wants("pass", camera)]
    store.write([Entry(seen(text, event="ended", source=camera).to_dict(), b"", keys)])


def test_a_hook_gets_only_the_queued_passes_that_it_asks_for_now(store, stack):
    relay = receiver(stack)
    url = f"http://127.0.0.1:{relay.port}/"
    before = hooks(store, {"url": url, "events": ["pass"]})
    # The name that history format 1 gave the queue.
    assert before[0].key == hashlib.sha256(url.encode()).hexdigest()[:16]
    queue(store, before, "GATE1")
    queue(store, before, "YARD1", "yard")
    opener, log = hooks(store, {"url": url, "events": ["match"]}, {"url": url, "events": ["pass"], "cameras": ["yard"]})
    run(stack, opener)
    opener.signal(MATCH, b"", time.time() + 60)
    wait_until(lambda: relay.at("/"))
    assert len(store.waiting(before[0].key, 9)) == 2
    run(stack, log)
    wait_until(lambda: len(store.waiting(log.key, 9)) == 1)
    assert relay.at("/") == [("match", "AB12CDE"), ("pass", "YARD1")]


def test_a_match_is_sent_once_its_pass_is_written_or_cannot_be(store, stack, monkeypatch):
    def drive(text):
        recorder.note(sighting(seen(text, time.time() + 60)))

    stored = []
    relay = receiver(stack, challenge=lambda _: stored.append((store.count(), len(store.cool_downs()))))
    run(stack, *(outputs := hooks(store, {"url": f"http://127.0.0.1:{relay.port}/", "events": ["match"]})))
    recorder = Recorder(store, settings.Gate(), outputs, Alarms())
    recorder.known = KnownPlates([Known(plate="FIRST1"), Known(plate="SECOND2")])
    with monkeypatch.context() as patient:
        patient.setattr(backlog, "HEAD_START_S", 60)
        drive("FIRST1")
        time.sleep(0.3)  # a chance to go too early
        recorder.flush()
        assert wait_until(lambda: stored) == [(1, 1)]
    drive("SECOND2")
    wait_until(lambda: len(relay.requests) == 2)
    assert stored[1] == (1, 1)


def test_a_host_with_a_stray_dot_is_an_alarm_and_no_crash(store, stack):
    # Such a name is refused before any look-up.
    (hook,) = hooks(store, {"url": "http://relay..invalid/", "events": ["match"]})
    with pytest.raises(Undelivered, match="no valid name"):
        hook.send_signal(MATCH, b"", time.time() + 30)
    run(stack, Mqtt(settings.Mqtt(host="broker..invalid"), [], store.file.parent, store, alarms := Alarms()))
    assert "no valid name" in alarms.current["MQTT"]


def test_two_hooks_with_one_url_each_get_every_pass(store):
    both = hooks(store, *({"url": "http://127.0.0.1/", "events": ["pass"], "headers": {"Site": n}} for n in "ab"))
    queue(store, both, "GATE1")
    store.delivered(both[0].key, 1)
    assert [len(store.waiting(each.key, 9)) for each in both] == [0, 1]


@pytest.mark.parametrize(
    ("login", "keys", "first"), [("", {"username": "admin", "password": "p@ss"}, ""), ("admin:p%40ss@", {}, "Basic")]
)
def test_a_relay_that_asks_for_digest_gets_one_pulse(store, stack, login, keys, first):
    relay = receiver(stack, challenge=digest_login(logins := []))
    (hook,) = hooks(store, {"url": f"http://{login}127.0.0.1:{relay.port}/relay/0?turn=on", "events": ["match"]} | keys)
    hook.send_signal(MATCH, b"", time.time() + 30)
    assert relay.at("/relay/0?turn=on") == [("match", "AB12CDE")] and logins == [first, "Digest"]


@pytest.mark.parametrize(
    ("challenge", "password", "seconds", "cause"),
    [(digest_login([]), "wrong", 30, "401: check the login"),
     (digest_login([], 0.3), "p@ss", 0.2, "Timeout|too slowly"),
     (lambda _: 'Digest realm="a", nonce="b", algorithm=ROT13', "p@ss", 30, "not supported")],
)  # fmt: skip
def test_a_login_that_fails_or_comes_late_gives_no_pulse(store, stack, challenge, password, seconds, cause):
    relay = receiver(stack, challenge=challenge)
    login = {"username": "admin", "password": password}
    (hook,) = hooks(store, {"url": f"http://127.0.0.1:{relay.port}/", "events": ["match"]} | login)
    with pytest.raises(Undelivered, match=cause):
        hook.send_signal(MATCH, b"", time.time() + seconds)
    assert not relay.requests


def test_a_receivers_certificate_is_checked(store, stack, tmp_path):
    authority, own = Authority(tmp_path), self_signed(tmp_path)
    named, misnamed = authority.issue("127.0.0.1"), authority.issue("other.example")

    def outcome(identity, trust):
        relay = receiver(stack, identity=identity)
        (hook,) = hooks(store, {"url": f"https://127.0.0.1:{relay.port}/", "events": ["match"], "trust": trust})
        try:
            hook.send_signal(MATCH, b"", time.time() + 30)
        except Undelivered as error:
            assert not relay.requests and "certificate is not trusted" in str(error)
        return len(relay.requests)

    assert outcome(named, authority.file) == outcome(own, own.certificate) == outcome(own, "unchecked") == 1
    assert outcome(named, None) == outcome(misnamed, authority.file) == outcome(named, own.certificate) == 0


def mqtt(store, **given):
    alarms = Alarms()
    return Mqtt(settings.Mqtt(host="127.0.0.1", **given), ["gate"], store.file.parent, store, alarms), alarms


def statuses(broker):
    return [message.payload for message in broker.messages if message.topic == "platewise/status"]


@needs_mosquitto
@pytest.mark.parametrize("trusted", ["authority", "own", "nothing"])
def test_a_brokers_certificate_is_checked(store, stack, tmp_path, trusted):
    authority = Authority(tmp_path)
    identity = self_signed(tmp_path) if trusted == "own" else authority.issue("127.0.0.1")
    broker = stack.enter_context(closing(Broker(tmp_path, identity)))
    trust = {"authority": authority.file, "own": identity.certificate}.get(trusted)
    output, alarms = mqtt(store, port=broker.tls_port, tls=True, trust=trust)
    run(stack, output)
    wait_until(lambda: statuses(broker) or alarms.current)
    assert statuses(broker) == [b"online"] if trust else "certificate is not trusted" in alarms.current["MQTT"]


def test_the_brokers_port_follows_tls(store):
    assert [mqtt(store, **given)[0]._port for given in ({}, {"tls": True}, {"tls": True, "port": 1})] == [1883, 8883, 1]


class Link:
    """A way to the broker that can break on the client's side alone, as when a router restarts."""

    def __init__(self, port):
        self._listener, self.pairs = socket.create_server(("127.0.0.1", 0)), []
        self.port = self._listener.getsockname()[1]
        Thread(target=self._accept, args=(port,), daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self.pairs.append(pair)
                for way in (pair, pair[::-1]):
                    Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def close(self):
        for each in (self._listener, *(end for pair in self.pairs for end in pair)):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()


@needs_mosquitto
def test_after_a_blip_the_last_word_is_online(store, stack, tmp_path):
    broker = stack.enter_context(closing(Broker(tmp_path)))
    link = stack.enter_context(closing(Link(broker.port)))
    run(stack, mqtt(store, port=link.port)[0])
    wait_until(lambda: statuses(broker))
    link.pairs[0][0].shutdown(socket.SHUT_RDWR)
    wait_until(lambda: statuses(broker).count(b"online") > 1)
    # The broker has ended the old session by now, so its will cannot come later.
    assert statuses(broker)[:3] == [b"online", b"offline", b"online"]
    broker.client.publish("platewise/status", "offline", retain=True)
    wait_until(lambda: statuses(broker).count(b"offline") == 2 and statuses(broker)[-1] == b"online")
