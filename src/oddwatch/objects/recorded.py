"""Labels the subjects of scanned footage, by going back to a few frames of each."""

import os
import threading
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.events import rules
from oddwatch.events.results import Box, FrameResult, Label, Subject
from oddwatch.objects import budget
from oddwatch.objects.interface import ObjectDetector
from oddwatch.objects.looks import Looker, has_moved, is_whole, may_be_lying
from oddwatch.objects.voting import MOST_LOOKS, Ballot
from oddwatch.settings import Settings
from oddwatch.timezones import later
from oddwatch.video.frame import Frame
from oddwatch.video.seeking import Seeker

_THREADS = min(os.cpu_count() or 1, 4)
_SUBJECTS_A_JOB = 8
_STILL = 1.0  # seconds without moving before a posture means something
_EARLY = 0.002  # seconds; stored times are rounded, and a seek gives the first frame from a time on


@dataclass(frozen=True)
class SourceFile:
    """Where scanned footage can be read again."""

    path: Path | None
    """None if it is gone, or is no longer what was scanned."""
    duration: float
    start: datetime | None = None
    track: int | None = None
    """Which of the file's video tracks it is, if it has several."""


@dataclass(frozen=True)
class _Look:
    source: str
    time: float
    box: Box
    subject: int
    at_posture: bool = False


def label_subjects(
    detector: ObjectDetector,
    settings: Settings,
    subjects: Callable[[], Iterable[Subject]],
    results: Iterable[FrameResult],
    sources: Mapping[str, SourceFile],
    known: Container[int] = (),
    fps: float | None = None,
) -> Iterator[tuple[int, Label | None]]:
    """The id of each subject that is looked at now, with its label, or with None if nothing was sure.

    The budget goes to the oddest subjects and a sample of the others. Those that a rule might report are
    looked at on top of it. A subject whose footage cannot be read is left out, to be tried another time.

    Args:
        detector: Such as `load_detector()`.
        settings: For the budget and the rules.
        subjects: Gives all of the camera's subjects in order of time, each time that it is called.
        results: The frame results of a judging. Those that follow on and have no detections may be left out.
        sources: By name, in order.
        known: The subjects that were looked at before. They count towards the budget.
        fps: The frame rate that replaced the sources' timestamps in the scan, if any.
    """
    oddness, falls, stretches = _read_results(results)
    readable = {name: source for name, source in sources.items() if source.path}
    costs, chosen = {}, set()
    for subject in subjects():
        if any(part.track and part.source in readable for part in subject.parts):
            costs[subject.id] = budget.cost(subject.parts[0].size)
            if settings.rules and _may_be_reported(subject, settings, sources):
                chosen.add(subject.id)
    # A camera that records only when triggered has a visit in every clip, so each stretch earns a subject.
    seconds = sum(sources[name].duration for name in readable)
    units = budget.AT_FIRST + budget.PER_SECOND * seconds + stretches * max(costs.values(), default=0)
    chosen.update(budget.choose(costs, oddness, units * settings.objects_budget))

    wanted = (subject for subject in subjects() if subject.id in chosen and subject.id not in known)
    plans = (_plan(subject, readable, falls.get(subject.id)) for subject in wanted)
    yield from _Labeller(Looker(detector), readable, fps).run(plans)


def _read_results(results: Iterable[FrameResult]) -> tuple[dict[int, float], dict[int, _Look], int]:
    """Each subject's highest score, its flattest moment in a fall, and the number of stretches."""
    oddness: dict[int, float] = {}
    falls: dict[int, _Look] = {}
    stretches = 0
    for result in results:
        stretches += not result.follows
        for found in result.detections:
            oddness[found.subject] = max(oddness.get(found.subject, 0), found.score)
            if found.cue == "fallen":
                look = _Look(result.source, result.time, found.box, found.subject, at_posture=True)
                falls[found.subject] = max(look, falls.get(found.subject, look), key=_flatness)
    return oddness, falls, stretches


def _may_be_reported(subject: Subject, settings: Settings, sources: Mapping[str, SourceFile]) -> bool:
    for part in subject.parts:
        start = sources[part.source].start if part.source in sources else None
        for point in part.track:
            if rules.may_report(settings, point.box, part.size, start and later(start, point.time)):
                return True
    return False


def _plan(subject: Subject, readable: Container[str], fall: _Look | None) -> list[_Look]:
    """Looks spread over the subject's path, where it is whole, and perhaps one at its posture."""
    points = [
        (_Look(part.source, point.time, point.box, subject.id), part.size)
        for part in subject.parts
        if part.source in readable
        for point in part.track
    ]
    # One point for each place, or ten minutes on the ground would outvote the walk there.
    places: list[_Look] = []
    clear = [look for look, size in points if is_whole(look.box, size)] or [look for look, _ in points]
    if fall:  # someone on the ground is missed, or taken for an animal, so look while they stood
        clear = [look for look in clear if not may_be_lying(look.box)] or clear
    # A box far smaller than the others holds a part of the subject, or shows it far away.
    large = sorted(max(look.box[2:]) for look in clear)[len(clear) * 3 // 4]
    clear = [look for look in clear if max(look.box[2:]) >= 0.6 * large]
    for look in clear:
        if not places or has_moved(look.box, places[-1].box):
            places.append(look)
    places = places if len(places) >= MOST_LOOKS else clear
    looks = [places[int((n + 0.5) / MOST_LOOKS * len(places))] for n in range(MOST_LOOKS)]
    # A lone point is looked at twice, in crops of two sizes. More would only repeat those votes.
    looks = [look for n, look in enumerate(looks) if looks[:n].count(look) < 2]
    posture = fall if fall and fall.source in readable else _flattest_rest([look for look, _ in points])
    return [*looks, posture] if posture else looks


def _flattest_rest(points: list[_Look]) -> _Look | None:
    since, rests = points[0], []
    for point in points:
        if point.source != since.source or has_moved(point.box, since.box):
            since = point
        elif point.time - since.time >= _STILL and may_be_lying(point.box):
            rests.append(point)
    rest = max(rests, key=_flatness, default=None)
    return rest and _Look(rest.source, rest.time, rest.box, rest.subject, at_posture=True)


def _flatness(look: _Look) -> float:
    return look.box[2] / max(look.box[3], 1)


class _Labeller:
    """Takes a few subjects at a time on each thread, in one forward pass over their frames."""

    def __init__(self, looker: Looker, sources: Mapping[str, SourceFile], fps: float | None) -> None:
        self._looker, self._sources, self._fps = looker, sources, fps
        self._order = {name: place for place, name in enumerate(sources)}
        self._open: dict[int, tuple[str, Seeker]] = {}  # by thread

    def run(self, plans: Iterator[list[_Look]]) -> Iterator[tuple[int, Label | None]]:
        pool = ThreadPoolExecutor(_THREADS)
        running: deque[Future[list[tuple[int, Label | None]]]] = deque()
        try:
            for job in _jobs(plans):
                running.append(pool.submit(self._label, job))
                if len(running) > 2 * _THREADS:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
            for _, seeker in self._open.values():
                seeker.close()

    def _label(self, looks: list[_Look]) -> list[tuple[int, Label | None]]:
        ballots = {look.subject: Ballot() for look in looks}
        postures = [look for look in looks if look.at_posture]
        last: tuple[tuple[str, float], Frame | None] | None = None
        for look in sorted(looks, key=lambda look: (self._order[look.source], look.time)):
            ballot, moment = ballots[look.subject], (look.source, look.time)
            if not (look.at_posture or ballot.settled):
                last = last if last and last[0] == moment else (moment, self._frame(look))
                if last[1]:
                    ballot.add(self._looker.identify(last[1], look.box, ballot.looks))
        for look in postures:
            ballot = ballots[look.subject]
            label = ballot.label()
            if label and label.name == "person" and (frame := self._frame(look)):
                ballot.lying = self._looker.is_lying(frame, look.box, ballot.stature)
        return [(subject, ballot.label()) for subject, ballot in ballots.items() if ballot.looks]

    def _frame(self, look: _Look) -> Frame | None:
        thread = threading.get_ident()
        if thread in self._open and self._open[thread][0] != look.source:
            self._open.pop(thread)[1].close()
        try:
            if thread not in self._open:
                source = self._sources[look.source]
                assert source.path
                self._open[thread] = look.source, Seeker(source.path, self._fps, track=source.track)
            return self._open[thread][1].frame_at(look.time - _EARLY)
        except OddwatchError:
            return None  # a recorder may delete a file at any time, and its events stand without labels


def _jobs(plans: Iterator[list[_Look]]) -> Iterator[list[_Look]]:
    """Subjects that are in view together share a job, so that their frames are decoded once."""
    job: list[_Look] = []
    for plan in plans:
        together = any(look.source == plan[0].source and look.time >= plan[0].time for look in job)
        if job and (not together or len({look.subject for look in job}) == _SUBJECTS_A_JOB):
            yield job
            job = []
        job += plan
    if job:
        yield job
