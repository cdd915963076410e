"""What cameras.toml can say. Addresses are secrets, so that no repr or dump shows them."""

import ipaddress
import os
import re
from collections.abc import Callable
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, field_validator, model_validator

from oddwatch.addresses import expand, expand_url, resolve, scheme_of
from oddwatch.settings import Settings, StrictModel

DEFAULT_PORT = 8765
_SHORTEST_TOKEN = 16
_CAMERA_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "srt", "tcp", "udp")


def _secret(change: Callable[[str], str]) -> AfterValidator:
    return AfterValidator(lambda secret: SecretStr(change(secret.get_secret_value())))


def _url(address: str, schemes: tuple[str, ...]) -> str:
    url = resolve(address)
    scheme = scheme_of(url)
    if scheme is None or scheme not in schemes:
        raise ValueError(f"the address must start with one of {', '.join(s + '://' for s in schemes)}")
    try:
        host, _ = urlsplit(url).hostname, urlsplit(url).port
    except ValueError:  # its text quotes the address
        host = None
    if not host:
        raise ValueError(f"the address must have the form {scheme}://user:password@host:port/path")
    return scheme + url[len(scheme) :]


def _camera_address(address: str) -> str:
    return _url(address, _CAMERA_SCHEMES) if "://" in resolve(address) else resolve(address)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class CameraConfig(Settings):
    url: Annotated[SecretStr, _secret(_camera_address), Field(min_length=1)]

    def detector_settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$", max_length=200)]


class MqttConfig(StrictModel):
    url: Annotated[SecretStr, _secret(lambda url: _url(url, ("mqtt", "mqtts")))]
    prefix: Topic = "oddwatch"
    discovery_prefix: Topic = "homeassistant"


class AlertsConfig(StrictModel):
    cooldown: float = Field(default=30, ge=0)
    """Seconds after an alert in which the same camera's events are stored but not sent."""
    offline_after: float = Field(default=30, ge=0)
    """Seconds for which a camera must be offline before an alert says so."""
    mqtt: MqttConfig | None = None
    webhook: Annotated[SecretStr, _secret(lambda url: _url(url, ("http", "https")))] | None = None
    # Each service gives `@` and `/` its own meaning, so these logins are not repaired.
    apprise: list[Annotated[SecretStr, _secret(expand_url)]] = Field(default=[], max_length=20)


class RetentionConfig(StrictModel):
    days: float = Field(default=30, gt=0)
    gigabytes: float = Field(default=10, gt=0)


class WebConfig(StrictModel):
    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=0, le=65535)
    """Unset: `DEFAULT_PORT`, or any free port if that is taken."""
    token: Annotated[SecretStr, _secret(expand)] | None = Field(
        default_factory=lambda: SecretStr(text) if (text := os.environ.get("ODDWATCH_TOKEN")) else None
    )

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if self.token is None and not is_loopback(self.host):
            raise ValueError(f"listening on {self.host} needs a token: set ODDWATCH_TOKEN")
        if self.token is not None and not re.fullmatch(
            rf"[!-~]{{{_SHORTEST_TOKEN},}}", self.token.get_secret_value()
        ):
            raise ValueError(f"the token must be {_SHORTEST_TOKEN} or more ASCII characters, without spaces")
        return self


class WatchConfig(StrictModel):
    model_config = ConfigDict(hide_input_in_errors=True)

    cameras: dict[str, CameraConfig] = Field(min_length=1, max_length=256)
    alerts: AlertsConfig = AlertsConfig()
    retention: RetentionConfig = RetentionConfig()
    web: WebConfig = Field(default_factory=WebConfig)

    @field_validator("cameras")
    @classmethod
    def _have_plain_names(cls, cameras: dict[str, CameraConfig]) -> dict[str, CameraConfig]:
        """A name is also a file name, an MQTT topic and an id in Home Assistant."""
        if not all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name) for name in cameras):
            raise ValueError("a camera's name may hold only a-z, A-Z, 0-9, - and _, as in front-door")
        if len({name.lower() for name in cameras}) < len(cameras):
            raise ValueError("two cameras' names differ only in letter case")
        return cameras
