"""Decides who may make a request: the token, and what keeps other websites out."""

import hmac
import re
from typing import TYPE_CHECKING

from fastapi import Request

from oddwatch.addresses import is_loopback

if TYPE_CHECKING:
    from oddwatch.pipeline.watch.config import WebConfig

_LARGEST_BODY = 2**20
_HOST = re.compile(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::\d+)?")
_MEDIA = re.compile(r"/api/(.*\.(jpg|mp4|zip)|original|files/.*)")


class Guard:
    def __init__(self, config: "WebConfig") -> None:
        self._token = config.token.get_secret_value() if config.token else None
        self._framed = bool(config.frame_origins)
        self._public_origin = "/".join((config.url or "").split("/")[:3])
        ancestors = " ".join(config.frame_origins) or "'none'"
        self.headers = {
            "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
            f"frame-ancestors {ancestors}; base-uri 'none'; form-action 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
        }

    @property
    def cookie(self) -> tuple[str, str]:
        """A name and value that stand for the token. Cookies ignore ports, so each token has its own name."""
        return f"oddwatch-{self._derived('name')[:4]}", self._derived("session")

    @property
    def media_key(self) -> str | None:
        """Opens pictures and video, and nothing else, in a frame that the browser denies the cookie."""
        return self._derived("media") if self._token and self._framed else None

    def refusal(self, request: Request) -> tuple[int, str] | None:
        """The status and reason with which to refuse the request, if it must be."""
        headers = request.headers
        host = _HOST.fullmatch(headers.get("host", ""))
        # A website can point its own name at 127.0.0.1, but it cannot make the browser send our name.
        if self._token is None and not (host and is_loopback(host[1] or host[2])):
            return 403, "without a token, this page answers only as localhost"
        if self._is_from_another_site(request):
            return 403, "requests from other websites are refused"
        if "transfer-encoding" in headers:
            return 411, "a request with a body must give its Content-Length"
        if int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return 413, f"a request may be at most {_LARGEST_BODY} bytes"
        if self._token and not request.scope["path"].startswith("/assets/") and not self._knows(request):
            return 401, "send the token as Authorization: Bearer TOKEN"
        return None

    def _derived(self, use: str) -> str:
        return hmac.digest((self._token or "").encode(), use.encode(), "sha256").hex()

    def _is_from_another_site(self, request: Request) -> bool:
        headers = request.headers
        if site := headers.get("sec-fetch-site"):
            # Which sites may frame the page is for the browser to hold to, by the policy in `headers`.
            ways_in = {"document", "iframe"} if self._framed else {"document"}
            opening = request.scope["path"] in ("", "/") and headers.get("sec-fetch-dest") in ways_in
            return site not in {"same-origin", "none"} and not opening
        # Browsers leave that header out on plain HTTP to other machines.
        origin = headers.get("origin")
        return bool(
            origin and origin != self._public_origin and origin.partition("://")[2] != headers.get("host")
        )

    def _knows(self, request: Request) -> bool:
        kind, _, bearer = request.headers.get("authorization", "").partition(" ")
        if kind.lower() == "bearer":
            return _same(bearer, self._token)
        wants_media = request.method == "GET" and _MEDIA.fullmatch(request.scope["path"])
        if wants_media and _same(request.query_params.get("key", ""), self.media_key):
            return True
        return _same(request.cookies.get(self.cookie[0], ""), self.cookie[1])


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(), secret.encode())
