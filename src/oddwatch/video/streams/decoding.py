"""Packets to frames: as they arrive, and again later for a snapshot or a clip."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import cast

import av

from oddwatch.video.frame import Frame, Turn
from oddwatch.video.streams.packets import Connection, Packet

_TICK = Fraction(1, 1_000_000)


class Decoder:
    """Decodes one connection's packets, in `context` or a new one. Frames are numbered on from `number`."""

    def __init__(
        self, connection: Connection, context: av.VideoCodecContext | None = None, number: int = 0
    ) -> None:
        self.connection = connection
        self.number = number
        self.damaged = 0
        self._context = context or _another_context(connection)

    def decode(self, packet: Packet | None) -> list[Frame]:
        """None gives the frames that the decoder still holds. A damaged packet gives none."""
        try:
            pictures = self._context.decode(_for_ffmpeg(packet) if packet else None)
        except av.FFmpegError:
            self.damaged += 1
            return []
        self.damaged += sum(picture.is_corrupt for picture in pictures)
        return [self._frame(picture, picture.pts) for picture in pictures if picture.pts is not None]

    def skip(self, frames: int) -> None:
        """Go on from a later key frame."""
        self.number += frames
        self._context.flush_buffers()

    def _frame(self, picture: av.VideoFrame, ticks: int) -> Frame:
        turn = self.connection.turn = self.connection.turn or Turn.of(picture)
        self.number += 1
        return Frame(picture, self.number - 1, ticks / _TICK.denominator, self.connection.pixel_aspect, turn)


def replay(packets: list[Packet], start: float, end: float) -> Iterator[Frame]:
    """The frames between two times, from a decoder of their own."""
    for connection, run in groupby(packets, lambda packet: packet.connection):
        decoder = Decoder(connection)
        for packet in [*run, None]:
            for frame in decoder.decode(packet):
                if frame.time > end:
                    return
                if frame.time >= start:
                    yield frame


def frame_at(packets: list[Packet], time: float) -> Frame | None:
    keys = [index for index, packet in enumerate(packets) if packet.key and packet.time <= time + 0.001]
    return next(replay(packets[keys[-1] :], time - 0.001, time + 0.5), None) if keys else None


def _another_context(connection: Connection) -> av.VideoCodecContext:
    context = cast(av.VideoCodecContext, av.CodecContext.create(connection.codec, "r"))
    context.extradata = connection.extradata
    context.width, context.height = connection.size
    context.thread_count = 1
    if connection.pixel_format:  # a webcam's raw pictures do not say what they are
        context.pix_fmt = connection.pixel_format
    return context


def _for_ffmpeg(packet: Packet) -> av.Packet:
    copy = av.Packet(len(packet.data))  # its own memory, which has the padding that decoders read into
    copy.update(packet.data)
    copy.pts, copy.time_base, copy.is_keyframe = round(packet.time * _TICK.denominator), _TICK, packet.key
    return copy
