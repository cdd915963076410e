"""A report's clips, pictures and digest.

A clip may be all that is left of an event once the recorder has written over its footage. So a clip is
replaced or deleted only while it could be cut again. That of an event with a verdict is never deleted.
"""

import zlib
from bisect import bisect
from itertools import accumulate
from pathlib import PurePosixPath

from oddwatch.app.review.clips import clip_stretches
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.names import CLIPS, DIGEST, PICTURES, clip_name, snapshot_name
from oddwatch.app.review.output import StagedOutput
from oddwatch.app.review.pictures import PictureList, calm_moment
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.app.review.stills import Stills
from oddwatch.events.results import Event
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import StoredEvent
from oddwatch.video.writing import join_clips

_FEWEST_SEEKS = 6


class MediaWriter:
    """Drafts what is missing or out of date, and records in the store which event has which files."""

    def __init__(
        self, store: CameraStore, footage: Footage, output: StagedOutput, options: ReviewSettings
    ) -> None:
        self._store, self._footage, self._output, self._options = store, footage, output, options
        self._pictures = PictureList(footage.sources, footage.clip_size)
        self._events = store.events.select("shown OR clip NOT NULL OR snapshot NOT NULL ORDER BY id")
        self._earlier_clips = {known.event.clip for known in self._events}
        self._clips: dict[int, str] = {}
        self._wanted: set[str] = set()

    def draft(self, weaker: list[Event], budget: float) -> None:
        """Clips come first, because most of the pictures can be taken from their frames.

        Args:
            weaker: Events below the threshold, which get a picture if the budget reaches.
            budget: How many frames may be decoded for pictures that no clip passes.
        """
        shown = [known for known in self._events if known.shown]
        ranked = [known.event for known in sorted(shown, key=lambda k: (not k.kept, -k.event.score))]
        clipped, others = ranked[: self._options.max_clips], ranked[self._options.max_clips :]
        calm = calm_moment(self._store)
        essential = [*([self._pictures.view(*calm)] if calm else []), *map(self._pictures.snapshot, clipped)]
        wanted = essential + self._pictures.by_importance(clipped, others, weaker, self._store.learned)
        self._wanted = {still.name for still in wanted}
        missing = [still for still in wanted if not self._output.is_current(still.name, still.stamp)]
        stills = Stills(missing, self._footage, self._output)

        room = self._options.max_clip_megabytes * 1e6
        sizes = self._footage.spend(room, lambda event: self._draft_clip(event, stills), clipped)
        for event in clipped[bisect(list(accumulate(sizes)), room) :]:
            self._clips.pop(event.id, None)
            if (path := self._output.find(clip_name(event.id))) and path != self._output.folder / clip_name(
                event.id
            ):
                path.unlink()
        stills.fetch_rest(len({*essential} & {*missing}) + _FEWEST_SEEKS, budget)

    def record(self) -> None:
        """After the drafts are published."""
        changes = []
        for known in self._events:
            event_id = known.event.id
            clip = self._clips.get(event_id) or self._spared_clip(known)
            older = clip and f"{PICTURES}/{PurePosixPath(clip).stem}.jpg"  # as version 0.1 named it
            stays = clip or known.shown or not self._footage.shows(known.event.parts)
            names = [snapshot_name(event_id), known.snapshot, older] if stays else []
            snapshot = next((name for name in names if name and self._output.find(name)), None)
            self._wanted |= {clip or "", snapshot or ""}
            if (clip, snapshot) != (known.event.clip, known.snapshot):
                changes.append((event_id, clip, snapshot))
        with self._store.transaction():
            for event_id, clip, snapshot in changes:
                self._store.events.change(event_id, clip=clip, snapshot=snapshot)

    def is_unwanted(self, name: str) -> bool:
        """After `record`. A clip that belongs to no known event stays, since nothing could make it again."""
        if name.startswith(f"{CLIPS}/"):
            return name not in self._wanted and name in self._earlier_clips
        return name.startswith(f"{PICTURES}/") and name not in self._wanted

    def _spared_clip(self, known: StoredEvent) -> str | None:
        clip = known.event.clip
        present = clip and (self._output.folder / clip).is_file()
        return clip if present and (known.marked or not self._footage.shows(known.event.parts)) else None

    def _draft_clip(self, event: Event, stills: Stills) -> int:
        """Returns its size in bytes."""
        name, shown = clip_name(event.id), clip_stretches(event, self._options.margin)
        made_from = [
            (part.source, start, end, [point.box for point in part.track]) for part, start, end in shown
        ]
        stamp = str(zlib.crc32(repr((made_from, event.time_of_day)).encode(errors="replace")))
        earlier = next((known for known in (event.clip, name) if known and self._output.find(known)), None)
        # An earlier clip is better than one with parts missing.
        if not self._output.is_current(name, stamp) and (self._footage.shows(event.parts) or not earlier):
            path = self._output.draft(name, stamp)
            if not self._footage.write_clip(path, shown, stills.frames):
                cause = self._footage.problem(event.source) or "some of the frames that were scanned are gone"
                self._footage.problems[event.source] = cause
            if earlier and not self._footage.shows(event.parts):
                path.unlink(missing_ok=True)
        for found in filter(None, (name, earlier)):
            if path_found := self._output.find(found):
                self._clips[event.id] = found
                return path_found.stat().st_size
        return 0


def draft_digest(in_order: list[Event], output: StagedOutput) -> bool:
    """Join the events' clips, and return whether there are any."""
    paths = [path for e in in_order if e.clip and output.is_intact(e.clip) and (path := output.find(e.clip))]
    stamp = str(zlib.crc32(repr([(path.name, path.stat().st_size) for path in paths]).encode()))
    if paths and not output.is_current(DIGEST, stamp):
        join_clips(output.draft(DIGEST, stamp), paths)
    return bool(paths)
