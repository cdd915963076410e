"""The detector that a run starts with, and the model that it leaves."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.detector import Detector
from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.settings import ScanSettings
from oddwatch.runs import Run, RunSource
from oddwatch.runs.coverage import WARMUP_SHARE, default_warmup
from oddwatch.runs.export import set_aside
from oddwatch.settings import LONGEST_DEFAULT_WARMUP
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import Extensions
from oddwatch.store.model_file import check_shape, is_model, load_model, save_model
from oddwatch.video.reading import Probe, probe


def first_detector(sources: list[RunSource], settings: ScanSettings, extensions: Extensions) -> Detector:
    """A saved model or a blank one, with its view set. Raises OddwatchError if no source can be opened."""
    readable = probes(sources, settings.fps)
    first = next(readable)
    if settings.model:
        detector = _load(settings.model, extensions)
        # The model keeps its method, its warm-up and its time zone, unless the user names others.
        unsaid = {"method", "paper", "warmup"} - settings.model_fields_set
        unsaid |= set() if settings.timezone else {"timezone"}
        wanted = settings.for_detector().model_copy(update={k: getattr(detector.settings, k) for k in unsaid})
        detector = load_model(settings.model, wanted, **extensions.plugins)
        check_shape(detector, first.size, settings.model)
        detector.view = detector.view or first.size
        learned = detector.learned()
        for patch in filter(None, chain(*learned.usual, *learned.atom_patches)):
            patch.source = ""  # today's file may have the name of the one that it came from
    else:
        wanted = settings.for_detector()
        if settings.method == "paper" and not settings.warmup:
            wanted = wanted.model_copy(update={"warmup": warmup_for(chain([first], readable))})
        detector = Detector(wanted, **extensions.plugins)
        detector.view = first.size
    return detector


def probes(sources: list[RunSource], fps: float | None) -> Iterator[Probe]:
    """Of the sources that can be opened. Raises OddwatchError at the end if none could."""
    first_error, opened = None, False
    for source in sources:
        try:
            found = probe(Path(source.path), fps, source.track)
        except OddwatchError as error:
            first_error = first_error or f"{source.source}: {str(error).removeprefix(f'{source.path}: ')}"
        else:
            opened = True
            yield found
    if not opened:
        others = f" (and none of the other {len(sources) - 1} can be read)" if len(sources) > 1 else ""
        raise OddwatchError(f"{first_error}{others}")


def warmup_for(found: Iterable[Probe], seconds: float = 0.0) -> float:
    """The default warm-up for `seconds` of footage and these sources, of which few may need opening."""
    for each in found:
        seconds += each.duration or 0.0
        if seconds * WARMUP_SHARE >= LONGEST_DEFAULT_WARMUP:
            break
    return default_warmup(seconds)


def check_destination(path: Path) -> None:
    """Refuse now what would otherwise fail, or destroy a file, at the end of a long scan."""
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_model(path))):
        raise OddwatchError(f"{path}: exists and is not a model, so the model will not be saved over it")


def save(detector: Detector, store: CameraStore, settings: ScanSettings, extensions: Extensions) -> list[str]:
    """Save what a finished run has learned and been taught. Returns notes for the user.

    A model that is there already is lost only to one that knows as much.
    """
    path, run, notes = settings.save_model, Run.of(store), []
    assert path
    footage = [source.fingerprint for source in run.sources if source.fingerprint]
    detector.footage = list(dict.fromkeys([*detector.footage, *footage]))
    if path.exists() and path.stat().st_size:
        if any(warning.kind == "short" for warning in run.warnings):
            return [f"{path} is left as it was, since this scan had too little to learn from."]
        try:
            present = _load(path, extensions)
        except OddwatchError:
            present = None
        if present and settings.replaces_its_model and set(footage) <= set(present.footage) and footage:
            detector = present  # it has this footage, and perhaps later days too
        elif not present or present.seconds_seen > detector.seconds_seen + 1:
            cause = "had learned from more footage" if present else "could not be read"
            notes.append(f"{path} {cause}, so it is kept as {set_aside(path).name}.")
    _teach(detector, store)
    detector.scoring = True
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    save_model(detector, path)
    return notes


def _teach(detector: Detector, store: CameraStore) -> None:
    """A lesson's name tells its footage and event, so that a verdict that is undone is also untaught."""
    fingerprints = {
        source.source: source.fingerprint for source in store.sources.former() + store.sources.all()
    }
    taught = {stored.event.id for stored in store.taught()}
    for stored in store.events.select("1"):
        name = f"{fingerprints.get(stored.event.source)}-{stored.event.id}-{stored.event.first_frame}"
        if stored.event.id in taught:
            detector.teach(name, stored.event)
        else:
            detector.unteach(name)


def _load(path: Path, extensions: Extensions) -> Detector:
    return load_model(path, **extensions.plugins)
