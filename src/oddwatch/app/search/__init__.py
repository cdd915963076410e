"""Questions to the footage. They are answered from what was stored, and decode no video."""

import heapq
import math
import warnings
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike

from oddwatch.app.cameras import Cameras, find_event, narrowed, opened
from oddwatch.app.search.hits import alike, hits
from oddwatch.app.search.matches import Matches
from oddwatch.app.search.question import Area, Match, Question, read_area, read_time
from oddwatch.errors import OddwatchError
from oddwatch.store.camera import CameraStore
from oddwatch.words import counted

__all__ = ["Answer", "IncompleteAnswer", "Match", "Question", "answer", "find", "read_area", "read_time"]

MOST_ALIKE = 24


class IncompleteAnswer(UserWarning):
    """Some of the footage could not be searched."""


@dataclass
class Answer:
    matches: list[Match]
    total: int
    """How many there are without the limit."""
    notes: list[str] = field(default_factory=list)
    """Why there may have been more than were found."""


def find(
    folder: str | PathLike[str],
    *,
    area: Area | str | None = None,
    changed: bool = False,
    like: int | str | None = None,
    label: str | None = None,
    start: datetime | str | None = None,
    end: datetime | str | None = None,
    camera: str | None = None,
    reason: str | None = None,
    zone: str | None = None,
    limit: int | None = None,
) -> list[Match]:
    """The visits and events, odd or not, for which all that is given holds, in order of time.

    Args:
        folder: The results of a scan, a batch or a watch.
        area: Who passed through this box: x, y, width and height, in fractions of the picture.
        changed: Find instead when `area` changed for good, and during which visit.
        like: The id of an event, or of a visit as in "v12". The 24 most alike come, most alike first.
        label: Such as "person", "cat" or "animal".
        start: In ISO 8601 or as a datetime. With no offset, it is read on the camera's clock.
        end: Likewise. A date with no time takes in that whole day.
        camera: Only this one.
        reason: An event's cue, such as "fallen", or some words of its reason.
        zone: The name of a zone that the subject entered.
        limit: At most this many.
    """
    times = read_time(start), read_time(end, is_end=True)
    question = Question(
        read_area(area), changed, None if like is None else str(like), label, reason, zone, *times
    )
    with opened(folder) as cameras:
        found = answer(narrowed(cameras, camera), question, limit, tracks=False)
    for note in found.notes:
        warnings.warn(note, IncompleteAnswer, stacklevel=2)
    return found.matches


def answer(cameras: Cameras, question: Question, limit: int | None, tracks: bool = True) -> Answer:
    """What `find` does, on cameras that are open."""
    _check_answerable(cameras, question, limit)
    if question.changed:
        from oddwatch.app.search.changes import changes  # it loads OpenCV, which other questions do without

        dated = sorted((pair for s in cameras.values() for pair in changes(s, question)), key=lambda p: p[0])
        return Answer([match for _, match in dated[:limit]], len(dated))
    if question.like:
        if not question.like.startswith("v"):
            cameras = narrowed(cameras, find_event(cameras, int(question.like))[0].name)
        elif len(cameras) > 1:
            raise OddwatchError(f"say which camera's visit {question.like} is meant")
        [store] = cameras.values()
        found = heapq.nsmallest(limit or MOST_ALIKE, alike(store, hits(store, question), question.like))
    else:
        found = [hit for store in cameras.values() for hit in hits(store, question)]
    makers = {store.name: Matches(store, tracks) for store in cameras.values()}
    first = heapq.nsmallest(limit or len(found), found)
    notes = [note for store in cameras.values() if (note := _lack_of_visits(store, question))]
    return Answer([makers[hit.camera].of(hit, question.area) for hit in first], len(found), notes)


def _lack_of_visits(store: CameraStore, question: Question) -> str | None:
    """Version 0.1 and the paper's method store events, but no ordinary visits."""
    start, end = question.bounds(store) or (-math.inf, math.inf)
    if question.reason:
        return None
    if start < store.get("visits_since", -math.inf):
        return f"{store.name}: version 0.1 kept no visits, so of its time only events could be searched"
    if store.choices.configured.method == "paper":
        return f"{store.name}: only events could be searched, since the paper's method keeps no visits"
    if files := store.sources.untracked(start, end):
        cause = f"only events could be searched in {counted(files, 'file')} that version 0.1 scanned"
        return f"{store.name}: {cause}, since it kept no visits; scan again with --overwrite"
    return None


def _check_answerable(cameras: Cameras, question: Question, limit: int | None) -> None:
    """An empty answer must mean that it did not happen, never that it could not be known."""

    def any_has(rows: str) -> bool:
        return any(store.run(f"SELECT 1 FROM {rows} LIMIT 1") for store in cameras.values())

    if limit is not None and limit < 1:
        raise OddwatchError("the limit must be 1 or more")
    if (
        (question.start or question.end)
        and not any_has("sources WHERE began NOT NULL")
        and any_has("sources")
    ):
        raise OddwatchError("this footage does not tell its time of day: scan it with --start-time")
    if question.changed and not any_has("backgrounds"):
        raise OddwatchError("no pictures of the scene are stored here: scan it with the default method")
    if question.zone:
        zones = sorted({zone.name for store in cameras.values() for zone in store.choices.settings().zones})
        if question.zone not in zones:
            known = f"the zones are {', '.join(zones)}" if zones else "no zones are set"
            raise OddwatchError(f"there is no zone {question.zone}; {known}")
