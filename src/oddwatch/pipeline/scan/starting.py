"""The detector that a new run starts with: a saved model, or a blank one with its warm-up worked out."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.journal import Checkpoint
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.settings import LONGEST_DEFAULT_WARMUP
from oddwatch.store.model_file import check_shape, is_model, load_model
from oddwatch.video.reading import Probe, probe

_WARMUP_SHARE = 0.2
_ENOUGH = LONGEST_DEFAULT_WARMUP / _WARMUP_SHARE  # seconds of footage past which the warm-up is settled


def first_checkpoint(sources: list[Path], settings: ScanSettings) -> Checkpoint:
    """Raises OddwatchError if no source can be opened."""
    readable = _readable(sources, settings.fps)
    first = next(readable)
    if settings.model:
        detector = _saved_detector(settings.model, settings)
        check_shape(detector, first.size, settings.model)
        _disown_patches(detector)
        checkpoint = Checkpoint(detector, since=detector.seconds_seen if detector.view else -1.0)
    else:
        warmup = settings.warmup or _default_warmup(chain([first], readable))
        checkpoint = Checkpoint(Detector(settings.for_detector().model_copy(update={"warmup": warmup})))
    checkpoint.detector.view = checkpoint.detector.view or first.size
    return checkpoint


def check_model_destination(path: Path) -> None:
    """Refuse now what would otherwise fail, or destroy a file, at the end of a long scan."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_model(path))):
        raise OddwatchError(f"{path}: exists and is not a model, so the model will not be saved over it")


def _saved_detector(path: Path, settings: ScanSettings) -> Detector:
    """The model keeps its method, and its warm-up, unless the user names others."""
    learned = load_model(path).settings
    unsaid = {"method", "paper", "warmup"} - settings.model_fields_set
    return load_model(
        path, settings.for_detector().model_copy(update={k: getattr(learned, k) for k in unsaid})
    )


def _disown_patches(detector: Detector) -> None:
    """Today's file may have the name of the one that a remembered patch came from."""
    learned = detector.learned()
    for patch in chain(*learned.usual, *learned.atom_patches):
        if patch:
            patch.source = ""


def _readable(sources: list[Path], fps: float | None) -> Iterator[Probe]:
    first_error, opened = None, False
    for path in sources:
        try:
            found = probe(path, fps)
        except OddwatchError as error:
            first_error = first_error or str(error)
        else:
            opened = True
            yield found
    if not opened:
        others = f" (and none of the other {len(sources) - 1} can be read)" if len(sources) > 1 else ""
        raise OddwatchError(f"{first_error}{others}")


def _default_warmup(probes: Iterable[Probe]) -> float:
    seconds = 0.0
    for found in probes:
        seconds += found.duration or 0.0
        if seconds >= _ENOUGH:
            break
    # Rounded, so that containers which differ by a frame over the same footage agree.
    return min(max(round(seconds * _WARMUP_SHARE, 1), 0.1), LONGEST_DEFAULT_WARMUP)
