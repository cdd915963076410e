"""The track of a video file."""

import bisect
import itertools
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import av

from oddwatch.video.clock import LONGEST_PAUSE, Clock, batches
from oddwatch.video.coded import Batch, CodedFrame
from oddwatch.video.demuxing import Demuxer
from oddwatch.video.digests import Digest
from oddwatch.video.frame import Unread
from oddwatch.video.opening import declared_end, open_video, video_tracks
from oddwatch.video.track import Track

_HEAD = 32  # frames from which the rate is measured
_FALLBACK_RATE = 25
_RESETTING = {"mpegts", "mpeg", "dhav", "hxvs"}
_INDEXED = {"mov", "avi"}
_SEEK_POINT_SPACING = 2.0  # seconds
_SMALLEST_FRAME = 100  # bytes, on average
_SLACK_BYTES = 16384  # what an intact stream may have before its first packet or after its last
_SLACK_SECONDS = 0.5  # by how much an intact file may fall short of its header


@dataclass(frozen=True)
class _SeekPoint:
    """A key frame that has been passed, and the clock as it stood before it."""

    clock: Clock
    position: int
    stamp: int | None
    seek_stamp: int | None


class FileTrack(Track):
    def __init__(
        self, path: Path, fps: float | None, track: int | None = None, seekable: bool = False
    ) -> None:
        self.path, self._number = path, track
        self._seek_points: list[_SeekPoint] | None = [] if seekable else None
        coded_frames = self._open()
        self.codec = self.stream.codec_context
        self.pixel_aspect = float(self.stream.sample_aspect_ratio or 1)
        head = list(itertools.islice(coded_frames, _HEAD))
        stamps = [coded.stamp for coded in head if coded.stamp is not None]
        self.ordered = (
            self._demuxer.stamps_show_order and len(stamps) == len(head) and stamps != sorted(stamps)
        )
        self._first_second = min(stamps, default=0) * self._tick
        self._first_clock = self._make_clock(head, fps)
        self._play(itertools.chain(head, coded_frames), self._first_clock)

    def close(self) -> None:
        super().close()
        self._container.close()

    def jump_towards(self, time: float, back: bool) -> bool:
        assert self._seek_points is not None
        # Further back than need be, so that `skip_to` has the key frames it may ask for.
        index = bisect.bisect(self._seek_points, time, key=lambda mark: mark.clock.time) - 4
        if index > 0 and (back or self._seek_points[index].clock.number > self.clock.number):
            if self._seek(self._seek_points[index], via=self._seek_points[index - 1]):
                return True
        elif not back:
            return False
        self.close()
        self._play(self._open(), self._first_clock)
        return True

    def estimate_duration(self) -> float:
        end = declared_end(self._container, self.stream)
        length = (end or 0) - self._first_second
        if end and self.clock.tick and not self.clock.resets and length > 0 and not self._holds_jump(length):
            return length
        for _ in self.peek():
            pass
        read = self._demuxer.last_byte / (self._container.size or 1)
        return self.clock.end if self._ended or not read else self.clock.end / read

    def _holds_jump(self, length: float) -> bool:
        """Whether so many seconds are far more than the file has room for."""
        most_frames = self.stream.frames or (self._container.size or 0) / _SMALLEST_FRAME
        return length > LONGEST_PAUSE + most_frames * self.clock.step

    def digest(self) -> Digest | None:
        return self._demuxer.digest.settled

    def passed_over(self) -> list[Unread]:
        others = [] if self._number else video_tracks(self.path, self._container)[1:]
        return [Unread(0, 0, f"video track {t.number} was not read", damage=not t.stills) for t in others]

    def missing_start(self) -> Unread | None:
        skipped = self._demuxer.first_byte or 0
        if (
            skipped > _SLACK_BYTES
            and self._first_second > _SLACK_SECONDS
            and self._demuxer.format not in _INDEXED
        ):
            return Unread(
                0, 0, f"the first {skipped:,} bytes hold no frames; times count from after them", False
            )
        return None

    def missing_end(self) -> Unread | None:
        end, promised = self.clock.end, declared_end(self._container, self.stream)
        short = promised - self._demuxer.last_second if promised else 0
        if _SLACK_SECONDS + self.clock.step < short < float("inf") and not self._holds_jump(short):
            return Unread(end, round(end + short, 6), "the file ends before the length that its header gives")
        left = (self._container.size or 0) - self._demuxer.last_byte
        if self.clock.resets and left > _SLACK_BYTES:
            return Unread(end, end, f"the last {left:,} bytes hold no frames", damage=False)
        return None

    def _open(self) -> Iterator[CodedFrame]:
        self._container, self.stream = open_video(self.path, self._number)
        self._tick = float(self.stream.time_base or 0)
        self._demuxer = Demuxer(self._container, self.stream)
        return self._demuxer.frames()

    def _make_clock(self, head: list[CodedFrame], fps: float | None) -> Clock:
        name = self._demuxer.format
        step = 1 / fps if fps else self._usual_step(head)
        stamped = not fps and any(coded.stamp is not None for coded in head)
        # An index shows that nothing was lost in a pause, so only those too long to compare across count.
        return Clock(
            self._tick if stamped else None, step, name in _RESETTING, 5.0 if name in _INDEXED else 1.1
        )

    def _usual_step(self, head: list[CodedFrame]) -> float:
        """By the header where the timestamps bear it out, as they are rounded; otherwise by them."""
        declared = 1 / float(self.stream.guessed_rate or _FALLBACK_RATE)
        numbers = [number for number, coded in enumerate(head) if coded.stamp is not None]
        stamps = sorted(coded.stamp for coded in head if coded.stamp is not None)
        steps = [
            (b - a) / (n - m) for (m, a), (n, b) in itertools.pairwise(zip(numbers, stamps, strict=True))
        ]
        measured = statistics.median(steps) * self._tick if len(steps) > 2 else 0
        return measured if measured and abs(measured / declared - 1) > 0.05 else declared

    def _play(self, coded_frames: Iterable[CodedFrame], clock: Clock) -> None:
        self.clock, self._ended = replace(clock), False
        super().__init__(self._timed(coded_frames))

    def _timed(self, coded_frames: Iterable[CodedFrame]) -> Iterator[Batch]:
        # Stamps that do not give the order shown are not sorted: they may only run on or jump.
        runs = (
            batches(coded_frames)
            if self._demuxer.stamps_show_order
            else (([coded], [coded]) for coded in coded_frames)
        )
        for batch, shown in runs:
            if self._seek_points is not None and batch[0].key:
                self._mark(self._seek_points, batch[0])
            self.clock.assign(shown)
            yield batch
        self._ended = True

    def _mark(self, seek_points: list[_SeekPoint], coded: CodedFrame) -> None:
        assert isinstance(coded.data, av.Packet)
        due = not seek_points or self.clock.time >= seek_points[-1].clock.time + _SEEK_POINT_SPACING
        if due and coded.data.pos is not None and not coded.skipped_bytes:
            seek_stamp = coded.data.pts if coded.data.dts is None else coded.data.dts
            seek_points.append(_SeekPoint(replace(self.clock), coded.data.pos, coded.stamp, seek_stamp))

    def _seek(self, mark: _SeekPoint, via: _SeekPoint) -> bool:
        """Demuxers land only roughly, so aim at the seek point before and read up to the very packet."""
        try:
            if self._demuxer.format in {"mpegts", "mpeg"} or via.seek_stamp is None:
                self._container.seek(via.position, unsupported_byte_offset=True)
            else:
                self._container.seek(via.seek_stamp, stream=self.stream)
        except av.FFmpegError:
            return False
        coded_frames = self._demuxer.frames()
        for coded in coded_frames:
            assert isinstance(coded.data, av.Packet)
            if (coded.data.pos, coded.stamp, coded.key) == (mark.position, mark.stamp, True):
                self._play(itertools.chain([coded], coded_frames), mark.clock)
                return True
            if (coded.data.pos or 0) > mark.position:
                break
        return False
