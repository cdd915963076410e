"""A person on the floor is a state: it lasts until they are seen to be up, whatever the footage lacks."""

import math
from dataclasses import replace

from oddwatch.events.boxes import gap
from oddwatch.events.results import Box, Event, Part

FALLEN = "fallen"
FOUND_WITHIN = 5.0  # seconds into new footage by which someone who still lies there has been detected

_REACH = 0.04  # of the picture
_MOST_POINTS = 64  # of a further part, since someone may lie there for hours

Place = tuple[Box, tuple[int, int]]
"""A box, and the size of its picture, which may change over a gap."""


def same_place(first: Place, second: Place) -> bool:
    a, b = ([side / size[n % 2] for n, side in enumerate(box)] for box, size in (first, second))
    return gap(a, b) <= _REACH


def last_place(event: Event) -> Place:
    return event.parts[-1].track[-1].box, event.parts[-1].size


def continued(earlier: Event, later: Event) -> Event:
    """`earlier` with the parts of `later`. It keeps its peak and its reason, which are those of the fall."""
    return replace(
        earlier,
        parts=[*earlier.parts, *map(_thinned, later.parts)],
        label=earlier.label or later.label,
        zones=list(dict.fromkeys(earlier.zones + later.zones)),
        subjects=list(dict.fromkeys(earlier.subjects + later.subjects)),
    )


def _thinned(part: Part) -> Part:
    step = math.ceil(len(part.track) / _MOST_POINTS)
    return replace(part, track=[*part.track[:-1:step], part.track[-1]])
