"""One scan, from inputs to a finished run folder."""

import math
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan import publishing
from oddwatch.pipeline.scan.claiming import replaces_its_model
from oddwatch.pipeline.scan.feed import Still
from oddwatch.pipeline.scan.journal import Journal
from oddwatch.pipeline.scan.learner import Learner
from oddwatch.pipeline.scan.ledger import Entry
from oddwatch.pipeline.scan.planning import Plan, planned
from oddwatch.pipeline.scan.progress import Odometer, Progress, announcing_compilation
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.pipeline.scan.threads import made_ahead, single_threaded_libraries
from oddwatch.runs import Run

_BYTES_AHEAD = 32_000_000  # of stills: enough to keep the decoder busy while the kernels load


def scan_into(inputs: list[Path], folder: Path, settings: ScanSettings, progress: Progress) -> Run:
    """Bring the run in `folder` up to date with `inputs`: start it, go on with it, or find it done."""
    with planned(inputs, folder, settings) as (plan, journal, waiting):
        if settings.save_model:
            with writing(settings.save_model):
                settings.save_model.parent.mkdir(parents=True, exist_ok=True)
        # A model that is loaded and saved day after day may have learned more since this run ended.
        saves = settings.save_model and not replaces_its_model(settings)
        if waiting or saves or not publishing.is_published(plan, journal):
            if journal.state.entries or journal.state.reading:
                progress.note(f"Going on with the run in {folder}.")
            _read(plan, journal, waiting, progress)
        else:
            progress.note(f"The run in {folder} already holds all of this footage.")
        return conclude(plan, progress)


def conclude(plan: Plan, progress: Progress) -> Run:
    """Write the report of a finished run, if one is wanted. A run with no frames at all is a failure."""
    run = Run.open(plan.folder)
    if not run.sources:
        raise OddwatchError(next(str(warning) for warning in run.warnings if warning.kind == "unread"))
    if not plan.settings.report:
        return run
    from oddwatch.app.review import build_report

    progress.note("Writing the report.")
    for note in build_report(plan.folder, plan.settings.review):
        progress.note(note)
    return Run.open(plan.folder)


def _read(plan: Plan, journal: Journal, waiting: list[Entry], progress: Progress) -> None:
    detector = journal.state.detector
    learner, odometer, began = Learner(plan, journal), Odometer(waiting), detector.seconds_seen
    with (
        single_threaded_libraries(),
        made_ahead(plan.feed.records(waiting), _BYTES_AHEAD // math.prod(plan.feed.still_size())) as records,
        announcing_compilation(progress),
    ):
        publishing.reopen(plan, journal)
        for record in records:
            learner.take(record)
            odometer.count(record)
            if isinstance(record, Still):
                learner.checkpoint_if_due()
                progress.advance(odometer.share, detector.seconds_seen - began, journal.state.linker.raised)
        learner.finish()
    progress.end()
