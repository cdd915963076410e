"""From a store that holds all of the footage to events, exports, a model and the report."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import numpy as np

from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.events import rules
from oddwatch.events.results import Part, Subject, TrackPoint
from oddwatch.events.zones import WatchedArea
from oddwatch.pipeline.scan import models
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.scanner import Scanner
from oddwatch.pipeline.scan.sources import redate
from oddwatch.pipeline.scan.threads import single_threaded_libraries
from oddwatch.runs import Run, RunSource
from oddwatch.runs.coverage import default_warmup, short_footage_warnings, unchecked_rules
from oddwatch.runs.empty_view import compare_with_empty_view
from oddwatch.runs.export import write_exports
from oddwatch.runs.folder import REPORT
from oddwatch.runs.footage import absence
from oddwatch.runs.judging import judge, needs_judging, own_patches
from oddwatch.runs.linking import relink
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import latest_detector
from oddwatch.store.records import LEARNED
from oddwatch.store.renaming import renamed
from oddwatch.store.subjects import StoredSubject


def finish(plan: Plan, store: CameraStore, progress: Progress) -> Run:
    """Do whatever is not done yet. The caller holds the folder's lock. A run with no frames is a failure."""
    with single_threaded_libraries():
        if not store.get("finished"):
            _end_footage(plan, store)
        detector = None
        if store.choices.configured.method == "default":
            detector = _judge(plan, store, progress)
        revision = store.revision
        relink(store)
        store.sources.forget_former(keep=store.events.named_sources())
    if store.revision != revision:
        (store.folder / REPORT).unlink(missing_ok=True)  # it shows other events
    run = Run.of(store)
    short = short_footage_warnings(
        run.settings, store.choices.configured.warmup, run.seconds, store.get("prior_seconds")
    )
    store.put("run_warnings", [asdict(warning) for warning in short + unchecked_rules(store, run.settings)])
    store.put("finished", True)
    notes = write_exports(store)
    run = Run.of(store)
    if not run.sources:
        raise OddwatchError(next(str(warning) for warning in run.warnings if warning.kind == "unread"))
    if plan.settings.save_model:
        notes += models.save(_learned(plan, store, detector), store, plan.settings, plan.extensions)
    if run.settings.rules:
        area = WatchedArea(run.settings.zones, plan.settings.mask)
        notes += rules.problems(run.settings, all(source.start_time for source in run.sources), area)
    if plan.settings.report:
        from oddwatch.app.review.report import write_report

        progress.status("Writing the report.")
        notes += write_report(run, plan.settings.review)
        run = Run.of(store)
    for note in notes:
        progress.note(note)
    return run


def _end_footage(plan: Plan, store: CameraStore) -> None:
    scanner = Scanner(plan, store)
    scanner.flush()
    redate(store, plan.settings.start_time)  # a late file moves those that follow on from it
    if scanner.detector.scoring:
        learned = renamed(LEARNED.dump_json(scanner.detector.learned()), store.sources.aliases())
        store.learned = own_patches(LEARNED.validate_json(learned), store)
    compare_with_empty_view(store)


def _judge(plan: Plan, store: CameraStore, progress: Progress) -> Detector | None:
    """Returns the detector that judged, if any had to."""
    settings, detector = store.choices.settings(), None
    if store.history.last_track():
        store.put("warmup", settings.warmup or default_warmup(Run.of(store).seconds))
    if plan.extensions.cues:
        store.put("judged", None)  # the user's code may have changed
    if needs_judging(store):
        detector = judge(store, plan.extensions)
    if settings.objects and store.history.last_track():
        progress.status("Naming subjects.")
        _label(plan, store)
        if needs_judging(store):
            detector = judge(store, plan.extensions)
    return detector


def _learned(plan: Plan, store: CameraStore, judged: Detector | None) -> Detector:
    if judged:
        return judged
    if store.history.last_track():
        return judge(store, plan.extensions)
    # From before the last flush, so that tomorrow's footage can follow on, unless that ended the warm-up.
    detector = latest_detector(store, plan.extensions)
    if detector.scale is None:
        detector.flush()
    detector.configure(Run.of(store).settings)
    return detector


def _label(plan: Plan, store: CameraStore) -> None:
    from oddwatch import objects

    settings, sources = store.choices.settings(), {source.id: source for source in store.sources.all()}
    visited = store.subjects.visited_sources()
    files = {
        s.source: objects.SourceFile(
            None if s.id in visited and absence(s) else Path(s.path), s.duration, s.start_time, s.track
        )
        for s in sources.values()
    }

    def subjects() -> Iterator[Subject]:
        for subject, rows in groupby(store.subjects.select(), key=lambda row: row.id):
            yield Subject(subject, [_part(row, sources[row.source_id]) for row in rows], [])

    for subject, label in objects.label_subjects(
        plan.extensions.object_detector or objects.load_detector(settings.objects_folder),
        settings,
        subjects,
        (result for _, results in store.history.results() for result in results),
        files,
        store.subjects.labels(),
        plan.settings.fps,
    ):
        store.subjects.set_labels({subject: label})


def _part(row: StoredSubject, source: RunSource) -> Part:
    boxes = np.rint(row.track[:, 1:5] * (source.size * 2)).astype(int).tolist()
    track = [
        TrackPoint(int(frame), row.start + time, tuple(box), 0.0, (0.0, 0.0))
        for (time, frame), box in zip(row.track[:, [0, 5]].tolist(), boxes, strict=True)
    ]
    return Part(source.source, source.size, row.start, row.end, track[0].frame, track[-1].frame, track)
