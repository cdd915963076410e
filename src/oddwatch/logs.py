"""Messages on standard error that cannot hold a password.

FFmpeg, Apprise and the HTTP libraries put whole URLs in their errors and logs. Blanking known passwords
would miss other spellings of them, so no text from those libraries is shown at all.
"""

import logging
import sys
import threading
import traceback

from oddwatch.errors import OddwatchError

log = logging.getLogger("oddwatch")


def cause(error: BaseException) -> str:
    """What went wrong, in words that hold no part of an address."""
    if isinstance(error, OddwatchError):
        return str(error)
    beneath: BaseException | None = error
    while beneath:
        if reason := getattr(beneath, "strerror", None) or getattr(beneath, "sqlite_errorname", None):
            return str(reason)
        beneath = beneath.__cause__ or beneath.__context__
    return type(error).__name__


def log_fault(doing: str, error: BaseException) -> None:
    """Report an unexpected error, with where it arose but not its text."""
    frames = (
        ""
        if isinstance(error, OddwatchError | OSError)
        else "".join(traceback.format_tb(error.__traceback__))
    )
    log.error("%s failed: %s\n%s" if frames else "%s failed: %s%s", doing, cause(error), frames.rstrip())


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter(log.name))
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    sys.excepthook = lambda _kind, error, _frames: log_fault("oddwatch", error)
    threading.excepthook = lambda failure: log_fault("a thread", failure.exc_value or Exception())
