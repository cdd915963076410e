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
    from oddwatch.app.review.report import write_index, write_report
    from oddwatch.cli.summary import summarise
    from oddwatch.runs import Run, locked
    from oddwatch.runs.judging import refresh
    from oddwatch.runs.linking import check_threshold
    from oddwatch.settings_file import load_settings
    from oddwatch.store.folders import BATCH_MARKER, open_run_store

    caps = {"max_clips": max_clips, "max_clip_megabytes": max_clip_megabytes}
    chosen = load_settings(ReviewSettings, None, {"margin": margin, "evidence": evidence} | caps)
    level = {"sensitivity": sensitivity, "threshold": threshold}
    with open_run_store(folder) as store, locked(folder):
        if given := {name: value for name, value in level.items() if value is not None}:
            check_threshold(store, store.choices.settings(**given).threshold, store.scale)
            store.choices.choose(None, **given)
        notes = refresh(store, rescore=True)
        notes += write_report(Run.of(store), chosen, later=True)
        run = Run.of(store)
    if (folder.resolve().parent / BATCH_MARKER).exists():
        write_index(folder.resolve().parent)
    for note in notes:
        say(f"Note: {note}", "yellow")
    if not run.finished:
        say("Warning: the scan has not finished. Run it again to analyse the rest.", "yellow")
    summarise(run, reported=True)
