"""Odd names, files that are not video, playlists and limits."""

import gc
import os
import shutil
import socket
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from support.filming import Form, film
from support.reading import THUMBNAIL, draw, read

from oddwatch.errors import OddwatchError
from oddwatch.video.frame import LONGEST_SIDE
from oddwatch.video.reading import probe

pytestmark = pytest.mark.timeout(60)


@pytest.mark.parametrize(
    "name",
    [
        "a b.mp4",
        "cámara ñ.MP4",
        "100%d.mp4",
        "12:30:00.mp4",
        "concat:a.mp4",
        "-i.mp4",
        "no-suffix",
        "really-mp4.ts",
    ],
)
def test_any_name_is_only_a_name(filmed, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(filmed("mp4"), name)
    assert len(read(Path(name))[0]) == 120


def test_tags_in_an_old_encoding_do_no_harm(tmp_path):
    path = film(tmp_path / "a.avi", draw, 1, Form("avi", metadata={"title": "cafe"}))
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert len(read(path)[0]) == 10


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.avi", b"Some notes, and not a film.\n" * 200, "not a video file"),
        ("a.txt", b"Some notes, and not a film.\n" * 200, "not a video file"),
        ("a.h264", bytes(50000), "not a video file"),
        ("a.mp4", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_video_is_refused_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    for attempt in (probe, read):
        with pytest.raises(OddwatchError, match=f"{name}: .*{cause}"):
            attempt(tmp_path / name)


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as output:
        stream = output.add_stream("pcm_s16le", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        samples.sample_rate = 8000
        output.mux(stream.encode(samples))
    with pytest.raises(OddwatchError, match="no video track"):
        probe(tmp_path / "a.mkv")


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(OddwatchError, match="not an ordinary file"):
        probe(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", ["m3u8", "mp4"])
@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {url}\n",
    ],
    ids=["hls", "concat"],
)
def test_a_playlist_opens_no_address(tmp_path, text, suffix):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        path = tmp_path / f"list.{suffix}"
        path.write_text(text.format(url=f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"))
        with pytest.raises(OddwatchError, match=r"list\."):
            probe(path)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_frames_past_the_limit_are_refused(tmp_path):
    wide = np.zeros((16, LONGEST_SIDE + 16, 3), np.uint8)
    form = Form("avi", "mjpeg", "yuvj420p", wide.shape[1::-1])
    (tmp_path / "images").mkdir()
    for name in ("1.png", "2.png"):
        cv2.imwrite(str(tmp_path / "images" / name), wide)
    for path in (film(tmp_path / "a.avi", lambda *_: wide, 0.2, form), tmp_path / "images"):
        with pytest.raises(OddwatchError, match="16400x16 are past the limit"):
            probe(path)


@pytest.mark.parametrize(
    "form",
    [
        Form("avi", "mjpeg", "yuvj420p", (1283, 721)),
        Form("images-jpg", size=(1283, 721)),
        Form(size=(3840, 2160), options={"preset": "ultrafast"}),
    ],
    ids=["mjpeg", "images", "4k"],
)
def test_short_cuts_for_small_pictures_keep_size_and_content(tmp_path, form):
    path = film(tmp_path / f"a.{form.suffix}", draw, 0.3, form)
    for quick, full in zip(read(path, longest_side=320)[0], read(path)[0], strict=True):
        assert quick.size == full.size == form.size
        assert np.abs(quick.grey(*THUMBNAIL).astype(int) - full.grey(*THUMBNAIL)).mean() < 2


@pytest.mark.parametrize(("key_every", "most_drift"), [(60, 2), (250, 0)])
def test_short_cuts_do_not_let_the_picture_drift(tmp_path, key_every, most_drift):
    path = film(
        tmp_path / "a.mp4", draw, 7, Form(size=(1280, 720), options={"g": str(key_every), "crf": "30"})
    )
    quick, full = (read(path, lambda time: time == 5.9, longest_side=side)[0][0] for side in (352, None))
    assert np.std(quick.grey(352, 200).astype(int) - full.grey(352, 200)) <= most_drift


def test_fine_stripes_average_out(tmp_path):
    stripes = np.zeros((720, 1280, 3), np.uint8)
    stripes[:, ::2] = 255
    [frame], _ = read(
        film(tmp_path / "a.mkv", lambda *_: stripes, 0.1, Form("mkv", "ffv1", size=(1280, 720)))
    )
    for size in ((320, 180), (304, 176), (200, 112)):
        assert np.abs(frame.grey(*size) - 127.5).max() < 12


@pytest.mark.parametrize(
    ("suffix", "convert", "options"),
    [
        ("JPEG", None, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
        ("jpg", None, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_440]),
        ("jpg", cv2.COLOR_BGR2GRAY, []),
        ("png", cv2.COLOR_BGR2BGRA, []),
        ("pgm", cv2.COLOR_BGR2GRAY, []),
        ("bmp", cv2.COLOR_BGR2GRAY, []),
        *[(suffix, None, []) for suffix in ("bmp", "ppm", "tif", "webp")],
    ],
)
def test_every_kind_of_image_reads(tmp_path, suffix, convert, options):
    pictures = [draw(time, (640, 360)) for time in range(3)]
    for number, picture in enumerate(pictures):
        stored = picture[..., ::-1] if convert is None else cv2.cvtColor(picture[..., ::-1], convert)
        cv2.imwrite(str(tmp_path / f"{number}.{suffix}"), stored, options)
    for frame, picture in zip(read(tmp_path, longest_side=160)[0], pictures, strict=True):
        truth = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), THUMBNAIL, interpolation=cv2.INTER_AREA)
        assert frame.size == (640, 360)
        assert np.abs(frame.grey(*THUMBNAIL).astype(int) - truth).mean() < 2.5


def test_probing_leaves_nothing_for_the_garbage_collector(tmp_path):
    """A scan may probe a thousand files before it starts, and a decoder holds a megabyte or more."""
    path = film(tmp_path / "a.mp4", draw, 6, Form())
    gc.collect()
    gc.disable()
    try:
        probe(path)
        assert not any(type(thing).__name__ == "FileTrack" for thing in gc.get_objects())
    finally:
        gc.enable()
