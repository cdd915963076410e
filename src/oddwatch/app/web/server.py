"""Runs the web application on a thread beside the cameras."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from oddwatch.addresses import DEFAULT_PORT
from oddwatch.app.web.app import make_app
from oddwatch.errors import OddwatchError
from oddwatch.logs import log
from oddwatch.pipeline.watch.config import WebConfig
from oddwatch.pipeline.watch.service import WatchService


def listen(config: WebConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    if config.port is None:
        with suppress(OSError):
            return socket.create_server((config.host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((config.host, config.port or 0), family=family)
    except OSError as error:
        raise OddwatchError(f"cannot serve the page: {error.strerror}") from None


@contextmanager
def serving(station: WatchService, listener: socket.socket) -> Iterator[None]:
    # Without this, each small reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(
        uvicorn.Config(
            make_app(station), log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1
        )
    )
    host, port = listener.getsockname()[:2]
    thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
    thread.start()
    log.info("the page is at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(3)
