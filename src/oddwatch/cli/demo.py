"""`oddwatch demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from oddwatch.cli.find import print_matches
from oddwatch.cli.scan import scan_and_summarise
from oddwatch.cli.serve import open_in_browser
from oddwatch.cli.terminal import say

_MARK = ".oddwatch-demo"


def demo(
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="The folder for the video and its results.")
    ] = Path("oddwatch-demo"),
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the report in a browser.")] = True,
) -> None:
    """Draw a small scene with a few odd events, scan it, ask it a question and open the report."""
    from oddwatch.app.search import find
    from oddwatch.atomic import writing
    from oddwatch.demo import scene
    from oddwatch.pipeline.scan.folder import check_free
    from oddwatch.pipeline.scan.settings import ScanSettings
    from oddwatch.runs import locked
    from oddwatch.runs.folder import REPORT

    check_free(out, _MARK)
    video = out / "garden-path.mp4"
    say(
        f"Drawing {video}. People walk along a path, but "
        + ", ".join(f"one {odd}" for odd in scene.ODD)
        + "."
    )
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        (out / _MARK).touch()
    with locked(out):
        with writing(video):
            scene.film(video)
        run = scan_and_summarise([video], ScanSettings(out=out / "run", warmup=scene.WARMUP, overwrite=True))
    say("When did that bag appear? Ask the footage:", "bold")
    say(f"oddwatch find {shlex.quote(str(run.folder))} --area {','.join(map(str, scene.BAG_AREA))} --changed")
    print_matches(find(run.folder, area=scene.BAG_AREA, changed=True))
    if show:
        open_in_browser((run.folder / REPORT).resolve().as_uri())
