"""Writes everything a person looks at, in one pass of seeks over the footage."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath

from oddwatch.app.review import exports
from oddwatch.app.review.clips import clip_size
from oddwatch.app.review.evidence import write_evidence
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.ledger import Edition, next_edition
from oddwatch.app.review.names import EVIDENCE, SUBTITLES, TABLE, Names
from oddwatch.app.review.page import render_page
from oddwatch.app.review.page_data import PageData
from oddwatch.app.review.pictures import PictureList, calm_moment
from oddwatch.app.review.reel import Reel
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.app.review.stills import Still, Stills
from oddwatch.app.review.timeline import score_curve
from oddwatch.events.results import Event
from oddwatch.runs import Run, Scores
from oddwatch.runs.folder import REPORT

_MOST_WEAKER = 500  # events that the page's slider can add
_MOST_NOTES = 10

# What may be decoded for pictures that no clip passes: a share of the footage, or a little for short scans.
_SEEKING_SHARE = 0.03
_SEEKING_PIXELS = 1.5e8
_FEWEST_SEEKS = 6
_SEEKING_LATER = 20  # times as much


def write_report(run: Run, options: ReviewSettings, later: bool = False) -> list[str]:
    """Write the report and save `run` with its clips. The caller holds the folder's lock.

    A report made `later` than its scan can spend longer on pictures, and trusts no file that has changed.
    """
    names = Names(run.sources)
    footage = Footage(run, may_grow=not later)
    # Its threads must have stopped before the drafts are cleared away.
    with next_edition(run.folder, _spare(names, footage)) as edition, closing(footage):
        scores, weaker = run.scores(), _weaker_events(run)
        size = clip_size(next((source.size for source in run.sources if all(source.size)), (640, 360)))
        pictures = PictureList(names, size, run.learned)
        view = _plain_view(pictures, scores, footage)

        budget = _seeking_budget(run) * (_SEEKING_LATER if later else 1)
        _draft_media(run, weaker, view, pictures, footage, edition, options, budget)
        clips = [name if edition.find(name) else None for name in map(names.clip, run.events)]
        run.events = [replace(event, clip=clip) for event, clip in zip(run.events, clips, strict=True)]

        notes = _notes(run, footage, options)
        if options.evidence:
            clipped = [event for event in run.events if event.clip]
            notes += write_evidence(clipped, footage, edition, names, options.margin)
        _write_exports(run, edition, names)
        page = PageData(run, footage, edition, names, pictures, view)
        data = page.build(weaker, score_curve(run, scores), options.margin)
        edition.draft(REPORT).write_text(render_page(run, data, notes), encoding="utf-8", errors="replace")
        return notes + edition.publish(before_removing=run.save)


def _draft_media(
    run: Run,
    weaker: list[Event],
    view: Still | None,
    pictures: PictureList,
    footage: Footage,
    edition: Edition,
    options: ReviewSettings,
    budget: float,
) -> None:
    """Clips come first, because most of the pictures can be taken from their frames."""
    ranked = sorted(run.events, key=lambda event: -event.score)
    clipped, others = ranked[: options.max_clips], ranked[options.max_clips :] + weaker
    essential = [*filter(None, [view]), *map(pictures.thumbnail, clipped)]
    stills = Stills(essential + pictures.by_importance(clipped, others), footage, edition)
    reel = Reel(footage, stills, edition, pictures.names, pictures.size, options)
    reel.write_clips(clipped)
    stills.fetch_rest(len(essential) + _FEWEST_SEEKS, budget)
    reel.write_digest(_in_footage_order(run))


def _spare(names: Names, footage: Footage) -> Callable[[str], bool]:
    """The old files that must stay: evidence, and whatever can no longer be made from the footage."""

    def spare(name: str) -> bool:
        path = PurePosixPath(name)
        lost = tuple(f"{names.prefix(source)}-" for source in list(footage.problems))
        return path.parent.name == EVIDENCE or (path.parent.name != SUBTITLES and path.name.startswith(lost))

    return spare


def _weaker_events(run: Run) -> list[Event]:
    """What the most sensitive scan would have added, strongest first."""
    if run.scale is None or run.threshold is None:
        return []
    lower = run.scale.threshold(10)
    if lower >= run.threshold:
        return []
    found = [event for event in run.events_at(threshold=lower) if event.score < run.threshold]
    found.sort(key=lambda event: -event.score)
    first_id = max((event.id for event in run.events), default=0) + 1
    return [replace(event, id=number) for number, event in enumerate(found[:_MOST_WEAKER], first_id)]


def _plain_view(pictures: PictureList, scores: dict[str, Scores], footage: Footage) -> Still | None:
    scored = [source for source in footage.sources if source in scores]
    source = next(filter(footage.readable, scored), next(iter(scored), None))
    return None if source is None else pictures.view(source, calm_moment(scores[source]))


def _seeking_budget(run: Run) -> float:
    pixels = max((source.size[0] * source.size[1] for source in run.sources), default=0)
    frames = sum(source.frames for source in run.sources)
    return max(_SEEKING_SHARE * frames, _SEEKING_PIXELS / max(pixels, 1))


def _in_footage_order(run: Run) -> list[Event]:
    order = {source.source: index for index, source in enumerate(run.sources)}
    return sorted(run.events, key=lambda event: (order[event.parts[0].source], event.parts[0].start))


def _notes(run: Run, footage: Footage, options: ReviewSettings) -> list[str]:
    notes = [
        f"{source}: clips and pictures may be missing, because {problem}"
        for source, problem in footage.problems.items()
    ]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"and {len(notes) - _MOST_NOTES} more sources cannot be read"]
    if capped := sum(not event.clip and footage.readable(event.source) for event in run.events):
        notes.append(
            f"{capped} of {len(run.events)} events have no clip: only the strongest get one, up to"
            f" {options.max_clips} clips and {options.max_clip_megabytes:g} MB"
        )
    return notes


def _write_exports(run: Run, edition: Edition, names: Names) -> None:
    exports.write_table(edition.draft(TABLE), _in_footage_order(run))
    for source, text in exports.subtitles(run.events).items():
        edition.draft(names.subtitles(source)).write_text(text, encoding="utf-8")
