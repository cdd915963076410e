"""A compressed frame, and where in its source it is shown."""

from dataclasses import dataclass
from pathlib import Path

import av

from oddwatch.video.decoder import packet_of
from oddwatch.video.frame import Unread


@dataclass(slots=True)
class Timing:
    """Where a frame is shown."""

    number: int
    time: float
    pause: Unread | None = None
    """A break in the recording just before it."""
    wanted: bool = False


@dataclass(slots=True, eq=False)
class CodedFrame:
    """A frame before it is decoded. They are numbered, so a skipped picture shifts nothing."""

    data: av.Packet | Path
    order: int
    """Counts up in the order of storage, which is the order of decoding."""
    key: bool
    stamp: int | None = None
    timing: Timing | None = None
    """None for a frame that is decoded only for the sake of others."""
    hidden: bool = False
    skipped_bytes: int = 0
    """Bytes just before it that the file's format does not explain."""
    after_loss: bool = False
    damaged: bool = False

    def packet(self) -> av.Packet:
        """Raises OSError if it is an image that cannot be read."""
        if isinstance(self.data, av.Packet):
            return self.data
        packet = packet_of(self.data.read_bytes() or b"\0")
        packet.is_keyframe = True  # or a PNG would be taken as a difference from the last
        return packet


Batch = list[CodedFrame]
"""Frames in the order of storage that are also shown as one run. A key frame can only come first."""


@dataclass(frozen=True)
class SkippedGroup:
    """A group of pictures of which only the key frame was decoded."""

    key: CodedFrame
    picture: av.VideoFrame | None
    """None if it has been handed on already."""
    timings: list[Timing]
    """Of the frames that have not been handed on, in the order shown."""
    end: float
    """The time of the next key frame."""
