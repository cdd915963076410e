"""`oddwatch scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddwatch.cli import options
from oddwatch.cli.status import Status
from oddwatch.errors import OddwatchError

if TYPE_CHECKING:
    from oddwatch.pipeline.scan.settings import ScanSettings
    from oddwatch.runs import Run


def scan(
    context: typer.Context,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT", help="Files or folders from one camera.")],
    out: options.Out = None,
    config: options.Config = None,
    method: options.Method = None,
    online: options.Online = None,
    objects: options.Objects = None,
    quick: options.Quick = None,
    warmup: options.Warmup = None,
    freeze: options.Freeze = None,
    sensitivity: options.Sensitivity = None,
    threshold: options.Threshold = None,
    mask: options.Mask = None,
    fps: options.Fps = None,
    timezone: options.Timezone = None,
    start_time: Annotated[
        str | None, typer.Option(metavar="TIME", help="Time of day of the first frame: '2024-05-01 18:30'.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from what a saved model knows.")
    ] = None,
    save_model: Annotated[Path | None, typer.Option(metavar="FILE", help="Save what was learned.")] = None,
    report: options.Report = None,
    evidence: options.Evidence = None,
    overwrite: options.Overwrite = None,
) -> None:
    """Find the unusual moments in video files.

    If a scan is interrupted, the same command goes on from where it stopped.
    """
    from oddwatch.pipeline.scan.api import as_paths

    run = scan_and_summarise(as_paths(inputs), chosen_settings(context.params, config))
    raise typer.Exit(Status.DONE if run.complete else Status.PARTIAL)


def chosen_settings(given: dict[str, Any], config: Path | None) -> "ScanSettings":
    """The settings from the file and from the options that bear a setting's name."""
    from oddwatch.pipeline.scan.settings import ScanSettings
    from oddwatch.settings_file import load_settings

    named = {name: given.get(name) for name in ScanSettings.model_fields}
    settings = load_settings(ScanSettings, config, named | {"review": {"evidence": given["evidence"]}})
    if settings.out is None:
        raise OddwatchError("say where the results go, with --out DIR")
    return settings


def scan_and_summarise(inputs: list[Path], settings: "ScanSettings") -> "Run":
    from oddwatch.cli.progress import ProgressBar
    from oddwatch.cli.summary import summarise
    from oddwatch.pipeline.scan.driver import scan_into

    assert settings.out
    with ProgressBar() as progress:
        run = scan_into(inputs, settings.out, settings, progress)
    summarise(run, settings.report)
    return run
