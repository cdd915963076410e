"""Knows a video by its coded frames, which stay the same while a recorder adds to it or closes it.

A digest is the checksum of the first packet, a number of packets, and the checksum of those. It leaves out
the last few, which may have been cut short.
"""

import zlib
from collections import deque

import av

Digest = tuple[int, int, int]
_UNSETTLED = 16  # packets


class RunningDigest:
    def __init__(self) -> None:
        self._recent: deque[Digest] = deque(maxlen=_UNSETTLED + 1)

    def add(self, packet: av.Packet) -> Digest:
        """Returns the digest of all packets so far."""
        first, count, total = self._recent[-1] if self._recent else (0, 0, 0)
        total = zlib.crc32(packet, total)
        self._recent.append((first if count else total, count + 1, total))
        return self._recent[-1]

    @property
    def settled(self) -> Digest | None:
        """It covers at least half of the packets. None if there have been none."""
        return next((digest for digest in self._recent if 2 * digest[1] >= self._recent[-1][1]), None)
