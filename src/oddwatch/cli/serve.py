"""`oddwatch serve`."""

from typing import Annotated

import typer

from oddwatch.cli.find import Folder


def serve(
    folder: Folder,
    host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where the page listens. All but loopback need ODDWATCH_TOKEN."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="[default: 8765, or any free one]")
    ] = None,
    url: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="The page's public address, behind a reverse proxy.")
    ] = None,
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in a browser.")] = True,
) -> None:
    """Open the page on which to review events, ask questions and export a case. Ctrl-C stops it."""
    import signal
    import time
    from contextlib import suppress

    from oddwatch.app.cameras import opened
    from oddwatch.app.web.server import listen, serving_site
    from oddwatch.app.web.site import Site
    from oddwatch.logs import start_logging
    from oddwatch.pipeline.watch.config import WebConfig
    from oddwatch.settings_file import load_settings

    start_logging()
    config = load_settings(WebConfig, None, {"host": host, "port": port, "url": url})
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        opened(folder) as cameras,
        listen(config) as listener,
        serving_site(Site(folder, cameras, config), listener) as address,
    ):
        if show:
            open_in_browser(address)
        while True:
            time.sleep(3600)


def open_in_browser(url: str) -> None:
    import os
    import sys
    import webbrowser

    # With no screen, Python would start a text browser, which takes over the terminal and shows no video.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)
