"""What every place that takes alerts has in common."""

from datetime import datetime
from typing import Any, ClassVar

from oddwatch.errors import OddwatchError

Message = dict[str, Any]
"""JSON whose `type` is start, end, offline, online or test."""

PATIENCE = 10.0  # seconds to wait for an answer


class Refused(OddwatchError):
    """This message was not taken, though the next one might be. Any other error means "try it again"."""


class Target:
    types: ClassVar[tuple[str, ...]] = ("start", "end", "offline", "online", "test")

    def send(self, message: Message, snapshot: bytes | None) -> None:
        """Return only once the message has been taken."""
        raise NotImplementedError

    def close(self) -> None:
        pass


def time_of_day(unix: float) -> str:
    return datetime.fromtimestamp(unix).astimezone().isoformat(timespec="milliseconds")
