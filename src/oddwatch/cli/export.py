"""`oddwatch export`."""

from pathlib import Path
from typing import Annotated

import typer

from oddwatch.cli.find import Camera, Folder, From, To
from oddwatch.cli.status import Status
from oddwatch.cli.terminal import say


def export(
    folder: Folder,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="A new folder for the case.")],
    events: Annotated[
        list[int] | None, typer.Option("--event", metavar="ID", help="An event; give it once for each.")
    ] = None,
    important: Annotated[bool, typer.Option("--important", help="The events marked as important.")] = False,
    start: From = None,
    end: To = None,
    camera: Camera = None,
) -> None:
    """Hand over events, or a range of time: cuts, clips, stills, a summary and checksums.

    With nothing chosen, every event is exported.
    """
    import signal

    from oddwatch.app import case

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished case is removed
    missing = case.export(folder, out, events or (), important=important, start=start, end=end, camera=camera)
    for problem in missing:
        say(f"Missing: {problem}", "yellow")
    say(f"Open {out / case.SUMMARY}")
    raise typer.Exit(Status.PARTIAL if missing else Status.DONE)
