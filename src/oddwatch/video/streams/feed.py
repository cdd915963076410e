"""Chooses the frames to analyse so that analysis stays current, however slow the machine."""

import math
import time
from collections.abc import Iterator

from oddwatch.video.frame import Frame
from oddwatch.video.streams.decoding import Decoder
from oddwatch.video.streams.packets import Packet

_CURRENT = 0.5  # seconds behind at which catching up is over
_LATE = 2.0  # seconds behind at which frames are decoded but not analysed
_HOPELESS = 4.0  # seconds behind at which they are not even decoded, until a recent key frame
_GRACE = 30.0  # seconds in which to work off an excused delay
_MEND_EVERY = 30.0  # seconds; a camera whose every frame is a little damaged must still be watched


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
        self._follows = False
        self._catching_up = False
        self._needs_key = True
        self._mended_at = -_MEND_EVERY
        self._excused = self._excused_until = 0.0

    def excuse(self) -> None:
        """The present delay had a passing cause, so analyse the backlog for as long as it shrinks."""
        self._excused, self._excused_until = math.inf, time.monotonic() + _GRACE

    def take(self, packet: Packet, lost: int) -> Iterator[tuple[Frame, bool]]:
        """The frames to analyse, each with whether it follows on from the one before."""
        self.lag = time.monotonic() - packet.arrived
        self._excused = min(self._excused, self.lag) if time.monotonic() < self._excused_until else 0.0
        lag = self.lag - self._excused
        if self._decoder is None or packet.connection is not self._decoder.connection:
            number = self._decoder.number if self._decoder else 0
            self._decoder = Decoder(packet.connection, packet.connection.decoder, number)
            packet.connection.decoder = None
            self._follows, self._needs_key, self._catching_up = False, True, False
        if lost:
            self._drop(self._decoder, lost)
        if lag > (_LATE if self._needs_key else _HOPELESS):
            self._drop(self._decoder, 1)
        elif self._needs_key and not packet.key:
            # Joining a stream between its key frames is no sign of overload.
            self.dropped += self._catching_up
            self._decoder.number += 1
        else:
            limit = _CURRENT if self._catching_up and not self._needs_key else _LATE
            self._catching_up, self._needs_key = lag > limit, False
            yield from self._choose(self._decode(self._decoder, packet))

    def drain(self) -> Iterator[tuple[Frame, bool]]:
        """The last frames of a file."""
        yield from self._choose(self._decode(self._decoder, None) if self._decoder else [])

    def _decode(self, decoder: Decoder, packet: Packet | None) -> list[Frame]:
        before = decoder.damaged
        frames = decoder.decode(packet)
        if decoder.damaged > before:
            self.damaged += 1
            decoder.number += not frames
        if decoder.damaged > before and time.monotonic() - self._mended_at > _MEND_EVERY:
            # Damage smears until the next key frame, and would look like motion.
            self._follows, self._needs_key, self._mended_at = False, True, time.monotonic()
            return []
        return frames

    def _drop(self, decoder: Decoder, frames: int) -> None:
        decoder.skip(frames)
        self.dropped += frames
        self._follows, self._needs_key, self._catching_up = False, True, True

    def _choose(self, frames: list[Frame]) -> Iterator[tuple[Frame, bool]]:
        for frame in frames:
            follows = self._follows and self.latest is not None and self.latest.size == frame.size
            self.latest, self.decoded_at = frame, time.monotonic()
            self._follows = not self._catching_up
            if self._catching_up:
                self.dropped += 1
            else:
                yield frame, follows
