"""What workers do. Each task reads and writes shared storage only, and does no harm if it runs twice.

Observations wait on disk, not in a worker's memory. So a file of any length fits, and a worker that dies
takes nothing with it but the task in hand.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from oddwatch.atomic import replacing
from oddwatch.features.observer import Observation
from oddwatch.model import methods
from oddwatch.pipeline.batch.outcome import Outcome
from oddwatch.pipeline.scan.driver import conclude
from oddwatch.pipeline.scan.feed import Feed, Opened, Record, Still
from oddwatch.pipeline.scan.journal import CHECKPOINT, Checkpoint, Journal
from oddwatch.pipeline.scan.learner import Learner
from oddwatch.pipeline.scan.ledger import Entry
from oddwatch.pipeline.scan.planning import Plan
from oddwatch.pipeline.scan.progress import Progress
from oddwatch.pipeline.scan.threads import single_threaded_libraries
from oddwatch.runs import locked
from oddwatch.runs.folder import REPORT
from oddwatch.store.packing import dump, parse

_CHUNK = 500  # observations that are held at once

Outline = list[Record | int]
"""The records of some sources, with each list of observations replaced by its length in a spool file."""


def observe(feed: Feed, entries: list[Entry], spool: Path) -> Outline:
    """Decode and describe sources. It needs nothing that was learned, so any order will do."""
    outline: Outline = []
    with single_threaded_libraries(), replacing(spool) as file:
        for record in _described(feed, feed.records(entries)):
            outline.append(file.write(dump(record)) if isinstance(record, list) else record)
    return outline


def learn(plan: Plan, logged: int, observed: list[tuple[Path, Outline]]) -> None:
    """Take the next sources in order. `logged` is how many the run held when this task was made."""
    with locked(plan.folder), single_threaded_libraries():
        journal = _journal(plan)
        if journal.state.entries == logged:
            learner = Learner(plan, journal)
            for spool, outline in observed:
                for record in _unspooled(spool, outline):
                    learner.take(record)
                    journal.spill()
            learner.checkpoint()
        for spool, _ in observed:
            spool.unlink(missing_ok=True)


def finish(plan: Plan, published: bool) -> Outcome:
    """End a camera's run, unless it is `published` already, and see that it has its report."""
    with locked(plan.folder), single_threaded_libraries():
        if not published:
            Learner(plan, _journal(plan)).finish()
        if (plan.folder / REPORT).exists():
            plan = replace(plan, settings=plan.settings.model_copy(update={"report": False}))
        return Outcome.of(conclude(plan, Progress()))


def _journal(plan: Plan) -> Journal:
    return Journal(plan.folder, Checkpoint.load(plan.folder / CHECKPOINT))


def _described(feed: Feed, records: Iterable[Record]) -> Iterator[Record]:
    """The records with observations in place of stills, cut where a detector would cut them."""
    observer = methods.make_observer(feed.settings, feed.view)
    source = ""
    chunk: list[Observation] = []
    for record in records:
        if isinstance(record, Still):
            chunk += observer.push(record, source, record.number, record.time)
            if len(chunk) >= _CHUNK:
                yield chunk
                chunk = []
            continue
        if chunk := chunk + observer.flush():
            yield chunk
            chunk = []
        if isinstance(record, Opened):
            source = record.entry.about.source
        yield record


def _unspooled(spool: Path, outline: Outline) -> Iterator[Record]:
    with spool.open("rb") as file:
        for record in outline:
            yield parse(file.read(record)) if isinstance(record, int) else record
