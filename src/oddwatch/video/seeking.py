"""Short stretches out of a long source, with the numbers and times that reading gives them."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

from oddwatch.video.damage import intact_frames
from oddwatch.video.frame import Frame
from oddwatch.video.playback import Decoded, Player
from oddwatch.video.source import OpenSource


class Seeker(OpenSource):
    """An open source; keep it for all requests to that source. `fps` and `track` are as for reading.

    A frame's number and time depend on the timestamps before it, so the first request for a late stretch
    passes over those packets, without decoding them. After that, any earlier stretch is reached by a seek.
    """

    def __init__(self, path: Path, fps: float | None = None, track: int | None = None) -> None:
        super().__init__(path, fps, track, seekable=True)
        self._player = Player(self._track, threaded=False)  # threads would run on past each stretch
        self._playing: Iterator[Decoded] | None = None
        self._current: Decoded | None = None
        self._start = self._passed = -math.inf

    @property
    def decoded(self) -> int:
        """Pictures decoded so far, including those on the way from a key frame."""
        return self._player.decoded

    def frames(
        self, start: float, end: float, take: Callable[[float], bool] = lambda time: True
    ) -> Iterator[Frame]:
        """The intact frames with `start <= time <= end` that `take` accepts. One request at a time."""
        playing = self._go_to(start)
        self._current = self._current or next(playing, None)
        while (decoded := self._current) and decoded.timing.time <= end:
            if decoded.picture and decoded.timing.time >= start and take(decoded.timing.time):
                yield self._player.frame(decoded.picture, decoded.timing)
            self._passed, self._current = decoded.timing.time, next(playing, None)

    def frame_at(self, time: float) -> Frame | None:
        """The first intact frame from `time` on, if there is one."""
        return next(self.frames(time, math.inf), None)

    def _go_to(self, start: float) -> Iterator[Decoded]:
        """Go on decoding if no key frame lies nearer to `start`."""
        jumped = self._track.jump_towards(start, back=start < self._start or start <= self._passed)
        skipped = self._track.skip_to(lambda timing: timing.time > start)
        self._start = start
        if jumped or skipped or not self._playing:
            frames = self._player.play(lambda timing: timing.time >= self._start)
            self._playing = (item for item in intact_frames(frames, self._track) if isinstance(item, Decoded))
            self._current, self._passed = None, -math.inf
        return self._playing
