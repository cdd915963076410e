"""A few seconds of tracks: all that the default method needs to judge footage without decoding it."""

from dataclasses import dataclass


@dataclass
class Tracks:
    """Consecutive analysed frames of one source."""

    source: str
    data: bytes

    def to_bytes(self) -> bytes:
        return self.data

    @classmethod
    def from_bytes(cls, source: str, data: bytes) -> "Tracks":
        return cls(source, data)
