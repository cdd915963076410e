"""Decides who may make a request: the token, and what keeps other websites out."""

import hmac
import re

from fastapi import Request

from oddwatch.addresses import is_loopback

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LARGEST_BODY = 2**20
_HOST = re.compile(r"(?:\[([0-9a-fA-F:]+)\]|([\w.-]+))(?::\d+)?")


def session_cookie(token: str) -> tuple[str, str]:
    """A name and value that stand for the token. Cookies ignore ports, so each token has its own name."""
    name, value = (hmac.digest(token.encode(), use, "sha256").hex() for use in (b"name", b"session"))
    return f"oddwatch-{name[:4]}", value


def refusal(request: Request, token: str | None) -> tuple[int, str] | None:
    """The status and reason with which to refuse the request, if it must be."""
    headers = request.headers
    host = _HOST.fullmatch(headers.get("host", ""))
    # A website can point its own name at 127.0.0.1, but it cannot make the browser send our name.
    if token is None and not (host and is_loopback(host[1] or host[2])):
        return 403, "without a token, this page answers only as localhost"
    if _is_from_another_site(request):
        return 403, "requests from other websites are refused"
    if "transfer-encoding" in headers:
        return 411, "a request with a body must give its Content-Length"
    if int(headers.get("content-length", 0)) > _LARGEST_BODY:
        return 413, f"a request may be at most {_LARGEST_BODY} bytes"
    if token and not request.scope["path"].startswith("/assets/") and not _knows(request, token):
        return 401, "send the token as Authorization: Bearer TOKEN"
    return None


def _is_from_another_site(request: Request) -> bool:
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        following_a_link = request.scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        return site not in {"same-origin", "none"} and not following_a_link
    # Browsers leave that header out on plain HTTP to other machines.
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers.get("host")


def _knows(request: Request, token: str) -> bool:
    name, session = session_cookie(token)
    kind, _, bearer = request.headers.get("authorization", "").partition(" ")
    if kind.lower() == "bearer":
        return hmac.compare_digest(bearer.encode(), token.encode())
    return hmac.compare_digest(request.cookies.get(name, "").encode(), session.encode())
