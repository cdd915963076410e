"""From a run's journal to the files that people and programs read."""

import time
from dataclasses import replace

from oddwatch.atomic import replacing
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Learned
from oddwatch.pipeline.scan.journal import Journal
from oddwatch.pipeline.scan.ledger import started_at
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.runs import Run, RunWarning
from oddwatch.runs import folder as files
from oddwatch.runs.records import LEARNED

SHORTEST_WARMUP = 5.0  # seconds; about the time that one person takes to cross a view
_REWRITE_RATE = 300_000  # bytes of events.json a second, which keeps rewriting it to a few percent of a scan


def reopen(plan: Plan, journal: Journal) -> None:
    """Mark the run as unfinished. This comes before any change to its logs."""
    _save(_run(plan, journal, finished=False), journal)
    (plan.folder / files.REPORT).unlink(missing_ok=True)  # it would pass for a report on all the footage


def publish_so_far(plan: Plan, journal: Journal) -> None:
    written = (plan.folder / files.EVENTS).stat()
    if abs(time.time() - written.st_mtime) >= written.st_size / _REWRITE_RATE:
        reopen(plan, journal)


def publish_finished(plan: Plan, journal: Journal, warm: bool) -> None:
    """`warm` says whether the warm-up had ended before the footage did."""
    run = _run(plan, journal, finished=True)
    run.warnings[:0] = _doubts(journal, warm)
    with replacing(plan.folder / files.LEARNED) as file:
        file.write(LEARNED.dump_json(_with_own_patches(journal.state.detector.learned(), run)))
    _save(run, journal)


def is_published(plan: Plan, journal: Journal) -> bool:
    """Whether `events.json` already says what finishing would write."""
    try:
        stored = Run.open(plan.folder)
    except OddwatchError:
        return False
    run = _run(plan, journal, finished=True)
    warnings = [warning for warning in stored.warnings if warning.source]
    return stored.finished and (stored.settings, stored.sources, warnings) == (
        run.settings,
        run.sources,
        run.warnings,
    )


def _run(plan: Plan, journal: Journal, finished: bool) -> Run:
    detector, reading = journal.state.detector, journal.state.reading
    entries = journal.entries()
    sources = [entry.about for entry in entries]
    if reading:
        frame, seconds = reading.last or (-1, 0.0)
        entries.append(reading)
        sources.append(replace(reading.about, frames=frame + 1, duration=seconds))
    return Run(
        plan.folder,
        finished,
        detector.settings,
        plan.settings.fps,
        detector.scale,
        detector.threshold,
        [warning for entry in entries for warning in entry.warnings] + plan.skipped,
        [source for source in started_at(sources, plan.settings.start_time) if source.frames],
    )


def _save(run: Run, journal: Journal) -> None:
    run.save(run.dated(journal.events()))


def _doubts(journal: Journal, warm: bool) -> list[RunWarning]:
    detector = journal.state.detector
    seen, warmup = detector.seconds_seen, detector.settings.warmup
    learned = min(seen, warmup or seen) if journal.state.since < 0 else seen
    if learned < SHORTEST_WARMUP:
        message = (
            f"too short to learn from: a warm-up of {learned:.1f} s cannot tell usual from unusual; "
            "give more footage, a longer --warmup, or a --model"
        )
        return [RunWarning(message, kind="short")]
    if not warm:
        message = (
            f"the footage ended {seen:.0f} s into the warm-up, so all of it was used to learn what is usual"
        )
        return [RunWarning(message, kind="note")]
    return []


def _with_own_patches(learned: Learned, run: Run) -> Learned:
    """A loaded model remembers places in footage that this run cannot show."""
    own = {source.source for source in run.sources}
    return replace(
        learned,
        usual=[[patch if patch and patch.source in own else None for patch in row] for row in learned.usual],
        atom_patches=[[patch for patch in row if patch.source in own] for row in learned.atom_patches],
    )
