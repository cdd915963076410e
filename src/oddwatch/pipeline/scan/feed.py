"""Sources to one stream of records: each source opens, gives frames and gaps, and closes."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.features.observer import Observation, Sampler
from oddwatch.model import methods
from oddwatch.pipeline.scan.ledger import Entry
from oddwatch.settings import Settings
from oddwatch.video.reading import Probe, Reader, Unread


@dataclass
class Opened:
    entry: Entry
    probe: Probe | None
    """None if the source cannot be read."""


@dataclass
class Still:
    """A frame already shrunk to the one size that the detector will ask for."""

    number: int
    time: float
    size: tuple[int, int]
    pixels: np.ndarray

    def grey(self, width: int, height: int) -> np.ndarray:
        return self.pixels


@dataclass
class Closed:
    frames: int = 0
    duration: float = 0.0
    failure: str | None = None
    """Why the source could not be read to its end."""


Record = Opened | Still | list[Observation] | Unread | Closed
"""A list of observations stands for stills that were described elsewhere."""


@dataclass
class Feed:
    """How one camera's sources are read."""

    settings: Settings
    view: tuple[int, int]
    fps: float | None

    def still_size(self) -> tuple[int, int]:
        return methods.analysed_size(self.settings, self.view)

    def records(self, entries: Iterable[Entry]) -> Generator[Record]:
        size = self.still_size()
        return (record for entry in entries for record in self._read(entry, size))

    def _read(self, entry: Entry, size: tuple[int, int]) -> Generator[Record]:
        path = Path(entry.about.path)
        last_frame, last_time = entry.last or (-1, None)
        take = Sampler(methods.shortest_step(self.settings), last_time).take
        reader = probe = failure = None
        try:
            with Reader(path, self.fps, longest_side=max(size)) as reader:
                probe = reader.probe()
                yield Opened(entry, probe)
                for item in reader.read(take, last_frame + 1):
                    if isinstance(item, Unread):
                        yield item
                    else:
                        yield Still(item.number, item.time, item.size, item.grey(*size))
        except OddwatchError as error:
            failure = cause_of(error, path)
        if reader is None or probe is None:
            yield Opened(entry, None)
            yield Closed(failure=failure)
        else:
            yield Closed(reader.frame_count, reader.duration, failure)


def cause_of(error: OddwatchError, path: Path) -> str:
    return str(error).removeprefix(f"{path}: ")
