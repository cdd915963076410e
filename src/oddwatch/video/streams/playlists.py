"""Fetches the playlists and segments of HLS over HTTPS.

FFmpeg applies TLS options to the first request only. It would fetch segments unverified, or not at all.
"""

import io

import requests

from oddwatch.errors import OddwatchError
from oddwatch.tls import TlsSettings

_LARGEST = 256 * 2**20  # bytes in one segment
_MARK = b"#EXTM3U"


class PlaylistFetcher:
    def __init__(self, tls: TlsSettings, timeout: float) -> None:
        self._session, self._timeout = requests.Session(), timeout
        self._verify = tls.verify_tls and tls.trusted

    def locate(self, url: str) -> str | None:
        """The address after any redirects, if it is a playlist's. Names in a playlist start from there."""
        with self._get(url) as reply:
            return reply.url if _MARK in next(reply.iter_content(16), b"") else None

    def open(self, url: str, _flags: int, options: dict[str, str]) -> io.BytesIO:
        """For PyAV's `io_open`."""
        if url.startswith("crypto"):
            raise OddwatchError("its HLS segments are encrypted, which cannot be read over https")
        ranged = options.get("end_offset")
        body = io.BytesIO()
        with self._get(url, ranged and f"bytes={options.get('offset', 0)}-{int(ranged) - 1}") as reply:
            for piece in reply.iter_content(2**16):
                if body.write(piece) and body.tell() > _LARGEST:
                    raise OddwatchError(f"one of its segments is over {_LARGEST // 2**20} MiB")
        body.seek(0)
        return body

    def _get(self, url: str, byte_range: str | None = None) -> requests.Response:
        headers = {"Range": byte_range} if byte_range else {}
        reply = self._session.get(
            url, headers=headers, timeout=self._timeout, stream=True, verify=self._verify
        )
        if not reply.ok:
            reply.close()
            raise OddwatchError(f"the server answered {reply.status_code}")
        return reply
