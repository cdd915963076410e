"""Sources to one stream of records: each source opens, gives frames and gaps, and closes."""

from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.features.observer import Observation, Sampler
from oddwatch.model import methods
from oddwatch.runs.footage import absence
from oddwatch.settings import Settings
from oddwatch.store.fingerprints import take_fingerprint
from oddwatch.store.records import RunSource
from oddwatch.video.digests import Digest
from oddwatch.video.frame import Frame, Idle, Unread
from oddwatch.video.reading import Probe, Reader


@dataclass
class Opened:
    source: RunSource
    probe: Probe | None
    """None if the source cannot be read."""


@dataclass
class Still:
    """A frame already shrunk to the one size that the detector will ask for."""

    number: int
    time: float
    size: tuple[int, int]
    pixels: np.ndarray
    colours: np.ndarray

    def grey(self, width: int, height: int) -> np.ndarray:
        return self.pixels

    def chroma(self, width: int, height: int) -> np.ndarray:
        return self.colours


@dataclass
class Closed:
    frames: int = 0
    duration: float = 0.0
    failure: str | None = None
    """Why the source could not be read to its end."""
    packets: Digest | None = None


Record = Opened | Still | list[Observation] | Unread | Idle | Closed
"""A list of observations stands for stills that were described elsewhere."""


@dataclass
class Feed:
    """How one camera's sources are read."""

    settings: Settings
    view: tuple[int, int]
    fps: float | None = None
    quick: bool = False

    def still_size(self) -> tuple[int, int]:
        return methods.analysed_size(self.settings, self.view)

    def records(self, source: RunSource, after: tuple[int, float] | None = None) -> Generator[Record]:
        """Those of one source, or only those `after` the frame with this number and time."""
        path, size = Path(source.path), self.still_size()
        last_frame, last_time = after or (-1, None)
        take = Sampler(methods.shortest_step(self.settings), last_time).take
        reader = probe = failure = None
        take_fingerprint(source)
        try:
            if after and (gone := absence(source)):
                raise OddwatchError(gone)
            with Reader(path, self.fps, longest_side=max(size), track=source.track) as reader:
                probe = reader.probe()
                source.packets = source.packets or reader.digest
                yield Opened(source, probe)
                for item in reader.read(take, last_frame + 1, quick=self.quick):
                    yield (
                        Still(item.number, item.time, item.size, item.grey(*size), item.chroma(*size))
                        if isinstance(item, Frame)
                        else item
                    )
        except OddwatchError as error:
            failure = str(error).removeprefix(f"{path}: ")
        if reader is None or probe is None:
            yield Opened(source, None)
            yield Closed(failure=failure)
        else:
            yield Closed(reader.frame_count, reader.duration, failure, reader.digest)
