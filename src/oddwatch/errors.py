"""The one error that users are meant to see."""

import re

# `Path` leaves an address one slash. A scheme has two letters or more, which a Windows drive has not.
# A password may hold spaces, so a login runs to the last @ on the line.
_ADDRESS = re.compile(
    r"(?<![a-z0-9+])(?P<scheme>[a-z][a-z0-9+]{1,15}:(?:/{1,2}+|\\))"
    r"(?P<rest>[^\s/:]*:[^\n]*@\S*|[^\s,]\S*)",
    re.IGNORECASE,
)
_WEB_HOST = re.compile(r"[\w.-]+(?::\d{1,5})?(?:/|$)")
_EXAMPLE = "user:password@host"


class OddwatchError(Exception):
    """Bad input or a refused request. The message is one line that names the thing and the cause.

    Addresses in the message are redacted, so that no caller has to remember to.
    """

    def __init__(self, message: str = "") -> None:
        super().__init__(redact(message))


def redact(text: str) -> str:
    """`text` with each address cut down to its scheme, or to its host if it is a web address with no login.

    Cameras and alert services keep secrets in the path and the query as well as in the login.
    """
    return _ADDRESS.sub(_redacted, text)


def _redacted(match: re.Match[str]) -> str:
    scheme, rest = match["scheme"], match["rest"].rstrip(":;,.)'\"")
    if not rest or (rest.startswith(_EXAMPLE) and rest.count("@") == 1):
        return match[0]
    host = _WEB_HOST.match(rest) if scheme.lower().startswith("http") and "@" not in rest else None
    shown = host[0] if host else ""
    return scheme + shown + ("" if shown == rest else "***") + match["rest"][len(rest) :]
