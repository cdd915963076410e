"""Options that several commands share. None means not given, so that a settings file can decide."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path | None, Option("--out", "-o", metavar="DIR", help="The folder for the results.")]
Config = Annotated[
    Path | None,
    Option("--config", "-c", metavar="FILE", help="A TOML file of settings. Options override it."),
]
Method = Annotated[str | None, Option(metavar="default|paper", help="`paper` follows the paper.")]
Warmup = Annotated[
    float | None,
    Option(metavar="SECONDS", help="What --online learns from first. [default: a fifth, at most 5 minutes]"),
]
Freeze = Annotated[bool | None, Option("--freeze/--no-freeze", help="Learn only in the warm-up.")]
Online = Annotated[
    bool | None, Option("--online", help="Judge each moment only by what came before it, as `watch` does.")
]
Objects = Annotated[
    bool | None, Option("--objects", help="Say what subjects are. The first use downloads a detector.")
]
Quick = Annotated[
    bool | None, Option("--quick", help="Skip idle footage. A visit between two key frames can be missed.")
]
Sensitivity = Annotated[float | None, Option(metavar="0-10", help="Higher finds more events. [default: 5]")]
Threshold = Annotated[
    float | None, Option(metavar="SCORE", help="The score that raises an event, in place of --sensitivity.")
]
Mask = Annotated[Path | None, Option(metavar="IMAGE", help="White is watched and black is ignored.")]
Fps = Annotated[
    float | None, Option(metavar="RATE", help="Frames a second, in place of the footage's times.")
]
Timezone = Annotated[
    str | None,
    Option(
        metavar="ZONE", help="Of the camera's clock: Europe/Berlin. [default: as before, or this machine's]"
    ),
]
Report = Annotated[
    bool | None, Option("--report/--no-report", help="Write the page, pictures and clips. [default: yes]")
]
Evidence = Annotated[
    bool | None, Option("--evidence", help="Also cut each event from the original, untouched and with sound.")
]
Overwrite = Annotated[
    bool | None, Option("--overwrite", help="Read all the footage again, in place of the run in DIR.")
]
