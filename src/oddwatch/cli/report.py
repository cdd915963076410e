"""`oddwatch report`."""

from pathlib import Path
from typing import Annotated

import typer

from oddwatch.cli import options
from oddwatch.cli.terminal import say


def report(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="The folder that a scan wrote.")],
    sensitivity: Annotated[
        float | None, typer.Option(metavar="0-10", help="Higher finds more events. [default: unchanged]")
    ] = None,
    threshold: options.Threshold = None,
    margin: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Shown before and after each event. [default: 2]")
    ] = None,
    max_clips: Annotated[
        int | None, typer.Option(metavar="N", help="How many events get a clip. [default: 200]")
    ] = None,
    max_clip_megabytes: Annotated[
        float | None, typer.Option(metavar="MB", help="Room for all the clips. [default: 1000]")
    ] = None,
    evidence: options.Evidence = None,
) -> None:
    """Rebuild a scan's events, clips and page, without analysing again."""
    from oddwatch.app.review import ReviewSettings
    from oddwatch.app.review.report import write_report
    from oddwatch.cli.summary import summarise
    from oddwatch.runs import Run, locked
    from oddwatch.settings import Settings
    from oddwatch.settings_file import load_settings

    load_settings(
        Settings, None, {"sensitivity": sensitivity, "threshold": threshold}
    )  # refuses the impossible
    caps = {"max_clips": max_clips, "max_clip_megabytes": max_clip_megabytes}
    chosen = load_settings(ReviewSettings, None, {"margin": margin, "evidence": evidence} | caps)
    Run.open(folder)  # so that no lock is left in a folder that is not a scan's
    with locked(folder):
        run = Run.open(folder)
        if sensitivity is not None or threshold is not None:
            run = run.retuned(sensitivity, threshold)
        notes = write_report(run, chosen, later=True)
    for note in notes:
        say(f"Note: {note}", "yellow")
    if not run.finished:
        say("Warning: the scan has not finished. Run it again to analyse the rest.", "yellow")
    summarise(run, reported=True)
