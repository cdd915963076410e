"""A source's frames in batches that are numbered and timed but not decoded, and how to move among them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.video.codeccontext import VideoCodecContext

from oddwatch.video.clock import Clock
from oddwatch.video.coded import Batch, Timing
from oddwatch.video.digests import Digest
from oddwatch.video.frame import Unread

MOST_BYTES_AHEAD = 32 * 2**20


class Track(ABC):
    path: Path
    codec: VideoCodecContext
    clock: Clock
    """As it stands after the last batch read, which may be ahead of the last one handed out."""
    pixel_aspect = 1.0
    ordered = False
    """Whether the stamps are seen to tell which stored frame is shown where."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self._batches = batches
        self._ahead: deque[Batch] = deque()

    def __iter__(self) -> Iterator[Batch]:
        while batch := self._ahead.popleft() if self._ahead else next(self._batches, None):
            yield batch

    def peek(self) -> Iterator[Batch]:
        """The coming batches, as far as memory allows, without using them up."""
        held = 0
        for batch in list(self._ahead):
            held += _size(batch)
            yield batch
        while held < MOST_BYTES_AHEAD and (batch := next(self._batches, [])):
            self._ahead.append(batch)
            held += _size(batch)
            yield batch

    def skip_to(self, reached: Callable[[Timing], bool]) -> bool:
        """Drop what the first frame `reached` and those after it can be decoded without. True if any was."""
        if self.codec.pix_fmt == "pal8":  # a palette comes once, and holds past key frames
            return False
        # Where frames are found by counting pictures, the count is right from the second key frame on,
        # and that frame may be shown later than its timing says.
        keys_needed = 3 if self.codec.has_b_frames and not self.ordered else 1
        groups: deque[list[Batch]] = deque([[]])
        dropped, held = False, 0
        for batch in self:
            arrived = any(coded.timing and reached(coded.timing) for coded in batch)
            if batch[0].key and not arrived and groups[-1]:
                groups.append([])
                held = 0
                if len(groups) > keys_needed:
                    groups.popleft()
                    dropped = True
            groups[-1].append(batch)
            held += _size(batch)
            if arrived or held > MOST_BYTES_AHEAD:
                break
        self._ahead.extendleft(reversed([batch for group in groups for batch in group]))
        return dropped

    @abstractmethod
    def jump_towards(self, time: float, back: bool) -> bool:
        """Go to a known key frame before `time`, if that is ahead or `back` is set. True if it moved."""

    @abstractmethod
    def estimate_duration(self) -> float: ...

    def digest(self) -> Digest | None:
        """Of the packets read so far, if it is a video."""
        return None

    def passed_over(self) -> list[Unread]:
        """The file's other video tracks, unless this one was asked for."""
        return []

    def missing_start(self) -> Unread | None:
        return None

    def missing_end(self) -> Unread | None:
        """To be asked once all batches have been read."""
        return None

    def close(self) -> None:
        # Batches still to come refer back to the track, which would keep its decoder until a collection.
        self._batches = iter(())


def _size(batch: Batch) -> int:
    overhead = 1000
    return sum(overhead + (coded.data.size if isinstance(coded.data, av.Packet) else 0) for coded in batch)
