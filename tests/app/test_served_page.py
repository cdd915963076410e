"""Whole jobs on the page of `oddwatch serve`, in a real browser, at desktop and phone size."""

import csv
import re
import zipfile

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import browser, drag, open_filters, tab, tap_corners, wait_for_playing, window  # noqa: F401
from support.porch import CLIPS, CRATE, WINDOW, write_porch
from support.sites import served

from oddwatch.app.review import build_report
from oddwatch.runs import Run

# ruff: noqa: F811

LAWN = [(0.1, 0.8), (0.9, 0.8), (0.9, 0.95)]
WALL = [(0.5, 0.05), (0.98, 0.05), (0.98, 0.65), (0.5, 0.65)]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_times(page, *times):
    expect(page.locator(".card-time")).to_contain_text(list(times))
    expect(page.locator(".card")).to_have_count(len(times))


def test_who_took_the_crate_and_hand_it_over(window, porch):
    with served(porch) as url:
        window.goto(url)
        press(window, "Ask about a place")
        expect(window.get_by_role("button", name="When did this change?")).to_be_disabled()
        drag(window, CRATE)
        press(window, "When did this change?")
        expect_times(window, "09-08 15:00:01")
        window.locator(".card").click()
        wait_for_playing(window, since=1.2)
        expect(window.locator(".player-overlay rect")).to_be_attached()
        expect(window.locator("#why figcaption")).to_have_text(["Before", "After"])
        window.reload()
        expect(window.locator("#about h3")).to_have_text("It changed during this visit")

        window.locator("#about").get_by_text("Export").click()
        with window.expect_download() as download:
            window.locator("dialog .primary").click()
        files = zipfile.ZipFile(download.value.path()).namelist()
        assert (
            sum("originals/7-20260908150000" in name or name.endswith("summary.html") for name in files) == 2
        )
        assert window.errors == []


def test_who_was_at_the_window_what_was_like_it_and_what_happened_that_night(window, porch):
    with served(porch) as url:
        window.goto(url)
        press(window, "Ask about a place")
        drag(window, WINDOW)
        press(window, "Who passed through here?")
        expect_times(window, "09-07 13:00", "09-08 14:00")
        window.locator(".card").first.click()
        press(window, "More like this")
        expect(window.locator(".card-time").first).to_contain_text("09-08 14:00")
        press(window, "Back to events")

        if window.locator("#days").is_hidden():
            window.click("#calendar summary")
        expect(window.locator("#days .skipped")).to_have_text("1 day without footage")
        expect(window.locator("#days .found")).to_have_count(3)
        window.get_by_title("2026-09-07 23:00: 6 s watched, 1 visit").click()
        expect(window.locator("#empty")).to_contain_text("No event matches")
        open_filters(window)
        window.select_option("#show", "visits")
        expect(window.locator(".card .tag")).to_have_text(["cat"])
        window.wait_for_function("() => document.querySelector('.card img').naturalWidth")
        assert window.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert window.errors == []


def test_back_and_reload_keep_the_filters_and_the_list_together(window, porch):
    with served(porch) as url:
        window.goto(url)
        open_filters(window)
        window.select_option("#reason", "place")
        window.select_option("#order", "newest")
        window.locator(".card").last.click()
        window.reload()
        expect(window.locator("#about")).to_contain_text("Event 1")
        window.go_back()
        expect_times(window, "09-08 14:00", "09-07 13:00")
        window.go_back()
        expect_times(window, "09-07 13:00", "09-08 14:00")
        window.go_back()
        expect(window.locator(".card")).to_have_count(3)
        assert [window.input_value(name) for name in ("#reason", "#order")] == ["", "score"]


def test_verdicts_by_key_count_down_can_be_undone_and_outlive_a_new_scan(tab, footage, tmp_path):
    porch = write_porch(tmp_path / "porch", footage, CLIPS[:5])
    build_report(porch)
    with served(porch) as url:
        tab.goto(url)
        left = tab.locator("#figures .left dd")
        expect(left).to_have_text("14 s")
        expect(tab.locator("#why image").last).to_have_attribute("href", re.compile("source=1&time=3"))
        tab.locator(".card").first.click()
        tab.keyboard.press("i")
        expect(tab.locator(".tag.important")).to_be_visible()
        tab.keyboard.press("n")
        tab.keyboard.type("=just rude\n")
        expect(tab.locator("#toast")).to_contain_text("Note saved")
        tab.keyboard.press("r")
        expect(tab.locator("#counter")).to_have_text("2 of 2")
        expect(left).to_have_text("7 s")
        for key, time in (("u", "0 s"), ("z", "7 s"), ("u", "0 s")):
            tab.keyboard.press(key)
            expect(left).to_have_text(time)
        assert tab.errors == []
    with (porch / "events.csv").open(encoding="utf-8-sig") as file:
        rows = [
            [row[key] for key in ("label", "reviewed", "important", "usual", "note")]
            for row in csv.DictReader(file)
        ]
    assert rows == [["person", "", "", "yes", ""], ["person", "yes", "yes", "", "'=just rude"]]
    write_porch(porch, footage, CLIPS[5:])
    assert [event.id for event in Run.open(porch).events] == [1, 2]  # the second look was taught as usual


@pytest.mark.parametrize("count", [1, 4])
def test_the_events_saved_are_those_shown_at_the_same_length(tab, porch, count):
    with served(porch) as url:
        tab.goto(url)
        expect(tab.locator("#how-many")).to_have_attribute("max", "4")
        tab.fill("#how-many", str(count))
        expect(tab.locator(".card")).to_have_count(count)
        shown = tab.locator(".card-time, .badge").all_inner_texts()
        tab.locator("#amount-hint button").click()
        expect(tab.locator("#toast")).to_have_text("Saved")
        tab.reload()
        expect(tab.locator("#shown")).to_contain_text(f"{count} event")
        assert tab.locator(".card-time, .badge").all_inner_texts() == shown
    assert len(Run.open(porch).events) == count


def test_a_bed_can_be_drawn_and_hides_no_other_event(window, porch):
    with served(porch) as url:
        window.goto(url)
        press(window, "Zones")
        window.get_by_label("Mode of the new zone").select_option(label="Bed or sofa")
        tap_corners(window, WALL)
        press(window, "Save")
        expect(window.locator("dialog [role=status]")).to_have_text("Saved")
        expect(window.locator("dialog .zone.bed:not(.draft)")).to_have_count(1)
        expect(window.locator(".card-time", has_text="09-07")).not_to_have_count(0)
    assert [zone.mode for zone in Run.open(porch).settings.zones] == ["bed"]


def test_zones_say_saved_only_when_they_are(window, porch):
    def state():
        return window.locator("dialog [role=status]")

    with served(porch) as url:
        window.goto(url)
        press(window, "Zones")
        tap_corners(window, [(0.5, 0.5)] * 3)
        press(window, "Save")
        expect(window.get_by_role("alert")).to_contain_text(
            "Not saved: a zone needs three corners that enclose"
        )
        for _ in range(3):
            press(window, "Undo corner")
        tap_corners(window, WALL)
        window.get_by_label("Name", exact=True).fill("wall")
        press(window, "Finish zone")
        window.get_by_label("Mode of wall").select_option("ignore")
        expect(state()).to_have_text("Not saved yet")

        other = {"name": "lawn", "mode": "ignore", "polygon": LAWN}
        assert httpx.patch(f"{url}api/cameras/porch", json={"zones": [other]}, timeout=60).is_success
        press(window, "Save")
        expect(window.get_by_role("alert")).to_contain_text("changed elsewhere")
        expect(window.locator(".zone-list b")).to_have_text(["lawn", "wall"])
        press(window, "Save")
        expect(state()).to_have_text("Saved")
        expect(window.locator("#subtitle")).to_contain_text("2 zones apply")
        expect(window.locator(".card-time", has_text="09-07")).to_have_count(0)
    window.get_by_label("Remove lawn").click()
    press(window, "Save")
    expect(window.get_by_role("alert")).to_contain_text("does not answer")
    expect(state()).to_have_text("Not saved yet")
    assert [(zone.name, zone.mode) for zone in Run.open(porch).settings.zones] == [
        ("lawn", "ignore"),
        ("wall", "ignore"),
    ]


def test_what_the_browser_cannot_play_is_cut_for_it(tab, porch):
    with served(porch) as url:
        tab.route("**/api/original?*", lambda route: route.fulfill(body="a codec that it lacks"))
        tab.goto(f"{url}#show=visits&match=visit-7")
        wait_for_playing(tab)
        assert "cut.mp4" in tab.evaluate("document.querySelector('video').currentSrc")


def test_an_archives_cards_open_their_own_cameras_events(tab, archive):
    with served(archive) as url:
        tab.goto(url)
        expect(tab.locator("h1")).to_have_text("Home")
        expect(tab.locator("#warnings")).to_contain_text("shed: no footage")
        tab.locator(".card", has_text="09-08 14:00").click()
        tab.keyboard.press("r")
        expect(tab.locator(".card.seen")).to_contain_text("side gate")
        tab.get_by_role("link", name="前门").click()
        expect_times(tab, "09-08 03:35", "09-07 13:00")
        assert tab.errors == []
