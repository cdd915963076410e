"""The page of a watch, with events put in by hand."""

import time
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import PHONE, browser, tab  # noqa: F401
from support.servers import HttpServer, until
from support.services import an_event, announce, begin, make_service

from oddwatch.app.web.server import listen, serving
from oddwatch.events.results import Update

# ruff: noqa: F811

TOKEN = "a-token-of-enough-length"


@contextmanager
def page_of(service, port=0):
    with (
        listen(service.config.web.model_copy(update={"port": port})) as socket,
        serving(service, socket) as url,
    ):
        yield url


@pytest.fixture
def service(tmp_path):
    return make_service(tmp_path / "out", web={"token": None})


def pretend(monkeypatch, camera, **status):
    real = camera.status
    monkeypatch.setattr(
        camera, "status", lambda: replace(real(), **{"problem": None, "size": (320, 180)} | status)
    )


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()


def test_a_new_event_costs_one_request_and_a_hidden_tab_catches_up_over_a_restart(tab, service):
    with service.stores["yard"].transaction():
        for _ in range(150):
            announce(service, clip=None)
    with page_of(service) as url:
        tab.goto(url)
        tab.click("#more")
        tab.click("#more")
        expect(tab.locator(".card")).to_have_count(144)
        tab.requested.clear()
        announce(service, "gate")
        expect(tab.locator(".card").first).to_contain_text("gate")
        lists = [asked for asked in tab.requested if "api/cards?" in asked or "api/events?" in asked]
        assert 1 <= len(lists) <= 3  # its start, its end and its clip may each be noticed
        tab.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    again = make_service(service.folder, web={"token": None})
    announce(again, "gate")
    again.stores["yard"].events.delete(1)
    with page_of(again, httpx.URL(url).port):
        tab.evaluate("delete document.hidden")
        expect(tab.locator(".card", has_text="gate")).to_have_count(2)
        expect(tab.locator("#shown")).to_have_text("151 events")


def test_a_fall_shows_on_an_offline_cameras_tile_until_it_is_acknowledged(tab, service):
    event = an_event(cue="fallen")
    service.cameras["yard"].recorder.take(Update(started=[event], ended=[event]), False, lambda _: False)
    with page_of(service) as url:
        tab.goto(url)
        notice = tab.locator(".camera-fall:visible")
        expect(notice).to_have_count(1)
        expect(tab.locator("[data-name=yard] .camera-fall")).to_contain_text("Someone is on the floor")
        notice.get_by_role("button", name="Acknowledge").click()
        until(lambda: service.stores["yard"].events.get(1).reviewed)
        service.tend()
        expect(notice).to_have_count(0)


def test_a_double_tap_gives_no_verdict_and_back_closes_the_card(tab, service):
    announce(service)
    tab.set_viewport_size(PHONE)
    with page_of(service) as url:
        tab.clock.install()
        tab.goto(url)
        tab.locator(".card").wait_for()
        tab.clock.pause_at(time.time() + 3600)
        tab.locator(".card").click()
        box = tab.get_by_role("button", name="This is usual").bounding_box()
        tab.mouse.click(box["x"] + 9, box["y"] + 9)
        tab.clock.resume()
        tab.get_by_role("button", name="Important").click()
        expect(tab.locator("#toast")).to_contain_text("important")
        tab.go_back()
        expect(tab.locator("#detail")).to_be_hidden()
    assert not service.stores["yard"].events.get(1).usual


def test_an_old_event_is_let_go_only_after_a_warning(tab, service):
    announce(service, age=40 * 86400)
    service.stores["yard"].events.change(1, kept=True)
    with page_of(service) as url:
        tab.goto(f"{url}#camera=yard&event=1")
        for answer, kept in (("Cancel", True), ("Stop keeping", False)):
            tab.get_by_role("button", name="Important", exact=True).click()
            expect(tab.locator("dialog")).to_contain_text("old enough to be deleted")
            tab.get_by_role("button", name=answer).click()
            expect(tab.locator(".tag.important")).to_have_count(int(kept))
            assert service.stores["yard"].events.get(1).kept == kept


def test_troubles_are_called_by_their_names(tab, service, monkeypatch):
    announce(service, cue="view")
    begin(service, "gate")
    service.cameras["gate"].announcer.end_interrupted()
    pretend(monkeypatch, service.cameras["yard"], state="covered")
    pretend(monkeypatch, service.cameras["gate"], state="watching")
    with page_of(service) as url:
        tab.route("**/gate/picture.jpg*", lambda route: None)  # it hangs
        tab.goto(f"{url}#event=1")
        expect(tab.locator(".state")).to_have_text(["Covered", "Watching"])
        expect(tab.locator(".card[data-id='2'] .badge")).to_have_text("cut short")
        expect(tab.get_by_role("button", name="This is usual")).to_be_hidden()
        assert httpx.patch(f"{url}api/events/1", json={"usual": True}).status_code == 400
        expect(tab.locator(".camera[data-name=gate]")).to_contain_text("The picture is not arriving")
        assert sum("gate/picture.jpg" in asked for asked in tab.requested) > 1
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator(".player-cover")).to_contain_text("oddwatch does not answer")


def test_alerts_are_disarmed_snoozed_and_armed(tab, service):
    def states():
        return [
            (camera.status().armed, bool(camera.status().snoozed_until))
            for camera in service.cameras.values()
        ]

    with page_of(service) as url:
        tab.goto(url)
        everything = tab.get_by_label("Alerts of all cameras")
        for menu, choice, words, after in (
            (everything, "Disarm", "Alerts off", [(False, False)] * 2),
            (everything, "Arm", "Alerts on", [(True, False)] * 2),
            (
                tab.get_by_label("Alerts of gate"),
                "Snooze for 1 hour",
                "Snoozed until",
                [(True, False), (True, True)],
            ),
        ):
            menu.select_option(label=choice)
            expect(menu.locator("option").first).to_contain_text(words)
            assert states() == after


@pytest.mark.parametrize("passes_prefix", [True, False])
def test_behind_a_proxy_an_alerts_link_opens_its_event_after_signing_in(tab, tmp_path, passes_prefix):
    def forward(request):
        path = request.path if passes_prefix else request.path.removeprefix("/odd")
        reply = httpx.request(request.command, inner + path[1:], headers=dict(request.headers))
        request.send_response(reply.status_code)
        for header in reply.headers.multi_items():
            request.send_header(*header)
        request.end_headers()
        request.wfile.write(reply.content)

    with HttpServer(forward) as proxy:
        proxy._server.RequestHandlerClass.do_DELETE = forward
        public = f"http://127.0.0.1:{proxy.port}/odd"
        service = make_service(tmp_path / "out", web={"token": TOKEN, "url": public})
        announce(service)
        announce(service, "gate")
        with page_of(service) as inner:
            tab.goto(f"{public}/#camera=yard&event=1")
            sign_in(tab)
            expect(tab.locator("#about")).to_contain_text("Event 1")
            assert all(asked.startswith(f"{public}/") for asked in tab.requested if asked.startswith("http"))
            tab.get_by_role("button", name="Sign out").click()
            expect(tab.get_by_label("Token")).to_be_visible()


def test_only_an_allowed_site_can_frame_the_page_and_there_it_works_without_cookies(tab, tmp_path):
    def dashboard(request):
        request.send_response(200)
        request.send_header("Content-Type", "text/html")
        request.end_headers()
        request.wfile.write(f'<iframe src="{url}" width="1200" height="800"></iframe>'.encode())

    with HttpServer(dashboard) as allowed, HttpServer(dashboard) as other:
        origin = f"http://localhost:{allowed.port}"
        service = make_service(tmp_path / "out", web={"token": TOKEN, "frame_origins": [origin]})
        announce(service)
        with page_of(service) as url:
            tab.goto(origin)
            frame = tab.frame_locator("iframe")
            with tab.expect_response("**/snapshot.jpg*") as snapshot:
                sign_in(frame)
            assert snapshot.value.status == 200
            key = httpx.URL(snapshot.value.url).params["key"]
            assert httpx.get(f"{url}api/events", params={"key": key}).status_code == 401
            tab.goto(f"http://localhost:{other.port}")
            assert any("frame-ancestors" in error for error in tab.errors)
