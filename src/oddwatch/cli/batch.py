"""`oddwatch batch`."""

from typing import Annotated

import typer

from oddwatch.cli import options
from oddwatch.cli.scan import chosen_settings
from oddwatch.cli.status import Status
from oddwatch.errors import OddwatchError
from oddwatch.words import counted, timecode


def batch(
    context: typer.Context,
    root: Annotated[
        str, typer.Argument(metavar="ROOT", help="A folder with the footage of several cameras.")
    ],
    out: options.Out = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the same paths.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, max=1024, metavar="N", help="Local processes. [default: one a core, as memory allows]"
        ),
    ] = None,
    config: options.Config = None,
    method: options.Method = None,
    online: options.Online = None,
    objects: options.Objects = None,
    quick: options.Quick = None,
    warmup: options.Warmup = None,
    freeze: options.Freeze = None,
    sensitivity: options.Sensitivity = None,
    threshold: options.Threshold = None,
    fps: options.Fps = None,
    timezone: options.Timezone = None,
    report: options.Report = None,
    evidence: options.Evidence = None,
    overwrite: options.Overwrite = None,
) -> None:
    """Scan an archive of many cameras, in parallel.

    Running it again scans only the footage that is new.
    """
    from oddwatch.cli.progress import ProgressBar
    from oddwatch.cli.terminal import say
    from oddwatch.pipeline.batch.archive import INDEX, scan_archive
    from oddwatch.pipeline.scan.api import as_paths

    if scheduler and workers:
        raise OddwatchError("--workers sizes the local cluster, so it does not go with --scheduler")
    settings = chosen_settings(context.params, config)
    assert settings.out
    with ProgressBar() as progress:
        outcomes = scan_archive(as_paths([root])[0], settings.out, settings, progress, scheduler, workers)
    for outcome in outcomes:
        found = f"{counted(outcome.events, 'event')} in {timecode(round(outcome.seconds))} of footage"
        say(f"{outcome.camera}: {found if outcome.scanned else 'failed'}")
        for problem in outcome.problems:
            say(f"  {problem}", "yellow")
        for note in outcome.notes:
            say(f"  {note}")
    say(f"Open {settings.out / INDEX}")
    if not any(outcome.scanned for outcome in outcomes):
        raise typer.Exit(Status.FAILED)
    raise typer.Exit(Status.DONE if all(outcome.complete for outcome in outcomes) else Status.PARTIAL)
