"""Judges a camera's stored tracks, and brings its events and exports up to date. Nothing is decoded."""

from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Any

from oddwatch.detector import Detector
from oddwatch.events.results import Learned
from oddwatch.runs.export import write_exports
from oddwatch.runs.history import tracks_in_order
from oddwatch.runs.linking import preview, relink
from oddwatch.store.camera import CameraStore
from oddwatch.store.checkpoints import PRIOR, Extensions, latest_detector, load_checkpoint, load_detector
from oddwatch.store.lock import locked

__all__ = ["judge", "needs_judging", "preview", "refresh"]

_BLOCK = 3000  # frame results that are stored together


def refresh(store: CameraStore, rescore: bool = False) -> list[str]:
    """Take up changed zones, sensitivity or lessons, and rewrite the exports. Returns notes for the user.

    It does nothing to a live camera. It raises FolderBusy during a scan, which takes up the change itself.

    Args:
        store: Of one camera.
        rescore: Also hide new zones in the frames' scores. That takes far longer, and changes no event.
    """
    if store.live:
        return []
    with locked(store.folder):
        # The user's own cues are not at hand, and judging without them would lose their events.
        if needs_judging(store, rescore) and not store.get("extensions"):
            judge(store, Extensions())
        relink(store)
        return write_exports(store)


def needs_judging(store: CameraStore, rescore: bool = True) -> bool:
    """Whether the tracks, or anything else that their results rest on, changed since they were judged."""
    judged, grounds = store.get("judged", {}), _grounds(store)
    if not (rescore or grounds["rules"]):  # a rule may name a zone
        judged["zones"] = grounds["zones"]
    return bool(grounds["tracks"]) and judged != grounds


def judge(store: CameraStore, extensions: Extensions) -> Detector:
    """Replace the results of all stored tracks. Returns a detector that has learned from them."""
    grounds, settings = _grounds(store), store.choices.settings()
    sources, checkpoint = store.sources.all(), load_checkpoint(store)
    by_name = {source.source: source for source in sources}
    detector, prior = latest_detector(store, extensions), load_detector(store, PRIOR, extensions)
    detector.flush()
    detector.configure(settings.model_copy(update={"warmup": store.get("warmup")}))
    history = partial(tracks_in_order, store, sources, checkpoint.since if checkpoint else -1.0)
    learned_before = set(prior.footage if prior else ())
    known = {name for name, source in by_name.items() if source.fingerprint in learned_before}
    labels = {subject: label for subject, label in store.subjects.labels().items() if label}
    results = detector.judge(history, prior, labels if settings.objects else None, known=known)
    judgement = store.history.next_judgement()
    for chunk in iter(lambda: list(islice(results, _BLOCK)), []):
        assert detector.scale
        with store.transaction():
            for name, run in groupby(chunk, key=lambda result: result.source):
                store.history.add_results(by_name[name], list(run), detector.scale, judgement)
    with store.transaction():
        store.history.adopt(judgement)
        store.scale = detector.scale or store.scale
        store.learned = own_patches(detector.learned(), store)
        store.put("judged", grounds)
        if not store.history.has_results_without_tracks():
            store.put("lowest_threshold", settings.threshold)
    return detector


def own_patches(learned: Learned, store: CameraStore) -> Learned:
    """A loaded model remembers places in footage that this run cannot show."""
    own = {source.source for source in store.sources.all()}
    return replace(
        learned,
        usual=[[patch if patch and patch.source in own else None for patch in row] for row in learned.usual],
        atom_patches=[[patch for patch in row if patch.source in own] for row in learned.atom_patches],
    )


def _grounds(store: CameraStore) -> dict[str, Any]:
    return store.choices.settings().model_dump(mode="json", exclude={"sensitivity", "threshold"}) | {
        "tracks": store.history.last_track(),
        "labels": store.subjects.count_named(),
        "times": store.sources.checksum(),
        "warmup": store.get("warmup"),
        "mask": store.get("request", {}).get("mask"),
        "extensions": store.get("extensions"),
    }
