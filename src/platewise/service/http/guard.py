"""Who may ask what, and how much at once. It answers before any body is read."""

import asyncio
import hmac
import ipaddress
from collections import Counter
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewise.service.settings import Http

MAX_BODY = 30_000_000
MAX_OTHER_BODY, MAX_LOGIN_BODY = 5_000_000, 1000
UPLOAD_TIMEOUT_S = 60.0
COOKIE = "platewise"
PLATE_RECOGNIZER = ("/v1/plate-reader", "/v1/plate-reader/", "/alpr")
CODEPROJECT = ("/v1/vision/alpr", "/v1/image/alpr")
USAGE = ("/info", "/info/", "/v1/statistics", "/v1/statistics/")
READING = frozenset(("/v1/read", *PLATE_RECOGNIZER, *CODEPROJECT))
PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-client-ip", "true-client-ip", "cf-connecting-ip", "x-forwarded-")
SAFETY = [
    (b"content-security-policy", b"default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


def error_reply(path: str, status: int, message: str) -> Response:
    """An error in the form that the route's clients expect."""
    body = {"success": False, "error": message} if path in CODEPROJECT else {"error": message}
    headers = {429: {"Retry-After": "1"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse(body, 403 if status == 401 and path in PLATE_RECOGNIZER else status, headers)


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def cookie_for(token: str) -> str:
    """What a browser holds in place of the token."""
    return hmac.new(token.encode(), b"page", "sha256").hexdigest()


class Guard:
    def __init__(self, app: ASGIApp, http: Http, token: str, most_readings: int, statuses: Counter[int]) -> None:
        self._app, self._http, self._token, self._cookie = app, http, token, cookie_for(token)
        self._room, self._statuses = most_readings, statuses

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *SAFETY]
                self._statuses[message["status"]] += 1
            await send(message)

        headers, path = Headers(scope=scope), scope["path"]
        reading = path in READING
        limit = MAX_BODY if reading else MAX_LOGIN_BODY if path == "/v1/login" else MAX_OTHER_BODY
        refusal = self._refusal(scope, headers)
        if not refusal and int(headers.get("content-length", 0)) > limit:
            refusal = 413, _too_large(limit)
        if not refusal and reading and not self._room:
            refusal = 429, "too many images are waiting: try again in a second"
        if refusal:
            return await error_reply(path, *refusal)(scope, receive, send_safely)
        self._room -= reading
        try:
            return await self._app(scope, _bounded(receive, limit), send_safely)
        finally:
            self._room += reading

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        path = scope["path"]
        if scope["method"] in ("GET", "HEAD") and (path == "/" or path.startswith("/page/")):
            return None  # The page's own files hold no data.
        if _from_another_site(headers):
            return 403, "requests from another website are refused"
        kind, _, token = headers.get("authorization", "").partition(" ")
        if path == "/v1/login" or (kind.lower() in ("bearer", "token") and same(token.strip(), self._token)):
            return None
        if same(cookie_parser(headers.get("cookie", "")).get(COOKIE, ""), self._cookie):
            return None

        peer = ipaddress.ip_address(scope["client"][0])
        peer = getattr(peer, "ipv4_mapped", None) or peer
        # nginx adds no header unless told to, but it speaks HTTP/1.0 to its upstream.
        proxied = scope["http_version"] == "1.0" or any(name.startswith(PROXY_HEADERS) for name in headers)
        listed = (path in READING or path in USAGE) and any(peer in network for network in self._http.open_networks)
        if proxied or not (listed or (peer.is_loopback and not self._http.always_token)):
            return 401, "this needs the token, as the header 'Authorization: Bearer TOKEN'"
        if not self._is_our_name(headers.get("host", "")):
            return 401, "a request by this host name needs the token, or the name in http.hosts"
        return None

    def _is_our_name(self, host: str) -> bool:
        """A website can point its own name at this machine, but it cannot make its name an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", *map(str.lower, self._http.hosts)) or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _from_another_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out over plain HTTP to another machine.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] not in (
        headers.get("host"),
        headers.get("x-forwarded-host"),
    )


def _too_large(limit: int) -> str:
    return f"the upload is past the limit of {limit / 1e6:g} MB"


def _bounded(receive: Receive, limit: int) -> Receive:
    """For a body that comes in chunks, with no length given, or that never ends."""
    left, deadline = limit, asyncio.get_running_loop().time() + UPLOAD_TIMEOUT_S
    finished = False

    async def receive_some() -> Message:
        nonlocal left, finished
        try:
            async with asyncio.timeout_at(None if finished else deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the upload took too long") from None
        left, finished = left - len(message.get("body", b"")), not message.get("more_body")
        if left < 0:
            raise HTTPException(413, _too_large(limit))
        return message

    return receive_some
