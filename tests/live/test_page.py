"""The page in Chromium, on a real camera."""

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, browser, tab, tap_corners  # noqa: F401
from support.servers import HttpServer
from support.watching import Watch

TOKEN = "a-token-of-enough-length"
LONG = 90_000  # milliseconds, for a loaded machine


@pytest.fixture
def page(tab):  # noqa: F811
    tab.set_default_timeout(LONG)
    expect.set_options(timeout=LONG)
    return tab


def wait_for(watch, page, selector, test):
    watch.until(lambda: page.locator(selector).evaluate(f"element => {test}"))


def test_an_event_arrives_plays_is_kept_taught_and_untaught(page, out, laps, rtsp, publisher):
    def starts_after(clip):
        """The events that start during the next whole lap of `clip`, which is followed by a usual one."""
        before, publisher.clip = len(watch.lines("start")), laps[clip]
        watch.until(lambda: publisher.laps[-1][0] == laps[clip])
        publisher.clip = laps["usual"]
        watch.until(lambda: publisher.laps[-1][0] == laps["usual"])
        return watch.lines("start")[before:]

    with Watch(rtsp.url("yard"), out, "--freeze") as watch:
        page.goto(watch.url)
        expect(page.locator(".state")).to_have_text("Watching")
        wait_for(watch, page, ".camera img", "element.naturalWidth > 0")
        publisher.clip = laps["runner"]
        expect(page.locator(".state")).to_have_text("Unusual now")
        publisher.clip = laps["usual"]
        page.locator(".card").first.click()
        wait_for(watch, page, "video", "element.currentTime > 0.2")

        page.get_by_role("button", name="Important").click()
        page.get_by_role("button", name="This is usual").click()
        expect(page.locator(".card .tag")).to_have_text(["Important", "Usual"])
        assert starts_after("runner") == []
        publisher.clip = laps["other"]
        watch.until(lambda: len(watch.lines("start")) > 1)

        page.get_by_role("button", name="This is usual", pressed=True).click()
        publisher.clip = laps["runner"]
        watch.until(lambda: [line for line in watch.lines("start")[2:] if line["box"][1] > 100])
        assert page.errors == []
        assert all(url.startswith((watch.url, "data:")) for url in page.requested)

        rtsp.kill()
        expect(page.locator(".state")).to_have_text("Offline")
        assert watch.stop() == 0
        expect(page.locator("#notices")).to_contain_text("does not answer")


def test_zones_are_drawn_on_a_phone_after_signing_in_and_take_effect(page, out, laps, rtsp, publisher):
    name = "<img src=x>"
    page.set_viewport_size(PHONE)
    with Watch(rtsp.url("yard"), out, env={"ODDWATCH_TOKEN": TOKEN}) as watch:
        page.goto(watch.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("not the token")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")

        page.get_by_role("button", name="Zones of camera").click()
        tap_corners(page, [(0.03, 0.7), (0.97, 0.7), (0.97, 0.97), (0.03, 0.97)])
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Sensitivity").fill("6")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("dialog [role=status]")).to_have_text("Saved")
        watch.until(lambda: watch.camera()["sensitivity"] == 6)
        page.locator("dialog").get_by_role("button", name="Close").click()

        publisher.clip = laps["runner"]
        expect(page.locator(".card .tag", has_text=name).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_another_website_in_the_browser_gets_nothing(page, out, rtsp, publisher):
    def blank(request):
        request.send_response(200)
        request.send_header("Content-Type", "text/html")
        request.end_headers()

    attempts = """async (url) => {
        const outcome = (promise) => promise.then(() => "got it", () => "refused");
        const headers = { "Content-Type": "application/json" };
        const change = { method: "PATCH", headers, body: '{"sensitivity": 0}' };
        const picture = Object.assign(new Image(), { src: `${url}/api/cameras/camera/picture.jpg` });
        const requests = [fetch(`${url}/api/status`), fetch(`${url}/api/cameras/camera`, change)];
        return Promise.all([...requests, picture.decode()].map(outcome));
    }"""
    with Watch(rtsp.url("yard"), out) as watch, HttpServer(blank) as other:
        watch.until_state("watching")
        page.goto(f"http://127.0.0.1:{other.port}/")
        assert page.evaluate(attempts, watch.url) == ["refused"] * 3
        assert watch.camera()["sensitivity"] == 5
        page.goto(watch.url)
        assert page.evaluate(attempts, watch.url) == ["got it"] * 3
