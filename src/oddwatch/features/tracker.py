"""Follows blobs from frame to frame. Pixels and seconds throughout."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from oddwatch.features.blobs import Blob
from oddwatch.features.geometry import Corners, area, centre, extent, gaps, grown, overlap, shifted, union
from oddwatch.features.track import NEVER, SMOOTHING, Track
from oddwatch.state import State

_OCCLUSION = 2.0  # seconds for which a subject may be hidden
_FASTEST = 3.0  # own sizes a second, for a subject whose velocity is not yet known
_DRIVING = 0.6  # own sizes a second
_TOGETHER = 1.5  # seconds in one blob at one velocity, after which two subjects are one
_BORDER = 5  # pixels; a box this near the picture's edge may be cut off by it


@dataclass
class Flow:
    """The point tracks of one frame."""

    x: np.ndarray
    y: np.ndarray
    velocity: np.ndarray
    trust: np.ndarray
    travel: np.ndarray
    bulk: np.ndarray

    def none(self) -> "Flow":
        return Flow(*(values[:0] for values in vars(self).values()))

    def inside(self, boxes: list[Corners]) -> np.ndarray:
        """(boxes, points): whether each box holds each point."""
        left, top, right, bottom = np.array(boxes, np.float32).T[..., None]
        return (self.x > left - 2) & (self.x < right + 2) & (self.y > top - 2) & (self.y < bottom + 2)


class Tracker:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self.tracks: list[Track] = []
        self.next_id = 1

    def update(self, blobs: list[Blob], flow: Flow, clock: float, seconds: float) -> None:
        """Move the tracks on to a frame that comes `seconds` after the last."""
        tracks = self.tracks
        expected = [shifted(t.box, t.vx * seconds, t.vy * seconds) for t in tracks]
        free = dict(enumerate(blobs))
        held = [
            t.shared if t.shared and t.behaviour.stay > 1 else box
            for t, box in zip(tracks, expected, strict=True)
        ]
        owners = self._match([i for i, t in enumerate(tracks) if t.id], expected, free, seconds)
        _leave_luggage(tracks, owners, free, blobs)
        alone = {indices[0]: [blobs[b]] for b, indices in owners.items() if len(indices) == 1}
        shared = {i: blobs[b] for b, indices in owners.items() if len(indices) > 1 for i in indices}
        for index in [i for i, parts in alone.items() if _is_overlapped(tracks[i], parts[0], clock)]:
            shared[index] = alone.pop(index)[0]
        _gather_fragments(free, alone, expected, tracks)
        candidates = self._match([i for i, t in enumerate(tracks) if not t.id], expected, free, seconds)
        young = {indices[0]: [blobs[b]] for b, indices in candidates.items()}
        _gather_fragments(free, young, expected, tracks)
        alone |= young
        for index, parts in alone.items():
            sides = self.cut_off(parts[0].box)
            tracks[index].follow(parts, clock, any(sides))
            if sides[0] or sides[2]:  # one who leaves may hand the track to one who enters
                tracks[index].hidden = clock
        for index, blob in shared.items():
            _coast(tracks[index], expected[index], blob, clock)
        _note_meetings(tracks, list(owners.values()), clock)
        self._measure_velocities([*alone, *shared], flow, clock, seconds)

        joined = {i for indices in owners.values() for i in _join(tracks, indices, seconds)}
        for index, track in enumerate(tracks):
            if track.seen < clock:
                track.hidden = clock
                for other in tracks if track.steady and not track.id else ():
                    if other.id and overlap(other.box, expected[index]) > 0.3 * area(other.box):
                        other.hidden = (
                            clock  # a newcomer has vanished into it, and may come out with its track
                        )
                track.coast(expected[index])
        new = [
            self._start(parts, held, clock)
            for parts in _group(sorted(free.values(), key=lambda blob: -blob.area))
        ]
        self.tracks = [t for i, t in enumerate(tracks) if i not in joined and self._lives(t, clock)] + new

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def cut_off(self, box: Corners) -> tuple[bool, bool, bool, bool]:
        """Which sides of a box touch the picture's edge."""
        width, height = self.size
        return box[0] < _BORDER, box[1] < _BORDER, box[2] > width - _BORDER, box[3] > height - _BORDER

    def state(self) -> State:
        return {"next_id": self.next_id, "tracks": [track.state() for track in self.tracks]}

    def restore(self, state: State) -> None:
        self.next_id = state["next_id"]
        self.tracks = [Track.from_state(track) for track in state["tracks"]]

    def _match(
        self, indices: list[int], expected: list[Corners], free: dict[int, Blob], seconds: float
    ) -> dict[int, list[int]]:
        """The tracks that go with each blob, which is then no longer `free`. Only subjects can share one."""
        owners: dict[int, list[int]] = {}
        unmatched = []
        for index in indices:
            box, track = grown(expected[index], 2), self.tracks[index]
            fit, best = max(
                ((_fit(box, blob, track), b) for b, blob in free.items() if overlap(box, blob.box)),
                default=(0, 0),
            )
            if fit <= 0:
                unmatched.append(index)
            elif track.id or best not in owners:
                owners.setdefault(best, []).append(index)
            else:
                track.seen = NEVER
        # At a low frame rate a subject does not overlap where it was.
        pairs = [
            (cost, index, b)
            for index in unmatched
            for b, blob in free.items()
            if b not in owners and (cost := _leap(self.tracks[index], expected[index], blob, seconds)) < 1
        ]
        for _, index, b in sorted(pairs):
            if b not in owners and index in unmatched:
                owners[b] = [index]
                unmatched.remove(index)
        for b in owners:
            del free[b]
        return owners

    def _measure_velocities(self, indices: list[int], flow: Flow, clock: float, seconds: float) -> None:
        """From the points on a subject where it has enough, since its box also changes as limbs swing."""
        if not indices:
            return
        tracks = [self.tracks[index] for index in indices]
        weights = flow.inside([track.box for track in tracks]) * flow.trust
        for row, track in zip(weights, tracks, strict=True):
            if track.merged == clock:  # the points of whoever passes are in its box too
                apart = np.hypot(*(flow.velocity - (track.vx, track.vy)).T)
                row *= apart < 0.6 * track.speed + 0.15 * track.size
        sums = weights @ np.column_stack([np.ones_like(flow.x), flow.velocity, flow.travel])
        for track, (weight, sum_x, sum_y, travelled) in zip(tracks, sums.tolist(), strict=True):
            if track.merged == clock:
                vx, vy = track.vx, track.vy
            else:
                vx, vy = (shift / seconds for shift in self._shift(track.previous, track.box))
                track.travel(vx * seconds, vy * seconds)
                swerve = math.hypot(vx - track.vx, vy - track.vy) if clock - track.born > 1.5 * seconds else 0
                flying = (math.hypot(vx, vy) + swerve) / track.size
                track.flying += (flying - track.flying) * max(0.3, seconds / (clock - track.born))
            prior = 0.5 + area(track.box) / 1500  # a few points on a large subject may be only its arm
            vx, vy = (prior * vx + sum_x) / (prior + weight), (prior * vy + sum_y) / (prior + weight)
            rate = max(1 - math.exp(-seconds / SMOOTHING), seconds / (clock - track.born))
            track.vx += rate * (vx - track.vx)
            track.vy += rate * (vy - track.vy)
            track.carried += rate * (
                min(travelled, 1) * (track.speed > _DRIVING * track.size) - track.carried
            )
            track.points += seconds * min(travelled, 1)

    def _shift(self, before: Corners, after: Corners) -> tuple[float, float]:
        """How far a box moved. Opposite sides must agree, unless one is cut off by the picture's edge."""
        cut = [a or b for a, b in zip(self.cut_off(before), self.cut_off(after), strict=True)]
        shifts = []
        for axis in (0, 1):
            near, far = after[axis] - before[axis], after[axis + 2] - before[axis + 2]
            if cut[axis] != cut[axis + 2]:
                shifts.append(far if cut[axis] else near)
            else:
                shifts.append(
                    0.0
                    if near * far < 0
                    else (near + far) / 2
                    if abs(near - far) < 5
                    else min(near, far, key=abs)
                )
        return shifts[0], shifts[1]

    def _start(self, parts: list[Blob], expected: list[Corners], clock: float) -> Track:
        track = Track.of(parts, clock)
        box = track.box
        for other, was in zip(self.tracks, expected, strict=True):
            if other.id and overlap(box, was) > 0.5 * area(box):
                track.parent = other.id
                if area(box) > 0.2 * area(was) and sum(part.moved for part in parts) > 0.15 * parts[0].area:
                    other.split = clock
        return track

    def _lives(self, track: Track, clock: float) -> bool:
        if track.seen == clock:
            return True
        leaving = any(self.cut_off(track.box))
        return clock - track.seen < (_OCCLUSION if track.id and not leaving else 0.5)


def _fit(box: Corners, blob: Blob, track: Track) -> float:
    """Their overlap over their union; 0 if they merely touch. A person goes before a bag or ghost."""
    shared = overlap(box, blob.box)
    # A speck where a subject was last seen is not the subject.
    if shared < 0.25 * min(area(box), area(blob.box)) or area(blob.box) < 0.12 * track.width * track.height:
        return 0.0
    tall = min((blob.core[3] - blob.core[1]) / (0.85 * track.height), 1)
    return tall**2 * (1 + (blob.new > blob.lost)) * shared / (area(box) + area(blob.box) - shared)


def _leave_luggage(
    tracks: list[Track], owners: dict[int, list[int]], free: dict[int, Blob], blobs: list[Blob]
) -> None:
    """If a shared blob parts, a subject goes with whoever is of its height, and not with their bag."""
    for low, indices in list(owners.items()):
        track = tracks[indices[0]]
        if len(indices) > 1 or not track.shared or track.behaviour.down:
            continue
        if blobs[low].core[3] - blobs[low].core[1] > 0.65 * track.height:
            continue
        for b, blob in enumerate(blobs):
            explained = sum(tracks[index].width * tracks[index].height for index in owners.get(b, ()))
            spare = area(blob.core) - explained > 0.6 * track.width * track.height
            if spare and blob.core[3] - blob.core[1] > 0.8 * track.height and overlap(track.shared, blob.box):
                owners.setdefault(b, []).extend(owners.pop(low))
                free[low] = blobs[low]
                free.pop(b, None)
                break


def _is_overlapped(track: Track, blob: Blob, clock: float) -> bool:
    """Whether someone who stands has been joined by others, whose own tracks are lost."""
    grew = (
        area(blob.core) > 1.7 * track.width * track.height
        and blob.core[3] - blob.core[1] > 0.9 * track.height
    )
    return (
        grew
        and track.behaviour.stay > 2
        and track.coherence > 0.8
        and clock - track.followed < _OCCLUSION * 2
    )


def _leap(track: Track, expected: Corners, blob: Blob, seconds: float) -> float:
    """How far `blob` is from where the track should be, as a share of how far it could be."""
    if not 0.5 < extent(blob.box) / extent(expected) < 2:
        return 1.0
    reach = track.size * (0.3 + seconds * (_FASTEST if track.steady < 1 else 1))
    return math.dist(centre(expected), centre(blob.box)) / reach


def _belong_together(a: Corners, b: Corners, size: float) -> bool:
    """Clothes that match the background cut a person in two, more often across than down."""
    across, down = gaps(a, b)
    return across < 0.08 * size + 1 and down < (0.25 if across < 0 else 0.08) * size + 1


def _gather_fragments(
    free: dict[int, Blob], alone: dict[int, list[Blob]], expected: list[Corners], tracks: list[Track]
) -> None:
    """Give each track the further blobs where it was expected, or that move just above or below."""
    for index, parts in alone.items():
        size, whole = extent(expected[index]), parts[0].box
        reach, moving = grown(expected[index], 0.1 * size + 1), parts[0].moved > 0.1 * parts[0].area
        near = [(b, blob) for b, blob in free.items() if overlap(grown(reach, 0.15 * size), blob.box)]
        for b, blob in sorted(near, key=lambda item: -item[1].area):
            moves = blob.moved > 0.1 * blob.area
            within = overlap(reach, blob.box) > 0.6 * area(blob.box) and (
                moves or (not moving and blob.area > 0.15 * parts[0].area)
            )
            across, down = gaps(whole, blob.box)
            in_line = across < -0.5 * min(blob.box[2] - blob.box[0], whole[2] - whole[0])
            joins = (within or (moves and moving and in_line and down < 0.1 * size)) and _belong_together(
                whole, blob.box, size
            )
            # Someone lying down breaks up where their clothes match the ground.
            if joins or (
                tracks[index].behaviour.down
                and overlap(grown(tracks[index].core, 8), blob.box) > 0.6 * area(blob.box)
            ):
                parts.append(free.pop(b))
                whole = union([whole, blob.box])


def _group(blobs: list[Blob]) -> list[list[Blob]]:
    groups: list[list[Blob]] = []
    for blob in blobs:
        near = (g for g in groups if _belong_together(g[0].box, blob.box, extent(g[0].box)))
        if group := next(near, None):
            group.append(blob)
        else:
            groups.append([blob])
    return groups


def _coast(track: Track, expected: Corners, blob: Blob, clock: float) -> None:
    """A subject that shares its blob keeps its size and course, within that blob."""
    shift = [
        max(blob.box[axis] - expected[axis], 0) + min(blob.box[axis + 2] - expected[axis + 2], 0)
        for axis in (0, 1)
    ]
    track.coast(shifted(expected, *shift))
    track.seen, track.merged, track.shared = clock, clock, blob.box
    if track.speed > 0.1 * track.size:
        track.stirred = clock


def _note_meetings(tracks: list[Track], sharing: list[list[int]], clock: float) -> None:
    """Two that met can have changed tracks only if the other has not gone on as before."""
    for group in sharing:
        for track, other in permutations([tracks[index] for index in group], 2):
            vx, vy = next((m[2:] for m in track.met if m[1] == other.id), (other.vx, other.vy))
            track.met = [*(m for m in track.met if m[1] != other.id), (clock, other.id, vx, vy)]
    by_id = {track.id: track for track in tracks}
    for track in (track for track in tracks if track.met):
        track.met = [meeting for meeting in track.met if clock - meeting[0] < _OCCLUSION]
        for _, subject, vx, vy in track.met:
            then = by_id.get(subject)
            if not then or then.vx * vx + then.vy * vy < 0.4 * (vx * vx + vy * vy):
                track.swapped = clock


def _join(tracks: list[Track], indices: list[int], seconds: float) -> list[int]:
    """Of subjects that share a blob, those that have become part of an older one."""
    joined = []
    for position, index in enumerate(indices):
        track = tracks[index]
        for elder in (tracks[i] for i in indices[:position] if i not in joined):
            slack = 0.3 * max(track.speed, elder.speed) + 0.1 * max(track.size, elder.size)
            alike = math.hypot(track.vx - elder.vx, track.vy - elder.vy) < slack
            inside = overlap(track.box, elder.box) / min(area(track.box), area(elder.box))
            part = min(area(track.box), area(elder.box)) < 0.3 * max(area(track.box), area(elder.box))
            if (alike and max(gaps(track.box, elder.box)) < 3) or (part and inside > 0.5):
                track.together += seconds * (1 + 2 * inside)
                if track.together > _TOGETHER:
                    elder.members += not part
                    elder.box = union([elder.box, track.box])
                    joined.append(index)
                break
    return joined
