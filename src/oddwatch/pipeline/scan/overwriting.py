"""Starting a run again. Only what can be computed again is removed: verdicts and only clips stay."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.matching import Matches
from oddwatch.runs import Run
from oddwatch.runs.export import VERDICTS, set_aside
from oddwatch.runs.folder import EVENTS
from oddwatch.runs.footage import absence
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import STORE, open_run_store


def clear(store: CameraStore, matches: Matches) -> None:
    """Events that are found again get their ids back, and no other id is used again."""
    from oddwatch.app.review.report import remove_report
    from oddwatch.evaluation.plots import COMPARISON_FILE, ROC_FILE, SCORES_FILE

    sources = {source.source: source for source in store.sources.all() + store.sources.former()}
    coming = {source.source for source in matches.known.values() if source.frames}
    spared, dropped = set(), set()
    with store.transaction():
        for known in store.events.select("1"):
            names = {part.source for part in known.event.parts}
            only_clip = known.event.clip and any(
                n not in sources or absence(sources[n]) for n in names - coming
            )
            if known.marked or only_clip or names <= coming:
                spared.add(known.snapshot)
            else:
                dropped.add(known.event.clip)
                store.events.delete(known.event.id)
        store.clear(same_camera=bool(coming - store.sources.of_other_cameras()))
    remove_report(store.folder, spared, dropped)
    with writing(store.folder):
        for name in (ROC_FILE, SCORES_FILE, COMPARISON_FILE):
            (store.folder / name).unlink(missing_ok=True)


def replace_damaged(folder: Path) -> CameraStore:
    """Set a damaged store aside, and begin a new one with the events and verdicts in `events.json`."""
    from oddwatch.app.review.names import CLIPS

    with writing(folder):
        if (folder / STORE).exists():
            set_aside(folder / STORE)
        shutil.rmtree(folder / "state", ignore_errors=True)
    store = open_run_store(folder, create=True)
    with suppress(OddwatchError), store.transaction():
        run = Run.from_export(folder)
        for number, source in enumerate(run.sources, 1):
            own_time = (source.start_time, source.time_origin) if source.start_time else None
            store.sources.save(replace(source, id=number, own_time=own_time))
        for event, listed in zip(
            run.events, json.loads((folder / EVENTS).read_bytes())["events"], strict=True
        ):
            store.events.save(
                event, clip=event.clip, **{name: listed[name] for name in VERDICTS if name in listed}
            )
        # An event that was not shown may have left a clip, whose name must not be given to another.
        numbers = [path.stem.removeprefix("event-") for path in (folder / CLIPS).glob("event-*.mp4")]
        store.events.reserve_ids(max((int(text) for text in numbers if text.isdecimal()), default=0))
        if run.settings.timezone:
            store.set_zone(run.settings.timezone)
        return store
    if (folder / CLIPS).exists():
        set_aside(folder / CLIPS)
    return store
