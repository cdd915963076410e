"""Chooses the frames to analyse so that analysis stays current, however slow the machine."""

import math
import time
from collections.abc import Iterator

from oddwatch.video.decoder import Decoder
from oddwatch.video.frame import Frame
from oddwatch.video.streams.packets import Connection, Packet

_CURRENT = 0.5  # seconds behind at which catching up is over
_LATE = 2.0  # seconds behind at which frames are decoded but not analysed
_HOPELESS = 4.0  # seconds behind at which they are not even decoded, until the stream is recent again
_GRACE = 30.0  # seconds in which to work off an excused delay
_MEND_EVERY = 30.0  # seconds; a camera whose every frame is a little damaged must still be watched
_SMEARS_FOR = 5.0  # seconds for which a key frame is waited for after damage


class Feed:
    """Frames are dropped in runs, so that those that are left still show motion."""

    def __init__(self) -> None:
        self.dropped = 0
        self.damaged = 0
        self.lag = 0.0
        """Seconds for which the latest packet had to wait."""
        self.latest: Frame | None = None
        self.decoded_at = 0.0
        self._decoder: Decoder | None = None
        self._connection: Connection | None = None
        self._key_frames = 0
        self._follows = False
        self._catching_up = False
        self._starting = True
        """No picture has come since the decoder was made or reset."""
        self._smeared_until = -math.inf
        self._mended_at = -math.inf
        self._excused = self._excused_until = 0.0

    def excuse(self) -> None:
        """The present delay had a passing cause, so analyse the backlog for as long as it shrinks."""
        self._excused, self._excused_until = math.inf, time.monotonic() + _GRACE

    def take(self, packet: Packet, lost: int) -> Iterator[tuple[Frame, bool]]:
        """The frames to analyse, each with whether it follows on from the one before."""
        self.lag = max(time.monotonic() - packet.due, 0.0)
        self._excused = min(self._excused, self.lag) if time.monotonic() < self._excused_until else 0.0
        lag = self.lag - self._excused
        decoder = self._decoder_for(packet.connection)
        self._key_frames += packet.key
        if lost:
            self._drop(decoder, lost)
        if lag > (_LATE if self._starting else _HOPELESS):
            self._drop(decoder, 1)
            return
        # Where key frames do come, waiting for one costs less than decoding what cannot be shown.
        waits = self._starting and not packet.key and self._key_frames > 1
        damaged, frames = decoder.damaged, [] if waits else decoder.decode(packet.for_ffmpeg())
        packet.connection.orientation = decoder.orientation
        if self._starting and not frames and not packet.key:
            self.dropped += self._catching_up  # joining a stream between its key frames is no overload
            decoder.number += 1
            return
        self._catching_up = lag > (_CURRENT if self._catching_up and not self._starting else _LATE)
        self._starting = False
        if packet.key:
            self._smeared_until = -math.inf
        if decoder.damaged > damaged:
            self._note_damage(packet)
            decoder.number += not frames
        yield from self._choose(frames)

    def drain(self) -> Iterator[tuple[Frame, bool]]:
        """The last frames of a file."""
        yield from self._choose(self._decoder.decode(None) if self._decoder else [])

    def _decoder_for(self, connection: Connection) -> Decoder:
        if self._decoder is None or connection is not self._connection:
            number = self._decoder.number if self._decoder else 0
            self._decoder = Decoder(connection.context or connection.format, connection.pixel_aspect)
            self._decoder.number, self._connection, connection.context = number, connection, None
            self._follows, self._starting, self._catching_up = False, True, False
        return self._decoder

    def _note_damage(self, packet: Packet) -> None:
        self.damaged += 1
        if packet.time - self._mended_at > _MEND_EVERY:
            # Damage smears until the next key frame, and would look like motion.
            self._mended_at, self._smeared_until = packet.time, packet.time + _SMEARS_FOR

    def _drop(self, decoder: Decoder, frames: int) -> None:
        decoder.reset()
        decoder.number += frames
        self.dropped += frames
        self._follows, self._starting, self._catching_up = False, True, True

    def _choose(self, frames: list[Frame]) -> Iterator[tuple[Frame, bool]]:
        for frame in frames:
            follows = self._follows and self.latest is not None and self.latest.size == frame.size
            self.latest, self.decoded_at = frame, time.monotonic()
            self._follows = not self._catching_up and frame.time >= self._smeared_until
            self.dropped += self._catching_up
            if self._follows:
                yield frame, follows
