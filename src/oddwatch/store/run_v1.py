"""Upgrades the folder of a 0.1 scan, whose state lay in logs beside `events.json` and `scores.csv`.

Its sources have frame results but no tracks, so they keep the scores that they were given. What the old
detector had learned becomes the starting point for new footage.
"""

import csv
import io
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from oddwatch.atomic import writing
from oddwatch.errors import OddwatchError
from oddwatch.events.results import FrameResult, Scale
from oddwatch.settings import Settings
from oddwatch.store import checkpoints
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import Damaged
from oddwatch.store.fingerprints import measure
from oddwatch.store.history import AS_IT_CAME, SCORE_ROW
from oddwatch.store.lock import locked
from oddwatch.store.model_file import read_state
from oddwatch.store.records import EVENT, LEARNED, RunSource, RunWarning

_SET_ASIDE = "state-0.1"
_SOURCE, _WARNING, _RESULT = TypeAdapter(RunSource), TypeAdapter(RunWarning), TypeAdapter(FrameResult)


def upgrade_run_folder(folder: Path, name: str) -> None:
    """Write the store `name`, whole or not at all. The old state is then set aside, unchanged."""
    draft = folder / f".{name}.part"
    with locked(folder), writing(folder):
        if (folder / name).exists():
            return
        try:
            for stale in folder.glob(f"{draft.name}*"):  # with its journal, if an upgrade was killed
                stale.unlink()
            convert(folder, draft)
            draft.rename(folder / name)
        finally:
            draft.unlink(missing_ok=True)
        (folder / "state").rename(folder / _SET_ASIDE)


def convert(folder: Path, path: Path) -> None:
    """Write a store at `path`. The folder is only read."""
    try:
        with CameraStore(path, folder, "", create=True) as store, store.transaction():
            _OldRun(folder).copy_to(store)
    except (ValueError, LookupError, TypeError):
        raise Damaged(f"{folder}: its state is damaged") from None


def _read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        return read_state(path)
    except OddwatchError as error:
        raise Damaged(str(error)) from None


class _OldRun:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._reading("state/request.json") as data:
            stored = json.loads(data)
            if stored["format"] > 1:
                raise OddwatchError(f"{folder}: written by a newer oddwatch (format {stored['format']})")
            self.request = dict(stored["request"])
        self.state = _read_checkpoint(folder / "state/checkpoint")
        self.detector = self.state["detector"]
        self.head: dict[str, Any] = {"finished": False, "scale": None, "warnings": [], "events": []}
        self.settings: Settings = self.detector.settings
        self.starts: dict[str, datetime] = {}  # only events.json has those that follow from --start-time
        if (folder / "events.json").exists():
            with self._reading("events.json") as data:
                self.head |= json.loads(data)
                self.settings = Settings.model_validate(self.head["settings"])
                dated = [about for about in self.head["sources"] if about["start_time"]]
                self.starts = {s["source"]: datetime.fromisoformat(s["start_time"]) for s in dated}
        self.scale = Scale(**self.head["scale"]) if self.head["scale"] else self.detector.scale
        self.scores = self._read_scores()
        self.results = self._read_results()

    def copy_to(self, store: CameraStore) -> None:
        self._copy_settings(store)
        entries, reading = self._read_entries()
        is_paper = self.settings.method == "paper"
        # The default method cannot go on in the middle of an old source, so it reads that one again.
        again = [e for e in entries if not is_paper and self._is_unscored(e, e is reading)]
        for entry in entries:
            if entry is entries[-1] and not again and (self.folder / "state/before-last-source").exists():
                earlier = _read_checkpoint(self.folder / "state/before-last-source")
                if json.loads(earlier["reading"])["about"]["path"] == entry["about"]["path"]:
                    self._checkpoint(store, earlier["detector"], checkpoints.REWIND)
            if not any(entry is other for other in again):
                self._copy_source(store, entry)
        self._checkpoint(store, self.detector, checkpoints.LATEST, reading if is_paper else None)
        for entry in again:
            self._copy_source(store, entry)
        self._copy_events(store)

    def _is_unscored(self, entry: dict[str, Any], is_reading: bool) -> bool:
        about = entry["about"]
        lacks_scores = is_reading or (about["frames"] and about["source"] not in self.scores)
        return bool(lacks_scores) and Path(about["path"]).exists()

    def _checkpoint(self, store: CameraStore, detector: Any, key: str, reading: Any = None) -> None:
        if self.settings.method == "default":
            if not self.scores and self.state["since"] < 0:  # all that it has seen will be read again
                view, detector = detector.view, type(detector)(self.settings)
                detector.view = view
            elif key == checkpoints.LATEST:
                checkpoints.save_detector(store, checkpoints.PRIOR, detector)
        store.lessons = list(detector.lessons.values())
        checkpoint = checkpoints.take_over(detector)
        if self.settings.method == "paper" and not self.head["finished"] and key == checkpoints.LATEST:
            checkpoint.since = self.state["since"]  # frames that were waiting to be scored are still wanted
        if reading:
            frame, time = reading["last"] or (-1, 0.0)
            checkpoint.reading = store.sources.last_id(), frame, time
        checkpoints.save_checkpoint(store, checkpoint, detector, key)

    def _copy_settings(self, store: CameraStore) -> None:
        """`report` wrote its choice over the settings. The request has what the scan was given."""
        asked = {name: self.request.get(name) for name in ("sensitivity", "threshold", "warmup")}
        asked["sensitivity"] = 5.0 if asked["sensitivity"] is None else asked["sensitivity"]
        store.choices.configure(self.settings.model_copy(update=asked))
        level = {"sensitivity": self.settings.sensitivity, "threshold": self.settings.threshold}
        if not level.items() <= asked.items():
            store.choices.choose(None, **level)
        inputs = self.request["inputs"]
        if self.request["command"] == "batch":
            inputs = [str(Path(path).parent) for path in inputs]
        store.put("request", {"inputs": inputs, **{k: self.request[k] for k in ("fps", "mask", "model")}})
        store.put("finished", self.head["finished"])
        store.put("prior_seconds", self.state["since"] if self.state["since"] >= 0 else None)
        store.put("view", self.detector.view)
        store.put("warmup", self.settings.warmup)
        store.put("lowest_threshold", asked["threshold"])
        store.scale = self.scale
        store.put("skipped", [w for w in self.head["warnings"] if w["kind"] == "skipped"])
        store.put("run_warnings", [w for w in self.head["warnings"] if w["source"] is None])
        if (self.folder / "state/learned.json").exists():
            with self._reading("state/learned.json") as data:
                store.learned = LEARNED.validate_json(data)

    def _copy_source(self, store: CameraStore, entry: dict[str, Any]) -> None:
        about = entry["about"]
        source = replace(_SOURCE.validate_python(about | {"path": ""}), path=about["path"])
        warnings = [_WARNING.validate_python(warning) for warning in entry["warnings"]]
        if entry["last"]:
            source.frames, source.duration = entry["last"][0] + 1, entry["last"][1]
        source.modified = entry["modified"]
        if source.start_time:
            source.own_time, source.time_origin = (source.start_time, "tag"), "tag"
        if (listed := self.starts.get(source.source)) and listed != source.start_time:
            source.start_time, source.time_origin = listed, "--start-time"
        with suppress(OSError):  # without its footage it has no fingerprint
            size, modified, digest = measure(Path(source.path))
            source.fingerprint = digest if (size, modified) == (source.bytes, source.modified) else ""
        store.sources.save(source)
        store.sources.warn(
            (source, w if w.end is None else replace(w, cause="damaged" if w.kind == "unread" else "gap"))
            for w in warnings
        )
        if self.scale and source.source in self.scores:
            rows = np.array(self.scores[source.source], SCORE_ROW)
            store.history.add_block(source, rows, self.results[source.source], self.scale, AS_IT_CAME)

    def _copy_events(self, store: CameraStore) -> None:
        sources = {source.source: source for source in store.sources.all()}
        if self.head["events"]:
            with self._reading("events.json"):
                for event in map(EVENT.validate_python, self.head["events"]):
                    first = event.parts[0]
                    began = sources[first.source].time_of_day(first.start)
                    store.events.save(replace(event, time_of_day=began), clip=event.clip)
        own = {}
        for name, start in (("events.json", b"{"), ("scores.csv", b"source,frame,time,score\n")):
            if (self.folder / name).exists() and (data := (self.folder / name).read_bytes()).startswith(
                start
            ):
                own[name] = [zlib.crc32(data)]
        store.put("exports", own)

    def _read_entries(self) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
        """The sources in order, and the last of them if it was being read. Of two tries, the later counts."""
        entries: dict[str, dict[str, Any]] = {}
        with self._reading("state/sources.jsonl") as data:
            reading = self.state["reading"] and json.loads(self.state["reading"])
            for entry in [*map(json.loads, self._logged("state/sources.jsonl", data).splitlines()), reading]:
                if entry:
                    entries.pop(entry["about"]["path"], None)
                    entries[entry["about"]["path"]] = entry
        return list(entries.values()), reading

    def _read_scores(self) -> dict[str, list[tuple[int, float, float]]]:
        """By the columns' names, since a user may have added some."""
        scores = defaultdict(list)
        with self._reading("scores.csv") as data:
            text = (data if self.head["finished"] else self._logged("scores.csv", data)).decode("utf-8-sig")
            for row in csv.DictReader(io.StringIO(text, newline="")):
                scores[row["source"]].append((int(row["frame"]), float(row["time"]), float(row["score"])))
        return dict(scores)

    def _read_results(self) -> dict[str, list[FrameResult]]:
        results = defaultdict(list)
        with self._reading("state/moments.jsonl") as data:
            for line in self._logged("state/moments.jsonl", data).splitlines():
                stored = json.loads(line)
                results[stored["source"]].append(
                    _RESULT.validate_python(stored | {"detections": stored["spots"]})
                )
            if results.keys() - self.scores.keys():
                raise Damaged(f"{self.folder / 'scores.csv'}: cut short")
        return results

    def _logged(self, name: str, data: bytes) -> bytes:
        """An unfinished scan's log may run past its checkpoint."""
        length = self.state["lengths"][name]
        if len(data) < length:
            raise ValueError("cut short")
        return data if self.head["finished"] else data[:length]

    @contextmanager
    def _reading(self, name: str) -> Iterator[bytes]:
        path = self.folder / name
        try:
            yield path.read_bytes()
        except OSError as error:
            raise Damaged(f"{path}: cannot read: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, csv.Error):
            raise Damaged(f"{path}: damaged or cut short") from None
