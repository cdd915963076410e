"""Numbers as people read them."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 event" or "1,200 events". `plural` is for nouns that do not just add an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def timecode(seconds: float) -> str:
    """A length, or a time into a file, as 0:04:05. Fractions of a second are dropped, as players do."""
    minutes, second = divmod(int(max(seconds, 0)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
