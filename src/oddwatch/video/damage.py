"""Keeps back every picture that rests on a damaged one, and says which stretches that cost."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from oddwatch.video.frame import Unread
from oddwatch.video.playback import Decoded
from oddwatch.video.track import Track

_DAMAGED = "the video is damaged here"
_NO_KEY_FRAME = "the recording begins between key frames, so it has no picture until the first"
_LONGEST_RUN_OF_B_FRAMES = 5


def intact_frames(frames: Iterable[Decoded], track: Track) -> Iterator[Decoded | Unread]:
    """The frames whose pictures can be trusted. Damage lasts until the next intact key frame."""
    broken: Unread | None = None
    intact_until = None
    for decoded in _spread_back(frames, track):
        coded, timing = decoded.coded, decoded.timing
        if not broken and intact_until is None and not coded.key:
            broken = Unread(0, 0, _NO_KEY_FRAME, damage=False)
        elif not broken and (coded.damaged or (coded.after_loss and not coded.key)):
            broken = Unread(min(intact_until or 0, timing.time), timing.time, _DAMAGED)
        if timing.pause and (not broken or timing.pause.start == timing.pause.end):
            yield timing.pause
        if broken and coded.key and not coded.damaged:
            yield replace(broken, end=timing.time)
            broken = None
        if not broken:
            intact_until = round(timing.time + track.clock.step, 6)
            yield decoded
    if broken:
        yield replace(broken, end=track.clock.end)


def _spread_back(frames: Iterable[Decoded], track: Track) -> Iterator[Decoded]:
    """B-frames are shown before a frame that they rest on, and the frame before a loss is cut short."""
    held: deque[Decoded] = deque()
    depth = _LONGEST_RUN_OF_B_FRAMES if track.codec.has_b_frames else 1
    for decoded in frames:
        coded = decoded.coded
        if coded.damaged or coded.after_loss:
            for earlier in held:
                earlier.coded.damaged |= earlier.coded.order >= coded.order - coded.after_loss
            if coded.after_loss and held:
                held[-1].coded.damaged = True
        held.append(decoded)
        if len(held) > depth:
            yield held.popleft()
    yield from held
