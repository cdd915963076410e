"""The plain words for each thing that can drive a score."""

REASONS = {
    "fast": "moving faster than usual here",
    "direction": "moving in an unusual direction for this place",
    "place": "movement where there is usually none",
    "lingering": "staying still where things do not usually stay",
    "turning": "turning back",
    "shape": "unusual size or shape for this place",
    "crowd": "many things changed how they move at once",
    "view": "the camera was covered or turned",
    "appearance": "look and motion unlike anything seen before",
    "mixture": "an unusual mixture of familiar movements",
    "uneven": "neighbouring movements that do not fit together",
}

# These tell more than the cues that come with them, though they lead for a shorter time.
_TELLING = {"view": 100, "turning": 12, "crowd": 3, "shape": 2.5, "lingering": 2, "place": 2}


def leading_cue(weights: dict[str, float]) -> str:
    """The cue that best describes an event, given the score that each has led over its course."""
    return max(weights, key=lambda cue: weights[cue] * _TELLING.get(cue, 1))
