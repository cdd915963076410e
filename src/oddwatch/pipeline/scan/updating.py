"""Brings a run's list of sources up to date with the files, and says which are still to be read.

Footage that has been deleted or replaced stays in the run.
"""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from itertools import chain, count

from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan import models
from oddwatch.pipeline.scan.matching import Matches
from oddwatch.pipeline.scan.neighbours import to_read_again
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.sources import own_start, redate
from oddwatch.store import checkpoints
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource


def still_to_read(
    store: CameraStore, found: list[RunSource], matches: Matches, settings: ScanSettings
) -> list[RunSource]:
    """In order. A source that was stopped half way comes first, and is the only one with an id."""
    store.sources.forget_former()
    _follow_files(store, found, matches)
    files = {matches.known[source.path].id: source for source in found if source.path in matches.known}
    checkpoint = _go_back(store, {number for number, file in files.items() if file.path in matches.grown})
    stored, reading = store.sources.all(), checkpoint.reading and checkpoint.reading[0]
    last = max((source.id for source in stored if source.frames), default=None)
    order = _in_order(stored, found, {file.path: number for number, file in files.items()}, store.zone)

    def take_out(numbers: set[int]) -> None:
        for index, source in enumerate(order):
            if source.id in numbers:
                store.sources.retire(source)
                order[index] = files.pop(source.id)

    files = {source.id: files[source.id] for source in stored if source.id in files}
    unread = {
        s.id for s in stored if s.id in files and not s.frames and s.id != reading and _opens(s, settings)
    }
    take_out(unread | {number for number, file in files.items() if file.path in matches.grown})
    take_out(to_read_again(store, order, set(files), last, settings.fps))

    for position, source in enumerate(order, 1):
        moved, source.position = source.position != position, position
        if moved and source.id:
            store.sources.save(source)
    redate(store, settings.start_time)
    waiting = [source for source in order if not source.id]
    _name_for_detector(store, waiting, stored)
    return [source for source in order if source.id == reading] + waiting


def _follow_files(store: CameraStore, found: list[RunSource], matches: Matches) -> None:
    """Store where each known source is now. One whose name another file has taken is called "replaced"."""
    stored = store.sources.all()
    ids, known = {source.id for source in stored}, {s.id: s for s in stored + store.sources.former()}
    taken, now = {source.source for source in found}, {}
    for file in found:
        if (match := matches.known.get(file.path)) and (source := known.get(match.id)):
            if source.id in ids and source.path == file.path and source.source not in taken:
                file.source = source.source  # another spelling of its path changes no result
            _keep_better_time(file, source)
            now[source.id] = replace(
                source,
                source=file.source,
                path=file.path,
                own_time=file.own_time,
                repeated_hour=file.repeated_hour,
            )
            if file.path not in matches.grown:
                now[source.id] = replace(now[source.id], modified=file.modified)
    used = taken | {source.source for source in known.values()}
    for source in known.values():
        if source.id not in now and source.source in taken:
            names = (f"{source.source} (replaced{end})" for end in chain([""], (f" {n}" for n in count(2))))
            now[source.id] = replace(source, source=next(name for name in names if name not in used))
            used.add(now[source.id].source)
    changed = [source for source in now.values() if source != known[source.id]]
    if renames := {known[s.id].source: s.source for s in changed if s.source != known[s.id].source}:
        store.rename(renames)
    if any(source.path != known[source.id].path for source in changed) or renames:
        store.put("moves", store.get("moves", 0) + 1)
    for source in changed:
        (store.sources.save if source.id in ids else store.sources.save_former)(source)


def _keep_better_time(file: RunSource, known: RunSource) -> None:
    """A new name may tell another time. But a time may also have rested on other files, which are gone."""
    if not known.own_time:
        return
    origin, new_origin = known.own_time[1] or "", (file.own_time and file.own_time[1]) or ""
    guessed = "assumed" in new_origin and "assumed" not in origin
    if not file.own_time or guessed or (origin == "previous file" and file.path == known.path):
        file.own_time = known.own_time
    file.repeated_hour |= known.repeated_hour and file.own_time == known.own_time


def _go_back(store: CameraStore, grown: set[int]) -> checkpoints.Checkpoint:
    """Take out what came after the checkpoint, or after the one before the last source if that has grown."""
    checkpoint, earlier = (
        checkpoints.load_checkpoint(store, key) for key in (checkpoints.LATEST, checkpoints.REWIND)
    )
    assert checkpoint
    stored = store.sources.all()
    since = {
        s.id for s in stored if earlier and earlier.marks["sources"] < s.id <= checkpoint.marks["sources"]
    }
    if earlier and since and since <= grown:
        checkpoint = earlier
    for source in stored:
        if source.id > checkpoint.marks["sources"]:
            store.sources.retire(source)
    if checkpoint is earlier:
        checkpoints.rewind(store)
    return checkpoint


def _in_order(
    stored: list[RunSource], found: list[RunSource], ids: dict[str, int], zone: tzinfo
) -> list[RunSource]:
    """By time. Where there is none, a new file goes before the stored one that was found next."""
    kept, ahead = {source.id for source in stored}, defaultdict(list)
    new: list[RunSource] = []
    for file in found:
        if ids.get(file.path) in kept:
            ahead[ids[file.path]], new = new, []
        else:
            new.append(file)
    order = [source for known in stored for source in (*ahead[known.id], known)] + new
    times, time = [], -math.inf
    for source in order:
        time = start.timestamp() if (start := own_start(source, zone)) else time
        times.append(time)
    return [order[index] for index in sorted(range(len(order)), key=times.__getitem__)]


def _name_for_detector(store: CameraStore, waiting: list[RunSource], stored: list[RunSource]) -> None:
    """The detector may still hold visits of earlier footage that had a file's name."""
    used, serial = {source.read_as for source in stored + store.sources.former()}, store.sources.last_id()
    for source in waiting:
        source.read_as = f"{source.source} #{serial}" if source.source in used else source.source


def _opens(source: RunSource, settings: ScanSettings) -> bool:
    with suppress(OddwatchError):
        return bool(next(models.probes([source], settings.fps)))
    return False
