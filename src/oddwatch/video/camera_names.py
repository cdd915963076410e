"""What in a path could name a camera: its words, and those numbers that are not counters or times."""

import itertools
import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from oddwatch.video.listing import with_chapter_last
from oddwatch.video.names import TIME_MARK

_PIECE = re.compile(rf"{TIME_MARK}|[^\W_]+")
_TOKEN = re.compile(rf"{TIME_MARK}|\d+|[^\W\d_]+")
_HASH = re.compile(r"(?=.*\d[a-f].*\d|[a-f]\d.*[a-f])[\da-f]{4,}|[a-f]\d{5,}", re.IGNORECASE)
_CHANNEL = re.compile(r"ch|chn|chan|channel|cam|camera|ipc", re.IGNORECASE)
_DIRECTIONS = {"front", "rear", "back", "left", "right", "interior", "inside", "cabin"}
# A dash camera's NF is normal and front, and ER event and rear. Dahua's [R] is regular and [M] motion.
_KIND_LETTER = re.compile(r"(?<=[\d_])[NEPMT](?=[FRI]$)|\[[A-Z]\]")
# Why or how something was recorded, as opposed to by which camera.
_KINDS = re.compile(
    r"[amp]|no|ev|pa|ro|(md|sd)?alarm|events?|evt|normal|parking|motion|manual|continuous|timer|lock(ed)?"
    r"|emergency|sos|(saved|sentry|recent)clips|dst|copy|dcim|media|dav|jpg",
    re.IGNORECASE,
)
_ID = re.compile(r"(?<![^\W_])(?!\d+[A-Z]{0,2}(?![^\W_]))[^\W_]{5,}")  # but not 000123F, where F is front
_MANY_FILES = 6
_MOST_CHANNELS = 64


@dataclass(frozen=True)
class Label:
    key: tuple[str, ...]
    """Sources with the same key are one camera. Others may be."""
    name: str
    kind: str
    """The words that were taken for a kind of recording, which may have to serve as the name."""
    channel: tuple[str, ...]
    """The part of the key that says outright which camera it is, such as ch2 or rear."""
    numbers: tuple[str, ...]
    """All that stand before the time. If other files have the same, they may name the camera too."""


@dataclass(frozen=True)
class _Token:
    text: str
    is_number: bool
    after_time: bool
    is_channel: bool = False


def labels_of(paths: list[list[str]], times: list[float | None], exact: list[bool]) -> list[Label]:
    """A label for each source.

    Args:
        paths: Each source's `NamedTime.parts`, without the folders that all share.
        times: When each began, in seconds.
        exact: Whether that time is from its name.
    """
    tokens = [_tokens(parts) for parts in _without_ids(paths, times)]
    fields = [[t for t in each if t.is_number] for each in tokens]
    patterns = defaultdict(list)
    for index, each in enumerate(tokens):
        patterns[tuple(t.is_number or t.text.lower() for t in each if not _is_kind(t))].append(index)
    telling: list[set[int]] = [set() for _ in paths]
    for members in patterns.values():
        timed = sorted((time, index) for index in members if (time := times[index]) is not None)
        for position, token in enumerate(fields[members[0]]):
            values = [(time, fields[index][position].text) for time, index in timed]
            if _tells_cameras_apart(values, token.after_time, all(exact[index] for index in members)):
                for index in members:
                    telling[index].add(position)
    return [_label(each, kept) for each, kept in zip(tokens, telling, strict=True)]


def has_words(folder: str) -> bool:
    return any(not token.is_number for token in _tokens([folder]))


def _without_ids(paths: list[list[str]], times: list[float | None]) -> list[list[str]]:
    """A word after the time that only one of many files has, with no other begun then, is an id or a note."""
    tails = [parts[-1].partition(TIME_MARK)[2] for parts in paths]
    words = Counter(word for tail in tails for word in _ID.findall(tail))
    if len(paths) < _MANY_FILES or not words:
        return paths
    begun = Counter(None if time is None else round(time) for time in times)
    cleaned = []
    for parts, tail, time in zip(paths, tails, times, strict=True):
        if time is not None and sum(begun[round(time) + offset] for offset in (-1, 0, 1)) == 1:
            kept = _ID.sub(lambda word: word[0] * (words[word[0]] > 1), tail)
            parts = [*parts[:-1], parts[-1].removesuffix(tail) + kept]
        cleaned.append(parts)
    return cleaned


def _tokens(parts: list[str]) -> list[_Token]:
    name = _KIND_LETTER.sub("", with_chapter_last(parts[-1] + ".")[:-1].replace(TIME_MARK, f"{TIME_MARK}_"))
    tokens: list[_Token] = []
    for part in [*parts[:-1], name]:
        after_time, previous = False, ""
        for piece in _PIECE.findall(part):
            for text in [piece] if _HASH.fullmatch(piece) else _TOKEN.findall(piece):
                if text == TIME_MARK:
                    after_time = True
                elif text.isdecimal() and len(text) <= 2 and _CHANNEL.fullmatch(previous):
                    tokens[-1] = _Token(previous + text, False, after_time, is_channel=True)
                else:
                    is_number = not text.isalpha()
                    tokens.append(_Token(text, is_number, after_time, text.lower() in _DIRECTIONS))
                previous = text
    return tokens


def _is_kind(token: _Token) -> bool:
    return bool(_KINDS.fullmatch(token.text))


def _tells_cameras_apart(values: list[tuple[float, str]], after_time: bool, exact: bool) -> bool:
    """A counter runs on. A channel's number comes back, or differs between files that began together."""
    counts = Counter(value for _, value in values)
    if not 1 < len(counts) <= _MOST_CHANNELS:
        return False
    changes = [later - time for (time, a), (later, b) in itertools.pairwise(values) if a != b]
    recurs = len(changes) >= len(counts) and len(values) >= 1.5 * len(counts)
    together = min(changes) <= 1 and (exact or recurs)
    return together or (recurs and not after_time)


def _label(tokens: list[_Token], telling: set[int]) -> Label:
    positions = itertools.count()
    kept = [token for token in tokens if not token.is_number or next(positions) in telling]
    named = [token for token in kept if not _is_kind(token)]
    key = tuple(dict.fromkeys(token.text.lower() for token in named))
    words = {token.text.lower(): token.text for token in named}
    channel = tuple(sorted({token.text.lower() for token in named if token.is_channel}))
    numbers = tuple(token.text for token in tokens if token.is_number and not token.after_time)
    return Label(
        key, "-".join(words.values()), "-".join(t.text for t in kept if _is_kind(t)), channel, numbers
    )
