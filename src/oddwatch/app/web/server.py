"""Runs the web application on a thread."""

import socket
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import TYPE_CHECKING

import uvicorn

from oddwatch.addresses import DEFAULT_PORT
from oddwatch.app.web.app import make_app
from oddwatch.app.web.site import Site
from oddwatch.errors import OddwatchError
from oddwatch.logs import log

if TYPE_CHECKING:
    from oddwatch.pipeline.watch.config import WebConfig
    from oddwatch.pipeline.watch.service import WatchService


def listen(config: "WebConfig") -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    if config.port is None:
        with suppress(OSError):
            return socket.create_server((config.host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((config.host, config.port or 0), family=family)
    except OSError as error:
        raise OddwatchError(f"cannot serve the page: {error.strerror}") from None


def serving(service: "WatchService", listener: socket.socket) -> AbstractContextManager[str]:
    """Serve the cameras of a watch."""
    return serving_site(Site(service.folder, service.stores, service.config.web, service), listener)


@contextmanager
def serving_site(site: Site, listener: socket.socket) -> Iterator[str]:
    """Gives the page's address."""
    # Without this, each small reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        make_app(site), log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    host, port = listener.getsockname()[:2]
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    thread.start()
    log.info("the page is at %s", url)
    with closing(site):
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(3)
