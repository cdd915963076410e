"""Events, visits and changes in the one shape that the page lists, and the details for playing them."""

import os
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from oddwatch.app.cameras import Json, brief_events, given_fps
from oddwatch.app.links import Links
from oddwatch.app.review.clips import LONGEST_CLIP
from oddwatch.app.review.names import EVIDENCE
from oddwatch.app.review.pictures import usual_patch
from oddwatch.app.search.hits import SOURCE_SPAN
from oddwatch.app.search.question import Match
from oddwatch.events.results import Event, Part
from oddwatch.runs.footage import absence
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import EVENT, StoredEvent

_MOST_POINTS = 40  # enough for the box over an original; a clip has the whole track drawn in
_PLAYABLE = {".mp4", ".m4v", ".mov", ".webm", ".mkv"}
_AS_STORED = (
    *("box", "time_of_day", "cue", "reason", "score", "label", "zones", "rarity", "repeats"),
    *("reviewed", "kept", "usual", "note", "open", "late", "interrupted"),
)


class Cards:
    """For one camera, and one reply: it remembers what it has looked up."""

    def __init__(self, store: CameraStore, links: Links) -> None:
        self._store, self._links = store, links
        self.source = cache(store.sources.named)
        self._absence = cache(lambda name: absence(source) if (source := self.source(name)) else "it is gone")

    def file_label(self, source: str) -> str:
        """A source's name below the folder that they all share."""
        return source.removeprefix(self._shared_folder)

    def events(self, where: str = "shown", *values: object) -> list[Json]:
        return [self._of_brief(brief) for brief in brief_events(self._store, where, *values)]

    def weaker(self, event: Event) -> Json:
        """For an event below the threshold, which is not stored."""
        brief = EVENT.dump_python(event, mode="json") | {"began": None, "snapshot": None}
        source = self.source(event.source)
        picture = source and self._links.still(self._store, source, event.peak_time)
        details = self._details(event, None, "No clip: it is below the threshold.")
        details["cut"] = source and self._links.cut(
            self._store, source=source.id, start=event.start, end=event.end
        )
        order = source and source.unix_time(event.start)
        card = self._of_brief(brief | {"began": order})
        return card | {"kind": "weaker", "picture": picture, "boxed": False, "details": details}

    def of_match(self, match: Match) -> Json:
        if match.kind == "event":
            return self.events("id = ?", match.event)[0]
        store, first, source = self._store, match.parts[0], self._store.sources.get(match.source_id)
        assert source
        what = (
            {"event": match.event, "visit": match.visit}
            if match.visit or match.event
            else {"source": source.id, "start": match.start, "end": match.end}
        )
        details = self._footage(match.parts, match.peak_time, None, None)
        details["cut"] = None if details["note"] else self._links.cut(store, **what)
        if match.backgrounds:
            details["before"], details["after"] = (
                self._links.background(store, row) for row in match.backgrounds
            )
        return {
            **match.to_json(),
            "id": match.backgrounds[1] if match.backgrounds else match.visit,
            "file": self.file_label(match.source),
            "length": sum(part.end - part.start for part in match.parts),
            "size": first.size,
            "picture": self._links.still(store, source, match.peak_time),
            "details": details,
        }

    def details(self, known: StoredEvent) -> Json:
        event, store = known.event, self._store
        clip = self._links.clip(store, event.id, event.clip)
        details = self._details(event, clip, _why_no_clip(known, store.live))
        if not store.live and not any(self._absence(part.source) for part in event.parts):
            details["cut"] = self._links.cut(store, event=event.id)
        stem = Path(event.clip or "-").stem  # version 0.1 named cuts after the clip
        cuts = [
            name for name in self._cuts if name.startswith((f"event-{event.id}-", f"{stem}-", f"{stem}."))
        ]
        return details | {"cuts": [self._links.file(store, f"{EVIDENCE}/{name}") for name in cuts]}

    def _of_brief(self, event: Json) -> Json:
        first = event["parts"][0]
        order = event["began"]
        if order is None:
            order = getattr(self.source(first["source"]), "id", 0) * SOURCE_SPAN + first["start"]
        version = f"{event['peak_frame']}{'-open' * bool(event.get('open'))}"
        return {name: event[name] for name in _AS_STORED if event.get(name)} | {
            "kind": "event",
            "id": event["id"],
            "camera": self._store.name,
            "source": first["source"],
            "file": self.file_label(first["source"]),
            "start": first["start"],
            "length": round(sum(part["end"] - part["start"] for part in event["parts"]), 3),
            "order": order,
            "size": first["size"],
            "picture": self._links.snapshot(self._store, event["id"], event["snapshot"], version),
            "boxed": True,
        }

    def _details(self, event: Event, clip: str | None, why_no_clip: str) -> Json:
        patch, evidence = usual_patch(event, self._learned), event.evidence
        source = patch and self.source(patch.source)
        return self._footage(event.parts, event.peak_time, clip, why_no_clip) | {
            "usual": patch and source and self._links.still(self._store, source, patch.time),
            "usual_box": patch and patch.box,
            "evidence": {
                "measures": [vars(measure) for measure in evidence.measures],
                "code": _rounded(evidence.code),
                "usual_code": _rounded(evidence.usual_code),
            },
        }

    def _footage(
        self, parts: list[Part], peak_time: float, clip: str | None, why_no_clip: str | None
    ) -> Json:
        source, original = self.source(parts[0].source), None
        if clip:
            too_long = sum(part.end - part.start for part in parts) > LONGEST_CLIP
            note = f"The clip shows {LONGEST_CLIP:.0f} s of it." if too_long else None
        elif self._store.live:
            note = why_no_clip or "A live camera records only its events."
        elif problem := self._absence(parts[0].source):
            note = f"No clip, because the footage cannot be read: {problem}."
        else:
            note = why_no_clip
            # A browser plays a file's first track, by the file's own times.
            if (
                source
                and Path(source.path).suffix.lower() in _PLAYABLE
                and not (source.track or given_fps(self._store))
            ):
                original = self._links.original(self._store, source)
        return {
            "parts": [self._thinned(part) for part in parts],
            "clip": clip,
            "original": original,
            "note": note,
        }

    def _thinned(self, part: Part) -> Json:
        points = [*part.track[: -1 : len(part.track) // _MOST_POINTS + 1], *part.track[-1:]]
        track = [{"time": round(point.time, 2), "box": point.box} for point in points]
        return {
            "file": self.file_label(part.source),
            "size": part.size,
            "start": part.start,
            "end": part.end,
            "track": track,
        }

    @cached_property
    def _shared_folder(self) -> str:
        ends = self._store.run("SELECT (SELECT min(source) FROM sources), (SELECT max(source) FROM sources)")[
            0
        ]
        shared = os.path.commonprefix([name or "" for name in ends])  # noqa: RUF071
        return shared[: shared.rfind(os.sep) + 1]

    @cached_property
    def _learned(self) -> Any:
        return self._store.learned

    @cached_property
    def _cuts(self) -> list[str]:
        return sorted(path.name for path in (self._store.folder / EVIDENCE).glob("*"))


def _why_no_clip(known: StoredEvent, live: bool) -> str:
    if known.open:
        return "The clip will be here when the event ends."
    if known.interrupted:
        return "oddwatch was stopped during this event, so its end is not known and it has no clip."
    if known.late:
        return "This was found in the warm-up footage, which is not recorded."
    return (
        "This event has no clip." if live else "No clip: run oddwatch report, with a higher cap if need be."
    )


def _rounded(values: Sequence[float]) -> list[float]:
    return [value or 0 for value in np.round(values, 4).tolist()]
