"""How late each label was found, and under which cue."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from oddwatch.evaluation.clips import Clip, Label
from oddwatch.evaluation.matching import MARGIN, covering
from oddwatch.evaluation.regions import overlap
from oddwatch.events.results import Event, Part, TrackPoint
from oddwatch.store.folders import is_run

_ROUNDING = 1e-3  # of the scores in a track


@dataclass
class Hit:
    """A label that was found, and the event that is credited with it. Times are seconds."""

    source: str
    start: float
    end: float
    kind: str
    event: int
    delay: float
    """From the label's start until the event had been raised and covered it."""
    lead: float
    """By how long the event was raised before the label's start; 0 if it was not."""
    early: bool
    """Whether it was raised so long before that it was about something else."""
    cue: str
    """What drove the event's score when it found the label."""
    event_cue: str
    """What the whole event is reported as."""


def hits(clips: list[Clip]) -> list[Hit]:
    """Of several events that cover a label, the soonest is credited, and an early one only if all are."""
    runs = {clip.run.folder: clip.run for clip in clips}
    events = {(folder, event.id): event for folder, run in runs.items() for event in run.events}
    credited, moments = [], defaultdict(list)
    for clip in clips:
        folder = clip.run.folder
        for label in clip.unusual_labels:
            found = [_hit(clip, label, events[folder, n], part, at) for n, part, at in covering(clip, label)]
            if found:
                hit, source, point = min(found, key=lambda each: (each[0].early, each[0].delay))
                credited.append(hit)
                moments[folder, source, point.frame].append((hit, np.array(point.box)))
    # An event has one cue for all its length. Only the frame results say which led at a given moment.
    for folder in filter(is_run, {folder for folder, _, _ in moments}):
        for result in runs[folder].moments():
            for hit, box in moments.get((folder, result.source, result.frame), ()):
                if there := [d for d in result.detections if overlap(np.array(d.box), box) > 0]:
                    hit.cue = max(there, key=lambda detection: detection.score).cue
    return sorted(credited, key=lambda hit: (hit.source, hit.start))


def _hit(clip: Clip, label: Label, event: Event, part: Part, covered: int) -> tuple[Hit, str, TrackPoint]:
    """Also returns the source and the point at which the event had last passed the threshold by then."""
    start, end = clip.times[[label.first_frame, label.last_frame]].tolist()
    # Seconds from the start of the label to that of each part, with the parts laid end to end.
    begins = np.cumsum([0, *(each.end - each.start for each in event.parts)])
    begins = begins + part.start - start - begins[event.parts.index(part)]
    points = [
        (float(begin + point.time - each.start), each.source, point)
        for each, begin in zip(event.parts, begins, strict=False)
        for point in each.track
    ]
    # A track opens with the weaker moments that led up to the event, when nothing had been reported.
    least = min(clip.run.threshold or 0, max(point.score for *_, point in points)) - _ROUNDING
    odd = [each for each in points if each[2].score >= least]
    raised = odd[0][0]
    delay = max(raised, float(clip.times[covered]) - start)
    _, source, point = [each for each in odd if each[0] <= delay + _ROUNDING][-1]
    span = clip.source.source, round(start, 3), round(end, 3), label.kind
    times = round(delay, 3), round(max(0.0, -raised), 3), -raised > MARGIN
    return Hit(*span, event.id, *times, event.cue, event.cue), source, point
