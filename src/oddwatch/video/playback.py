"""Decodes no more of a track than is wanted, and accounts for every frame, with a picture or without."""

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import av

from oddwatch.video.coded import Batch, CodedFrame, SkippedGroup, Timing
from oddwatch.video.decoder import Decoder, StreamFormat
from oddwatch.video.frame import Frame
from oddwatch.video.skipping import can_skip, skip_idle
from oddwatch.video.track import Track

_MOST_THREADS = 8  # each holds frames in memory
_MOST_PENDING = 5000
_DEBLOCKED_BY_SHRINKING = 3.5  # times
_SHORT_GOP = 64  # frames from one key frame to the next
_SPENT = av.Packet()


@dataclass(slots=True)
class Decoded:
    """What became of a frame. It has a picture only if it was wanted."""

    coded: CodedFrame
    timing: Timing
    picture: av.VideoFrame | None
    idle_until: float | None = None
    """For a key frame after which frames were skipped, the time of the next."""


class Player:
    def __init__(self, track: Track, longest_side: int | None = None, threaded: bool = True) -> None:
        self.decoded = 0
        self._threads = _thread_count() if threaded else 1
        self._track, self._codec = track, track.codec
        self._new_decoder = functools.partial(
            Decoder,
            pixel_aspect=track.pixel_aspect,
            longest_side=longest_side,
            deblock=not (longest_side and self._needs_no_deblocking(longest_side)),
        )
        self._format = StreamFormat.of(track.codec)
        self._decoder = self._new_decoder(track.codec, threads=self._threads)
        interlaced = self._decoder.interlaced
        self._skips_packets = self._codec.codec.intra_only and self._codec.pix_fmt != "pal8"
        self._skips_unreferenced = track.ordered and not interlaced and self._marks_unreferenced()
        # A second field, or a frame that only repeats the last, is a packet that gives no picture.
        self._has_empty_packets = interlaced or self._codec.name in {"mpeg4", "vp8"}

    def frame(self, picture: av.VideoFrame, timing: Timing) -> Frame:
        return self._decoder.frame(picture, timing.number, timing.time)

    def first_frame(self) -> Frame | None:
        """The first key frame that decodes. The track stays where it is."""
        for batch in self._track.peek():
            if batch[0].key:
                self._decoder.reset()
                self._codec.skip_frame = "DEFAULT"
                for picture in (self._send(batch[0]) or []) + (self._send(None) or []):
                    return self.frame(picture, Timing(0, 0.0))
        return None

    def play(self, want: Callable[[Timing], bool], quick: bool = False) -> Iterator[Decoded]:
        """Every frame from where the track stands, in order; if `quick`, key frames for idle groups."""
        self._decoder.reset()
        self._pending: dict[int, CodedFrame] = {}  # in the order shown
        self._timings: deque[Timing] = deque()
        self._fed: deque[CodedFrame] = deque(maxlen=2 * self._threads)
        self._suspects: set[int] = set()
        self._latest: av.VideoFrame | None = None
        self._after_hidden_key = self._failed = False
        batches: Iterable[Batch | SkippedGroup] = self._track
        if quick and can_skip(self._track):
            batches = skip_idle(self._track, lambda: self._new_decoder(self._format), self._threads)
        for batch in batches:
            if isinstance(batch, SkippedGroup):
                yield from self._finish()
                for timing in batch.timings:  # so that later frames are chosen as if none had been skipped
                    want(timing)
                assert batch.key.timing
                yield Decoded(batch.key, batch.key.timing, batch.picture, batch.end)
                continue
            for _, coded, timing in sorted((s.timing.number, s, s.timing) for s in batch if s.timing):
                timing.wanted = want(timing)
                self._pending[coded.order] = coded
                self._timings.append(timing)
            if batch[0].key and self._failed:  # a decoder that has failed may not take the key frame
                yield from self._drain()
            for coded in batch:
                yield from self._feed(coded)
            while len(self._pending) > _MOST_PENDING:
                yield self._without_picture()
        yield from self._finish()

    def _finish(self) -> Iterator[Decoded]:
        if self._fed:
            yield from self._drain()
            self._fed.clear()
        while self._pending:
            yield self._without_picture()

    def _feed(self, coded: CodedFrame) -> Iterator[Decoded]:
        wanted = bool(coded.timing and coded.timing.wanted)
        pictures: list[av.VideoFrame] | None = []
        if wanted or not self._skips_packets:
            if self._skips_unreferenced:
                self._codec.skip_frame = "DEFAULT" if wanted else "NONREF"
            self._after_hidden_key |= coded.hidden and coded.key
            self._fed.append(coded)
            pictures = self._send(coded)
        coded.data = _SPENT
        return self._receive(pictures)

    def _drain(self) -> Iterator[Decoded]:
        yield from self._receive(self._send(None))
        self._decoder.reset()
        self._failed = False

    def _receive(self, pictures: list[av.VideoFrame] | None) -> Iterator[Decoded]:
        if pictures is None:  # with threads, an error comes out some packets after the one that caused it
            self._suspects.update(fed.order for fed in self._fed if fed.order in self._pending)
            self._failed = not self._skips_packets
        for picture in pictures or ():
            self.decoded += 1
            yield from self._with_picture(picture)

    def _send(self, coded: CodedFrame | None) -> list[av.VideoFrame] | None:
        """The pictures that came out, or None for an error."""
        if coded is None:
            return self._decoder.pictures(None)
        try:
            packet = coded.packet()
        except OSError:
            return None
        packet.pts, packet.dts = coded.order, None  # the picture comes out bearing this
        return self._decoder.pictures(packet)

    def _with_picture(self, picture: av.VideoFrame) -> Iterator[Decoded]:
        coded = self._pending.get(-1 if picture.pts is None else picture.pts)
        if coded is None:
            return
        # Without stamps that give the order, those before may yet come: none can, once a key frame has.
        if self._track.ordered or coded.key or not self._codec.has_b_frames:
            while next(iter(self._pending.values())) is not coded:
                yield self._without_picture()
        else:
            coded.damaged |= coded.order in self._suspects
        coded.damaged |= self._decoder.is_corrupt(picture)
        coded.key |= picture.key_frame or self._after_hidden_key
        self._latest, self._after_hidden_key = picture, False
        yield self._show(coded)

    def _without_picture(self) -> Decoded:
        coded, wanted = next(iter(self._pending.values())), self._timings[0].wanted
        skipped = not wanted and (self._skips_packets or (self._skips_unreferenced and not coded.key))
        repeats = self._has_empty_packets and self._latest is not None and not coded.key
        if not (skipped and self._skips_packets):
            coded.damaged |= coded.order in self._suspects or not (skipped or repeats)
        return self._show(coded)

    def _show(self, coded: CodedFrame) -> Decoded:
        del self._pending[coded.order]
        self._suspects.discard(coded.order)
        timing = self._timings.popleft()
        return Decoded(coded, timing, self._latest if timing.wanted else None)

    def _needs_no_deblocking(self, longest_side: int) -> bool:
        """It is a sixth of the work. Without it, errors add up from frame to frame until the next key frame.

        They stay near two grey levels if key frames come often and many pixels are averaged into one.
        """
        stored = max(self._codec.width, self._codec.height)
        if self._codec.name != "h264" or stored < _DEBLOCKED_BY_SHRINKING * longest_side:
            return False
        head = itertools.islice(itertools.chain.from_iterable(self._track.peek()), 4 * _SHORT_GOP)
        return all(
            len(list(run)) < _SHORT_GOP for key, run in itertools.groupby(s.key for s in head) if not key
        )

    def _marks_unreferenced(self) -> bool:
        if self._codec.name == "hevc":
            # With temporal layers, a frame so marked may still be needed. MP4 and MKV say how many there are.
            header = self._codec.extradata or b""
            return len(header) > 21 and header[0] == 1 and header[21] >> 3 & 7 == 1
        return self._codec.name in {"h264", "mpeg2video"}


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores + 1, _MOST_THREADS) if cores > 1 else 1
