"""What every place that takes alerts has in common."""

from dataclasses import dataclass, field
from typing import Any

from oddwatch.errors import OddwatchError

Message = dict[str, Any]
"""JSON with a `type`, a `camera` and a `time_of_day`."""

PATIENCE = 10.0  # seconds to wait for an answer


class Refused(OddwatchError):
    """This message was not taken, though the next one might be. Any other error means "try it again"."""


@dataclass
class Alert:
    message: Message
    snapshot: bytes | None = None
    reached: set[str] = field(default_factory=set)
    """The recipients that have it. A target with several adds to this, and it is kept between attempts."""


class Target:
    takes_ends = True
    """Whether it is told that an event is over."""
    problem: str | None = None
    """Why a target that stays connected is not."""

    def send(self, alert: Alert) -> None:
        """Return only once the alert has been taken."""
        raise NotImplementedError

    def close(self) -> None:
        pass
