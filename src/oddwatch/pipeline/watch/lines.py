"""JSON lines on standard output, from a thread of their own: a reader that stops must not stop detection."""

import json
import os
import queue
import threading
from contextlib import suppress

from oddwatch.alerts.target import Message
from oddwatch.logs import cause, log

_MOST_WAITING = 10_000
_STANDARD_OUTPUT = 1


class Lines:
    def __init__(self) -> None:
        self._waiting: queue.Queue[Message | None] = queue.Queue(_MOST_WAITING)
        self._thread = threading.Thread(target=self._write, name="lines", daemon=True)
        self._thread.start()

    def print(self, message: Message | None) -> None:
        with suppress(queue.Full):  # the event is in the database all the same
            self._waiting.put_nowait(message)

    def close(self) -> None:
        self.print(None)
        self._thread.join(2)

    def _write(self) -> None:
        failing = False
        while message := self._waiting.get():
            # After a failure, part of a line may have been written.
            line = ("\n" * failing + json.dumps(message) + "\n").encode()
            try:
                while line:
                    line = line[os.write(_STANDARD_OUTPUT, line) :]
            except OSError as error:
                if not failing:
                    log.warning("events cannot be printed, but are still stored and sent: %s", cause(error))
                failing = True
            else:
                failing = False
