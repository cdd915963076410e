"""Each event cut from the original file, untouched and with its sound."""

from collections import defaultdict
from contextlib import closing

from oddwatch.app.review.clips import stretches
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.names import EVIDENCE, span_name
from oddwatch.app.review.output import StagedOutput
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Event


def write_evidence(events: list[Event], footage: Footage, output: StagedOutput, margin: float) -> list[str]:
    """Draft one file for each part of each event, and return notes on those that could not be cut.

    A cut's name holds its times, so one that is there is never replaced.
    """
    present = {path.stem for path in (output.folder / EVIDENCE).glob("*")}
    cuts: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for event in events:
        for number, (part, start, end) in enumerate(stretches(event.parts, margin), 1):
            stem = f"event-{event.id}{f'-part{number}' * (len(event.parts) > 1)}-{span_name(start, end)}"
            if stem not in present:
                cuts[part.source].append((start, end, stem))
    notes = []
    for source, wanted in cuts.items():
        try:
            with closing(footage.cutter(source)) as cutter:
                for start, end, stem in wanted:
                    cutter.cut(start, end, output.draft(f"{EVIDENCE}/{stem}"))
        except OddwatchError as error:
            notes.append(f"evidence is missing: {error}")
    return notes
