"""Gives each stored frame its number and time, from timestamps alone and without decoding it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from oddwatch.video.coded import Batch, CodedFrame, Timing
from oddwatch.video.frame import Unread

LONGEST_PAUSE = 86400.0
"""Seconds. A longer jump inside one file is a clock that was set, in any format."""
_REORDER_DEPTH = 16  # the most frames that a codec may hold back
_LONGEST_BATCH = 600
_LONGEST_KEPT_JUMP = 10.0  # seconds, in formats whose clock may be reset; FFmpeg draws the line there too
_SKIP_THAT_TAKES_TIME = 65536  # bytes
_LOSS_SHOWS_WITHIN = 6  # frames
_NUDGE = 1e-4  # seconds between frames that share a timestamp


def batches(coded_frames: Iterable[CodedFrame]) -> Iterator[tuple[Batch, list[CodedFrame]]]:
    """The shortest runs of frames that reordering does not cross, as stored and as shown."""
    waiting: list[CodedFrame] = []
    ranks: list[float] = []
    passed = -math.inf
    for coded in coded_frames:
        rank = (ranks[-1] if ranks else passed) if coded.stamp is None else coded.stamp
        if rank < passed or (coded.key and ranks and rank < max(ranks)) or len(ranks) > _LONGEST_BATCH:
            strays = rank if passed < rank and coded.key else math.inf
            while waiting:
                yield _pop_batch(waiting, ranks, _batch_length(ranks), strays)
            passed = -math.inf
        waiting.append(coded)
        ranks.append(rank)
        if len(ranks) > _REORDER_DEPTH and len(ranks) - (length := _batch_length(ranks)) >= _REORDER_DEPTH:
            passed = max(ranks[:length])
            yield _pop_batch(waiting, ranks, length)
    while waiting:
        yield _pop_batch(waiting, ranks, _batch_length(ranks))


def _batch_length(ranks: list[float]) -> int:
    length, latest = 1, ranks[0]
    while length < len(ranks) and min(ranks[length : length + _REORDER_DEPTH]) < latest:
        latest = max(latest, ranks[length])
        length += 1
    return length


def _pop_batch(
    waiting: list[CodedFrame], ranks: list[float], length: int, strays: float = math.inf
) -> tuple[Batch, list[CodedFrame]]:
    """Stamps past `strays` lie beyond a key frame that follows them, so they are not believed."""
    batch = waiting[:length]
    shown = [batch[index] for index in sorted(range(length), key=ranks.__getitem__)]
    del waiting[:length], ranks[:length]
    for coded in batch:
        if coded.stamp is not None and coded.stamp > strays:
            coded.stamp = None
    return batch, shown


@dataclass
class Clock:
    """Counts frames and seconds from the first frame shown. A copy is all it takes to go on from here."""

    tick: float | None
    """Seconds to one unit of the stamps; None to disregard them."""
    step: float
    """The usual seconds between frames."""
    resets: bool = False
    """Whether the format lets stamps jump while the footage runs on."""
    shortest_pause: float = 1.1
    number: int = 0
    time: float = 0.0
    _anchor: tuple[int, float] | None = None  # a stamp and its time
    _recent_steps: tuple[float, ...] = ()
    _skipped_bytes: int = 0
    _skipped_at: int = 0  # a frame number

    @property
    def end(self) -> float:
        return round(self.time + self.step, 6) if self.number else 0.0

    def time_of(self, seconds: float) -> float:
        """The time that a timestamp of so many seconds would have now."""
        stamp, time = self._anchor or (0, 0.0)
        return time + seconds - stamp * (self.tick or 0)

    def assign(self, shown: list[CodedFrame]) -> None:
        # Bytes that were passed over are a loss only if time is missing too, which may show a little later.
        if skipped := sum(coded.skipped_bytes for coded in shown):
            self._skipped_bytes, self._skipped_at = self._skipped_bytes + skipped, self.number + len(shown)
        elif self.number > self._skipped_at + _LOSS_SHOWS_WITHIN:
            self._skipped_bytes = 0
        for coded in shown:
            if not coded.hidden:
                time, pause = self._next_time(coded)
                self.time = round(time, 6)
                coded.timing = Timing(self.number, self.time, pause)
                self.number += 1

    def _next_time(self, coded: CodedFrame) -> tuple[float, Unread | None]:
        if self.tick is None:
            return self.number * self.step, None
        if coded.stamp is None:
            return (self.time + self.step if self.number else 0.0), None
        self._anchor = self._anchor or (coded.stamp, self.end)
        time = self.time_of(coded.stamp * self.tick)
        if not self.number:
            return 0.0, None
        step, usual = time - self.time, max((self.step, *self._recent_steps))
        if step < -self.step / 2 or self._is_reset(step, usual):
            self._anchor = (coded.stamp, self.end)
            reason = f"the timestamps jump by {step - self.step:+.1f} s here; times are counted straight on"
            return self.end, Unread(self.end, self.end, reason, damage=False)
        self._recent_steps = (*self._recent_steps[-7:], step)
        coded.after_loss |= self._skipped_bytes > 0 and step > 1.5 * self.step
        if step > max(self.shortest_pause, 4 * usual):
            return time, Unread(self.end, round(time, 6), "the file holds no frames here", damage=False)
        return max(time, self.time + _NUDGE), None

    def _is_reset(self, step: float, usual: float) -> bool:
        explained = not self.resets or self._skipped_bytes >= _SKIP_THAT_TAKES_TIME
        return step > max(LONGEST_PAUSE if explained else _LONGEST_KEPT_JUMP, 4 * usual)
