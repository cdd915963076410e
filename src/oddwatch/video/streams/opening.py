"""Opens a camera's address: a network stream, a webcam or a file."""

import errno
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import av

from oddwatch.addresses import scheme_of
from oddwatch.errors import OddwatchError
from oddwatch.tls import TlsSettings
from oddwatch.video.opening import LENIENT, open_video
from oddwatch.video.streams.playlists import PlaylistFetcher

_SILENCE = 10.0  # seconds without a picture after which a connection is given up
_SEGMENTED_SILENCE = 45.0  # the same for HLS, whose pictures come a whole segment at a time
_TLS_PORTS = {"rtsps": 322, "https": 443, "rtmps": 443}

Opened = tuple[av.container.InputContainer, av.VideoStream]


def is_file(address: str) -> bool:
    return scheme_of(address) is None and not _is_webcam(address)


def _is_webcam(address: str) -> bool:
    return address.startswith(("/dev/video", "/dev/v4l/"))


class StreamOpener:
    def __init__(self, address: str, tls: TlsSettings | None = None) -> None:
        self.is_file = is_file(address)
        self.segmented = not self.is_file and urlsplit(address).path.lower().endswith((".m3u8", ".m3u"))
        """Whether it is HLS. Some addresses show that only when they are opened."""
        self._address, self._tls = address, tls or TlsSettings()
        self._unsure = scheme_of(address) == "https" and not self.segmented

    @property
    def patience(self) -> float:
        """Seconds for which the stream may give nothing."""
        return _SEGMENTED_SILENCE if self.segmented else _SILENCE

    def open(self) -> Opened:
        """The caller closes the container. An error's text may hold the address: see `logs.cause`."""
        if self.is_file:
            return open_video(Path(self._address))
        if self._unsure:
            self._look_for_playlist()
        container = self._connect()
        if container.format.name == "hls" and not self.segmented:
            container.close()
            self.segmented = True
            container = self._connect()
        if not container.streams.video or container.streams.video[0].codec_context is None:
            container.close()
            raise OddwatchError("it holds no video that can be decoded")
        return container, container.streams.video[0]

    def _look_for_playlist(self) -> None:
        """FFmpeg cannot be left to find this out, since it would go on to fetch the segments itself."""
        with suppress(OddwatchError):  # an answer all the same, perhaps to a login that only FFmpeg knows
            self.segmented = bool(PlaylistFetcher(self._tls, _SILENCE).locate(self._address))
        self._unsure = False

    def _connect(self) -> av.container.InputContainer:
        scheme = scheme_of(self._address)
        options = {"analyzeduration": "1000000", "fpsprobesize": "0"}  # start within a second
        # Whether FFmpeg verifies by default depends on its version. Plain HTTP may redirect to TLS.
        options |= {"tls_verify": str(int(self._tls.verify_tls)), "ca_file": self._tls.trusted}
        if scheme in {"rtsp", "rtsps"}:
            # TCP loses no packets and opens no ports. Without sound, a stalled picture is a silent stream.
            options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
        if self.segmented:
            options["live_start_index"] = "-1"  # the newest segment, where FFmpeg would go back three
        if self.segmented and scheme == "https":
            fetcher = PlaylistFetcher(self._tls, _SILENCE)
            options |= {"http_persistent": "0", "http_multiple": "0"}
            return self._open(
                fetcher.locate(self._address) or self._address, "hls", options, io_open=fetcher.open
            )
        try:
            return self._open(self._address, "v4l2" if _is_webcam(self._address) else None, options)
        except av.FFmpegError as error:
            # FFmpeg reports any failure of TLS as an input/output error.
            if scheme in _TLS_PORTS and error.errno == errno.EIO:
                address = urlsplit(self._address)
                self._tls.shake_hands(str(address.hostname), address.port or _TLS_PORTS[scheme], _SILENCE)
            raise

    def _open(
        self, url: str, kind: str | None, options: dict[str, str], **more: Any
    ) -> av.container.InputContainer:
        timeout = _SILENCE, self.patience
        return av.open(url, "r", kind, container_options=options, timeout=timeout, **LENIENT, **more)
