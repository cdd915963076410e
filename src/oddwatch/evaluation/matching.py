"""Events against labels, counted as in the paper."""

import numpy as np

from oddwatch.evaluation.clips import NEW_ROUTINE, Clip, Label
from oddwatch.evaluation.regions import overlap
from oddwatch.events.results import Part

_MARGIN = 2.0 + 1e-6  # seconds from a label within which an event is not a false alarm


def found_labels(clip: Clip) -> list[tuple[Label, bool]]:
    """Each unusual label, and whether an event covers one of its frames, in its place if that is known."""
    parts = [part for _, part in clip.alarms]
    firsts, lasts = np.reshape([(part.first_frame, part.last_frame) for part in parts], (-1, 2)).T
    outcomes = []
    for label in clip.unusual_labels:
        during = np.flatnonzero((firsts <= label.last_frame) & (lasts >= label.first_frame))
        outcomes.append((label, any(_in_place(parts[index], label, clip) for index in during)))
    return outcomes


def false_alarms(clips: list[Clip]) -> list[tuple[str, int]]:
    """The events that are nowhere near a label: the name of each one's run folder, and its id."""
    raised, excused = set(), set()
    for clip in clips:
        starts = np.array([clip.times[label.first_frame] - _MARGIN for label in clip.labels])
        # A new routine's span is itself the allowance, so an alarm just after it is false.
        ends = np.array([clip.times[x.last_frame] + _MARGIN * (x.kind != NEW_ROUTINE) for x in clip.labels])
        for number, part in clip.alarms:
            event = (clip.run.folder.name, number)
            raised.add(event)
            if np.any((starts <= clip.times[part.last_frame]) & (ends >= clip.times[part.first_frame])):
                excused.add(event)
    return sorted(raised - excused)


def _in_place(part: Part, label: Label, clip: Clip) -> bool:
    if not len(clip.regions_in(label.first_frame, label.last_frame)):
        return True
    true = clip.regions_in(max(label.first_frame, part.first_frame), min(label.last_frame, part.last_frame))
    latest = np.searchsorted([sighting.frame for sighting in part.track], true[:, 0], side="right") - 1
    boxes = np.array([sighting.box for sighting in part.track])[latest]
    return bool(np.any(overlap(boxes, true[:, 2:]) > 0))
