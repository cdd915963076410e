"""Joins odd places over space and time into events."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from oddwatch.events.boxes import enclosing, gap
from oddwatch.events.lessons import Lesson
from oddwatch.events.reasons import REASONS, leading_cue
from oddwatch.events.results import Detection, Event, FrameResult, Part, Scale, TrackPoint
from oddwatch.events.zones import zones_touched
from oddwatch.settings import Zone

_PATIENCE = 3.0  # seconds for which a subject may be lost and still be the same incident
_REACH = 0.04  # picture heights between two places that are one incident
_WANDER = 0.15  # picture heights a second that a subject may stray while it is lost
_LONGEST = 600.0  # seconds; a longer incident is reported in pieces, which keeps memory flat


@dataclass
class _Trail:
    """A run of linked spots. It becomes an event, and gets an id, when one of them passes the threshold."""

    began: float
    seen: float
    last: Detection
    peak: Detection
    peak_part: int = 0
    peak_sighting: int = 0
    id: int = 0
    parts: list[Part] = field(default_factory=list)
    cues: dict[str, float] = field(default_factory=dict)
    zones: list[str] = field(default_factory=list)

    def distance(self, spot: Detection, moment: FrameResult) -> float:
        """From `spot` to where the subject could be by now, in picture heights."""
        height, lost = moment.size[1], moment.clock - self.seen
        x, y, w, h = self.last.box
        dx, dy = (round(v * height * lost) for v in self.last.velocity)
        return gap(spot.box, enclosing([self.last.box, (x + dx, y + dy, w, h)])) / height - _WANDER * lost

    def extend(self, spots: list[Detection], moment: FrameResult, zones: list[Zone]) -> None:
        spot = replace(spots[0], box=enclosing(s.box for s in spots))
        if not self.parts or (self.parts[-1].source, self.parts[-1].size) != (moment.source, moment.size):
            self.parts.append(
                Part(moment.source, moment.size, moment.time, moment.time, moment.frame, moment.frame, [])
            )
        part = self.parts[-1]
        part.end, part.last_frame = moment.time, moment.frame
        part.track.append(
            TrackPoint(moment.frame, moment.time, spot.box, round(spot.score, 3), spot.velocity)
        )
        if spot.score >= self.peak.score:
            self.peak, self.peak_part, self.peak_sighting = spot, len(self.parts) - 1, len(part.track) - 1
        self.cues[spot.cue] = self.cues.get(spot.cue, 0.0) + spot.score
        self.zones += [z for z in zones_touched(zones, spot.box, moment.size) if z not in self.zones]
        self.last, self.seen = spot, moment.clock

    def event(self) -> Event:
        part = self.parts[self.peak_part]
        peak = part.track[self.peak_sighting]
        cue = leading_cue(self.cues)
        return Event(
            id=self.id,
            source=part.source,
            start=part.start,
            end=part.end,
            first_frame=part.first_frame,
            last_frame=part.last_frame,
            peak_time=peak.time,
            peak_frame=peak.frame,
            score=peak.score,
            box=peak.box,
            cue=cue,
            reason=REASONS[cue],
            zones=list(self.zones),
            evidence=self.peak.evidence,
            parts=[replace(p, track=list(p.track)) for p in self.parts],
        )


@dataclass
class EventLinker:
    """Takes moments in order. Ids count from 1 in the order in which events are raised."""

    raised: int = 0
    _trails: list[_Trail] = field(default_factory=list)

    def push(
        self, moment: FrameResult, scale: Scale, threshold: float, zones: list[Zone]
    ) -> tuple[list[Event], list[Event]]:
        """The events that this moment started, and those that it ended."""
        ended = [] if moment.follows else self.flush()
        over = [t for t in self._trails if moment.clock - t.seen > _PATIENCE or t.seen - t.began > _LONGEST]
        self._trails = [trail for trail in self._trails if not any(trail is t for t in over)]
        ended += [trail.event() for trail in over if trail.id]

        claimed: dict[int, list[Detection]] = {}
        for spot in moment.detections:
            if spot.score >= scale.release(threshold):
                claimed.setdefault(self._trail_for(spot, moment), []).append(spot)
        started = []
        for index, spots in claimed.items():
            trail = self._trails[index]
            trail.extend(spots, moment, zones)
            if not trail.id and trail.peak.score >= threshold:
                self.raised += 1
                trail.id = self.raised
                started.append(trail.event())
        return started, ended

    def flush(self) -> list[Event]:
        trails, self._trails = self._trails, []
        return [trail.event() for trail in trails if trail.id]

    def _trail_for(self, spot: Detection, moment: FrameResult) -> int:
        """The nearest trail in reach, one already raised first; or a new one."""
        distances = [(not t.id, t.distance(spot, moment), i) for i, t in enumerate(self._trails)]
        near = [entry for entry in distances if entry[1] <= _REACH]
        if near:
            return min(near)[2]
        self._trails.append(_Trail(moment.clock, moment.clock, spot, spot))
        return len(self._trails) - 1


def link_events(
    moments: Iterable[FrameResult],
    scale: Scale,
    threshold: float,
    zones: list[Zone],
    lessons: Iterable[Lesson] = (),
) -> list[Event]:
    """The events that a detector with this threshold raises from these moments, in order of id.

    Moments without spots may be left out, unless they do not follow the one before.
    """
    linker, lessons = EventLinker(), list(lessons)
    moments = (
        replace(m, detections=[d for d in m.detections if not any(k.covers(d, m.size) for k in lessons)])
        for m in moments
    )
    events = [event for moment in moments for event in linker.push(moment, scale, threshold, zones)[1]]
    return sorted(events + linker.flush(), key=lambda event: event.id)
