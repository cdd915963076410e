"""The queue of alerts, and a thread for each target that empties it."""

import itertools
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field

from oddwatch.alerts.state_file import StateFile
from oddwatch.alerts.target import Alert, Message, Refused, Target
from oddwatch.alerts.wording import summary
from oddwatch.logs import cause, log

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0  # seconds between attempts
_MOST_ATTEMPTS_FOR_THE_REST = 120  # an hour's worth, once some of an address's recipients have the alert
_LONGEST_HOLD = 26 * 3600.0  # seconds; a summary that is further off was held under a clock since set back


@dataclass
class Entry:
    target: str
    message: Message
    queued: float
    """Unix time."""
    batch: str | None = None
    """Entries of one target and batch go as one summary, whose kind is the batch's name up to a slash."""
    due: float = 0.0
    refusals: int = 0
    reached: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class QueueStatus:
    target: str
    waiting: int
    """Alerts that should have gone by now. Those held for a summary do not count."""
    problem: str | None


class Outbox:
    """An alert leaves the queue only once its target has taken it, so it arrives at least once."""

    def __init__(
        self, targets: dict[str, Target], state: StateFile, picture: Callable[[str], bytes | None]
    ) -> None:
        """`picture` gives the JPEG that a message's `snapshot` names."""
        self.targets = targets
        self._state, self._picture = state, picture
        saved = {int(number): Entry(**entry) for number, entry in state.take("outbox/").items()}
        self._entries = dict(sorted(saved.items()))
        self._numbers = itertools.count(max(saved, default=0) + 1)
        self._lock = threading.Lock()
        self._problems: dict[str, str] = {}
        self._closed = False
        self._news = {name: threading.Event() for name in targets}
        self._threads = [
            threading.Thread(target=self._deliver, args=(n,), name=n, daemon=True) for n in targets
        ]
        for thread in self._threads:
            thread.start()

    def add(self, entries: Iterable[Entry]) -> None:
        with self._lock:
            added = {next(self._numbers): entry for entry in entries}
            self._change(added)
        for name in self._news.keys() & {entry.target for entry in added.values()}:
            self._news[name].set()

    def withdraw(self, is_outdated: Callable[[Message], bool]) -> None:
        with self._lock:
            self._change({n: None for n, entry in self._entries.items() if is_outdated(entry.message)})

    def status(self) -> list[QueueStatus]:
        with self._lock:
            due = [entry.target for entry in self._entries.values() if _is_due(entry)]
        return [
            QueueStatus(name, due.count(name), target.problem or self._problems.get(name))
            for name, target in self.targets.items()
        ]

    def expire(self, before: float) -> None:
        """Give up the alerts that fell due before this Unix time."""
        with self._lock:
            self._change({n: None for n, e in self._entries.items() if max(e.queued, e.due) < before})

    def close(self, patience: float = 3.0) -> None:
        """Sum up any flood, and give working targets a moment. What is left is sent after the next start."""
        with self._lock:
            for entry in self._entries.values():
                if entry.batch and entry.batch.startswith("flood"):
                    entry.due = 0.0
        for news in self._news.values():
            news.set()
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and any(q.waiting and not q.problem for q in self.status()):
            time.sleep(0.05)
        self._closed = True
        for name, target in self.targets.items():
            self._news[name].set()
            target.close()
        deadline = time.monotonic() + _FIRST_WAIT
        for thread in self._threads:  # an alert that is being taken just now would be sent again
            thread.join(max(deadline - time.monotonic(), 0))

    def _change(self, changes: Mapping[int, Entry | None]) -> None:
        """None removes an entry. The caller holds the lock."""
        for number, entry in changes.items():
            if entry:
                self._entries[number] = entry
            else:
                self._entries.pop(number, None)
        if changes:
            self._state.write({f"outbox/{n}": entry and asdict(entry) for n, entry in changes.items()})

    def _deliver(self, name: str) -> None:
        wait = _FIRST_WAIT
        while not self._closed:
            self._news[name].clear()
            upcoming = self._next(name)
            if upcoming is None:
                self._problems.pop(name, None)
                self._news[name].wait(_FIRST_WAIT)
                continue
            try:
                self._send(*upcoming)
            except Exception as error:  # whatever the target does, the alert stays queued
                if self._problems.get(name) != cause(error) and not self._closed:
                    log.warning("%s: alerts are waiting: %s", name, cause(error))
                self._problems[name] = cause(error)
                following = self._next(name) if isinstance(error, Refused) else None
                if following is None or following[1].refusals:
                    self._news[name].wait(wait)
                    wait = min(2 * wait, _LONGEST_WAIT)
                continue
            if self._problems.pop(name, None):
                log.info("%s: alerts get through again", name)
            wait = _FIRST_WAIT

    def _next(self, name: str) -> tuple[int, Entry] | None:
        with self._lock:
            mine = {number: entry for number, entry in self._entries.items() if entry.target == name}
            # A message that was refused goes behind the others, so that it cannot hold them up for ever.
            due = [(entry.refusals, number) for number, entry in mine.items() if _is_due(entry)]
            if not due:
                return None
            _, number = min(due)
            if batch := mine[number].batch:
                members = {n: entry.message for n, entry in mine.items() if entry.batch == batch}
                whole = Entry(name, summary(batch.partition("/")[0], list(members.values())), time.time())
                self._change({**dict.fromkeys(members), number: whole})
            return number, self._entries[number]

    def _send(self, number: int, entry: Entry) -> None:
        snapshot = entry.message.get("snapshot")
        alert = Alert(entry.message, self._picture(snapshot) if snapshot else None, set(entry.reached))
        try:
            self.targets[entry.target].send(alert)
        except Refused:
            entry.refusals, entry.reached = entry.refusals + 1, sorted(alert.reached)
            hopeless = entry.reached and entry.refusals >= _MOST_ATTEMPTS_FOR_THE_REST
            if hopeless:
                log.warning("%s: an alert never reached some of its recipients", entry.target)
            with self._lock:
                if number in self._entries:  # it may have been withdrawn meanwhile
                    self._change({number: None if hopeless else entry})
            raise
        with self._lock:
            self._change({number: None})


def _is_due(entry: Entry) -> bool:
    return not 0 < entry.due - time.time() < _LONGEST_HOLD
