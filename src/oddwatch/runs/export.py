"""Writes `events.json`, `scores.csv` and `files.csv` from the store.

An export is oddwatch's own while its checksum is the one in the store. One that the user has edited is
never lost: if it is in the way, it is renamed.
"""

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from oddwatch.atomic import replacing, writing
from oddwatch.runs.files_table import files_table
from oddwatch.runs.folder import EVENTS, FILES, FORMAT, SCORES
from oddwatch.runs.run import RUN, Run
from oddwatch.runs.scores import HEADER, format_rows
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import EVENT

VERDICTS = ("reviewed", "kept", "usual", "note")
_OWN = {"id", "position", "read_as", "played", "own_time", "repeated_hour", "modified", "extent", "packets"}
_PRIVATE = {"folder": True, "events": True, "sources": {"__all__": _OWN}}


def write_exports(store: CameraStore) -> list[str]:
    """Write all three. Returns a note for each of the user's files that had to be renamed."""
    notes, version = [], store.history.last_result()
    if store.get("scores_version") != version or not (store.folder / SCORES).exists():
        rows = (format_rows(source, rows) for source, rows in store.history.score_blocks())
        notes += _replace(store, SCORES, chain([HEADER.encode()], rows))
        store.put("scores_version", version)
    run = Run.of(store)
    return (
        notes
        + _replace(store, FILES, [files_table(run, store)])
        + _replace(store, EVENTS, _events(run, store))
    )


def write_events(store: CameraStore) -> list[str]:
    """Write `events.json` alone, after a change to clips or verdicts."""
    return [] if store.live else _replace(store, EVENTS, _events(Run.of(store), store))


def checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def set_aside(path: Path) -> Path:
    """Rename a file that is in the way, to NAME-kept-1 or the next number that is free."""
    number = 1
    while (kept := path.with_stem(f"{path.stem}-kept-{number}")).exists():
        number += 1
    with writing(path):
        return path.rename(kept)


def _events(run: Run, store: CameraStore) -> Iterator[bytes]:
    """One event to a line."""
    yield b"{\n"
    for key, value in ({"format": FORMAT} | RUN.dump_python(run, exclude=_PRIVATE)).items():  # type: ignore[arg-type]
        yield f'"{key}": {json.dumps(value, default=_as_text)},\n'.encode()
    yield b'"events": ['
    verdicts = {row[0]: row[1:] for row in store.run(f"SELECT id, {', '.join(VERDICTS)} FROM events")}
    for index, event in enumerate(run.events):
        *flags, note = verdicts[event.id]
        verdict = json.dumps(dict(zip(VERDICTS, [*map(bool, flags), note], strict=True)))
        yield (b",\n" if index else b"\n") + EVENT.dump_json(event)[:-1] + b"," + verdict[1:].encode()
    yield b"\n]}\n"


def _as_text(value: object) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _replace(store: CameraStore, name: str, chunks: Iterable[bytes]) -> list[str]:
    path, total, notes = store.folder / name, 0, []
    with replacing(path) as file:
        for chunk in chunks:
            file.write(chunk)
            total = zlib.crc32(chunk, total)
        with store.transaction():
            own = store.get("exports", {})
            present = checksum(path) if path.is_file() else total
            if present not in (total, *own.get(name, ())):
                notes.append(f"{name} was not as oddwatch wrote it, so it is kept as {set_aside(path).name}")
                present = total
            if total not in own.get(name, ()):
                store.put("exports", own | {name: [present, total]})  # a crash may leave either on disk
    return notes
