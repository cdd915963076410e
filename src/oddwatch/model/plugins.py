"""What a user adds to the default method from Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddwatch.features.extraction import Extractor
    from oddwatch.model.cues.base import Cue


@dataclass
class Plugins:
    cues: Sequence["Cue"] = ()
    """Each view works with its own copy of them."""
    extractors: Sequence["Extractor"] = ()
