"""Events as HTTP requests."""

import hashlib
import time
from collections import Counter
from collections.abc import Generator, Sequence

import httpx

from platewise.media.trust import Trust, certificate_failure
from platewise.service import settings
from platewise.service.alarms import Alarms
from platewise.service.outputs import NO_HOST_NAME, Output, Undelivered
from platewise.service.records import Record
from platewise.service.store import Store

HISTORY_TIMEOUT_S = 10.0


def webhooks(hooks: Sequence[settings.Webhook], store: Store, alarms: Alarms) -> list[Output]:
    """A queue of passes goes by its URL, so that it outlasts the mending of a header. No two hooks share one."""
    outputs: list[Output] = []
    queues = Counter[str]()
    for number, hook in enumerate(hooks, 1):
        key = hashlib.sha256(str(hook.url).encode()).hexdigest()[:16]
        outputs.append(Webhook(hook, f"{key}-{queues[key]}" if queues[key] else key, number, store, alarms))
        queues[key] += "pass" in hook.events
    return outputs


class _BasicThenDigest(httpx.DigestAuth):
    """For a login in the URL, which does not say how it is to be sent."""

    def __init__(self, username: str, password: str) -> None:
        super().__init__(username, password)
        self._basic = httpx.BasicAuth(username, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        yield from super().auth_flow(next(self._basic.auth_flow(request)))


class Webhook(Output):
    def __init__(self, hook: settings.Webhook, key: str, number: int, store: Store, alarms: Alarms) -> None:
        # A webhook's path is often its secret, so only its host is ever shown.
        super().__init__(key, f"webhook {number} ({hook.url.host})", hook.events, hook.cameras, store, alarms)
        self._hook, self._url, self._trust = hook, httpx.URL(str(hook.url)), Trust(hook.trust)
        self._client = httpx.Client(
            headers={name: value.get_secret_value() for name, value in hook.headers.items()},
            verify=self._trust.context,
            trust_env=False,
            # A fresh connection each time: on one that has silently died, a request could be held and arrive late.
            limits=httpx.Limits(max_keepalive_connections=0),
            event_hooks={"request": [_limit_time]},
        )

    def alarms_changed(self) -> None:
        self.signal({"event": "alarm", "alarms": self._alarms.current}, b"", time.time())

    def send_signal(self, message: Record, crop: bytes, deadline: float) -> None:
        self._send(message, deadline)

    def send_history(self, message: Record) -> None:
        self._send(message, time.time() + HISTORY_TIMEOUT_S)

    def _login(self) -> httpx.Auth | None:
        """A new one for each request, as it keeps the receiver's challenge, and two threads send."""
        if self._hook.username and self._hook.password:
            return httpx.DigestAuth(self._hook.username, self._hook.password.get_secret_value())
        return _BasicThenDigest(self._url.username, self._url.password) if self._url.userinfo else None

    def _send(self, message: Record, deadline: float) -> None:
        method, url = self._hook.method, self._url
        body = None if method == "GET" else message
        try:
            self._trust.meet(url.host, url.port or 443, max(deadline - time.time(), 0.01) / 2)
            with self._client.stream(
                method, url, json=body, auth=self._login(), extensions={"deadline": deadline}
            ) as reply:
                if not reply.is_success:
                    advice = ": check the login" if reply.status_code == 401 else ""
                    raise Undelivered(f"it answered {reply.status_code}{advice}", maybe_arrived=True)
        except httpx.HTTPError as error:
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            cause = certificate_failure(error) or f"it cannot be reached ({type(error).__name__})"
            raise Undelivered(cause, maybe_arrived=not unsent) from None
        except UnicodeError:
            raise Undelivered(NO_HOST_NAME) from None
        except (KeyError, NotImplementedError):
            raise Undelivered("it asks for a kind of Digest login that is not supported", maybe_arrived=True) from None


def _limit_time(request: httpx.Request) -> None:
    """Before each request. A Digest login takes two, and the second must not go out late."""
    if (seconds := request.extensions["deadline"] - time.time()) <= 0:
        raise Undelivered("it answered too slowly")
    # Connecting and the TLS handshake each get the connect limit.
    request.extensions["timeout"] = httpx.Timeout(seconds, connect=seconds / 2).as_dict()
