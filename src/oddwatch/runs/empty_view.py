"""Which sources show the camera's empty view.

That nothing moved does not make a clip empty: an animal may sit in it throughout. The empty view is known
from sources with visits, as their first and last frames without the visitors. Where there are none in like
light, it is what the camera shows on most days.
"""

from bisect import bisect
from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource

_WIDTH = 160  # pixels
_DARK = 16.0  # grey levels added before the logarithm, so that noise in the dark is no change
_CHANGED = 0.18  # in log brightness
_SMALLEST = 8  # pixels of a thing
_CAPTION = 0.1  # of the height, at the top and the bottom, where clocks are printed
_OTHER_SCENE = 0.35  # the share of changed pixels from which a picture is of another view, or in other light
_NEAREST = 4  # sources on each side that are compared
_NEAR_END = 1.0  # seconds within which a visit counts as being in the last frame
_IN_BOTH = 0.7  # of a patch
_SIDE = 0.02  # of the width
_ASKED_AGAIN = 200  # of the latest sources that were in doubt, since new footage may settle them
_DAY = 86400.0


def small_jpeg(grey: np.ndarray) -> bytes:
    size = _WIDTH, max(round(_WIDTH * grey.shape[0] / grey.shape[1]), 1)
    return cv2.imencode(".jpg", cv2.resize(grey, size, interpolation=cv2.INTER_AREA))[1].tobytes()


def compare_with_empty_view(store: CameraStore) -> None:
    """Bring `known_empty` up to date with the sources that have been added."""
    checked, empty = store.get("empty_view", (0, []))[0], known_empty(store)
    sources, visited = store.sources.all(), store.subjects.visited_sources()
    with_visits = [index for index, source in enumerate(sources) if source.id in visited]
    days = {
        int(time // _DAY): index for index, s in enumerate(sources) if (time := s.unix_time()) is not None
    }
    one_a_day = sorted(index for index in days.values() if sources[index].id not in visited)

    @lru_cache(8 * _NEAREST)
    def ends(index: int) -> _Ends:
        return _Ends(store, sources[index])

    def votes(index: int, others: Iterable[int]) -> list[bool]:
        return [vote for other in others if (vote := ends(other).vouches_for(ends(index))) is not None]

    def is_empty(index: int) -> bool:
        source = sources[index]
        if source.id in visited:
            return ends(index).is_steady()
        if by_visits := votes(index, _nearest(with_visits, index)):
            return 2 * sum(by_visits) > len(by_visits)
        time = source.unix_time()
        apart = [
            i
            for i in _nearest(one_a_day, index)
            if time and abs((sources[i].unix_time() or 0) - time) > _DAY / 2
        ]
        by_days = votes(index, apart)
        return 2 * sum(by_days) > len(by_days)

    # A source with visits is empty in part only if its images are listed one by one.
    asked = [i for i, s in enumerate(sources) if s.id not in empty and not (s.id in visited and s.packets)]
    new = [index for index in asked if sources[index].id > checked]
    again = [index for index in asked if sources[index].id <= checked][-_ASKED_AGAIN:]
    empty |= {sources[index].id for index in again + new if is_empty(index)}
    store.put("empty_view", [store.sources.last_id(), sorted(empty)])


def known_empty(store: CameraStore) -> set[int]:
    """The ids of the sources that begin and end on the empty view, apart from their subjects."""
    return set(store.get("empty_view", (0, []))[1])


def _nearest(indices: list[int], index: int) -> list[int]:
    at = bisect(indices, index)
    return indices[max(at - _NEAREST, 0) : at + _NEAREST]


class _Ends:
    """A source's first and last frame, and the subjects that were still there at the end."""

    def __init__(self, store: CameraStore, source: RunSource) -> None:
        jpegs = store.sources.end_frames(source)
        greys = [cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE) for jpeg in jpegs]
        self._frames = [
            cv2.blur(np.log(g.astype(np.float32) + _DARK), (3, 3)) for g in greys if g is not None
        ]
        visits = store.subjects.select("source_id = ? AND end > ?", source.id, source.duration - _NEAR_END)
        self._stayed = [v.track[-1, 1:5] for v in visits if _is_inside(v.track[-1, 1:5])]

    def is_steady(self) -> bool:
        """Whether it ends as it began."""
        return len(self._frames) == 2 and not _things(_changed(*self._frames))

    def vouches_for(self, other: "_Ends") -> bool | None:
        """Whether both of the other's frames show this scene without its subjects. None if it cannot tell."""
        own, theirs = self._frames, other._frames
        if len(own) < 2 or len(theirs) < 2 or own[0].shape != theirs[0].shape:
            return None
        changes = [[_changed(frame, end) for end in own] for frame in theirs]
        if min(changed.mean() for pair in changes for changed in pair) > _OTHER_SCENE:
            return None
        for frame, (first, last) in zip(theirs, changes, strict=True):
            # What differs from one end only is a visitor in that end, unless the other frame has its outline.
            for end, changed, in_other_end in zip(own, (first, last), (last, first), strict=True):
                for thing in _things(changed):
                    if in_other_end[thing].mean() > _IN_BOTH or _outline(frame, thing) >= _outline(
                        end, thing
                    ):
                        return False
            if not all(_around(last, box).any() for box in self._stayed):
                return None  # someone may be there in both
        return True


def _changed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Apart from a change of exposure."""
    difference = first - second
    return np.abs(difference - np.median(difference[::4, ::4])) > _CHANGED


def _things(changed: np.ndarray) -> list[np.ndarray]:
    """A mask for each patch that is large enough, and is not in a caption."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(changed.view(np.uint8))
    _, top, _, height, area = stats[1:].T
    in_caption = (top + height <= _CAPTION * len(changed)) | (top >= (1 - _CAPTION) * len(changed))
    return [labels == label for label in np.flatnonzero((area >= _SMALLEST) & ~in_caption) + 1]


def _outline(frame: np.ndarray, thing: np.ndarray) -> float:
    """How strong the frame's edges are along the patch's border."""
    kernel = np.ones((3, 3), np.uint8)
    border = cv2.morphologyEx(thing.view(np.uint8), cv2.MORPH_GRADIENT, kernel)
    return cv2.mean(cv2.morphologyEx(frame, cv2.MORPH_GRADIENT, kernel), border)[0]


def _is_inside(box: np.ndarray) -> bool:
    """One at a side of the picture is leaving."""
    return bool(box[0] > _SIDE and box[0] + box[2] < 1 - _SIDE)


def _around(changed: np.ndarray, box: np.ndarray) -> np.ndarray:
    x, y, w, h = box * np.tile(changed.shape[::-1], 2)
    return changed[int(max(y - h / 2, 0)) : int(y + 1.5 * h) + 1, int(max(x - w, 0)) : int(x + 2 * w) + 1]
