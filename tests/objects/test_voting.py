import pytest
from support.named_scenes import ColourDetector, picture

from oddwatch.errors import OddwatchError
from oddwatch.objects import FoundObject, budget
from oddwatch.objects.looks import Looker
from oddwatch.objects.voting import Ballot

STANDING, LYING = (100, 50, 24, 70), (100, 100, 70, 20)


@pytest.mark.parametrize(
    ("looks", "name"),
    [
        ("person person", "person"),
        ("- person - person -", "person"),
        ("person dog person", "person"),
        ("person - - - -", None),
        ("person dog person dog", None),
        ("person? person? person?", None),
        ("cat dog", "animal"),
        ("cat dog cat", "cat"),
        ("person bicycle person", "person"),
        ("person bicycle person bicycle person", "bicycle"),
        ("fox fox", "fox"),
    ],
)
def test_a_label_needs_two_sure_looks_and_a_majority(looks, name):
    ballot = Ballot()
    for look in looks.split():
        ballot.add(
            None if look == "-" else FoundObject(look.strip("?"), 0.65 if "?" in look else 0.95, STANDING)
        )

    assert (ballot.label() and ballot.label().name) == name


def test_a_bag_is_not_named_after_the_person_beside_it():
    bag = (126, 95, 18, 25)
    looker, pixels = Looker(ColourDetector()), picture(("person", STANDING), ("suitcase", bag))

    assert [looker.identify(pixels, box).name for box in (bag, STANDING)] == ["suitcase", "person"]


@pytest.mark.parametrize(("left", "name"), [(80, "bicycle"), (135, "person")])
def test_a_rider_is_named_after_the_cycle_but_not_someone_who_passes_one(left, name):
    found = [
        FoundObject("person", 0.99, (105, 64, 46, 110)),
        FoundObject("bicycle", 0.9, (left, 120, 90, 72)),
    ]

    assert Looker(lambda _: found).identify(picture(), (100, 50, 60, 80)).name == name


@pytest.mark.parametrize(("box", "lying"), [(LYING, True), (STANDING, False), ((100, 50, 55, 50), False)])
def test_posture_holds_with_a_detector_that_misses_people_on_the_ground(box, lying):
    def upright_only(crop):
        return [found for found in ColourDetector()(crop) if found.box[2] < 1.2 * found.box[3]]

    assert Looker(upright_only).is_lying(picture(("person", box)), box) is lying


def test_finding_nobody_says_nothing_of_posture():
    assert Looker(ColourDetector()).is_lying(picture(), LYING) is None


@pytest.mark.parametrize("answer", [None, [("person", 0.9, STANDING)], [FoundObject(" ", 0.9, STANDING)]])
def test_a_detector_that_answers_in_another_form_is_told_so(answer):
    with pytest.raises(OddwatchError, match="FoundObject"):
        Looker(lambda _: answer).identify(picture(), STANDING)


def test_the_budget_goes_to_the_oddest_and_to_a_sample_from_all_over_the_footage():
    costs = dict.fromkeys(range(1, 1001), 2.0)

    chosen = budget.choose(costs, {n: n for n in range(1, 101)}, units=80)

    usual = [subject for subject in chosen if subject > 100]
    assert len(chosen) == 40
    assert set(range(71, 101)) <= set(chosen)
    assert {subject // 250 for subject in usual} >= {0, 1, 2, 3}


def test_someone_who_stands_by_does_not_make_a_fallen_person_upright():
    def sees_only_the_bystander(crop):
        return [found for found in ColourDetector()(crop) if found.box[3] > found.box[2]]

    assert (
        Looker(sees_only_the_bystander).is_lying(picture(("person", (120, 60, 24, 60))), LYING) is not False
    )


def test_a_moving_arm_is_not_someone_lying():
    arm = (102, 70, 20, 7)

    assert Looker(ColourDetector()).is_lying(picture(("person", STANDING)), arm, stature=70) is False


def test_a_walker_is_named_in_a_box_that_a_shadow_has_widened():
    found = Looker(ColourDetector()).identify(picture(("person", STANDING)), (100, 50, 130, 100))

    assert (found.name, found.box) == ("person", pytest.approx(STANDING, abs=2))


@pytest.mark.parametrize(
    ("kind", "side", "name"), [("cow", 40, "animal"), ("cow", 150, "cow"), ("cat", 40, "cat")]
)
def test_a_small_outline_is_not_taken_for_a_cow(kind, side, name):
    looker = Looker(lambda _: [FoundObject(kind, 0.99, (64, 64, 128, 128))])

    assert looker.identify(picture(size=(640, 480)), (200, 200, side, side)).name == name
