"""The names that subjects are given, and the wider words that cover several of them."""

GROUPS = {
    "animal": ("bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"),
    "bag": ("backpack", "handbag", "suitcase"),
    "vehicle": ("airplane", "bicycle", "boat", "bus", "car", "motorcycle", "train", "truck"),
}
RIDDEN = ("bicycle", "motorcycle")
"""Someone who rides or pushes one of these is named after it."""
NAMES = frozenset({"person", *GROUPS, *(name for names in GROUPS.values() for name in names)})
"""All that the built-in detector gives. A group's own name means that the kind was not clear."""

_GROUP_OF = {name: group for group, names in GROUPS.items() for name in names}
_SINGULAR = {f"{name}s": name for name in NAMES} | {"people": "person", "buses": "bus"}
_COVERED = GROUPS | {"person": RIDDEN}


def group_of(name: str) -> str:
    """Such as "animal" for "cat". A name in no group is its own."""
    return _GROUP_OF.get(name, name)


def members(wanted: str) -> set[str]:
    """The labels that someone who asks for `wanted` means. Letter case and plurals do not matter."""
    wanted = wanted.strip().casefold()
    singular = _SINGULAR.get(wanted, wanted)
    return {wanted, singular, *_COVERED.get(singular, ())}


def matches(wanted: str, label: str | None) -> bool:
    """Whether `label` is one of the `members` of `wanted`."""
    return label in members(wanted)


def a_or_an(name: str) -> str:
    return f"{'an' if name[0] in 'aeiou' else 'a'} {name}"
