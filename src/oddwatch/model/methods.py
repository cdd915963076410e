"""The two methods. Imports are local so that a scan loads only its own kernels."""

from typing import Protocol

from oddwatch.events.results import Condition, Learned, Scale, Update
from oddwatch.events.zones import WatchedArea
from oddwatch.features.observer import Observation, Observer
from oddwatch.features.sizes import default_size, paper_size
from oddwatch.model.plugins import Plugins
from oddwatch.settings import Settings
from oddwatch.state import State


class Method(Protocol):
    """The half of a detector that learns. It adds what it finds to an `Update`."""

    scale: Scale | None
    """None until the warm-up ends."""

    def configure(self, settings: Settings, area: WatchedArea) -> None: ...

    def take(
        self,
        seen: Observation,
        condition: Condition,
        jumped: bool,
        start: float,
        scoring: bool,
        update: Update,
    ) -> None:
        """The next observation. `start` is its source's `wall_seconds`; see `ConditionMonitor`."""

    def cut(self, scoring: bool, update: Update) -> None:
        """A source has ended or has a gap, though the next picture may yet follow on."""

    def flush(self, scoring: bool, update: Update) -> None:
        """After `cut`: score all that is pending, and end the warm-up."""

    def learned(self) -> Learned: ...

    def state(self) -> State:
        """What every later release must be able to read."""

    def checkpoint(self) -> State | None:
        """The rest: what is in flight, and can be dropped."""

    def restore(self, state: State, checkpoint: State | None) -> None: ...


def shortest_step(settings: Settings) -> float:
    """The least time between analysed frames, in seconds."""
    return 0.9 / settings.paper.frame_rate if settings.method == "paper" else 0.09


def analysed_size(settings: Settings, view: tuple[int, int]) -> tuple[int, int]:
    return paper_size(view, settings.paper) if settings.method == "paper" else default_size(view)


def make_observer(settings: Settings, view: tuple[int, int]) -> Observer:
    """The observer for a camera whose first picture has the width and height `view`."""
    if settings.method == "paper":
        from oddwatch.features.paper.describer import CuboidDescriber

        return Observer(CuboidDescriber(view, settings.paper), shortest_step(settings))

    from oddwatch.features.flow.describer import MotionDescriber

    return Observer(MotionDescriber(view), shortest_step(settings), keep_pictures=True)


def make_method(settings: Settings, view: tuple[int, int], area: WatchedArea, plugins: Plugins) -> Method:
    if settings.method == "paper":
        from oddwatch.model.paper.method import PaperMethod

        return PaperMethod(view, settings, area)

    from oddwatch.model.method import SubjectMethod

    return SubjectMethod(view, settings, area, plugins)
