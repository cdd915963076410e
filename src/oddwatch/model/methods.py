"""The two configurations of the pipeline. Imports are local so that a scan loads only its own kernels."""

from oddwatch.features.observer import Observer
from oddwatch.features.sizes import default_size, paper_size
from oddwatch.model.scoring import Scorer
from oddwatch.settings import Settings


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

    from oddwatch.features.motion import MotionDescriber

    return Observer(MotionDescriber(view), shortest_step(settings))


def make_scorer(settings: Settings, view: tuple[int, int]) -> Scorer:
    if settings.method == "paper":
        from oddwatch.model.paper.scorer import WindowScorer

        return WindowScorer(view, settings.paper)

    from oddwatch.model.default.scorer import SurpriseScorer

    return SurpriseScorer()
