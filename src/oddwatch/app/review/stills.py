"""Fetches single pictures and short strips for as little decoding as possible.

Most are taken from frames that are on their way into a clip. The rest cost a seek each, and are fetched
in order of importance until a budget of decoded frames is spent.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from oddwatch.app.review.footage import Footage
from oddwatch.app.review.output import StagedOutput
from oddwatch.video.frame import Frame

_SLACK = 0.002  # seconds by which a stored time may have been rounded
_NEAR = 1.5  # seconds of decoding that are taken to cost less than another seek


@dataclass(eq=False)
class Still:
    """A JPEG made from the frames at one or more times."""

    name: str
    source: str
    times: list[float]
    render: Callable[[list[Frame]], bytes]
    stamp: str = ""
    """What it is made from, where its name does not say."""
    frames: list[Frame] = field(default_factory=list)


class Stills:
    """The stills that are wanted, most important first."""

    def __init__(self, wanted: Iterable[Still], footage: Footage, output: StagedOutput) -> None:
        self._footage, self._output = footage, output
        self._wanted = list({still.name: still for still in wanted}.values())
        self._untaken: dict[str, list[Still]] = defaultdict(list)
        self._lock = threading.Lock()
        for still in self._wanted:
            self._untaken[still.source].append(still)

    def frames(self, source: str, start: float, end: float) -> Iterator[Frame]:
        """The frames of a stretch. The stills that lie within it are taken as they go by."""
        return self._passing(self._claim(source, start, end), self._footage.frames(source, start, end))

    def fetch_rest(self, essential: int, budget: float) -> None:
        """Seek to the first `essential` stills, and to more until `budget` frames have been decoded."""
        spent = self._footage.spend(math.inf, self._visit, self._visits(self._wanted[:essential]))
        self._footage.spend(budget - sum(spent), self._visit, self._visits(self._wanted[essential:]))

    def _visits(self, stills: list[Still]) -> Iterator[list[Still]]:
        """Each still that is not taken yet, with its neighbours in time."""
        for still in stills:
            if still in self._untaken[still.source]:
                yield self._claim(still.source, still.times[0] - _NEAR, still.times[-1] + _NEAR)

    def _claim(self, source: str, start: float, end: float) -> list[Still]:
        claimed: list[Still] = []
        others: list[Still] = []
        with self._lock:
            for still in self._untaken[source]:
                (claimed if start <= still.times[0] and still.times[-1] <= end else others).append(still)
            self._untaken[source] = others
        return claimed

    def _visit(self, stills: list[Still]) -> int:
        source, start = stills[0].source, min(still.times[0] for still in stills) - _SLACK
        before = self._footage.decoded(source)
        for _ in self._passing(stills, self._footage.frames(source, start, math.inf)):
            if not stills:
                break
        return self._footage.decoded(source) - before

    def _passing(self, stills: list[Still], frames: Iterator[Frame]) -> Iterator[Frame]:
        """Each still leaves `stills` when it has been written."""
        for frame in frames:
            for still in stills:
                still.frames += [
                    frame for time in still.times[len(still.frames) :] if time <= frame.time + _SLACK
                ]
            self._write(stills, lambda still: len(still.frames) == len(still.times))
            yield frame
        self._write(stills, lambda still: bool(still.frames))  # strips that the end cut short

    def _write(self, stills: list[Still], ready: Callable[[Still], bool]) -> None:
        done = [still for still in stills if ready(still)]
        stills[:] = [still for still in stills if not ready(still)]
        for still in done:
            self._output.draft(still.name, still.stamp).write_bytes(still.render(still.frames))
            still.frames = []
