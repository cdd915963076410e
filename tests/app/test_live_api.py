import re

import httpx
import pytest
from support.services import JPEG, announce, make_service

from oddwatch.app.web.server import listen, serving

TOKEN = "a-token-of-enough-length"
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.fixture
def token():
    return None


@pytest.fixture
def service(tmp_path, token):
    service = make_service(tmp_path / "out", web={"port": 0, "token": token})
    announce(service, clip=b"0123456789")
    return service


@pytest.fixture
def http(service):
    with listen(service.config.web) as socket, serving(service, socket):
        host, port = socket.getsockname()
        assert host == "127.0.0.1"
        with httpx.Client(base_url=f"http://{host}:{port}", timeout=60) as client:
            yield client


def first(service):
    return service.stores["yard"].events.get(1)


def every_request(http, **headers):
    """The status of one request to each operation in the OpenAPI document, and to what is not in it."""
    paths = http.get("/openapi.json", headers={"Authorization": f"Bearer {TOKEN}"}).json()["paths"]
    operations = [(method, path) for path in paths for method in paths[path] if method != "delete"]
    assert len(operations) >= 11
    return {
        http.request(
            method, path.format(name="yard", event_id=1, ticket="0"), json={"kept": True}, headers=headers
        ).status_code
        for method, path in [*operations, ("get", "/"), ("get", "/openapi.json")]
    }


def test_events_are_listed_filtered_paged_and_played(service, http):
    announce(service, "gate")
    announce(service)
    assert http.patch("/api/events/2", json={"kept": True}).json()["kept"]

    def ids(**query):
        return [event["id"] for event in http.get("/api/events", params=query).json()]

    assert (ids(), ids(camera="yard"), ids(kept=True), ids(before=3, limit=1)) == (
        [3, 2, 1],
        [3, 1],
        [2],
        [2],
    )
    assert ids(camera="' OR 1 --") == []
    assert http.get("/api/events/1").json() == {"camera": "yard"} | first(service).to_json()
    assert http.get("/api/events/1/snapshot.jpg").content == JPEG
    assert http.get("/api/events/1/clip.mp4", headers={"Range": "bytes=2-4"}).content == b"234"


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/api/events/9", '{"kept": true}', 404),
        (f"/api/events/{10**30}", '{"kept": true}', 422),
        ("/api/events/1", '{"clip": "../secret"}', 422),
        ("/api/cameras/none", '{"sensitivity": 1}', 404),
        ("/api/cameras/yard", '{"sensitivity": NaN}', 422),
        ("/api/cameras/yard", '{"mask": "../secret"}', 422),
        (
            "/api/cameras/yard",
            f'{{"zones": [{{"name": "all", "mode": "ignore", "polygon": {SQUARE}}}]}}',
            400,
        ),
        pytest.param("/api/cameras/yard", "[" * 100_000, 400, id="nested"),
        pytest.param("/api/cameras/yard", " " * (2**20 + 1), 413, id="large"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(service, http, path, body, status):
    before = http.get("/api/status").json(), http.get("/api/events").json()
    reply = http.patch(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == status
    assert (http.get("/api/status").json()["cameras"], http.get("/api/events").json()) == (
        before[0]["cameras"],
        before[1],
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8765"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_website_can_neither_read_nor_change_anything(service, http, headers):
    assert every_request(http, **headers) == {403}
    assert not first(service).kept


def test_a_link_from_another_website_opens_the_page_and_nothing_else(http):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert [http.get(path, headers=link).status_code for path in ("/", "/api/events")] == [200, 403]
    assert http.get("/", headers={"Host": "localhost:8765"}).status_code == 200


@pytest.mark.parametrize("token", [TOKEN])
def test_with_a_token_everything_needs_it(http):
    assert every_request(http) == every_request(http, Authorization="Bearer wrong") == {401}
    assert http.get("/api/events", params={"token": TOKEN}).status_code == 401

    signed_in = http.post("/api/session", headers={"Authorization": f"Bearer {TOKEN}"})
    assert re.search(r"HttpOnly.*SameSite=strict", signed_in.headers["Set-Cookie"])
    assert TOKEN not in signed_in.headers["Set-Cookie"]
    assert 401 not in every_request(http)
    assert every_request(http, Origin="https://other.example") == {403}
    http.delete("/api/session")
    assert every_request(http) == {401}


def test_no_request_reaches_a_file_outside_the_folder(tmp_path, service, http):
    (tmp_path / "secret").write_text("not yours")
    clip = service.folder / first(service).event.clip
    clip.unlink()
    clip.symlink_to(tmp_path / "secret")
    service.stores["yard"].events.change(1, snapshot="../secret")
    paths = ["/api/events/1/clip.mp4", "/api/events/1/snapshot.jpg", "/assets/..%2f..%2fsecret"]
    paths += ["/api/cameras/..%2fsecret/picture.jpg", "/%2e%2e/secret", "/events.sqlite", "/docs", "/redoc"]
    paths += [
        f"/api/files/{name}?camera=yard" for name in ("cameras/yard.sqlite", "pictures/..%2f..%2fsecret")
    ]
    assert {http.get(path).status_code for path in paths} == {404}


def test_health_is_down_while_no_camera_is_analysed(http):
    reply = http.get("/health")
    assert (reply.status_code, reply.json()["status"]) == (503, "down")
