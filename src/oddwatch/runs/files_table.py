"""`files.csv`: one row for each file, as the owner of a trail camera sorts a card."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oddwatch.features.tracks import Tracks
from oddwatch.runs.empty_view import known_empty
from oddwatch.runs.footage import as_text
from oddwatch.runs.run import Run
from oddwatch.store.camera import CameraStore
from oddwatch.store.fingerprints import size_and_date
from oddwatch.store.records import RunSource
from oddwatch.video.stills import is_stills, sequence_at

_COLUMNS = ("file", "time", "empty", "subjects", "labels", "top_score", "events", "problem")


@dataclass
class _Seen:
    """What one source holds. Spans are a first and a last frame."""

    subjects: list[tuple[int, int, str | None]] = field(default_factory=list)
    events: list[tuple[int, int, int]] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)
    problem: str = ""


def files_table(run: Run, store: CameraStore) -> bytes:
    """A file is called empty only if all of it was watched, it shows the empty view, and no one came."""
    sources = store.sources.all()
    names, seen = {source.id: source.source for source in sources}, defaultdict[str, _Seen](_Seen)
    for subject in store.subjects.select():
        seen[names[subject.source_id]].subjects.append(
            (int(subject.track[0, -1]), int(subject.track[-1, -1]), subject.label)
        )
    for event in run.events:
        for part in event.parts:
            seen[part.source].events.append((part.first_frame, part.last_frame, event.id))
    stills = {source.source for source in sources if is_stills(Path(source.path))}
    for name, rows in store.history.score_blocks():
        seen[name].scores.append(rows if name in stills else rows[[rows["score"].argmax()]])
    for warning in run.warnings:
        if warning.kind == "unread" and warning.source:
            seen[warning.source].problem = seen[warning.source].problem or warning.message
    lapsed = {warning.source for warning in run.warnings if warning.cause}
    clear = known_empty(store) - {s.id for s in sources if s.skipped or s.source in lapsed}
    # A few stills can be too few to follow someone through, so any movement leaves a burst in doubt.
    for source in sources:
        if (
            source.id in clear
            and source.source in stills
            and not seen[source.source].subjects
            and not Path(source.path).is_dir()
        ):
            blocks = (Tracks.from_bytes(source.source, data) for data in store.history.tracks(source))
            clear -= {source.id} if any(len(block.points) for block in blocks) else set()

    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(_COLUMNS)
    for source in sources:
        table.writerows(_rows(source, seen[source.source], run.finished and source.id in clear))
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the byte-order mark to read UTF-8


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip()[:1] in tuple("=+-@＝＋－＠") or text[:1] in tuple("\t\r\n") else text


def _rows(source: RunSource, seen: _Seen, clear: bool) -> Iterator[tuple[object, ...]]:
    scores = np.concatenate(seen.scores) if seen.scores else None
    files = _files(source)
    # A subject is confirmed only from its second image, so a burst is judged as a whole.
    apart = Path(source.path).is_dir()
    found = (_by_file(spans, len(files), apart) for spans in (seen.subjects, seen.events))
    watched = clear and not seen.problem and source.frames > 1
    for (name, first, last, time), labels, ids in zip(files, *found, strict=True):
        events = [str(number) for number in sorted(set(ids))]
        empty = "no" if labels or events else "yes" if watched else "unknown"
        top = ""
        if scores is not None:
            lowest, highest = np.searchsorted(scores["frame"], [first + 1, last + 1])
            top = f"{scores['score'][max(lowest - 1, 0) : max(highest, 1)].max():.3g}"
        named = ", ".join(sorted(set(filter(None, labels))))
        when = (source.time_of_day(time) or "")[:19].replace("T", " ")
        yield name, when, empty, len(labels), inert(named), top, " ".join(events), inert(seen.problem)


def _by_file(spans: list[tuple[int, int, Any]], files: int, apart: bool) -> list[list[Any]]:
    """What is in each of a source's files: only what its own frame shows, if they are taken `apart`."""
    found: list[list[Any]] = [[] for _ in range(files)]
    for first, last, what in spans:
        for held in found[first : last + 1] if apart and files > 1 else found:
            held.append(what)
    return found


def _files(source: RunSource) -> list[tuple[str, int, int, float]]:
    """The name of each of a source's files, its first and last frame, and its time in the source."""
    try:
        stills = sequence_at(Path(source.path))
        if stills and size_and_date(stills.files)[0] != source.bytes:
            stills = None  # other images have taken their names
    except OSError:
        stills = None
    if stills is None or len(stills.files) < 2 or len(stills.files) != source.frames:
        return [(source.source, 0, max(source.frames - 1, 0), 0.0)]
    folder = Path(source.source) if Path(source.path).is_dir() else Path(source.source).parent
    times = stills.times or [n * source.duration / source.frames for n in range(source.frames)]
    return [(inert(as_text(folder / image.name)), n, n, times[n]) for n, image in enumerate(stills.files)]
