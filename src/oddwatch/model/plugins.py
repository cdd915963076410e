"""What a user adds to the default method from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddwatch.errors import OddwatchError
from oddwatch.events.reasons import REASONS

if TYPE_CHECKING:
    from oddwatch.features.detect.detections import SubjectDetector
    from oddwatch.features.extraction import Extractor
    from oddwatch.model.cues.base import Cue


@dataclass
class Plugins:
    cues: Sequence["Cue"] = ()
    """Each view works with its own copy of them."""
    extractors: Sequence["Extractor"] = ()
    subject_detector: "SubjectDetector | None" = None

    def __post_init__(self) -> None:
        # Scores and saved state are kept by name, so a second of one name would silently replace the first.
        taken = {"", "behaviour", *REASONS}
        for plugin in (*self.cues, *self.extractors):
            if (name := getattr(plugin, "name", "")) in taken:
                raise OddwatchError(f"{type(plugin).__name__} needs a name of its own, not {name!r}")
            taken.add(name)
