"""Decodes buffered packets again, for a snapshot or a clip."""

from collections.abc import Iterator
from itertools import groupby

from oddwatch.video.decoder import Decoder
from oddwatch.video.frame import Frame
from oddwatch.video.streams.packets import Packet


def replay(packets: list[Packet], start: float, end: float) -> Iterator[Frame]:
    """The frames between two times."""
    for connection, run in groupby(packets, lambda packet: packet.connection):
        decoder = Decoder(connection.format, connection.pixel_aspect, connection.orientation)
        for packet in [*run, None]:
            for frame in decoder.decode(packet.for_ffmpeg() if packet else None):
                if frame.time > end:
                    return
                if frame.time >= start:
                    yield frame


def frame_at(packets: list[Packet], time: float) -> Frame | None:
    keys = [index for index, packet in enumerate(packets) if packet.key and packet.time <= time + 0.001]
    return next(replay(packets[keys[-1] :], time - 0.001, time + 0.5), None) if keys else None
