"""Messages on standard error that cannot hold a password.

FFmpeg, Apprise and the HTTP libraries put whole URLs in their errors and logs. Blanking known passwords
would miss other spellings of them, so no text from those libraries is shown at all.
"""

import logging
import sqlite3
import ssl
import sys
import threading
import traceback

from oddwatch.errors import OddwatchError

log = logging.getLogger("oddwatch")

_OTHER_NAME = {62, 64}  # OpenSSL's codes for a host name or an IP address that the certificate lacks


def cause(error: BaseException) -> str:
    """What went wrong, in words that hold no part of an address."""
    if isinstance(error, OddwatchError):
        return str(error)
    beneath: BaseException | None = error
    while beneath:
        if isinstance(beneath, ssl.SSLError):
            return _tls_cause(beneath)
        if isinstance(beneath, sqlite3.Error):
            return str(beneath)
        if reason := getattr(beneath, "strerror", None):
            return str(reason)
        beneath = beneath.__cause__ or beneath.__context__
    return type(error).__name__


def _tls_cause(error: ssl.SSLError) -> str:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return f"TLS failed ({(error.reason or 'no reason given').lower().replace('_', ' ')})"
    if error.verify_code in _OTHER_NAME:  # OpenSSL's own words would quote the host
        return "its TLS certificate is for another name: use that in the address, or set verify_tls = false"
    return f"its TLS certificate is not trusted ({error.verify_message}): set ca_file, or verify_tls = false"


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
