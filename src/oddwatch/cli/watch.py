"""`oddwatch watch` and `oddwatch test-alert`."""

import os
import signal
from pathlib import Path
from typing import Annotated, Any

import typer

from oddwatch.cli import options
from oddwatch.cli.status import Status
from oddwatch.cli.terminal import say
from oddwatch.errors import OddwatchError


def watch(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="URL",
            help="A camera (rtsp://..., http://..., /dev/video0), a cameras.toml, or a video file"
            " or a folder of recordings to play as a camera.",
        ),
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for events, clips and models.")
    ],
    warmup: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="How long a new camera learns. [default: 300]")
    ] = None,
    sensitivity: options.Sensitivity = None,
    mask: options.Mask = None,
    freeze: options.Freeze = None,
    objects: options.Objects = None,
    timezone: options.Timezone = None,
    learn_from: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Old recordings of this camera, to learn from if it is new."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where the page listens. All but loopback need ODDWATCH_TOKEN."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="NUMBER", help="The page's port. [default: 8765, or any free one]"),
    ] = None,
) -> None:
    """Watch live cameras, print each event as JSON, send alerts and serve a page."""
    if len(sources) > 1:  # Typer's own message would repeat the others, with their passwords
        raise OddwatchError("give one address, in quotes; for several cameras, give a cameras.toml")
    signals: list[int] = []

    def stop(number: int, _: Any) -> None:
        signals.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait for clips

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)

    from oddwatch import logs
    from oddwatch.pipeline.watch import watching

    logs.start_logging()
    every_camera: dict[str, Any] = {
        "warmup": warmup,
        "sensitivity": sensitivity,
        "mask": mask,
        "freeze": freeze,
    }
    every_camera |= {"objects": objects, "learn_from": learn_from, "timezone": timezone}
    config = watching.load_config(sources[0], every_camera, {"host": host, "port": port})
    if learn_from and len(config.cameras) > 1:
        raise OddwatchError("--learn-from is for one camera; set learn_from for each in cameras.toml")
    whole = watching.watch(config, out, should_stop=lambda: bool(signals))
    # A reader may be stuck in FFmpeg on a frozen camera, and Python cannot safely shut down round it.
    os._exit(Status.DONE if whole else Status.PARTIAL)


def test_alert(
    cameras: Annotated[Path, typer.Argument(metavar="CAMERAS.TOML", help="The file that watch is given.")],
) -> None:
    """Send a test alert to every target in a cameras.toml."""
    from oddwatch import logs
    from oddwatch.alerts.trial import send_test
    from oddwatch.pipeline.watch.config import WatchConfig
    from oddwatch.settings_file import load_settings

    logs.start_logging()
    if cameras.suffix.lower() != ".toml":  # it is not repeated, since it may be an address with a password
        raise OddwatchError("test-alert takes a cameras.toml that has an [alerts] table")
    config = load_settings(WatchConfig, cameras)
    name, camera = next(iter(config.cameras.items()))
    results = dict(send_test(config.alerts, name, camera.timezone))
    if not results:
        raise OddwatchError(f"{cameras}: no mqtt, webhook, apprise or target is set under [alerts]")
    for target, problem in results.items():
        say(f"{target}: failed: {problem}" if problem else f"{target}: sent")
    if any(results.values()):
        raise typer.Exit(Status.FAILED)
