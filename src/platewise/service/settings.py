"""The settings file. Every mistake in it is reported with its key and the fix."""

import tomllib
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)  # fmt: skip

from platewise.errors import UsageError
from platewise.formats.dropins import MIN_CONFIDENCE
from platewise.media.addresses import is_file
from platewise.media.trust import UNCHECKED, Trust
from platewise.passes.areas import Area
from platewise.service.known import Known

SHORTEST_TOKEN = 16


def _checked_area(given: str) -> str:
    Area.parse(given)
    return given


def _hard_to_guess(token: SecretStr) -> SecretStr:
    text = token.get_secret_value()
    if len(text) < SHORTEST_TOKEN:
        raise ValueError(f"use at least {SHORTEST_TOKEN} characters, chosen at random")
    return token


def _checked_trust(given: str) -> str:
    Trust(given)
    return given


Token = Annotated[SecretStr, AfterValidator(_hard_to_guess)]
TrustText = Annotated[str, AfterValidator(_checked_trust)]
AreaText = Annotated[
    str,
    BeforeValidator(lambda given: str(given).replace("[", "").replace("]", "") if isinstance(given, list) else given),
    AfterValidator(_checked_area),
]
Share = Annotated[float, Field(ge=0, le=1)]
Port = Annotated[int, Field(ge=0, le=65535)]
Outcome = Literal["match", "denied", "near", "unknown"]
Direction = Literal["approaching", "receding", "left", "right", "up", "down"]
AlertEvent = Literal["denied", "overstay", "camera"]
Days = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _no_strange_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = get_close_matches(key, cls.model_fields, 1)
                fix = f"did you mean {close[0]!r}?" if close else f"the keys here are {', '.join(cls.model_fields)}"
                raise ValueError(f"unknown key {key!r}: {fix}")
        return given


class Areas(Section):
    zones: tuple[AreaText, ...] = ()
    masks: tuple[AreaText, ...] = ()
    gate_zones: tuple[AreaText, ...] = ()
    """If there are any, a plate must be in one to match."""


class Mounting(Section):
    """How a camera stands to its lane."""

    turn: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise that set its picture upright."""
    mirror: bool = False
    gate_direction: Direction | None = None
    entry: Direction | Literal["any"] | None = None
    exit: Direction | Literal["any"] | None = None

    @model_validator(mode="after")
    def _two_ways(self) -> Self:
        if self.entry and self.entry == self.exit:
            raise ValueError("a vehicle cannot enter and leave by the same direction")
        return self


def _fits_a_topic(name: str) -> str:
    if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789_-"):
        raise ValueError("use only lower-case letters, digits, - and _, as in front-gate")
    return name


CameraName = Annotated[str, AfterValidator(_fits_a_topic)]


class Camera(Areas, Mounting):
    name: CameraName
    url: SecretStr
    trust: TrustText | None = None

    @field_validator("url")
    @classmethod
    def _is_live(cls, url: SecretStr) -> SecretStr:
        if is_file(url.get_secret_value()):
            raise ValueError('give a stream such as "rtsp://host/path", or a webcam such as "0"')
        return url


class Gate(Section):
    min_confidence: Share = 0.9
    min_frames: Annotated[int, Field(ge=1, le=10)] = 3
    needs_vehicle: bool = True
    cool_down_seconds: Annotated[float, Field(ge=0)] = 60


class Http(Section):
    address: str = "127.0.0.1"
    port: Port = 8080
    token: Token | None = None
    view_tokens: tuple[Token, ...] = ()
    photo_tokens: tuple[Token, ...] = ()
    always_token: bool = False
    open_networks: tuple[IPvAnyNetwork, ...] = ()
    hosts: tuple[str, ...] = ()
    certificate: Path | None = None
    private_key: Path | None = None
    drop_in_confidence: Share = MIN_CONFIDENCE

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.private_key and not self.certificate:
            raise ValueError("private_key does nothing alone: add certificate")
        return self


class Mqtt(Section):
    host: Annotated[str, Field(min_length=1)]
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    """1883, or with TLS 8883."""
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    trust: TrustText | None = None
    client_id: Annotated[str, Field(min_length=1)] | None = None
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")] = "platewise"
    discovery_prefix: Annotated[str, Field(pattern=r"^[^#+]*$")] = "homeassistant"

    @model_validator(mode="after")
    def _trust_is_used(self) -> Self:
        if self.trust and not self.tls:
            raise ValueError("trust does nothing without TLS: add tls = true")
        return self


class Webhook(Section):
    url: HttpUrl
    # No default: a relay that was sent every event would open for every car.
    events: Annotated[tuple[Outcome | Literal["pass", "alarm"], ...], Field(min_length=1)]
    cameras: tuple[str, ...] = ()
    method: Literal["POST", "PUT", "GET"] = "POST"
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    username: str | None = None
    password: SecretStr | None = None
    trust: TrustText | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("give both username and password, or neither")
        if not all((name + value.get_secret_value()).isascii() for name, value in self.headers.items()):
            raise ValueError("headers can hold only ASCII: look for an accent, or a curly quote")
        if self.trust and self.url.scheme != "https":
            raise ValueError("trust does nothing without TLS: begin the url with https://")
        return self


class Alert(Section):
    url: SecretStr
    """As Apprise takes it."""
    name: Annotated[str, Field(max_length=60)] = ""
    events: Annotated[tuple[AlertEvent, ...], Field(min_length=1)] = get_args(AlertEvent)


class History(Section):
    keep_days: Days | None = None
    picture_days: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 30
    picture_gigabytes: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 5


class CarPark(Section):
    spaces: Annotated[int, Field(ge=1)] | None = None
    max_stay_minutes: Annotated[float, Field(gt=0, le=31 * 24 * 60)] | None = None
    known_may_stay: bool = True
    uncertain_after_hours: Annotated[float, Field(gt=0, le=31 * 24)] = 24


class Settings(History):
    data: Path | None = None
    threads: Annotated[int, Field(ge=1)] | None = None
    region: str | None = None
    models: Path | None = None
    known_csv: Path | None = None
    http: Http = Http()
    gate: Gate = Gate()
    car_park: CarPark = CarPark()
    mqtt: Mqtt | None = None
    cameras: tuple[Camera, ...] = ()
    known: tuple[Known, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    alerts: tuple[Alert, ...] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("cameras: two have the same name; rename one")
        return self

    def check_cameras(self, names: Iterable[str], where: str = "") -> None:
        """A misspelt camera would make an entry, and above all a denial, silently apply nowhere."""
        real = [camera.name for camera in self.cameras]
        if strange := [name for name in names if name not in real]:
            raise UsageError(f"{where}there is no camera {strange[0]!r}; the cameras are: {', '.join(real) or 'none'}")


def read_settings(file: Path) -> Settings:
    """Paths in the file are relative to its folder."""
    try:
        given = tomllib.loads(file.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}. Text needs quotes; a Windows path, single ones") from None
    region = ("region",) if str(given.get("region")).lower().endswith(".toml") else ()
    listed = [each for key in ("cameras", "webhooks") if isinstance(given.get(key), list) for each in given[key]]
    for table, keys in (
        (given, ("data", "models", "known_csv", *region)),
        (given.get("http"), ("certificate", "private_key")),
        *((device, ("trust",)) for device in (given.get("mqtt"), *listed)),
    ):
        for key in keys:
            path = table.get(key) if isinstance(table, dict) else None
            if isinstance(path, str) and (key, path) != ("trust", UNCHECKED):
                table[key] = str(file.parent / Path(path).expanduser())  # type: ignore[index]
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        # Not chained, and without the values: they may be passwords.
        raise UsageError(f"{file}: {describe(error.errors()[0])}") from None


def describe(problem: Any) -> str:
    """One of pydantic's errors, as the key and what to do about it."""
    parts = [part for part in problem["loc"] if "[" not in str(part)]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
    fixes = {
        "missing": "it is missing: add it",
        "extra_forbidden": "unknown key: remove it, or correct its spelling",
        "tuple_type": f"it must be a list: write [[{key}]] for tables, or square brackets around values",
        "string_type": "it must be text: put it in quotes",
        "model_type": f"it must be a table: write [{key}]",
    }
    fix = fixes.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{key}: {fix}" if key else fix
