"""`oddwatch serve` in the test's own process."""

from contextlib import contextmanager

from typer.testing import CliRunner

from oddwatch.app.cameras import opened
from oddwatch.app.web.server import listen, serving_site
from oddwatch.app.web.site import Site
from oddwatch.cli import app
from oddwatch.pipeline.watch.config import WebConfig


@contextmanager
def served(folder, **web):
    """Gives the page's address."""
    config = WebConfig(**{"port": 0, "token": None} | web)
    with (
        opened(folder) as cameras,
        listen(config) as socket,
        serving_site(Site(folder, cameras, config), socket) as url,
    ):
        yield url


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
