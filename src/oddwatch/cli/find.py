"""`oddwatch find`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oddwatch.cli.status import Status
from oddwatch.cli.terminal import printable, say
from oddwatch.words import counted, timecode

if TYPE_CHECKING:
    from oddwatch.app.search import Match

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a scan, a batch or a watch.")]
Camera = Annotated[str | None, typer.Option(metavar="NAME", help="Only this camera.")]
From = Annotated[str | None, typer.Option("--from", metavar="TIME", help="In ISO 8601: 2026-09-11T03:00.")]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="A date alone takes in that whole day.")]


def find(
    folder: Folder,
    area: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Who passed through this box, in fractions of the picture."),
    ] = None,
    changed: Annotated[bool, typer.Option("--changed", help="When the area changed for good.")] = False,
    like: Annotated[
        str | None, typer.Option(metavar="ID", help="What is most like this event, or this visit (v12).")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="Such as person, cat or vehicle.")] = None,
    start: From = None,
    end: To = None,
    camera: Camera = None,
    reason: Annotated[
        str | None, typer.Option(metavar="WORDS", help="An event's cue, or words of its reason.")
    ] = None,
    zone: Annotated[str | None, typer.Option(metavar="NAME", help="Who entered this zone.")] = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="At most this many. [default: all; 24 with --like]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Ask the footage a question, without scanning it again. Every visit counts, odd or not."""
    import json
    import warnings

    from oddwatch.app import search

    filters = {"label": label, "start": start, "end": end, "camera": camera, "reason": reason, "zone": zone}
    with warnings.catch_warnings(record=True, action="always", category=search.IncompleteAnswer) as caught:
        matches = search.find(folder, area=area, changed=changed, like=like, limit=limit, **filters)
    notes = [str(each.message) for each in caught or () if each.category is search.IncompleteAnswer]
    if as_json:
        print(json.dumps({"matches": [match.to_json() for match in matches], "notes": notes}))
    else:
        print_matches(matches, whole=not notes)
    for note in notes:
        say(f"Warning: {note}", "yellow")
    if label and not matches:
        say("Subjects have labels only where the footage was scanned or watched with --objects.")
    if notes and not matches:
        raise typer.Exit(Status.PARTIAL)


def print_matches(matches: "list[Match]", whole: bool = True) -> None:
    from oddwatch.app.review.names import date_and_time

    several = len({match.camera for match in matches}) > 1
    columns = {
        "Id": [str(match.event or (f"v{match.visit}" if match.visit else "")) for match in matches],
        "Camera": [match.camera if several else "" for match in matches],
        "Time of day": [date_and_time(match.time_of_day) for match in matches],
        "File": [Path(match.source).name for match in matches],
        "Start": [timecode(match.start) for match in matches],
        "Length": [f"{match.end - match.start:.1f} s" for match in matches],
        "Label": [match.label or "" for match in matches],
        "What": [match.reason for match in matches],
    }
    # Padded by hand, since Rich takes a second for every few thousand rows and would wrap them.
    shown = [[title, *map(printable, cells)] for title, cells in columns.items() if any(cells)]
    widths = [max(map(len, column)) for column in shown]
    for row in zip(*shown, strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    none = "Nothing matches." if whole else "No match in what could be searched."
    say(f"{counted(len(matches), 'match', 'matches')}." if matches else none)
