"""Events against labels, counted as in the paper."""

import numpy as np

from oddwatch.evaluation.clips import NEW_ROUTINE, Clip, Label
from oddwatch.evaluation.regions import overlap
from oddwatch.events.results import Part

MARGIN = 2.0 + 1e-6  # seconds from a label within which an event is not a false alarm


def found_labels(clip: Clip) -> list[tuple[Label, bool]]:
    """Each unusual label, and whether an event covers it."""
    return [(label, bool(covering(clip, label))) for label in clip.unusual_labels]


def covering(clip: Clip, label: Label) -> list[tuple[int, Part, int]]:
    """The events that cover a frame of the label, in its place if that is known: id, part and first frame."""
    firsts, lasts = clip.alarm_frames
    during = np.flatnonzero((firsts <= label.last_frame) & (lasts >= label.first_frame))
    alarms = (clip.alarms[index] for index in during)
    return [
        (n, part, frame) for n, part in alarms if (frame := _first_in_place(part, label, clip)) is not None
    ]


def false_alarms(clips: list[Clip]) -> list[tuple[str, int]]:
    """The events that are nowhere near a label: the name of each one's run folder, and its id."""
    raised, excused = set(), set()
    for clip in clips:
        starts = np.array([clip.times[label.first_frame] - MARGIN for label in clip.labels])
        # A new routine's span is itself the allowance, so an alarm just after it is false.
        ends = np.array([clip.times[x.last_frame] + MARGIN * (x.kind != NEW_ROUTINE) for x in clip.labels])
        for number, part in clip.alarms:
            event = (clip.run.folder.name, number)
            raised.add(event)
            if np.any((starts <= clip.times[part.last_frame]) & (ends >= clip.times[part.first_frame])):
                excused.add(event)
    return sorted(raised - excused)


def _first_in_place(part: Part, label: Label, clip: Clip) -> int | None:
    first = max(label.first_frame, part.first_frame)
    if not len(clip.regions_in(label.first_frame, label.last_frame)):
        return first
    true = clip.regions_in(first, min(label.last_frame, part.last_frame))
    latest = np.searchsorted([sighting.frame for sighting in part.track], true[:, 0], side="right") - 1
    boxes = np.array([sighting.box for sighting in part.track])[latest]
    frames = true[overlap(boxes, true[:, 2:]) > 0, 0]
    return int(frames[0]) if len(frames) else None
