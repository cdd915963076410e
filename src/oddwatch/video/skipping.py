"""Quick reading: of a group of pictures in which nothing happens, only the key frame is decoded."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import av
import numpy as np

from oddwatch.video.activity import PacketSizes, SceneChanges, thumbnail
from oddwatch.video.coded import Batch, CodedFrame, SkippedGroup, Timing
from oddwatch.video.decoder import Decoder
from oddwatch.video.track import MOST_BYTES_AHEAD, Track

LONGEST_SKIP = 4.8
"""Seconds. The detector compares frames up to 5 s apart, and may not take the next key frame itself."""

_MOST_HELD = 1200  # frames of one group


@dataclass
class _KeyFrame:
    picture: av.VideoFrame
    thumbnail: np.ndarray


@dataclass
class _Group:
    """From one key frame to the next, or a piece of that if they are far apart."""

    batches: list[Batch]
    key: "Future[_KeyFrame | None] | None" = None
    size: int = 0
    """Bytes, without the key frame's."""

    @property
    def first(self) -> CodedFrame:
        return self.batches[0][0]

    def frames(self) -> list[CodedFrame]:
        return [coded for batch in self.batches for coded in batch]


def can_skip(track: Track) -> bool:
    """Not if all are key frames, or if a key frame's time is known only by decoding those round it."""
    codec = track.codec
    return not (
        codec.codec.intra_only or codec.pix_fmt == "pal8" or (codec.has_b_frames and not track.ordered)
    )


def skip_idle(
    track: Track, new_decoder: Callable[[], Decoder], threads: int
) -> Iterator[Batch | SkippedGroup]:
    """The track's batches, with each idle group of pictures replaced by its decoded key frame."""
    scene, sizes = None, PacketSizes()
    after_skip = False
    for group, following in _with_next(_keys_decoded(_groups(track), new_decoder, threads)):
        opening, closing = _key_of(group), _key_of(following)
        idle = False
        if opening and closing and following and group.first.timing and following.first.timing:
            start, end = group.first.timing.time, following.first.timing.time
            if scene is None or not scene.fits(opening.thumbnail):
                scene = SceneChanges(opening.thumbnail, start)
            frames = group.frames()
            idle = (
                scene.fits(closing.thumbnail)
                and scene.is_still(closing.thumbnail, end)
                and len(frames) > 1
                and sizes.is_usual(group.size / (len(frames) - 1))
                and end - start <= LONGEST_SKIP
                and all(map(_is_plain, [*frames, following.first]))
            )
        # In an open group, frames that are stored after the key frame but shown before it rest on the last.
        batches = [_without_leading(group.batches[0]), *group.batches[1:]] if after_skip else group.batches
        if not (idle and opening and following):
            yield from batches
        else:
            played = int(batches[0] != _without_leading(batches[0]))  # they end the stretch before
            yield from batches[:played]
            timings = _timings([*batches[played:], following.batches[0]], before=end)
            yield SkippedGroup(group.first, None if played else opening.picture, timings, end)
        after_skip = idle


def _groups(track: Track) -> Iterator[_Group]:
    group, frames = _Group([]), 0
    for batch in track:
        if group.batches and (batch[0].key or frames > _MOST_HELD or group.size > MOST_BYTES_AHEAD / 2):
            yield group
            group, frames = _Group([]), 0
        group.batches.append(batch)
        frames += len(batch)
        for coded in batch:
            group.size += 0 if coded.key else coded.packet().size
    if group.batches:
        yield group


def _keys_decoded(
    groups: Iterable[_Group], new_decoder: Callable[[], Decoder], threads: int
) -> Iterator[_Group]:
    """Key frames need no others, so a few of those ahead are decoded side by side, each on its own."""
    own = threading.local()

    def decode(packet: av.Packet) -> _KeyFrame | None:
        decoder = own.decoder = getattr(own, "decoder", None) or new_decoder()
        pictures = (decoder.pictures(packet) or []) + (decoder.pictures(None) or [])
        decoder.reset()
        if len(pictures) != 1 or pictures[0].is_corrupt or pictures[0].interlaced_frame:
            return None
        return _KeyFrame(pictures[0], thumbnail(decoder.frame(pictures[0], 0, 0)))

    ahead: deque[_Group] = deque()
    with ThreadPoolExecutor(threads, "oddwatch-keys") as pool:
        for group in groups:
            group.key = pool.submit(decode, group.first.packet()) if group.first.key else None
            ahead.append(group)
            while len(ahead) > 2 * threads or sum(held.size for held in ahead) > MOST_BYTES_AHEAD:
                yield ahead.popleft()
        yield from ahead


def _with_next(groups: Iterator[_Group]) -> Iterator[tuple[_Group, _Group | None]]:
    group = next(groups, None)
    while group:
        following = next(groups, None)
        yield group, following
        group = following


def _key_of(group: _Group | None) -> _KeyFrame | None:
    return group.key.result() if group and group.key else None


def _timings(batches: list[Batch], before: float) -> list[Timing]:
    timings = (coded.timing for batch in batches for coded in batch if coded.timing)
    return sorted((timing for timing in timings if timing.time < before), key=lambda timing: timing.number)


def _is_plain(coded: CodedFrame) -> bool:
    """Damage and pauses are reported only by decoding."""
    suspect = coded.damaged or coded.after_loss or coded.skipped_bytes
    return not (suspect or coded.timing is None or coded.timing.pause)


def _without_leading(batch: Batch) -> Batch:
    key = batch[0].timing
    return [coded for coded in batch if not (key and coded.timing and coded.timing.number < key.number)]
