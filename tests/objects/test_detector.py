"""The built-in detector, with its real weights."""

import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest
from support.named_scenes import portrait

from oddwatch.errors import OddwatchError
from oddwatch.objects import fetch_weights, load_detector, weights
from oddwatch.objects.looks import Looker


def scene(box, size=(640, 480)):
    x, y, width, height = box
    pixels = np.full((size[1], size[0], 3), 120, np.uint8)
    pixels[y : y + height, x : x + width] = portrait(width, height)
    return pixels


def test_it_finds_a_person_in_the_right_place():
    best = max(load_detector()(scene((150, 120, 200, 240), (480, 480))), key=lambda found: found.confidence)

    assert (best.name, best.confidence > 0.9) == ("person", True)
    assert best.box == pytest.approx((150, 120, 200, 240), abs=40)


@pytest.mark.parametrize("box", [(0, 0, 80, 96), (500, 330, 125, 150), (120, 0, 400, 480)])
def test_a_subject_is_named_at_any_size_and_in_any_corner_also_in_grey(box):
    looker, pixels = Looker(load_detector()), scene(box)

    assert looker.identify(pixels, box).name == "person"
    assert looker.identify(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), box).name == "person"


def test_glare_beside_a_person_is_not_named():
    pixels = scene((300, 200, 100, 120))
    cv2.circle(pixels, (240, 260), 45, (255, 255, 255), -1)

    assert Looker(load_detector()).identify(pixels, (195, 215, 90, 90)) is None


def test_someone_upright_is_not_lying():
    box = (200, 150, 150, 160)

    assert Looker(load_detector()).is_lying(scene(box), box) is False


@pytest.fixture
def hub():
    """A hub that serves `hub.body` as the weights, or refuses if that is None."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests += 1
            self.send_response(403 if server.body is None else 200)
            self.send_header("X-Repo-Commit", weights.REVISION)
            self.send_header("ETag", '"abc"')
            self.send_header("Content-Length", str(len(server.body or b"")))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.body or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.requests = None, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch_in_a_new_process(hub, cache, folder=None):
    address = f"http://me:secret@127.0.0.1:{hub.server_port}"
    environment = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(cache), "HF_HUB_CACHE": str(cache)}
    code = (
        "import sys, pathlib, oddwatch.objects as o\n"
        "try: o.fetch_weights(*map(pathlib.Path, sys.argv[1:]))\n"
        "except Exception as error: sys.exit(f'{type(error).__name__}: {error}')"
    )
    command = [sys.executable, "-c", code, *filter(None, [folder])]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("body", "cause"), [(None, "status 403.*objects_folder"), (b"other", "SHA-256")])
def test_a_failed_download_is_a_clear_error(hub, tmp_path, body, cause):
    hub.body = body

    said = fetch_in_a_new_process(hub, tmp_path).stderr

    assert re.search(f"OddwatchError: .*{cause}", said)
    assert "secret" not in said


def test_a_folder_of_weights_needs_no_hub(hub, tmp_path):
    shutil.copy(fetch_weights(), tmp_path / weights.FILE)

    assert (fetch_in_a_new_process(hub, tmp_path / "cache", tmp_path).returncode, hub.requests) == (0, 0)


def test_a_folder_without_the_right_weights_says_where_they_are(tmp_path):
    with pytest.raises(OddwatchError, match=r"model\.safetensors: cannot read.*facebook/detr-resnet-50"):
        load_detector(tmp_path)
    (tmp_path / weights.FILE).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(OddwatchError, match=r"model\.safetensors: damaged, or not"):
        load_detector(tmp_path)
