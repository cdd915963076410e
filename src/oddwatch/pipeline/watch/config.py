"""What cameras.toml can say. Addresses are secrets, so that no repr or dump shows them."""

import os
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, field_validator, model_validator

from oddwatch.addresses import checked_url, expand, is_loopback, resolve, scheme_of, secret
from oddwatch.alerts.settings import AlertsConfig, Several
from oddwatch.hours import Hours
from oddwatch.settings import Settings, StrictModel
from oddwatch.tls import TlsSettings

_SHORTEST_TOKEN = 16
_CAMERA_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp")
_ORIGIN = r"https?://(?:[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"


def _camera_address(address: str) -> str:
    resolved = resolve(address)
    if scheme_of(resolved) == "srt":
        raise ValueError("PyAV's FFmpeg cannot read SRT: have a server such as MediaMTX offer it as RTSP")
    return checked_url(address, _CAMERA_SCHEMES) if "://" in resolved else resolved


def _origin(text: str) -> str:
    origin = text.strip().lower().removesuffix("/")
    if not re.fullmatch(_ORIGIN, origin):
        raise ValueError("an origin has the form https://host or http://host:port, with no path")
    return origin


def _page_address(text: str) -> str:
    address = text.strip().rstrip("/")
    if not re.fullmatch(rf"{_ORIGIN}(?:/[\w~-][\w.~-]*)*", address, re.ASCII | re.IGNORECASE):
        raise ValueError("the page's address has the form https://host:port/path, with no login or query")
    return address


class CameraConfig(Settings, TlsSettings):
    url: Annotated[SecretStr, secret(_camera_address), Field(min_length=1)]
    armed: Several[Hours] | None = Field(default=None, max_length=100)
    """In place of `alerts.armed`."""
    learn_from: Path | None = None
    """Old recordings of this camera, from which it learns if it has no model yet."""

    def detector_settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


class RetentionConfig(StrictModel):
    days: float = Field(default=30, gt=0)
    gigabytes: float = Field(default=10, gt=0)


class WebConfig(StrictModel):
    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=0, le=65535)
    """Unset: `DEFAULT_PORT`, or any free port if that is taken."""
    token: Annotated[SecretStr, secret(expand)] | None = Field(
        default_factory=lambda: SecretStr(text) if (text := os.environ.get("ODDWATCH_TOKEN")) else None
    )
    url: Annotated[str, AfterValidator(_page_address)] | None = None
    """Where people reach the page. Alerts link to it."""
    frame_origins: Several[Annotated[str, AfterValidator(_origin)]] = Field(default=[], max_length=20)
    """Sites that may show the page in a frame."""

    @property
    def base_path(self) -> str:
        """Such as "/oddwatch" behind a reverse proxy, or else empty."""
        return urlsplit(self.url or "").path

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

    @model_validator(mode="after")
    def _name_only_what_exists(self) -> Self:
        """A misspelt name would keep alerts from a target, unsaid."""
        rules = {f"urgent[{number}]": rule.cameras for number, rule in enumerate(self.alerts.urgent, 1)}
        targets = {f"targets.{name}": target.cameras for name, target in self.alerts.targets.items()}
        for setting, names in (rules | targets).items():
            if unknown := set(names) - self.cameras.keys():
                raise ValueError(f"alerts.{setting}.cameras: there is no camera named {min(unknown)}")
        return self

    def schedules(self) -> dict[str, list[Hours]]:
        return {name: self.alerts.armed if c.armed is None else c.armed for name, c in self.cameras.items()}
