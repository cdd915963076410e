"""Addresses as people type them: with `${NAME}` from the environment and unescaped passwords.

Any part of an address can be a secret (some cameras take the password in the path), so none is ever shown.
"""

import ipaddress
import os
import re
from collections.abc import Callable
from urllib.parse import quote, urlsplit

from pydantic import AfterValidator, SecretStr

DEFAULT_PORT = 8765
"""Of the page."""

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN_START = re.compile(r"[^/?#:]*[:@]")
_NAME = r"(?:[\w.-]|\$\{\w+\})+"
_NUMERIC = r"(?:\d+\.\d+\.\d+\.\d+|\[[0-9a-fA-F:.]+\]|localhost)"
_PORT = r":(?:\d{1,5}|\$\{\w+\})"
_NO_LOGIN = re.compile(rf"{_NUMERIC}{_PORT}[/?]|{_NAME}{_PORT}/[^@?]*\?[^@]*=")
_SURE_HOST = re.compile(rf"@(?={_NUMERIC}(?:{_PORT})?(?:[/?]|$)|{_NAME}{_PORT}/)")
_LIKELY_HOST = re.compile(rf"@(?={_NAME}(?:{_PORT})?(?:/[^@?]*)?(?:\?[^@]*|\?[^@]*=.*)?$)")
_LONGEST = 4096


def expand(text: str) -> str:
    """Put each variable's value in place of its `${NAME}`."""
    return _VARIABLE.sub(_value, text)


def expand_url(url: str) -> str:
    """As `expand`, but escape the values that stand in the login or the query, so they may hold anything."""
    if len(url) > _LONGEST:
        raise ValueError(f"an address may have at most {_LONGEST} characters")

    def value(match: re.Match[str]) -> str:
        before, after = url[: match.start()], url[match.end() :]
        escaped = "?" in before or ("://" in before and re.match(r"[^/]*@", after))
        return quote(_value(match), safe="") if escaped else _value(match)

    return _VARIABLE.sub(value, url)


def escape_login(url: str) -> str:
    """A proper URL from one whose password may hold `@ # / :` as they are."""
    scheme, _, rest = url.partition("://")
    if len(url) > _LONGEST or not _LOGIN_START.match(rest) or _NO_LOGIN.match(rest):
        return url
    end = _SURE_HOST.search(rest) or _LIKELY_HOST.search(rest)
    if end is None:
        return url
    login = ":".join(_escape(part) for part in rest[: end.start()].split(":", 1))
    return f"{scheme}://{login}{rest[end.start() :]}"


def resolve(address: str) -> str:
    """The URL or path to open."""
    address = address.strip()
    if _VARIABLE.fullmatch(address):
        address = expand(address).strip()
    return expand_url(escape_login(address))


def scheme_of(address: str) -> str | None:
    """None for a path."""
    match = re.match(r"([a-zA-Z][a-zA-Z0-9+]*)://", address)
    return match[1].lower() if match else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def checked_url(address: str, schemes: tuple[str, ...]) -> str:
    """The URL to open. Raises ValueError unless it has a host and one of these schemes."""
    url = resolve(address)
    scheme = scheme_of(url)
    if scheme is None or scheme not in schemes:
        raise ValueError(f"the address must start with one of {', '.join(s + '://' for s in schemes)}")
    try:
        host, _ = urlsplit(url).hostname, urlsplit(url).port
    except ValueError:  # its text quotes the address
        host = None
    if not host:
        raise ValueError(f"the address must have the form {scheme}://user:password@host:port/path")
    return scheme + url[len(scheme) :]


def secret(change: Callable[[str], str]) -> AfterValidator:
    """A validator that passes a secret setting through `change`."""
    return AfterValidator(lambda value: SecretStr(change(value.get_secret_value())))


def _escape(text: str) -> str:
    """Escapes that are there already, and variables, are left as they are."""
    pieces = re.split(r"(\$\{\w+\}|%[0-9a-fA-F]{2})", text)
    return "".join(piece if odd % 2 else quote(piece, safe="") for odd, piece in enumerate(pieces))


def _value(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise ValueError(f"the environment variable {match[1]} is not set")
    return os.environ[match[1]]
