"""What a watch says about itself, to the page, the API and the metrics."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from oddwatch.logs import cause, log, log_fault
from oddwatch.settings import Zone

State = Literal["learning", "watching", "covered", "frozen", "offline"]
SEEING: tuple[State, ...] = ("learning", "watching")
CONNECTING = "connecting"


@dataclass(frozen=True)
class CameraStatus:
    name: str
    state: State
    problem: str | None
    """Why it sees nothing."""
    learned: float
    """The share of the warm-up that is done."""
    unusual: bool
    """Whether an event is going on."""
    size: tuple[int, int] | None
    dropped_frames: int
    sensitivity: float
    zones: list[Zone]
    armed: bool
    """By the switch and the schedule, whatever the snooze."""
    snoozed_until: str | None
    schedule: list[str]
    fallen: list[int]
    """The events of those who are on the floor, and whom nobody has acknowledged."""


@dataclass(frozen=True)
class Counters:
    frames: int
    dropped_frames: int = 0
    damaged_frames: int = 0
    connections: int = 0
    events: int = 0
    lag_seconds: float = 0.0


@dataclass(frozen=True)
class Health:
    status: Literal["ok", "degraded", "down"]
    cameras: dict[str, State]
    problems: list[str]
    """Those that are not one camera's state, such as a full disk."""


class Faults:
    """Chores that are failing. Each is logged once, and listed until it next succeeds."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._causes: dict[str, str] = {}

    @contextmanager
    def caught(self, chore: str) -> Iterator[None]:
        """Nothing that goes wrong in the block stops the watch."""
        try:
            yield
        except Exception as error:
            with self._lock:
                known, self._causes[chore] = self._causes.get(chore), cause(error)
            if known is None:
                log_fault(chore, error)
        else:
            with self._lock:
                if self._causes.pop(chore, None):
                    log.info("%s works again", chore)

    def listed(self) -> list[str]:
        with self._lock:
            return [f"{chore} failed: {why}" for chore, why in self._causes.items()]
