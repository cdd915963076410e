"""A scan's progress on standard error: a bar on a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.live import Live
from rich.progress_bar import ProgressBar as Bar
from rich.table import Table

from oddwatch.cli.terminal import console, say
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.words import timecode

_REDRAW = 0.25  # seconds
_LOG_LINE = 30.0  # seconds


class ProgressBar(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._live = Live(console=console(), auto_refresh=False, transient=True, redirect_stdout=False)
        self._first: tuple[float, float, float] | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        if console().is_interactive:
            self._live.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.end()
        if kind is KeyboardInterrupt:
            say("Stopped. The same command, without --overwrite, goes on from the last checkpoint.")

    def note(self, message: str) -> None:
        say(message)

    status = note

    def advance(self, share: float, seconds: float | None = None, events: int | None = None) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + (_REDRAW if self._live.is_started else _LOG_LINE)
        if self._first is None:
            self._first = (now, share, seconds or 0.0)
            return
        spent, gained = now - self._first[0], share - self._first[1]
        left = timecode(round(spent * (1 - share) / gained)) if gained > 1e-6 else "unknown time"
        line = f"{share:.0%}, {left} left"
        if seconds is not None:
            line += f", {(seconds - self._first[2]) / spent:,.1f}x real time"
        if events:
            line += f", events so far: {events}"
        if self._live.is_started:
            row = Table.grid(padding=(0, 1))
            row.add_row(Bar(total=1, completed=share, width=24), line)
            self._live.update(row, refresh=True)
        else:
            say(line)

    def end(self) -> None:
        self._live.stop()
