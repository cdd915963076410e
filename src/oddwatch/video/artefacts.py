"""Finds damage that a decoder lets pass: a wide, sudden change that the next key frame undoes."""

import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from oddwatch.video.coded import CodedFrame
from oddwatch.video.frame import luma_samples
from oddwatch.video.playback import Decoded

UNCHECKED_CODECS = {"hevc", "vp8", "vp9", "libdav1d"}
"""Almost any bytes are a valid picture to these decoders."""

_CHANGE = 24  # grey levels
_LEAST_SHARE = 0.02  # of the picture
_FADE = 4  # pictures before a key frame in which B-frames may already blend it in
_MOST_PIXELS_HELD = 80_000_000  # while waiting for a key frame


@dataclass
class _Onset:
    coded: CodedFrame
    before: np.ndarray
    changed: np.ndarray
    flicker: list[float] = field(default_factory=list)
    """For each picture since, the share of the changed pixels that changed again."""
    keys: list[CodedFrame] = field(default_factory=list)
    """A key frame that is shown after it, but on which it rests."""

    def is_undone(self, recent: deque[np.ndarray], fresh: np.ndarray) -> bool:
        lasted = _differ(recent[-1], fresh)
        if len(self.flicker) > 2 * _FADE:
            lasted |= _differ(recent[0], fresh)
        undone = float((lasted & ~_differ(self.before, fresh))[self.changed].mean())
        # Leaves and water come back to how they were at every other frame, key frame or not.
        return bool(self.flicker) and undone > max(1 / 3, 3 * statistics.median_low(self.flicker))


class _Suspects:
    def __init__(self) -> None:
        self.onsets: list[_Onset] = []
        self._key_order = -1
        self._recent = deque([np.empty(0)], _FADE)
        self._usual_share = 0.0

    def see(self, decoded: Decoded) -> None:
        coded, picture = decoded.coded, decoded.picture
        if coded.key:
            self._key_order = coded.order
            for onset in self.onsets:
                onset.keys += [coded] * (coded.order < onset.coded.order)
        if picture is None:
            return
        now = luma_samples(picture)
        if now.shape != self._recent[-1].shape:
            self._recent, self.onsets = deque([now], _FADE), []
        last = self._recent[-1]
        healed = self._judge(now)
        moved = _differ(last, now)
        for onset in self.onsets:
            onset.flicker.append(float(moved[onset.changed].mean()))
        self.onsets = [
            o for o in self.onsets if len(o.flicker) * picture.width * picture.height < _MOST_PIXELS_HELD
        ]
        share = np.count_nonzero(moved) / now.size
        sudden = share > max(_LEAST_SHARE, 2 * self._usual_share) and not healed
        if sudden and (changed := _garbled(last, now)) is not None:
            self.onsets.append(_Onset(coded, last, changed))
        self._recent.append(now)
        self._usual_share = 0 if healed else (self._usual_share + share) / 2

    def _judge(self, fresh: np.ndarray) -> bool:
        """Settle the onsets that were stored before the latest key frame. True if one was damage."""
        due = [onset for onset in self.onsets if onset.coded.order < self._key_order]
        self.onsets = [onset for onset in self.onsets if onset.coded.order >= self._key_order]
        undone = [onset for onset in due if onset.is_undone(self._recent, fresh)]
        for onset in undone:
            for coded in (onset.coded, *onset.keys):
                coded.damaged = True
        return bool(undone)


def mark_artefacts(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """The same frames. From a suspicious change on they are held until a key frame gives the verdict."""
    held: deque[Decoded] = deque()
    suspects = _Suspects()
    for decoded in frames:
        suspects.see(decoded)
        held.append(decoded)
        while held and not (suspects.onsets and suspects.onsets[0].coded is held[0].coded):
            yield held.popleft()
    yield from held


def _garbled(before: np.ndarray, now: np.ndarray) -> np.ndarray | None:
    """What a change of light does not explain, if it runs across the picture as rows of blocks do."""
    powers = np.vander(before.ravel() / 255, 4)
    relit = (powers @ np.linalg.lstsq(powers, now.ravel())[0]).reshape(now.shape)
    changed = _differ(before, now) & _differ(relit, now)
    return changed if changed.mean() > _LEAST_SHARE and changed.any(axis=0).mean() > 0.5 else None


def _differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a - b) > _CHANGE
