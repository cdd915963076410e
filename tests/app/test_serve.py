"""`oddwatch serve` and its API, on the folder of a scan."""

import re
import subprocess
import sys

import httpx
import pytest
from support.porch import CLIPS, THEFT, WINDOW
from support.scripted_run import stored_events
from support.services import announce, make_service
from support.sites import served

from oddwatch.store.lock import locked


@pytest.fixture
def http(porch):
    with served(porch) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


def test_the_command_names_its_address_and_saves_verdicts_before_it_stops(porch):
    program = [sys.executable, "-m", "oddwatch", "serve", porch, "--port", "0", "--no-open"]
    with subprocess.Popen(program, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            assert httpx.patch(f"{url}api/events/2", json={"note": "前门"}, timeout=60).is_success
        finally:
            server.terminate()
    assert server.returncode == 0
    assert stored_events(porch)[1]["note"] == "前门"


def test_questions_are_answered_or_refused_in_words(http):
    reply = http.get("api/find", params={"area": ",".join(map(str, WINDOW)), "limit": 1}).json()
    assert (reply["total"], [match["event"] for match in reply["matches"]]) == (2, [1])
    refused = http.get("api/find", params={"from": "yesterday"})
    assert (refused.status_code, "ISO 8601" in refused.json()["detail"]) == (400, True)


def test_footage_that_was_replaced_is_never_shown_in_place_of_what_was_scanned(http, footage):
    query = {"camera": "porch", "source": CLIPS.index(THEFT) + 1, "time": 3, "start": 1, "end": 2}
    paths = ["api/original", "api/still.jpg", "api/cut.mp4"]
    assert {http.get(path, params=query).status_code for path in paths} == {200}
    (footage / THEFT.name).write_bytes((footage / CLIPS[0].name).read_bytes())
    assert {http.get(path, params=query | {"end": 3}).status_code for path in paths} == {404}


def test_a_zone_that_encloses_nothing_is_refused(http):
    dot = {"name": "dot", "polygon": [[0.5, 0.5]] * 3}
    assert http.patch("api/cameras/porch", json={"zones": [dot]}).status_code == 422
    assert len(http.get("api/events").json()) == 3


def test_a_running_watch_is_not_taught_behind_its_back(tmp_path):
    service = make_service(tmp_path / "out")
    announce(service)
    with locked(service.folder), served(service.folder) as url:
        assert httpx.patch(f"{url}api/events/1", json={"reviewed": True}).json()["reviewed"]
        assert "its own page" in httpx.patch(f"{url}api/events/1", json={"usual": True}).json()["detail"]
