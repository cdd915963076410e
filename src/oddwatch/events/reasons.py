"""The plain words for each thing that can drive a score."""

REASONS = {
    "fast": "moving faster than usual here",
    "direction": "moving in an unusual direction for this place",
    "place": "movement where there is usually none",
    "lingering": "staying still where things do not usually stay",
    "turning": "turning back",
    "shape": "unusual size or shape for this place",
    "crowd": "many things changed how they move at once",
    "time": "someone here at an unusual time of day",
    "fallen": "someone went down and stayed down",
    "left": "something was left behind",
    "taken": "something was taken away",
    "rule": "matches one of your rules",
    "view": "the camera was covered or turned",
    "appearance": "look and motion unlike anything seen before",
    "mixture": "an unusual mixture of familiar movements",
    "uneven": "neighbouring movements that do not fit together",
}

# These tell more than the cues that come with them, though they lead for a shorter time.
_TELLING = {
    "view": 100,
    "fallen": 100,
    "left": 50,
    "taken": 50,
    "turning": 5,
    "crowd": 4,
    "place": 4,
    "time": 2,
    "rule": 0.01,
}
_MINOR = 0.6  # share of the event's peak score, below which a cue tells nothing more


def leading_cue(weights: dict[str, float], peaks: dict[str, float]) -> str:
    """The cue that best describes an event, from each one's sum of scores and share of the peak."""
    return max(weights, key=lambda cue: weights[cue] * (_TELLING.get(cue, 1) if peaks[cue] > _MINOR else 0.5))
