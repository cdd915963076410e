"""All that the page is told. The server sends these replies, and report.html holds them."""

import json
import shlex
from pathlib import Path

from oddwatch.app.calendar import calendar
from oddwatch.app.cameras import Cameras, Json, narrowed
from oddwatch.app.cards import Cards
from oddwatch.app.curve import score_curve
from oddwatch.app.links import Links
from oddwatch.app.review.names import DIGEST, TABLE
from oddwatch.app.review.pictures import ranked_atoms
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.errors import OddwatchError
from oddwatch.events.reasons import REASONS
from oddwatch.events.results import Event, Patch
from oddwatch.runs.coverage import run_warnings
from oddwatch.runs.footage import as_text
from oddwatch.runs.linking import preview
from oddwatch.store.camera import CameraStore
from oddwatch.store.folders import BATCH_MARKER
from oddwatch.store.records import RunWarning
from oddwatch.words import timecode

NEVER_USUAL = ["view", "rule"]
"""Cues that no lesson silences: a covered camera, and what a rule asks for."""
_MARGIN = ReviewSettings().margin
_DURATION = "json_extract(about, '$.duration')"
_VIEWS = {"view": None, "first_view": False, "last_view": True}
_MOST_WEAKER = 500  # events that the page's slider can add
_MOST_WARNINGS = 200  # for one camera


def threshold_of(store: CameraStore) -> float | None:
    settings, scale = store.choices.settings(), store.scale
    return (settings.threshold or scale.threshold(settings.sensitivity)) if scale else None


def _floor(store: CameraStore) -> float | None:
    """The lowest threshold that adds events without lengthening those that there are."""
    scale, threshold = store.scale, threshold_of(store)
    return min(scale.release(scale.level), threshold) if scale and threshold else None


def weaker_events(store: CameraStore) -> list[Event]:
    """What a lower threshold would add, strongest first. One more than the page lists, if there is."""
    floor = _floor(store)
    if store.live or floor is None:
        return []
    shown = {row[0] for row in store.run("SELECT id FROM events WHERE shown")}
    found = [known.event for known in preview(store, threshold=floor) if known.event.id not in shown]
    return sorted(found, key=lambda event: -event.score)[: _MOST_WEAKER + 1]


class Replies:
    """
    Args:
        cameras: Those that the page shows.
        links: Where it finds pictures and video.
        folder: The folder of the results.
        index: For one camera of an archive, the address of the archive's page.
    """

    def __init__(self, cameras: Cameras, links: Links, folder: Path, index: str | None = None) -> None:
        self.cameras, self._links, self._folder, self._index = cameras, links, folder, index

    def overview(self) -> Json:
        archive = _archive(self._folder / BATCH_MARKER)
        cameras = {name: self._camera(store) for name, store in self.cameras.items()}
        for name, problems in archive.get("problems", {}).items():
            camera = cameras.setdefault(name, _without_footage(name))
            camera["conclusive"] = False
            said = {warning["text"] for warning in camera["warnings"]}
            camera["warnings"] += [{"kind": "unread", "text": text} for text in problems if text not in said]
        margins = (store.get("report", {}).get("margin", _MARGIN) for store in self.cameras.values())
        labels = (
            row[0] for store in self.cameras.values() for row in store.run("SELECT DISTINCT name FROM labels")
        )
        return {
            "title": archive.get("title") or self._title(),
            "folder": shlex.quote(as_text(str(self._folder.absolute()))),
            "index": self._index,
            "margin": next(margins, _MARGIN),
            "reasons": REASONS,
            "never_usual": NEVER_USUAL,
            "labels": sorted(set(filter(None, labels))),
            "cameras": list(cameras.values()),
        }

    def cards(self, since: str | None = None) -> Json:
        """A card for each event or, given the `revision` of an earlier reply, for each that has changed."""
        now = [store.revision for store in self.cameras.values()]
        known = [
            int(number)
            for number in (since or "").split(".")
            if number.isascii() and number.isdigit() and len(number) < 19
        ]
        whole = len(known) != len(now) or any(old > new for old, new in zip(known, now, strict=True))
        cards, gone, total = [], {}, 0
        for store, old, new in zip(
            self.cameras.values(), [-1] * len(now) if whole else known, now, strict=True
        ):
            total += store.run("SELECT count(*) FROM events WHERE shown")[0][0]
            if old < new:
                cards += Cards(store, self._links).events("shown AND revision > ?", old)
                hidden = (
                    [] if whole else store.run("SELECT id FROM events WHERE NOT shown AND revision > ?", old)
                )
                gone.update({store.name: [row[0] for row in hidden]} if hidden else {})
        return {
            "revision": ".".join(map(str, now)),
            "whole": whole,
            "total": total,
            "cards": cards,
            "gone": gone,
        }

    def cards_of(self, store: CameraStore) -> Cards:
        return Cards(store, self._links)

    def weaker(self, store: CameraStore, events: list[Event]) -> Json:
        """`floor` is the threshold that keeps all of the cards.

        At a very low threshold, raising it also shortens events. Then `by_count` says to save their number.
        """
        listed, maker = events[:_MOST_WEAKER], self.cards_of(store)
        floor, scale = _floor(store), store.scale
        by_count = bool(scale and floor and floor < scale.release(scale.level))
        if events[_MOST_WEAKER:]:
            listed = [event for event in listed if event.score > events[-1].score]
            floor = events[-1].score + 0.0005
        return {"cards": [maker.weaker(event) for event in listed], "floor": floor, "by_count": by_count}

    def calendar(self, camera: str | None) -> Json:
        return calendar(narrowed(self.cameras, camera))

    def timeline(self, store: CameraStore) -> Json | None:
        threshold = threshold_of(store)
        sources = [source for source in store.sources.all() if source.duration > 0]
        if store.live or not (threshold and sources):
            return None
        label = self.cards_of(store).file_label
        lost = [[w.source, w.start, w.end] for w in store.sources.warnings() if w.cause or w.kind == "unread"]
        return score_curve(sources, store.history.score_blocks(), threshold, label) | {"unread": lost}

    def learned(self, store: CameraStore) -> Json | None:
        learned, cards = store.learned, self.cards_of(store)
        if not (learned and learned.activity):
            return None

        def strip(patch: Patch) -> str | None:
            source = cards.source(patch.source)
            return self._links.still(store, source, patch.time, patch.box) if source else None

        atoms = [
            {
                "number": atom + 1,
                "use": learned.atom_use[atom],
                "wanted": 0 if store.live else len(learned.atom_patches[atom]),
                "strips": list(filter(None, map(strip, learned.atom_patches[atom]))),
            }
            for atom in ranked_atoms(learned)
        ]
        return {"activity": learned.activity, "velocity": learned.velocity, "atoms": atoms}

    def _title(self) -> str:
        """The folder's name, or that of its only file."""
        names = [
            row[0]
            for store in self.cameras.values()
            for row in store.run("SELECT source FROM sources LIMIT 2")
        ]
        alone = len(names) == 1 and not (self._folder.absolute().parent / BATCH_MARKER).exists()
        return Path(names[0]).name if alone else as_text(self._folder.resolve().name)

    def _camera(self, store: CameraStore) -> Json:
        settings, links = store.choices.settings(), self._links
        files, seconds = store.run(f"SELECT count(*), total({_DURATION}) FROM sources")[0]
        unwatched = store.run(
            f"SELECT total(max(min(coalesce(end, 1e18), {_DURATION}) - coalesce(start, 0), 0))"
            " FROM warnings JOIN sources ON id = source_id WHERE cause NOT NULL"
        )[0][0]
        sized = store.run(
            "SELECT json_extract(about, '$.size') AS size FROM sources WHERE size != '[0,0]' LIMIT 1"
        )
        dated = "SELECT id FROM sources WHERE began NOT NULL ORDER BY"
        first, last = (
            store.sources.get(rows[0][0]) if (rows := store.run(f"{dated} {order} LIMIT 1")) else None
            for order in ("began", "ended DESC")
        )
        warnings = [] if store.live else self._warnings(store)
        return {
            "name": store.name,
            "live": store.live,
            "size": json.loads(sized[0][0]) if sized else None,
            **{name: (sized and links.view(store, latest)) or None for name, latest in _VIEWS.items()},
            "files": files,
            "seconds": max(seconds - unwatched, 0),
            "unwatched": unwatched,
            "period": first and last and [first.time_of_day(0), last.time_of_day(last.duration)],
            "method": settings.method,
            "zones": [zone.model_dump(mode="json") for zone in settings.zones],
            "sensitivity": settings.sensitivity,
            "threshold": threshold_of(store),
            "conclusive": all(warning["kind"] in ("note", "skipped") for warning in warnings),
            "warnings": warnings,
            "report": links.report(store),
            "digest": links.file(store, DIGEST),
            "table": links.file(store, TABLE),
        }

    def _warnings(self, store: CameraStore) -> list[Json]:
        label = self.cards_of(store).file_label
        warnings = run_warnings(store) + store.sources.warnings()
        if not store.get("finished"):
            warnings.insert(
                0, RunWarning("the scan has not finished. Run the same command again to analyse the rest.")
            )
        warnings += [RunWarning(note, kind="note") for note in store.get("report", {}).get("notes", [])]
        warnings.sort(key=lambda warning: warning.kind in ("note", "skipped"))
        if more := len(warnings[_MOST_WARNINGS:]):
            warnings[_MOST_WARNINGS:] = [
                RunWarning(f"and {more} more, listed in events.json", kind=warnings[_MOST_WARNINGS].kind)
            ]

        def words(warning: RunWarning) -> str:
            place = warning.source and label(warning.source)
            if warning.start is not None:
                end = "the end" if warning.end is None else timecode(warning.end + 0.5)
                place = f"{place}, {timecode(warning.start)} to {end}"
            return (
                f"{place}: {warning.message}" if place else warning.message[:1].upper() + warning.message[1:]
            )

        return [{"kind": warning.kind, "text": words(warning)} for warning in warnings]


def _archive(marker: Path) -> Json:
    """A batch's title, and the problems of its cameras."""
    try:
        return dict(json.loads(marker.read_bytes() or "{}")) if marker.is_file() else {}
    except (ValueError, TypeError):
        raise OddwatchError(f"{marker}: damaged: run the batch again") from None


def _without_footage(name: str) -> Json:
    return {"name": name, "files": 0, "seconds": 0, "unwatched": 0, "zones": [], "warnings": []}
