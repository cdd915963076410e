"""Each event cut from the original file, untouched and with its sound."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path

from oddwatch.app.review.footage import Footage
from oddwatch.app.review.ledger import Edition
from oddwatch.app.review.names import Names
from oddwatch.app.review.reel import stretches
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event
from oddwatch.video.cutting import Cutter


def write_evidence(
    events: list[Event], footage: Footage, edition: Edition, names: Names, margin: float
) -> list[str]:
    """Draft one file for each part of each event, and return notes on those that could not be cut."""
    cuts: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for event in events:
        for number, (part, start, end) in enumerate(stretches(event, margin), 1):
            ending = f"-part{number}" if len(event.parts) > 1 else ""
            cuts[part.source].append((start, end, names.evidence(event) + ending))
    notes = []
    for source in filter(footage.readable, cuts):
        try:
            with closing(Cutter(Path(footage.sources[source].path), footage.fps)) as cutter:
                for start, end, name in cuts[source]:
                    cutter.cut(start, end, edition.draft(name))
        except OddwatchError as error:
            notes.append(f"evidence is missing: {error}")
    return notes
