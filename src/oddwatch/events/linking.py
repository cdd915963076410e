"""Joins detections over time into events. One subject is one event, and so are subjects that act together."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from oddwatch.events.boxes import enclosing, gap
from oddwatch.events.falls import FALLEN, FOUND_WITHIN, Place, same_place
from oddwatch.events.lessons import Lesson, is_untaught
from oddwatch.events.reasons import REASONS, leading_cue
from oddwatch.events.results import (
    Detection,
    Event,
    FrameResult,
    Part,
    Scale,
    TrackPoint,
    Update,
    extend_parts,
)
from oddwatch.events.rules import CUE as RULE
from oddwatch.events.zones import WatchedArea, lies_in_bed
from oddwatch.settings import Zone
from oddwatch.state import State

_PATIENCE = 3.0  # seconds for which a subject may be lost and still be the same incident
_REACH = 0.04  # picture heights between two places that are one incident
_WANDER = 0.15  # picture heights a second that a subject may stray while it is lost
_LONGEST = 600.0  # seconds; a longer incident is reported in pieces, which keeps memory flat


@dataclass
class _Trail:
    """A run of linked detections. It becomes an event, with an id, when one passes the threshold."""

    began: float
    seen: float
    odd: float
    """When its subject was last in view, and when last odd."""
    last: Detection
    id: int = 0
    parts: list[Part] = field(default_factory=list)
    lull: list[Part] = field(default_factory=list)
    """Its subject's track since it was last odd, which joins `parts` if it is odd again."""
    peak: tuple[int, int] = (0, 0)
    """The indices of a part and of a point in it."""
    score: float = 0.0
    best: dict[str, Detection] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    """Both by cue: its strongest detection, and the sum of its scores."""
    untaught: dict[str, int] = field(default_factory=dict)
    """For each cue that a lesson bears on: the detections that none covers, less those that one does."""
    subjects: list[int] = field(default_factory=list)
    zones: list[str] = field(default_factory=list)
    down: tuple[float, Place] | None = None
    """When and where its subject was last on the floor."""
    held: float | None = None
    """When the footage went on after a gap, if its subject was down before and has not been found since."""

    def awaits(self, found: Detection, result: FrameResult) -> bool:
        """Whether it is held, and `found` is where its subject lay."""
        return (
            self.held is not None
            and self.down is not None
            and not found.earlier  # whoever was seen to fall had got up
            and same_place(self.down[1], (found.box, result.size))
        )

    def distance(self, found: Detection, result: FrameResult) -> float:
        """From `found` to where the subject could be by now, in picture heights."""
        height, lost = result.size[1], result.clock - self.odd
        x, y, w, h = self.last.box
        dx, dy = (round(v * height * lost) for v in self.last.velocity)
        return gap(found.box, enclosing([self.last.box, (x + dx, y + dy, w, h)])) / height - _WANDER * lost

    def extend(self, detections: list[Detection], result: FrameResult, area: WatchedArea) -> None:
        top = detections[0]
        reach = math.inf if not top.subject else -math.inf if top.author else _REACH * result.size[1]
        beside = [d.box for d in detections if d is top or gap(d.box, top.box) <= reach]
        top = replace(top, box=enclosing(beside))
        if self.held is not None:  # a further part, also where the gap lay within one source
            first = self.lull[0].track[0] if self.lull else _point(top, result)
            source, size = (
                (self.lull[0].source, self.lull[0].size) if self.lull else (result.source, result.size)
            )
            self.parts.append(Part(source, size, first.time, first.time, first.frame, first.frame, []))
            self.held = None
        for part in self.lull:
            for point in part.track:
                extend_parts(self.parts, part.source, part.size, point)
        self._open_with(next((d.earlier for d in detections if d.earlier), []), result)
        extend_parts(self.parts, result.source, result.size, _point(top, result))
        if top.score >= self.score:
            self.score, self.peak = top.score, (len(self.parts) - 1, len(self.parts[-1].track) - 1)
        for found in detections:
            if found is detections[0] or found.subject or found.cue == "crowd":
                self.weights[found.cue] = self.weights.get(found.cue, 0.0) + found.score
                if found.score >= self.best.get(found.cue, found).score:
                    self.best[found.cue] = replace(found, earlier=[])
            if found.cue == FALLEN:
                self.down = result.clock, (found.box, result.size)
            self.subjects += [s for s in (found.subject, found.author) if s and s not in self.subjects]
        self.zones += [zone for zone in area.zones_touched(top.box, result.size) if zone not in self.zones]
        self.last, self.lull = replace(top, earlier=[]), []
        self.seen = self.odd = result.clock

    def rest(self, found: Detection, result: FrameResult) -> None:
        """Its subject is still in view, doing nothing odd."""
        extend_parts(self.lull, result.source, result.size, _point(found, result))
        self.seen = result.clock

    def is_event(self, threshold: float, ended: bool) -> bool:
        return any(
            cue == RULE or (found.score >= threshold and is_untaught(self.untaught, cue, ended))
            for cue, found in self.best.items()
        )

    def event(self) -> Event:
        part = self.parts[self.peak[0]]
        peak = part.track[self.peak[1]]
        untaught = {cue: weight for cue, weight in self.weights.items() if self.untaught.get(cue, 1) > 0}
        cue = leading_cue(untaught or self.weights, {c: d.score / self.score for c, d in self.best.items()})
        leader = self.best[cue]
        return Event(
            *(self.id, part.source, part.start, part.end, part.first_frame, part.last_frame),
            *(peak.time, peak.frame, peak.score, peak.box, cue, leader.detail or REASONS.get(cue, cue)),
            zones=list(self.zones),
            evidence=leader.evidence,
            parts=[replace(p, track=list(p.track)) for p in self.parts],
            label=leader.label or self.last.label if self.last.subject == leader.subject else leader.label,
            rarity=leader.rarity,
            repeats=max(found.repeats for found in self.best.values()),
            subjects=sorted(self.subjects, key=lambda subject: subject != leader.subject),
        )

    def _open_with(self, earlier: list[TrackPoint], result: FrameResult) -> None:
        """Put the author's approach before the trail, as far as it is not there already."""
        if not earlier or len(self.parts) > 1 or (self.parts and self.parts[0].source != result.source):
            return
        own = self.parts[0].track if self.parts else []
        before = [point for point in earlier if point.time < (own[0].time if own else result.time)]
        if before:
            track = before + own
            span = (track[0].time, track[-1].time, track[0].frame, track[-1].frame)
            self.parts, self.peak = (
                [Part(result.source, result.size, *span, track)],
                (0, self.peak[1] + len(before)),
            )


_TRAILS = TypeAdapter(list[_Trail])


class EventLinker:
    """Takes frame results in order. Ids count from 1 in the order in which events are raised."""

    def __init__(self) -> None:
        self.raised = 0
        self._trails: list[_Trail] = []
        self._threshold = 0.0

    def push(
        self,
        result: FrameResult,
        scale: Scale,
        threshold: float,
        area: WatchedArea,
        lessons: Collection[Lesson],
        update: Update,
        hour: float | None = None,
    ) -> None:
        """Add to `update` the events that this frame starts, and those that it ends.

        `hour` is the frame's time of day, if that is known.
        """
        self._threshold = threshold
        if self._trails:
            self._end([trail for trail in self._trails if self._is_over(trail, result, update)], update)
        if not result.detections:
            return

        strong, weak = [], []
        for found in result.detections:
            if lies_in_bed(found, result.size, area.beds):
                continue
            if found.cue == RULE:
                found = replace(found, score=threshold)
            if found.score < scale.release(threshold) or self._comes_too_late(found, result, scale):
                weak.append(found)
            elif _is_shown(found, result, area):
                strong.append(found)
        self._take_back(strong, result)
        claimed: dict[int, list[Detection]] = {}
        for found in strong:
            claimed.setdefault(self._trail_for(found, result, scale), []).append(found)
        for index, detections in self._gathered(claimed, result, scale).items():
            trail = self._trails[index]
            trail.extend(sorted(detections, key=lambda found: -found.score), result, area)
            for found in detections:
                if bearing := [lesson for lesson in lessons if lesson.bears_on(found.cue)]:
                    so_far = trail.parts[0].track[0].box, result.clock - trail.began
                    covered = any(e.holds_at(hour) and e.covers(found, result.size, *so_far) for e in bearing)
                    trail.untaught[found.cue] = trail.untaught.get(found.cue, 0) + (-1 if covered else 1)
            if not any(_may_carry_on(trail, held, result) for held in self._trails):
                self._raise(trail, update, ended=False)
        for found in weak:
            for _, trail in self._followed():
                if found.subject and found.subject == trail.last.subject and trail.seen < result.clock:
                    trail.rest(found, result)

    def flush(self, update: Update) -> None:
        self._end(self._trails, update)

    def ongoing(self) -> list[Event]:
        return [trail.event() for trail in self._trails if trail.id]

    def state(self) -> State:
        return {
            "raised": self.raised,
            "threshold": self._threshold,
            "trails": _TRAILS.dump_python(self._trails),
        }

    def restore(self, state: State) -> None:
        self.raised, self._threshold = state["raised"], state["threshold"]
        self._trails = _TRAILS.validate_python(state["trails"])

    def _is_over(self, trail: _Trail, result: FrameResult, update: Update) -> bool:
        """One whose subject was on the floor when the footage broke off is held instead, for a while."""
        if trail.held is None:
            if result.follows and result.clock - trail.seen <= _PATIENCE:
                return trail.seen - trail.began > _LONGEST
            # A room in which someone lies still looks the same after a gap, so any new source may follow one.
            new_source = not trail.parts or trail.parts[-1].source != result.source
            if trail.down is None or (result.follows and not new_source):
                return True
            went_on = max(result.clock - result.time, trail.seen) if result.follows else result.clock
            self._raise(trail, update, ended=True)
            if went_on - trail.down[0] > _PATIENCE or not trail.id or trail.event().cue != FALLEN:
                return True
            trail.held, trail.lull = went_on, []
        return result.clock - trail.held > FOUND_WITHIN

    def _take_back(self, strong: list[Detection], result: FrameResult) -> None:
        """Someone found lying there again may first have been odd for another reason. That joins too."""
        for held in [trail for trail in self._trails if trail.held is not None]:
            for found in strong:
                if found.cue == FALLEN and held.awaits(found, result):
                    for trail in self._trails:
                        if trail.last.subject == found.subject and _may_carry_on(trail, held, result):
                            held.lull = trail.parts
                            self._trails = [other for other in self._trails if other is not trail]

    def _followed(self) -> list[tuple[int, _Trail]]:
        """Those that are not held, with their indices."""
        return [(index, trail) for index, trail in enumerate(self._trails) if trail.held is None]

    def _comes_too_late(self, found: Detection, result: FrameResult, scale: Scale) -> bool:
        """Whether it is only slightly odd, and long after its subject's event, which it must not stretch."""
        return found.score < scale.level and any(
            trail.lull and trail.last.subject == found.subject and result.clock - trail.odd > _PATIENCE
            for trail in self._trails
            if trail.score >= scale.level and found.cue != RULE
        )

    def _gathered(
        self, claimed: dict[int, list[Detection]], result: FrameResult, scale: Scale
    ) -> dict[int, list[Detection]]:
        """Whoever is odd only beside something stronger, as when a runner passes, is part of that."""
        gathered: dict[int, list[Detection]] = {}
        for index in sorted(claimed, key=lambda index: -self._trails[index].score):
            own, height = claimed[index], result.size[1]
            hosts = (
                host
                for host, others in gathered.items()
                if self._trails[index].score < scale.level
                and any(gap(a.box, b.box) <= _reach(a, height) * height for a in own for b in others)
            )
            gathered.setdefault(next(hosts, index), []).extend(own)
        return gathered

    def _raise(self, trail: _Trail, update: Update, ended: bool) -> None:
        if not trail.id and trail.is_event(self._threshold, ended):
            self.raised += 1
            trail.id = self.raised
            update.started.append(trail.event())

    def _end(self, over: list[_Trail], update: Update) -> None:
        for trail in over:
            self._raise(trail, update, ended=True)
        update.ended += [trail.event() for trail in over if trail.id]
        self._trails = [trail for trail in self._trails if not any(trail is other for other in over)]

    def _trail_for(self, found: Detection, result: FrameResult, scale: Scale) -> int:
        """Its subject's or author's trail, or the nearest in reach, a strong one first, or a new one."""
        present = {
            other.subject for other in result.detections if other.score >= scale.release(self._threshold)
        }
        for index, trail in enumerate(self._trails):
            if found.cue == FALLEN and trail.awaits(found, result):
                return index
        for index, trail in self._followed():
            if found.author in trail.subjects or (found.subject and found.subject == trail.last.subject):
                return index
        for index, trail in self._followed():
            # Two that met and go separate ways are two events again.
            if found.subject in trail.subjects and trail.last.subject not in present:
                return index
        near = [
            (trail.score < scale.level, distance, index)
            for index, trail in self._followed()
            if result.clock - trail.odd <= _PATIENCE
            and (distance := trail.distance(found, result)) <= _reach(found, result.size[1])
        ]
        if near:
            return min(near)[2]
        self._trails.append(
            _Trail(
                result.clock,
                result.clock,
                result.clock,
                found,
                subjects=[found.subject] * bool(found.subject),
            )
        )
        return len(self._trails) - 1


def link_events(
    results: Iterable[FrameResult],
    scale: Scale,
    threshold: float,
    zones: list[Zone],
    lessons: Iterable[Lesson] = (),
    mask: Path | np.ndarray | None = None,
    hour: Callable[[FrameResult], float | None] = lambda result: None,
) -> list[Event]:
    """The events that a detector with these settings raises from these frame results, in order of id.

    Results without detections may be left out, unless they do not follow the one before. `hour` gives
    a result's time of day, which lessons keep to.
    """
    linker, update, area, lessons = EventLinker(), Update(), WatchedArea(zones, mask), list(lessons)
    for result in results:
        linker.push(result, scale, threshold, area, lessons, update, hour(result) if lessons else None)
        update.started.clear()
    linker.flush(update)
    return sorted(update.ended, key=lambda event: event.id)


def _may_carry_on(trail: _Trail, held: _Trail, result: FrameResult) -> bool:
    """Whether a trail that is no event yet may turn out to be the person whom `held` awaits."""
    return not trail.id and trail.last.cue != "view" and held.awaits(trail.last, result)


def _is_shown(found: Detection, result: FrameResult, area: WatchedArea) -> bool:
    return found.cue == "view" or (area.not_ignored if found.cue == RULE else area).shows_box(
        found.box, result.size
    )


def _reach(found: Detection, height: int) -> float:
    """In picture heights. A runner's points stray onto those he passes, so speed reaches further."""
    return _REACH + (found.cue == "fast") * 0.7 * found.box[3] / height


def _point(found: Detection, result: FrameResult) -> TrackPoint:
    return TrackPoint(result.frame, result.time, found.box, round(found.score, 3), found.velocity)
