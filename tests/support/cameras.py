"""A staged camera for live tests: a scene that loops, into which something odd can be sent at will."""

import itertools
import threading
import time
from contextlib import AbstractContextManager, suppress
from fractions import Fraction

import av

from oddwatch.demo.stage import WALK, Stage, crossing
from oddwatch.detector import Detector
from oddwatch.settings import Settings
from oddwatch.store.model_file import save_model
from oddwatch.video.reading import Reader

LAP = 8  # seconds after which the usual traffic repeats
ENTRY = 0.5  # seconds into a lap at which the odd one enters
ODD = {
    "usual": [],
    "runner": [crossing(ENTRY, 2.5, y=0.93, coat=2)],
    "other": [crossing(ENTRY, 2.5, y=0.42, leftward=True, coat=2)],
}


def stage(odd, size):
    """One lap. Every lap begins and ends with the same picture, so any can follow any other."""
    pattern = [(0.0, 0.95, 0.60, 0), (2.9, 1.08, 0.70, 1), (5.2, 1.0, 0.65, 4)]
    laps = itertools.product(range(-2, 1), pattern)
    usual = [crossing(lap * LAP + at, WALK * pace, y, coat=coat) for lap, (at, pace, y, coat) in laps]
    return Stage(usual + odd, size)


def film_laps(path, laps, size=(320, 180), fps=10, dimmed=1):
    """As a camera would: H.264 with no B-frames, and the headers before every key frame."""
    options = {"preset": "veryfast", "bf": "0", "g": str(fps), "x264-params": "repeat-headers=1"}
    with av.open(str(path), "w") as output:
        stream = output.add_stream("libx264", fps, options=options)
        stream.width, stream.height = size
        for odd in laps:
            for pixels, _ in stage(odd, size).film(LAP, fps):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels * dimmed, "rgb24")))
        output.mux(stream.encode())
    return path


def learn(clip, model, laps=8):
    """Save a model that has finished its warm-up on `clip`, played over and over."""
    detector, offset = Detector(Settings(warmup=3600)), 0.0
    for _ in range(laps):
        with Reader(clip) as reader:
            for frame in reader.read():
                detector.push(frame, offset + frame.time)
            offset += reader.duration
    detector.flush()
    save_model(detector, model)
    return model


class Publisher(AbstractContextManager):
    """Sends `clip` to an RTSP server in real time, over and over, and connects again when it must.

    A new `clip` takes over at the next lap. `laps` lists each lap's clip and when it began.
    """

    def __init__(self, server, path, clip, fps=10):
        self._step = Fraction(1, fps)
        self.clip, self.laps, self.stalled = clip, [], False
        self._url = f"rtsp://127.0.0.1:{server.port}/{path}"
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self):
        while not self._closed.wait(0.1):
            options = {"rtsp_transport": "tcp"}
            with (
                suppress(av.FFmpegError, OSError),
                av.open(self._url, "w", "rtsp", options=options) as output,
            ):
                self._publish(output)

    def _publish(self, output):
        stream, zero, frames = None, time.monotonic(), itertools.count()
        while True:
            with av.open(str(clip := self.clip)) as container:
                source = container.streams.video[0]
                stream = stream or output.add_stream_from_template(source)
                for place, packet in enumerate(p for p in container.demux(source) if p.size):
                    packet.pts = packet.dts = next(frames)
                    packet.time_base, packet.duration, packet.stream = self._step, 1, stream
                    if self._closed.wait(zero + float(packet.pts * self._step) - time.monotonic()):
                        return
                    if place == 0:
                        self.laps.append((clip, time.monotonic()))
                    if not self.stalled:
                        output.mux(packet)

    def __exit__(self, *_):
        self._closed.set()


class Everything(list):
    """Stands for a packet buffer, and forgets nothing."""

    add = list.append
