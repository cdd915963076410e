"""What the report's scripts are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np

from oddwatch.app.review.drawing import caption_height
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.ledger import Edition
from oddwatch.app.review.names import DIGEST, EVIDENCE, Names
from oddwatch.app.review.pictures import PictureList
from oddwatch.app.review.reel import LONGEST_CLIP
from oddwatch.app.review.stills import Still
from oddwatch.app.review.timeline import offsets
from oddwatch.events.results import Event, Part
from oddwatch.runs import Run, RunSource

Json = dict[str, Any]

_MOST_SIGHTINGS = 12  # enough for the box over an original; a clip has the whole track drawn in


@dataclass
class PageData:
    run: Run
    footage: Footage
    edition: Edition
    names: Names
    pictures: PictureList
    view: Still | None

    def __post_init__(self) -> None:
        self._cuts = self.edition.listing(EVIDENCE)

    def build(self, weaker: list[Event], curve: Json, margin: float) -> Json:
        run = self.run
        return {
            "threshold": run.threshold,
            "lowest": run.scale and min(run.scale.threshold(10), run.threshold or 0),
            "size": self.pictures.size,
            "caption": caption_height(self.pictures.size[0]),
            "margin": margin,
            "zone": next((s.start_time.tzname() or "" for s in run.sources if s.start_time), ""),
            "view": self._picture(self.view),
            "digest": self._file(DIGEST),
            "zones": [zone.model_dump() for zone in run.settings.zones],
            "sources": self._sources(),
            "unread": [[w.source, w.start, w.end] for w in run.warnings if w.kind == "unread" and w.source],
            "curve": curve,
            "events": [self._event(e, False) for e in run.events] + [self._event(e, True) for e in weaker],
            "learned": self._learned(),
        }

    def _sources(self) -> list[Json]:
        return [
            {
                "source": source.source,
                "label": self.names.labels[source.source],
                "offset": offset,
                "duration": source.duration,
                # The camera's own wall clock, which must not shift with the reader's time zone.
                "clock": source.start_time and source.start_time.replace(tzinfo=UTC).timestamp(),
                "original": self._original(source),
            }
            for source, offset in zip(self.run.sources, offsets(self.run), strict=False)
        ]

    def _original(self, source: RunSource) -> str | None:
        path = Path(source.path)
        return path.absolute().as_uri() if self.footage.readable(source.source) and path.is_file() else None

    def _event(self, event: Event, weaker: bool) -> Json:
        """As in events.json, with only the digits and sightings that can be seen, and with its media."""
        usual = self.pictures.usual(event)
        media = {
            "clip": event.clip,
            "thumbnail": self._file(self.names.thumbnail(event)),
            "usual": self._picture(usual or self.view),
            "note": self._note(event, weaker),
            "evidence": event.clip
            and [cut for cut in self._cuts if cut.startswith(self.names.evidence(event))],
        }
        evidence = event.evidence
        return vars(event) | {
            "weaker": weaker,
            "media": {key: value for key, value in media.items() if value},
            "parts": [_thinned(part, event.peak_time) for part in event.parts],
            "evidence": {
                "measures": [vars(measure) for measure in evidence.measures],
                "code": _rounded(evidence.code),
                "usual_code": _rounded(evidence.usual_code),
                "usual_velocity": _rounded(evidence.usual_velocity),
            },
        }

    def _note(self, event: Event, weaker: bool) -> str | None:
        if event.clip:
            too_long = sum(part.end - part.start for part in event.parts) > LONGEST_CLIP
            return (
                f"The clip shows the {LONGEST_CLIP:.0f} s round the strangest moment." if too_long else None
            )
        if problem := self.footage.problems.get(event.source):
            return f"No clip, because the footage cannot be read: {problem}"
        return (
            "No clip: it is below the threshold." if weaker else "No clip: stronger events used up the cap."
        )

    def _learned(self) -> Json | None:
        learned = self.run.learned
        if not (learned and learned.activity):
            return None
        atoms = [
            {
                "number": atom + 1,
                "use": learned.atom_use[atom],
                "wanted": len(strips),
                "strips": list(filter(None, map(self._picture, strips))),
            }
            for atom, strips in self.pictures.atoms().items()
        ]
        return {"activity": learned.activity, "velocity": learned.velocity, "atoms": atoms}

    def _picture(self, still: Still | None) -> str | None:
        return self._file(still.name) if still else None

    def _file(self, name: str) -> str | None:
        return name if self.edition.find(name) else None


def _thinned(part: Part, peak_time: float) -> Json:
    every, last = len(part.track) // _MOST_SIGHTINGS + 1, len(part.track) - 1
    track = [
        {"time": round(s.time, 2), "box": s.box}
        | ({"time": s.time, "velocity": s.velocity} if s.time == peak_time else {})
        for index, s in enumerate(part.track)
        if index % every == 0 or index == last or s.time == peak_time
    ]
    return {"source": part.source, "size": part.size, "start": part.start, "end": part.end, "track": track}


def _rounded(values: Sequence[float]) -> list[float]:
    return [value or 0 for value in np.round(values, 4).tolist()]
