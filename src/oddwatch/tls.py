"""Which certificates are trusted, for cameras, brokers and webhooks alike."""

import socket
import ssl
from pathlib import Path
from typing import Self

import certifi
from pydantic import model_validator

from oddwatch.errors import OddwatchError
from oddwatch.settings import StrictModel


class TlsSettings(StrictModel):
    ca_file: Path | None = None
    """Certificates to trust in place of the system's, in PEM form: a private CA's, or the server's own."""
    verify_tls: bool = True

    @model_validator(mode="after")
    def _is_not_contradictory(self) -> Self:
        if self.ca_file and not self.verify_tls:
            raise ValueError("ca_file has no effect with verify_tls = false; remove one of them")
        return self

    @property
    def trusted(self) -> str:
        """The file of trusted certificates. FFmpeg does not find the system's by itself."""
        return str(self.ca_file or ssl.get_default_verify_paths().cafile or certifi.where())

    def context(self) -> ssl.SSLContext:
        """Raises OddwatchError if `ca_file` cannot be used."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if not self.verify_tls:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            return context
        try:
            context.load_verify_locations(self.trusted)
        except ssl.SSLError:
            raise OddwatchError(f"{self.trusted}: ca_file holds no certificate in PEM form") from None
        except OSError as error:
            raise OddwatchError(f"{self.trusted}: cannot read ca_file: {error.strerror}") from None
        return context

    def shake_hands(self, host: str, port: int, timeout: float) -> None:
        """Connect and hang up, to raise the error that a library has swallowed."""
        with socket.create_connection((host, port), timeout) as plain:
            self.context().wrap_socket(plain, server_hostname=host).close()
