"""TLS and HLS, against real servers."""

import io
import threading
from contextlib import contextmanager
from itertools import pairwise

import av
import pytest
from support.cameras import Everything, Publisher, stage
from support.servers import Certificates, HttpServer, RtspServer, until

from oddwatch.addresses import resolve
from oddwatch.tls import TlsSettings
from oddwatch.video.streams import opening
from oddwatch.video.streams.opening import StreamOpener
from oddwatch.video.streams.reader import Reader

FPS, SEGMENT = 5, 11


@contextmanager
def reading(url, **tls):
    buffer, stopping = Everything(), threading.Event()
    reader = Reader(StreamOpener(resolve(url), TlsSettings(**tls)), buffer, stopping)
    threading.Thread(target=reader.run, daemon=True).start()
    yield reader, buffer
    stopping.set()


def outcome(url, **tls):
    """The word "read", or why not."""
    with reading(url, **tls) as (reader, _):
        return until(
            lambda: "read" if reader.packets else "404" not in (reader.problem or "404") and reader.problem
        )


@pytest.fixture(scope="module")
def segments():
    whole, found = io.BytesIO(), []
    with av.open(whole, "w", "mpegts") as output:
        options = {"preset": "ultrafast", "x264-params": f"keyint={FPS * SEGMENT}:scenecut=0"}
        stream = output.add_stream("libx264", FPS, options=options)
        stream.width, stream.height = 160, 90
        for pixels, _ in stage([], (160, 90)).film(3 * SEGMENT, FPS):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        output.mux(stream.encode())
    with av.open(io.BytesIO(whole.getvalue())) as container:
        packets = [packet for packet in container.demux() if packet.size]
        for first in range(0, len(packets), FPS * SEGMENT):
            with av.open(segment := io.BytesIO(), "w", "mpegts") as output:
                stream = output.add_stream_from_template(container.streams.video[0])
                for packet in packets[first : first + FPS * SEGMENT]:
                    packet.stream = stream
                    output.mux(packet)
            found.append(segment.getvalue())
    return found


class Playlist(HttpServer):
    """Lists the first `count` segments, at any path that does not end in .ts."""

    def __init__(self, segments, tls=None):
        self.count, self.segments_at = 2, ""

        def answer(request):
            listed = "".join(f"#EXTINF:{SEGMENT},\n{self.segments_at}{n}.ts\n" for n in range(self.count))
            body = f"#EXTM3U\n#EXT-X-TARGETDURATION:{SEGMENT}\n#EXT-X-MEDIA-SEQUENCE:0\n{listed}".encode()
            if request.path.endswith(".ts"):
                body = segments[int(request.path[-4])]
            request.send_response(200)
            request.send_header("Content-Type", "application/vnd.apple.mpegurl")
            request.send_header("Content-Length", str(len(body)))
            request.end_headers()
            request.wfile.write(body)

        super().__init__(answer, tls)


def test_long_segments_need_no_new_connection(segments):
    whole = FPS * SEGMENT - 2  # the parser holds a frame or two until the next segment
    with Playlist(segments) as server, reading(f"http://127.0.0.1:{server.port}/live") as (reader, packets):
        until(lambda: reader.packets >= whole)
        server.count = 3
        until(lambda: reader.packets >= 2 * whole)
        assert (reader.connections, reader.problem) == (1, None)
    assert packets[whole - 1].due - packets[0].due > SEGMENT - 1
    assert {round(second.time - first.time, 3) for first, second in pairwise(packets)} == {1 / FPS}


def test_a_playlist_that_has_stalled_is_not_read_twice(segments, monkeypatch):
    monkeypatch.setattr(opening, "_SEGMENTED_SILENCE", 1)
    with Playlist(segments) as server, reading(f"http://127.0.0.1:{server.port}/a.m3u8") as (reader, packets):
        until(lambda: reader.connections >= 3)
        assert sum(packet.key for packet in packets) == 1
        assert "no picture" in reader.problem
        server.count = 3
        until(lambda: sum(packet.key for packet in packets) == 2)


def test_a_camera_is_verified_unless_its_settings_say_otherwise(tmp_path, laps):
    tls = Certificates(tmp_path)
    with RtspServer(tmp_path, tls) as server, Publisher(server, "yard", laps["usual"]):
        url = (
            server.url("yard").replace("rtsp:", "rtsps:").replace(f":{server.port}/", f":{server.tls_port}/")
        )
        assert "is not trusted" in outcome(url)
        assert outcome(url, ca_file=tls.ca) == outcome(url, verify_tls=False) == "read"


def test_a_playlist_and_its_segments_are_both_verified(tmp_path, segments):
    tls, other = Certificates(tmp_path), Certificates(tmp_path, "camera.example")
    with Playlist(segments, tls) as server, Playlist(segments, other) as stranger:
        url, misnamed = (f"https://127.0.0.1:{each.port}/live.m3u8" for each in (server, stranger))
        assert "is not trusted" in outcome(url)
        assert "for another name" in outcome(misnamed, ca_file=other.ca)
        assert outcome(url, ca_file=tls.ca) == outcome(misnamed, verify_tls=False) == "read"
        assert outcome(url.removesuffix(".m3u8"), ca_file=tls.ca) == "read"
        server.segments_at = misnamed.removesuffix("live.m3u8")
        assert "is not trusted" in outcome(url, ca_file=tls.ca)
