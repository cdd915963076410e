"""Recognises an event that is found again, at another sensitivity or after more footage."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from oddwatch.events.boxes import gap
from oddwatch.events.results import Event, Part

_SLACK = 0.5  # seconds by which two findings of one incident may miss each other
_REACH = 0.04  # picture heights, likewise


def pair_events(found: Sequence[Event], known: Sequence[Event]) -> dict[int, int]:
    """For each index in `found` that is one of the `known` events, the index of that event.

    Two events can be one if they were at the same place at the same time. Where events have merged or
    split, the one with the same peak gets the id, and after that the one with the most time in common.
    """
    likeness: dict[tuple[int, int], float] = defaultdict(float)
    for (new, part), (old, other) in _overlapping(found, known):
        if _meet(part, other):
            shared = min(part.end, other.end) - max(part.start, other.start) + 2 * _SLACK
            likeness[new, old] += shared / (max(_seconds(found[new]), _seconds(known[old])) + 2 * _SLACK)
    pairs: dict[int, int] = {}
    taken = set()
    for new, old in sorted(
        likeness, key=lambda p: (_peak(found[p[0]]) != _peak(known[p[1]]), -likeness[p], p)
    ):
        if new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)
    return pairs


def _overlapping(
    found: Sequence[Event], known: Sequence[Event]
) -> Iterator[tuple[tuple[int, Part], tuple[int, Part]]]:
    """The parts, one from each side, that share a source and a time. One sweep, in order of start."""
    parts = [
        (part, side, index)
        for side, events in enumerate((found, known))
        for index, event in enumerate(events)
        for part in event.parts
    ]
    going: list[tuple[Part, int, int]] = []
    for part, side, index in sorted(parts, key=lambda entry: (entry[0].source, entry[0].start)):
        going = [g for g in going if g[0].source == part.source and g[0].end + _SLACK >= part.start]
        for other, other_side, other_index in going:
            if other_side != side:
                this, that = (index, part), (other_index, other)
                yield (that, this) if side else (this, that)
        going.append((part, side, index))


def _meet(part: Part, other: Part) -> bool:
    """Whether the two tracks are together for at least a third of the time that they share."""
    times = [point.time for point in other.track]
    shared = [p for p in part.track if times and times[0] - _SLACK <= p.time <= times[-1] + _SLACK]
    together = sum(
        gap(point.box, other.track[min(bisect_left(times, point.time), len(times) - 1)].box)
        <= _REACH * part.size[1]
        for point in shared
    )
    return 3 * together >= len(shared) > 0


def _seconds(event: Event) -> float:
    return sum(part.end - part.start for part in event.parts)


def _peak(event: Event) -> tuple[object, ...]:
    return event.source, event.peak_frame, tuple(event.box)
