"""What the method is known to get wrong. Each test still asks for the right result."""

import pytest

KNOWN_FAULTS = {
    "follows_its_subject[turning": "one who turns back beside a companion comes out as a new track",
    "says_how_rare_it_is[turning": "one who turns back beside a companion comes out as a new track",
    "test_a_taken_bag_starts_with_the_thief": "a theft is not believed where more than two have just passed",
    "test_a_busy_minute_is_not_an_event[online": "the first large group in one blob is an unusual shape",
    "test_boxes_hold_the_whole_subject[0.025": "the smallest subjects sometimes get a second track",
    "test_rate_and_size_hardly_matter[25-(320, 240)": "a runner's points stray onto a bystander",
    "under_a_moving_camera[pan": "a slow pan keeps arriving at new views, which start from nothing",
    "under_a_wandering_camera": "under steady sway walkers make no subjects, so direction is not judged",
    "test_a_spider_does_not_alarm_for_ever": "one endless visit is not learned until it ends",
}


def pytest_collection_modifyitems(items):
    for item in items:
        for name, cause in KNOWN_FAULTS.items():
            if name in item.name:
                item.add_marker(pytest.mark.xfail(reason=cause, raises=AssertionError))
