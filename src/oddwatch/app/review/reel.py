"""The run's clips, strongest first and within the caps, and the digest that joins them."""

from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate

from oddwatch.app.review.clips import write_clip
from oddwatch.app.review.drawing import Size
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.ledger import Edition
from oddwatch.app.review.names import DIGEST, Names, position, wall_clock
from oddwatch.app.review.pictures import peak_part
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.app.review.stills import Stills
from oddwatch.events.results import Event, Part
from oddwatch.video.writing import join_clips

LONGEST_CLIP = 60.0  # seconds of an event, not counting the margins

Stretch = tuple[Part, float, float]


def stretches(event: Event, margin: float, longest: float = float("inf")) -> list[Stretch]:
    """The footage that shows an event: all of it or, if it is too long, what lies round its peak."""
    lengths = [part.end - part.start for part in event.parts]
    peak = sum(lengths[: event.parts.index(peak_part(event))]) + event.peak_time - peak_part(event).start
    skip = max(min(peak - longest / 2, sum(lengths) - longest), 0)
    found: list[Stretch] = []
    for part, length in zip(event.parts, lengths, strict=True):
        if -longest <= skip <= length:
            start = max(part.start + max(skip, 0) - margin, 0)
            if found and found[-1][0].source == part.source:
                start = max(start, found[-1][2])
            found.append((part, start, part.start + min(skip + longest, length) + margin + 0.001))
        skip -= length
    return found


@dataclass
class Reel:
    footage: Footage
    stills: Stills
    edition: Edition
    names: Names
    size: Size
    options: ReviewSettings

    def write_clips(self, strongest_first: list[Event]) -> None:
        room = self.options.max_clip_megabytes * 1e6
        sizes = self.footage.spend(room, self._write_clip, strongest_first)
        fitting = bisect(list(accumulate(sizes)), room)
        for event in strongest_first[fitting:]:
            self.edition.draft(self.names.clip(event)).unlink(missing_ok=True)

    def write_digest(self, in_order: list[Event]) -> None:
        clips = [path for event in in_order if (path := self.edition.find(self.names.clip(event)))]
        if clips:
            join_clips(self.edition.draft(DIGEST), clips)

    def _write_clip(self, event: Event) -> int:
        """Returns its size in bytes."""
        name, shown = self.names.clip(event), stretches(event, self.options.margin, LONGEST_CLIP)
        whole = all(self.footage.readable(part.source) for part, _, _ in shown)
        if whole or not self.edition.find(name):  # an earlier clip is better than one with parts missing
            frames = ((part, self.stills.frames(part.source, start, end)) for part, start, end in shown)
            if not write_clip(self.edition.draft(name), frames, self.size, self._caption):
                self.footage.problems.setdefault(
                    event.source, "some of the frames that were scanned are gone"
                )
        return path.stat().st_size if (path := self.edition.find(name)) else 0

    def _caption(self, part: Part, time: float) -> tuple[str, str]:
        time_of_day = self.footage.sources[part.source].time_of_day(time)
        return self.names.labels[part.source], wall_clock(time_of_day) or position(time)
