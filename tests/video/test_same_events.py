"""Whole scans: one scene gives the same events in every form, and damage gives a warning but no event."""

import functools

import pytest
from support.forms import FORMS
from support.reading import damaged_copy, filmer

import oddwatch
from oddwatch.demo.stage import Stage, crossing, walkers

SECONDS = 30
RUNNER = crossing(23, 2.6, coat=1)


@functools.cache
def stage(size):
    return Stage([*walkers(SECONDS), RUNNER], size)


def draw(time, size):
    return stage(size).draw(time)


def scan(path):
    return oddwatch.scan(path, warmup=12)


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    return filmer(tmp_path_factory.mktemp("scene"), draw, SECONDS)


@pytest.fixture(scope="module")
def plain(filmed):
    [event] = scan(filmed("mp4")).events
    assert event.start < 24.5 < event.end
    return event


def assert_is_the_runner(events, plain, size):
    [event] = events
    assert (event.start, event.end) == pytest.approx((plain.start, plain.end), abs=0.65)
    assert event.cue == plain.cue
    x, y, width, height = event.box
    across, feet = RUNNER.position(event.peak_time)
    assert x - width <= across * size[0] <= x + 2 * width
    assert y <= (feet - 0.08) * size[1] <= y + height


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_event(filmed, plain, name):
    form, result = FORMS[name], scan(filmed(name))
    assert_is_the_runner(result.events, plain, (form.second_half or form).shown_size)
    stretches = [warning for warning in result.warnings if warning.start is not None]
    assert [warning.start for warning in stretches] == [15] * name.startswith("jump")


@pytest.mark.parametrize("how", ["zeros", "noise"])
@pytest.mark.parametrize("name", ["mp4", "mkv", "ts", "avi", "hevc", "dav-hevc", "vp9", "mjpeg"])
def test_damage_raises_no_event_and_hides_no_later_one(filmed, plain, tmp_path, name, how):
    result = scan(damaged_copy(filmed(name), tmp_path, how, 5, within=(0.45, 0.55)))
    assert_is_the_runner(result.events, plain, FORMS[name].size)
    assert any(warning.start and 10 < warning.start < 20 for warning in result.warnings)
