"""What a live camera's frames come from: a stream, or a folder of recordings that is played as one."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Protocol

from oddwatch.app.review.clips import clip_size
from oddwatch.errors import OddwatchError
from oddwatch.logs import log
from oddwatch.pipeline.scan.matching import match
from oddwatch.pipeline.scan.sources import describe
from oddwatch.pipeline.watch.analysis import Analysis
from oddwatch.pipeline.watch.recorder import Placing
from oddwatch.pipeline.watch.status import CONNECTING, Counters
from oddwatch.store.fingerprints import take_fingerprint
from oddwatch.store.records import RunSource, RunWarning
from oddwatch.timezones import in_zone
from oddwatch.video import reading
from oddwatch.video.cameras import Source, find_camera
from oddwatch.video.frame import Frame, Unread
from oddwatch.video.streams.feed import Feed
from oddwatch.video.streams.footage import Footage
from oddwatch.video.streams.opening import StreamOpener
from oddwatch.video.streams.reader import Reader
from oddwatch.words import counted

_BLIND_AFTER = 30.0  # seconds of packets from which no picture comes
_DRIFT, _LEAP = 10.0, 300.0  # seconds by which a source's start may be off: while all is quiet, and at most
_GAP = 2.0  # seconds without a frame that are recorded as not watched
_BETWEEN_FILES = 10.0  # seconds, at most, on the clock of the footage; more than a clip has round its event


class Input(Protocol):
    footage: Footage
    finite: bool

    @property
    def picture(self) -> Frame | None: ...

    def problem(self, finished: bool) -> str | None:
        """Why no pictures come."""

    def failed(self) -> bool:
        """Whether some of a finite input could not be analysed."""

    def counters(self) -> Counters: ...

    def play(self, analysis: Analysis) -> None:
        """Until it ends or the watch stops. After an exception it may be called again."""


class Stream:
    """A camera, or a file that plays at its own pace. Frames are dated by this machine's clock."""

    def __init__(self, name: str, opener: StreamOpener, stopping: threading.Event) -> None:
        self.footage, self.finite = Footage(clip_size), opener.is_file
        self._name, self._stopping = name, stopping
        self._reader, self._feed = Reader(opener, self.footage.packets, stopping), Feed()
        self._thread = threading.Thread(target=self._reader.run, name=f"{name} reader", daemon=True)
        self._placing = Placing(0.0, 0.0)
        self._undecoded_since: float | None = None
        self._undecoded_for = self._pushed_time = 0.0

    @property
    def picture(self) -> Frame | None:
        return self._feed.latest

    def problem(self, finished: bool) -> str | None:
        if self._reader.problem:
            return self._reader.problem
        if finished:
            lost = f", and {self._feed.damaged} of its frames were damaged" if self._feed.damaged else ""
            return f"the file has ended{lost}"
        if self._undecoded_for > _BLIND_AFTER:
            return f"no picture could be decoded for {_BLIND_AFTER:g} s"
        return None if self._feed.decoded_at > self._reader.connected_at else CONNECTING

    def failed(self) -> bool:
        return bool(self._reader.problem or self._feed.damaged)

    def counters(self) -> Counters:
        reader, feed = self._reader, self._feed
        return Counters(reader.packets, feed.dropped, feed.damaged, reader.connections, lag_seconds=feed.lag)

    def play(self, analysis: Analysis) -> None:
        if self._thread.ident is None:  # it may get stuck in FFmpeg, and is never waited for
            self._thread.start()
        while not self._stopping.is_set():
            analysis.tend()
            finished, offline = self._reader.finished, self._reader.problem
            packet, lost = self.footage.packets.next(timeout=0.2)
            if packet:
                self.footage.note(packet)
                decoded = self._feed.latest
                for frame, follows in self._feed.take(packet, lost):
                    self._push(analysis, frame, follows)
                self._note_decoding(packet.time, self._feed.latest is not decoded)
            elif finished:
                for frame, follows in self._feed.drain():
                    self._push(analysis, frame, follows)
                analysis.finish()
                return
            elif offline:
                analysis.pause()

    def _note_decoding(self, at: float, gave_picture: bool) -> None:
        if gave_picture or self._undecoded_since is None:
            self._undecoded_since = at
        self._undecoded_for = at - self._undecoded_since

    def _push(self, analysis: Analysis, frame: Frame, follows: bool) -> None:
        now, source, learning = time.time(), analysis.loop.source, analysis.learning
        zero = now - time.monotonic() + self._reader.clock.origin
        if source and not follows and frame.time - self._pushed_time > _GAP:
            analysis.loop.warn(
                RunWarning("no pictures came", None, self._pushed_time, frame.time, cause="gap")
            )
        start = datetime.fromtimestamp(zero, analysis.recorder.zone)
        if source is None or _is_misdated(source, start, analysis):
            self._placing = Placing(zero, 0.0)
            name = f"{self._name} {start.isoformat(timespec='milliseconds')}"
            opened = RunSource(name, start_time=start, time_origin="this machine's clock")
            analysis.open(opened, self._placing)
            if frame.time > _GAP:
                analysis.loop.warn(RunWarning("before this source", None, 0.0, frame.time, "note", "gap"))
        elif not follows:
            analysis.cut()
        self._placing.unix, self._pushed_time = zero, frame.time
        self.footage.add(frame, frame.time)
        analysis.push(frame)
        if learning and not analysis.learning:
            self._feed.excuse()


def _is_misdated(source: RunSource, start: datetime, analysis: Analysis) -> bool:
    assert source.start_time
    off = abs(start.timestamp() - source.start_time.timestamp())
    return off > _LEAP or (off > _DRIFT and analysis.idle)


class Recordings:
    """A folder of one camera's files, played in order and as fast as they decode, each at its own time.

    Each frame is played into a camera's store only once. A file that was stopped half way, or has grown, goes
    on as a new source.
    """

    finite = True

    def __init__(self, folder: Path, zone: tzinfo, stopping: threading.Event) -> None:
        self.footage = Footage(clip_size, always_copy=True)
        self.picture: Frame | None = None
        self.after_frame: Callable[[], None] = lambda: None
        """For what must not be outrun."""
        self._sources = find_camera([folder], vouched=True)[0].sources_in(zone)
        self._zone, self._stopping = zone, stopping
        self._frames = self._files = self._unread = 0
        self._ended: Placing | None = None
        """Where the previous file ended."""

    def problem(self, finished: bool) -> str | None:
        return "the recordings have ended" if finished else None if self.picture else CONNECTING

    def failed(self) -> bool:
        return bool(self._unread)

    def counters(self) -> Counters:
        return Counters(self._frames, damaged_frames=self._unread, connections=self._files)

    def play(self, analysis: Analysis) -> None:
        found = [describe(source) for source in self._sources]
        matches = match([each for each in analysis.loop.store.sources.all() if each.fingerprint], [], found)
        whole = {path for path, known in matches.known.items() if known.fps}
        seen = (whole - matches.grown) | matches.repeats.keys()
        if seen:
            log.info(
                "%s: passing over %s played before", analysis.loop.store.name, counted(len(seen), "recording")
            )
        for source, about in zip(self._sources, found, strict=True):
            try:
                if about.path not in seen:
                    self._play_file(source, about, matches.known.get(about.path), analysis)
            except OddwatchError as error:
                self._unread += 1
                log.warning("%s", error)
            if self._stopping.is_set():
                return
        analysis.finish()

    def _play_file(
        self, source: Source, about: RunSource, begun: RunSource | None, analysis: Analysis
    ) -> None:
        start = source.start and in_zone(source.start, self._zone)
        ended = self._ended or Placing(start.timestamp() if start else time.time(), 0.0)
        unix = start.timestamp() if start else ended.unix
        shift = (ended.footage or 0.0) + min(max(unix - ended.unix, 0.0), _BETWEEN_FILES)
        about.start_time, about.time_origin, about.played = start, source.time_from, time.time()
        take_fingerprint(about)
        with reading.Reader(source.path, track=source.track) as reader:
            if begun:
                about.frames, about.duration = begun.frames, begun.duration
                analysis.loop.resume(replace(begun, fingerprint=""))  # only the latest stands for the file
            analysis.open(about, Placing(unix, shift))
            if about.frames:
                analysis.loop.warn(RunWarning("played before", None, 0.0, about.duration, "note", "gap"))
            self._files += 1
            for item in reader.read(first_frame=about.frames):
                if self._stopping.is_set():
                    return
                if isinstance(item, Unread):
                    self._skip(item, source, analysis)
                elif isinstance(item, Frame):
                    self.picture, self._frames = item, self._frames + 1
                    self.footage.add(item, shift + item.time)
                    self._ended = Placing(unix + item.time, shift + item.time)
                    analysis.push(item)
                    self.after_frame()
        about.packets = reader.digest
        about.fps = reader.frame_count / (reader.duration or 1.0)  # it has none until it is played to its end
        analysis.loop.resume(about)  # so that the next commit stores it

    def _skip(self, stretch: Unread, source: Source, analysis: Analysis) -> None:
        kind = "damaged" if stretch.damage else "gap"
        warning = RunWarning(stretch.reason, str(source.path), stretch.start, stretch.end, cause=kind)
        self._unread += stretch.damage
        log.warning("%s", warning)
        analysis.loop.warn(warning)
        analysis.cut()
