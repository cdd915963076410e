"""Hands over chosen events, or a range of time, as one folder that needs no oddwatch."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import jinja2

from oddwatch.app.cameras import Cameras, find_event, narrowed, opened
from oddwatch.app.case.exhibits import Exhibit, ExhibitWriter
from oddwatch.app.review.names import date_and_time
from oddwatch.app.search.question import Question, read_time
from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.store.lock import locked
from oddwatch.store.records import StoredEvent
from oddwatch.words import timecode

__all__ = ["export", "write_case"]

SUMMARY, SUMS = "summary.html", "SHA256SUMS"
_DRAFT = "unfinished-export"


def export(
    folder: str | PathLike[str],
    out: str | PathLike[str],
    events: Iterable[int] = (),
    *,
    important: bool = False,
    start: datetime | str | None = None,
    end: datetime | str | None = None,
    camera: str | None = None,
) -> list[str]:
    """Write untouched cuts, boxed clips, stills, a summary and checksums. Returns what could not be included.

    With nothing chosen, every event is exported.

    Args:
        folder: The results of a scan, a batch or a watch.
        out: A folder that is new or empty.
        events: The ids of events.
        important: Also the events that are marked as important.
        start: With `end`: also all the footage of this range of time, and its events. As for `find`.
        end: See `start`.
        camera: Only this one.
    """
    period = Question(start=read_time(start), end=read_time(end, is_end=True))
    with opened(folder) as every:
        cameras = narrowed(every, camera)
        chosen = [(store.name, known) for store, known in (find_event(cameras, n) for n in events)]
        if important or not (chosen or start or end):
            where = "shown AND kept" if important else "shown"
            chosen += [
                (name, known) for name, store in cameras.items() for known in store.events.select(where)
            ]
        return write_case(cameras, chosen, period, Path(out))


def write_case(
    cameras: Cameras, chosen: list[tuple[str, StoredEvent]], period: Question, out: Path
) -> list[str]:
    """What `export` does, for events that are given with their cameras' names. The folder appears whole."""
    if bool(period.start) != bool(period.end):
        raise OddwatchError("a range of time needs both its start and its end")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise OddwatchError(f"{out}: is in the way: name a folder that is new or empty")
    out = out.absolute()
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with _draft(out) as draft:
            exhibits = []
            for number, (name, store) in enumerate(cameras.items(), 1):
                events = {known.event.id: known for camera, known in chosen if camera == name}
                with closing(ExhibitWriter(store, draft, number if len(cameras) > 1 else None)) as writer:
                    if bounds := period.bounds(store):
                        exhibits += writer.of_period(*bounds)
                        events |= {
                            k.event.id: k
                            for k in store.events.select("shown AND ended >= ? AND began < ?", *bounds)
                        }
                    exhibits += map(
                        writer.of_event, sorted(events.values(), key=lambda k: (k.began or 0, k.event.id))
                    )
            if not exhibits:
                raise OddwatchError(
                    "there is nothing to export: "
                    + ("no footage in that range of time" if period.start else "no such events")
                )
            _write_summary(draft, exhibits, period)
            draft.replace(out)
    return [f"{exhibit.title}: {problem}" for exhibit in exhibits for problem in exhibit.problems]


@contextmanager
def _draft(out: Path) -> Iterator[Path]:
    """A folder to write the case in. If the process is killed, it is in plain sight until the next try."""
    scratch = out.with_name(f"{out.name}.incomplete")
    if scratch.exists() and any(path.name not in (_DRAFT, ".lock") for path in scratch.iterdir()):
        raise OddwatchError(f"{scratch}: is in the way: name another folder")
    scratch.mkdir(exist_ok=True)
    with ExitStack() as stack, locked(scratch):
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        shutil.rmtree(scratch / _DRAFT, ignore_errors=True)
        (scratch / _DRAFT).mkdir()
        yield scratch / _DRAFT


def _write_summary(folder: Path, exhibits: list[Exhibit], period: Question) -> None:
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    sums = {name: _sha256(folder / name) for name in files}
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = templates.from_string(Path(__file__).with_name(SUMMARY).read_text(encoding="utf-8")).render(
        exhibits=exhibits,
        period=period,
        sums=sums,
        made=datetime.now().astimezone().isoformat(timespec="seconds"),
        version=version("oddwatch"),
        timecode=timecode,
        date_and_time=date_and_time,
    )
    (folder / SUMMARY).write_text(page, encoding="utf-8", errors="replace")
    sums[SUMMARY] = _sha256(folder / SUMMARY)
    (folder / SUMS).write_bytes("".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode())


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
