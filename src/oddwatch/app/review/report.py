"""Writes everything a person looks at, in one pass of seeks over the footage."""

from contextlib import closing
from pathlib import Path

from oddwatch.app.cameras import by_name, opened
from oddwatch.app.links import Links
from oddwatch.app.replies import Replies, weaker_events
from oddwatch.app.review import exports
from oddwatch.app.review.evidence import write_evidence
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.media import MediaWriter, draft_digest
from oddwatch.app.review.names import DIGEST, INDEX, SUBTITLES, TABLE, subtitles_name
from oddwatch.app.review.output import StagedOutput, remove_report, staged_output
from oddwatch.app.review.page import index_page, report_page
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.atomic import replacing
from oddwatch.events.results import Event
from oddwatch.runs import Run
from oddwatch.runs.export import write_events
from oddwatch.runs.folder import REPORT
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import BATCH_MARKER

__all__ = ["remove_report", "write_index", "write_pages", "write_report"]

_MOST_NOTES = 10

# What may be decoded for pictures that no clip passes: a share of the footage, or a little for short scans.
_SEEKING_SHARE = 0.03
_SEEKING_PIXELS = 1.5e8
_SEEKING_LATER = 20  # times as much


def write_report(run: Run, options: ReviewSettings, later: bool = False) -> list[str]:
    """Make the clips and pictures that are missing, write the page, and return notes on what it lacks.

    Args:
        run: A scan whose folder's lock the caller holds. Its events get their clips.
        options: How to cut.
        later: Spend longer on pictures than a scan does.
    """
    footage = Footage(run.sources, run.fps)
    # The footage's threads must have stopped before the drafts are cleared away.
    with run.open_store() as store, staged_output(run.folder) as output, closing(footage):
        weaker, media = weaker_events(store), MediaWriter(store, footage, output, options)
        media.draft(weaker, _seeking_budget(run) * (_SEEKING_LATER if later else 1))
        output.publish()
        media.record()
        run.events = [known.event for known in store.events.select()]
        notes = _notes(run.events, footage, options)
        if options.evidence:
            notes += write_evidence(
                [event for event in run.events if event.clip], footage, output, options.margin
            )
        store.put("report", {"margin": options.margin, "notes": notes})
        write_pages(store, output, weaker)
        output.remove(media.is_unwanted)
        return notes + output.notes


def write_pages(store: CameraStore, output: StagedOutput, weaker: list[Event]) -> None:
    """Write all that needs no footage: events.json, the spreadsheet, subtitles, the digest and the page."""
    sources = {source.source: source for source in store.sources.all()}
    order = {name: index for index, name in enumerate(sources)}
    shown = store.events.select()
    shown.sort(key=lambda known: (order.get(known.event.parts[0].source, -1), known.event.parts[0].start))
    events = [known.event for known in shown]
    exports.write_table(output.draft(TABLE), shown)
    subtitles = {
        subtitles_name(sources[s]): text for s, text in exports.subtitles(events).items() if s in sources
    }
    for name, text in subtitles.items():
        output.draft(name).write_text(text, encoding="utf-8")
    joined = draft_digest(events, output)
    output.publish()
    output.remove(
        lambda name: (
            name not in subtitles if name.startswith(f"{SUBTITLES}/") else name == DIGEST and not joined
        )
    )
    output.notes += write_events(store)

    archived = (store.folder.absolute().parent / BATCH_MARKER).exists()
    replies = Replies(by_name(store), Links(), store.folder, index=f"../{INDEX}" if archived else None)
    output.draft(REPORT).write_bytes(report_page(replies, weaker))
    output.publish()


def write_index(out: Path) -> None:
    """Write an archive's index.html: the same page, over all of its cameras."""
    with opened(out) as cameras, replacing(out / INDEX) as file:
        file.write(index_page(Replies(cameras, Links(in_folders=True), out)))


def _seeking_budget(run: Run) -> float:
    pixels = max((source.size[0] * source.size[1] for source in run.sources), default=0)
    frames = sum(source.frames for source in run.sources)
    return max(_SEEKING_SHARE * frames, _SEEKING_PIXELS / max(pixels, 1))


def _notes(events: list[Event], footage: Footage, options: ReviewSettings) -> list[str]:
    lacking = [event for event in events if not event.clip]
    lost = {
        part.source: problem for e in lacking for part in e.parts if (problem := footage.problem(part.source))
    }
    notes = [f"{source}: clips are missing, because {problem}" for source, problem in lost.items()]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES} more sources cannot be read"]
    # Recorders delete old files every day, so this takes one line however many there are.
    if kept := [event for event in events if event.clip and not footage.shows(event.parts)]:
        source = next(part.source for part in kept[0].parts if footage.problem(part.source))
        notes.append(
            f"{len(kept)} of {len(events)} events keep the clips that they had, since their footage cannot"
            f" be read ({source}: {footage.problem(source)})"
        )
    if capped := sum(footage.shows(event.parts) for event in lacking):
        notes.append(
            f"{capped} of {len(events)} events have no clip: only the strongest get one, up to"
            f" {options.max_clips} clips and {options.max_clip_megabytes:g} MB"
        )
    return notes
