"""report.html in real Chromium, opened from disk."""

import shlex
import shutil
import tomllib
from dataclasses import replace
from datetime import datetime

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, browser, tab, tap_corners, wait_for_playing  # noqa: F401
from support.porch import SECOND_LOOK
from support.scripted_run import FAINT, Oddity, crossing, film, write_run
from support.sites import command

from oddwatch.app.review import ReviewSettings, build_report
from oddwatch.app.review.report import write_index
from oddwatch.runs import Run, RunWarning
from oddwatch.settings import Settings, Zone

# ruff: noqa: F811

LAWN = Zone(name="lawn", polygon=[(0, 0.75), (1, 0.75), (1, 1), (0, 1)])
PATH = Zone(name="path", polygon=[(0, 0.4), (1, 0.4), (1, 0.75), (0, 0.75)])
FAST, PLACE, DIRECTION = (
    "Moving faster than usual here",
    "Movement where there is usually none",
    "Moving in an unusual direction for this place",
)


@pytest.fixture(scope="module")
def report(filmed, tmp_path_factory):
    """A report that was zipped, and unpacked somewhere else."""
    folder = tmp_path_factory.mktemp("report")
    build_report(
        write_run(folder / "run", [filmed], zones=[LAWN, PATH], start_time=datetime(2024, 5, 1, 18, 30))
    )
    shutil.unpack_archive(
        shutil.make_archive(folder / "run", "zip", folder / "run"), folder / "moved #1 100%"
    )
    shutil.rmtree(folder / "run")
    return folder / "moved #1 100%"


@pytest.fixture
def page(tab, report):
    tab.goto((report / "report.html").as_uri())
    yield tab
    assert tab.errors == []


def show(tab, run):
    build_report(run)
    tab.goto((run / "report.html").as_uri())


def reasons(page):
    page.locator("#shown").wait_for()
    return page.locator(".card-reason").all_inner_texts()


def timeline(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.evaluate("document.querySelector('canvas').toDataURL()")


def test_it_loads_whole_from_its_own_folder(page, report):
    page.click("#learned summary")
    page.locator("#atoms").scroll_into_view_if_needed()
    page.wait_for_function("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("#figures dd").all_inner_texts() == ["40 s", "3", "21 s"]
    assert page.locator(".card-time").first.inner_text() == "2024-05-01 18:30:14"
    assert len(page.requested) > 5
    assert all(url.startswith((report.as_uri(), "data:")) for url in page.requested)


def test_a_card_plays_its_clip_and_says_why(page):
    page.locator(".card", has_text=FAST).click()
    wait_for_playing(page)
    assert "clips/event-1.mp4" in page.evaluate("document.querySelector('video').currentSrc")
    assert page.locator(".why image").get_attribute("href") == "pictures/event-1.jpg"
    expect(page.locator(".why")).to_contain_text("no usual visit")
    expect(page.get_by_text("Sparse code").first).to_be_hidden()
    page.get_by_text("Measurements").click()
    assert [page.locator(f".code.{kind} rect").count() for kind in ("odd", "usual")] == [3, 1]
    assert page.locator(".measure b").all_inner_texts() == ["0.6", "0.2"]


def test_order_and_filters(page):
    assert reasons(page) == [PLACE, FAST, DIRECTION]
    page.select_option("#order", "time")
    assert reasons(page) == [FAST, PLACE, DIRECTION]
    page.select_option("#zone", "lawn")
    assert reasons(page) == [PLACE]
    page.select_option("#reason", label=FAST)
    expect(page.locator(".empty")).to_contain_text("No event matches")
    page.select_option("#zone", "")
    assert reasons(page) == [FAST]
    expect(page.locator("#detail h3")).to_have_text(FAST)


def test_the_slider_shows_fewer_and_more(page):
    before = timeline(page)
    page.fill("#how-many", "1")
    assert reasons(page) == [PLACE]
    assert timeline(page) != before
    page.locator("#how-many").press("End")
    assert reasons(page) == [PLACE, FAST, DIRECTION, FAST]
    page.locator(".card", has_text="below the threshold").click()
    wait_for_playing(page, since=31.4)
    expect(page.locator(".player-overlay rect")).to_be_attached()


@pytest.mark.parametrize("count", [1, 4])
def test_the_sliders_command_saves_the_events_shown(tab, run, count):
    show(tab, run)
    expect(tab.locator("#how-many")).to_have_attribute("max", "4")
    tab.fill("#how-many", str(count))
    shown = tab.locator(".card-time, .badge").all_inner_texts()
    assert command(*shlex.split(tab.inner_text("#amount-hint code"))[1:]).exit_code == 0
    tab.goto((run / "report.html").as_uri())
    expect(tab.locator(".card")).to_have_count(count)
    assert tab.locator(".card-time, .badge").all_inner_texts() == shown


def test_an_archives_index_plays_the_right_events_and_leads_to_each_camera_and_back(tab, archive):
    for camera in ("前门", "side gate"):
        build_report(archive / camera, ReviewSettings(max_clips=1))
    with Run.open(archive / "side gate").open_store() as store:
        store.events.change(2, snapshot=None)
    write_index(archive)
    tab.goto((archive / "index.html").as_uri())
    expect(tab.locator(".why")).to_contain_text("2 of 11 visits in 4 days")
    card = tab.locator(".card", has_text="09-08 14:00")
    assert card.locator("image").get_attribute("href") == "side%20gate/pictures/view.jpg"
    card.click()
    wait_for_playing(tab)
    assert SECOND_LOOK.name in tab.evaluate("document.querySelector('video').currentSrc")
    tab.get_by_text("Open in the report of side gate").click()
    expect(tab.locator("h1")).to_have_text("side gate")
    expect(tab.locator("#about")).to_contain_text("09-08 14:00")
    tab.get_by_text("All cameras").click()
    expect(tab.locator("#warnings")).to_contain_text("shed: no footage")
    assert tab.errors == []


def test_an_event_across_files_shows_the_start_of_its_first_part(tab, tmp_path):
    videos = [film(tmp_path / f"{number}.mp4", 8, 8 * number) for number in range(5)]
    late = Oddity(crossing(14.5, 4), 9, "fast")
    show(tab, write_run(tmp_path / "run", videos, [late]))
    assert Run.open(tmp_path / "run").events[0].source.endswith("2.mp4")
    expect(tab.locator(".card-where")).to_have_text("0:061.mp4")


def test_the_keyboard_alone_steps_through_events(page):
    for _ in range(30):
        if not page.locator(".card:focus").count():
            page.keyboard.press("Tab")
    for key, reason in (
        ("Enter", PLACE),
        ("j", FAST),
        ("ArrowRight", DIRECTION),
        ("j", DIRECTION),
        ("k", FAST),
    ):
        page.keyboard.press(key)
        expect(page.locator("#detail h3")).to_have_text(reason)
        expect(page.locator(".card:focus")).to_contain_text(reason)
    wait_for_playing(page)


def test_a_link_opens_its_event(page):
    page.goto(page.url + "#event-3")
    page.reload()
    expect(page.locator("#detail h3")).to_have_text(DIRECTION)


def test_play_on_goes_to_the_next_event(page):
    page.check("#play-on")
    page.locator(".card").first.click()
    wait_for_playing(page)
    page.evaluate("(v => v.currentTime = v.duration - 0.2)(document.querySelector('video'))")
    expect(page.locator("#counter")).to_have_text("2 of 3")


def test_the_timeline_zooms_and_chooses_events(page):
    canvas = page.locator("canvas")
    width = canvas.bounding_box()["width"]
    canvas.click(position={"x": width * 26 / 40, "y": 50})
    expect(page.locator("#detail h3")).to_have_text(DIRECTION)
    whole = timeline(page)
    canvas.press("+")
    canvas.hover(position={"x": 1, "y": 50})
    expect(page.locator(".readout")).to_contain_text("18:30:14 · yard.mp4 at 0:14")
    page.get_by_label("Show all").click()
    assert timeline(page) == whole


def test_what_was_learned_is_shown(page):
    page.click("#learned summary")
    assert page.locator("#map .heat rect").count() == page.locator("#map .mark.plain").count() == 4
    assert page.locator(".atom figcaption span").all_inner_texts() == ["Atom 2", "Atom 3", "Atom 1"]
    assert page.locator(".atom").first.locator("img").count() == 3


def test_a_drawn_zone_gives_settings_that_load(page):
    page.click("#zones")
    page.get_by_label("Name", exact=True).fill('the "jk" gate\\')
    page.get_by_label("Mode of the new zone").select_option("ignore")
    tap_corners(page, [(0.1, 0.2), (0.6, 0.2)])
    for key in ("Shift+ArrowDown", "Shift+ArrowDown", "Space", "Enter"):
        page.press(".canvas", key)
    lawn, _, gate = Settings(**tomllib.loads(page.locator("dialog textarea").input_value())).zones
    assert (lawn, gate.name, gate.mode) == (LAWN, 'the "jk" gate\\', "ignore")
    assert sum(gate.polygon, ()) == pytest.approx((0.1, 0.2, 0.6, 0.2, 0.6, 0.4), abs=0.01)


def test_on_a_phone_an_event_opens_over_the_page(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(page.locator("#detail")).to_be_hidden()
    page.locator(".card").first.click()
    wait_for_playing(page)
    expect(page.locator("video")).to_be_in_viewport(ratio=1)
    page.click("#next")
    page.click("#close")
    expect(page.locator(".card:focus")).to_contain_text(FAST)
    assert page.evaluate("document.querySelector('video').paused")


def test_any_of_very_many_events_is_reached_with_few_cards(tab, run):
    stored = Run.open(run)
    with stored.open_store() as store, store.transaction():
        for n in range(1, 501):
            store.events.save(replace(stored.events[0], id=n, score=9 - n / 1000))
    build_report(run, ReviewSettings(max_clips=0))
    tab.goto((run / "report.html").as_uri() + "#event-385")
    expect(tab.locator(".card")).to_have_count(48)
    tab.keyboard.press("k")
    assert tab.locator(".card[aria-current=true]").get_attribute("data-id") == "384"
    tab.get_by_text("Show more (68 left)").click()
    assert tab.locator(".card").evaluate_all("cards => cards.map(c => +c.dataset.id)") == list(
        range(337, 481)
    )


def test_names_are_text(tab, video, tmp_path):
    name = "<img src=x onerror=alert(1)> {{7*7}} <!--<script> é#%.mp4"
    markup = "</script><h1>oops</h1>"
    source = video.rename(tmp_path / name)
    zone = LAWN.model_copy(update={"name": markup})
    show(tab, write_run(tmp_path / "run", [source], zones=[zone], warnings=[RunWarning(markup, markup)]))
    assert tab.locator("h1").all_inner_texts() == [name]
    assert tab.locator(".card-source").first.text_content() == name
    assert tab.locator(".card .tag").first.inner_text() == markup
    assert tab.locator(".notice li").inner_text() == f"{markup}: {markup}"
    tab.locator(".card").first.click()
    wait_for_playing(tab)
    assert tab.errors == []


def test_a_quiet_video_says_so_and_offers_what_came_closest(tab, video, tmp_path):
    show(tab, write_run(tmp_path / "run", [video], [FAINT]))
    expect(tab.locator(".empty h3")).to_have_text("Nothing unusual found")
    tab.fill("#how-many", "1")
    assert reasons(tab) == [FAST]
    assert tab.errors == []


@pytest.mark.parametrize("kind", ["unread", "short"])
def test_doubtful_footage_is_never_called_quiet(tab, video, tmp_path, kind):
    with Run.open(write_run(tmp_path / "run", [video], [])).open_store() as store:
        warning = RunWarning("damaged", str(video), 10, 22, kind, "damaged" if kind == "unread" else None)
        store.sources.warn([(store.sources.get(1), warning)])
    show(tab, tmp_path / "run")
    expect(tab.locator(".notice li")).to_have_text("yard.mp4, 0:00:10 to 0:00:22: damaged")
    expect(tab.locator("main")).not_to_contain_text("Nothing unusual")
    if kind == "unread":
        assert tab.locator("#figures dd").all_inner_texts() == ["28 s", "0", "0 s", "12 s"]
    assert tab.errors == []


def test_the_page_works_when_the_source_has_gone(tab, run, video):
    video.unlink()
    show(tab, run)
    assert len(reasons(tab)) == 3
    expect(tab.locator(".player-cover")).to_contain_text("no longer at")
    assert tab.errors == []
