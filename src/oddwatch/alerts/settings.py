"""The `[alerts]` table of cameras.toml. Addresses are secrets, so that no repr or dump shows them."""

import re
from datetime import datetime, time
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator, model_validator

from oddwatch.addresses import checked_url, expand_url, secret
from oddwatch.events import classes
from oddwatch.events.reasons import REASONS
from oddwatch.events.results import Event
from oddwatch.hours import Hours, parse_time
from oddwatch.settings import StrictModel
from oddwatch.tls import TlsSettings

UNKNOWN = "unknown"
"""Stands for the label of an event that has none."""

_Item = TypeVar("_Item")
Several = Annotated[list[_Item], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
"""A list, which may be written as its only item."""

_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Timing = Annotated[Literal["now", "daily", "never"], _lower]
Topic = Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$", max_length=200)]
WebhookUrl = Annotated[SecretStr, secret(lambda url: checked_url(url, ("http", "https")))]
# Each service gives `@` and `/` its own meaning, so these logins are not repaired.
AppriseUrl = Annotated[SecretStr, secret(expand_url)]


def _known_cue(cue: str) -> str:
    if cue not in REASONS:
        raise ValueError(f"a cue is one of {', '.join(REASONS)}")
    return cue


class MqttConfig(TlsSettings):
    url: Annotated[SecretStr, secret(lambda url: checked_url(url, ("mqtt", "mqtts")))]
    prefix: Topic = "oddwatch"
    discovery_prefix: Topic = "homeassistant"


class Route(StrictModel):
    """What a target is sent, and when. Faults of a camera or of the disk count as urgent."""

    urgent: Timing = "now"
    other: Timing = "now"
    cameras: Several[str] = Field(default=[])
    """Empty: all of them."""

    def timing(self, camera: str | None, urgent: bool) -> Timing:
        if camera and self.cameras and camera not in self.cameras:
            return "never"
        return self.urgent if urgent else self.other


class TargetConfig(Route, TlsSettings):
    apprise: AppriseUrl | None = None
    webhook: WebhookUrl | None = None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if (self.apprise is None) == (self.webhook is None):
            raise ValueError("give either apprise or webhook")
        if self.apprise and (self.ca_file or not self.verify_tls):
            raise ValueError("for Apprise, set REQUESTS_CA_BUNDLE or add verify=no to the address")
        return self


class UrgencyRule(StrictModel):
    """An event is urgent if it meets every condition that is given."""

    cues: Several[Annotated[str, _lower, AfterValidator(_known_cue)]] = Field(default=[])
    labels: Several[Annotated[str, _lower]] = Field(default=[])
    zones: Several[str] = Field(default=[])
    cameras: Several[str] = Field(default=[])
    hours: Several[Hours] = Field(default=[])

    def matches(self, event: Event, when: datetime) -> bool:
        """`event.source` is the camera's name."""
        return (
            (not self.cues or event.cue in self.cues)
            and (
                not self.labels or any(classes.matches(name, event.label or UNKNOWN) for name in self.labels)
            )
            and (not self.zones or not set(self.zones).isdisjoint(event.zones))
            and (not self.cameras or event.source in self.cameras)
            and (not self.hours or any(hours.contains(when) for hours in self.hours))
        )


class AlertsConfig(StrictModel):
    cooldown: float = Field(default=30, ge=0)
    """Seconds after an event in which a repeat of it is not sent. With 0, every event is sent by itself."""
    burst: int = Field(default=10, ge=1, le=10_000)
    """Alerts from one camera in ten minutes, past which they are sent as summaries."""
    remind_every: float = Field(default=120, ge=0)
    """Seconds between alerts about someone who is still on the floor. With 0, there is only the first."""
    offline_after: float = Field(default=30, ge=0)
    """Seconds for which a camera must be offline, covered or frozen before an alert says so."""
    armed: Several[Hours] = Field(default=[], max_length=100)
    """When alerts are sent. Empty: always."""
    urgent: list[UrgencyRule] = Field(
        default=[
            UrgencyRule(cues=["fallen", "time", "view", "rule"]),
            UrgencyRule(labels=["person", UNKNOWN], hours=[Hours.parse("22:00-06:00")]),
        ],
        max_length=100,
    )
    summary_at: time = time(18)
    mqtt: MqttConfig | None = None
    webhook: WebhookUrl | None = None
    apprise: Several[AppriseUrl] = Field(default=[], max_length=20)
    targets: dict[str, TargetConfig] = Field(default={}, max_length=20)

    @field_validator("summary_at", mode="before")
    @classmethod
    def _is_a_local_time(cls, value: object) -> object:
        return parse_time(value.isoformat() if isinstance(value, time) else str(value))

    @field_validator("targets")
    @classmethod
    def _have_free_names(cls, targets: dict[str, TargetConfig]) -> dict[str, TargetConfig]:
        for name in targets:
            if not re.fullmatch(r"[\w-]{1,64}", name) or re.fullmatch(r"mqtt|webhook|apprise-\d+", name):
                raise ValueError(
                    "a name holds letters, digits, - and _, and is not mqtt, webhook or apprise-1"
                )
        return targets

    def all_targets(self) -> dict[str, TargetConfig]:
        """All but the broker, by a name that holds no secret and outlasts a change of address."""
        short = {
            f"apprise-{n}": TargetConfig.model_construct(apprise=u) for n, u in enumerate(self.apprise, 1)
        }
        if self.webhook:
            short["webhook"] = TargetConfig.model_construct(webhook=self.webhook)
        return short | self.targets
