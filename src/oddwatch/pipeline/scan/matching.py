"""Which of the files that are there now are which of those that a run knows.

A file whose size and date are as stored is not opened. Any other is known by a fingerprint of samples or,
if it has grown, by how it begins.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path, PurePath

from oddwatch.store.fingerprints import begins_with, fingerprint, source_files, take_fingerprint
from oddwatch.store.records import RunSource
from oddwatch.video.dating import seconds_on_the_clock
from oddwatch.video.demuxing import digests
from oddwatch.video.listing import in_one_series
from oddwatch.video.stills import is_stills


@dataclass
class Matches:
    """All by the path of the file that was found."""

    known: dict[str, RunSource] = field(default_factory=dict)
    """What the run knows it as."""
    grown: set[str] = field(default_factory=set)
    """Those that hold more than they did."""
    repeats: dict[str, str] = field(default_factory=dict)
    """Why it is not footage of its own."""


def match(scanned: list[RunSource], former: list[RunSource], found: list[RunSource]) -> Matches:
    """Each known source matches at most one that was found.

    Args:
        scanned: The known sources whose results stay, so that a part of one need not be read.
        former: Those whose results are gone, or are about to go.
        found: The files that are there now. They get a fingerprint if it was needed.
    """
    matcher = _Matcher(scanned + former, found)
    matcher.beginnings(scanned)
    for step in (matcher.untouched, matcher.same_content, matcher.grown_in_place, matcher.grown_video):
        step()
    matcher.copies()
    matcher.thinned_bursts(scanned)
    return matcher.matches


class _Matcher:
    def __init__(self, known: list[RunSource], found: list[RunSource]) -> None:
        self.matches, self._found = Matches(), found
        self._missing = {source.id: source for source in sorted(known, key=lambda source: -source.id)}
        self._places = defaultdict(list)
        for source in self._missing.values():
            self._places[source.path].append(source)
            if source.path.lower().endswith((".tmp", ".temp", ".part", ".partial", ".download")):
                self._places[source.path.rpartition(".")[0]].append(source)

    def beginnings(self, scanned: list[RunSource]) -> None:
        """A copy that was made while the recorder was still writing is no footage of its own."""
        by_time = defaultdict(list)
        for whole in (*self._found, *(known for known in scanned if known.packets)):
            if whole.own_time:
                by_time[whole.own_time[0]].append(whole)
        for source in self._found:
            for whole in by_time[source.own_time[0]] if source.own_time else ():
                if whole.bytes != source.bytes and _is_beginning(source, whole):
                    self.matches.repeats[source.path] = f"a copy of the beginning of {whole.source}"
                    break

    def untouched(self) -> None:
        for source in self._unmatched():
            for known in self._in_place_of(source):
                if (known.bytes, known.modified) == (source.bytes, source.modified):
                    self._pair(source, known)
                    break

    def same_content(self) -> None:
        """Only a file of a size that is missing can be one that was touched or moved."""
        sizes = {known.bytes for known in self._missing.values()}
        by_content = defaultdict(list)
        for known in self._missing.values():
            by_content[known.fingerprint or (PurePath(known.path).name, known.bytes)].append(known)
        candidates = [s for s in self._unmatched() if s.bytes in sizes and take_fingerprint(s)]
        for likeness in (lambda s: s.path, lambda s: PurePath(s.path).name, lambda s: None):
            for source in (source for source in candidates if source.path not in self.matches.known):
                alike = by_content[source.fingerprint] or by_content[PurePath(source.path).name, source.bytes]
                padded = not alike and _whole_fingerprint(source)  # as version 0.2 took it
                alike = by_content[padded] if padded else alike
                if same := next((k for k in reversed(alike) if likeness(k) == likeness(source)), None):
                    alike.remove(same)
                    self._pair(source, same, grown=bool(padded) and same.modified != source.modified)

    def grown_in_place(self) -> None:
        """What gave no frames holds nothing that its successor could lack."""
        for source in self._unmatched():
            for known in self._in_place_of(source):
                with suppress(OSError):
                    if not known.frames or (known.fingerprint and begins_with(Path(source.path), known)):
                        self._pair(source, known, grown=True)
                        break

    def grown_video(self) -> None:
        """A recorder that closes a file may rewrite its header and rename it. The frames stay."""
        by_digest = {known.packets: known for known in self._missing.values() if known.packets}
        lengths: dict[int, int] = {}
        for first, count, _ in by_digest:
            lengths[first] = max(count, lengths.get(first, 0))
        for source in self._unmatched() if by_digest else ():
            for digest in digests(Path(source.path), source.track):
                if digest[1] > lengths.get(digest[0], 0):
                    break
                known = by_digest.get(digest)
                if known and known.id in self._missing and not _times_differ(known, source):
                    self._pair(source, known, grown=True)
                    break

    def copies(self) -> None:
        """Of files with the same content, the original is the known one, or has the shortest name."""
        by_size = defaultdict(list)
        for source in self._found:
            by_size[source.bytes].append(source)
        for size in {source.bytes for source in self._unmatched()}:
            if not size or len(by_size[size]) < 2:
                continue
            originals: dict[str, list[RunSource]] = defaultdict(list)
            for source in sorted(
                by_size[size], key=lambda s: (s.path not in self.matches.known, len(s.path))
            ):
                known = None if source.path in self.matches.grown else self.matches.known.get(source.path)
                same = originals[(known and known.fingerprint) or take_fingerprint(source) or source.path]
                original = next((other for other in same if _is_copy(source, other)), None)
                if original and source.path not in self.matches.known:
                    self.matches.repeats[source.path] = f"a copy of {original.source}"
                else:
                    same.append(source)

    def thinned_bursts(self, scanned: list[RunSource]) -> None:
        """People delete single pictures from a burst. Those that are left have been scanned."""
        spans = sorted(
            (seconds_on_the_clock(known.own_time[0]), known.id)
            for known in scanned
            if known.id in self._missing and known.own_time and known.frames > 1 and not known.packets
        )
        for source in self._unmatched() if spans else ():
            if source.own_time and is_stills(Path(source.path)):
                time = seconds_on_the_clock(source.own_time[0])
                start, number = spans[max(bisect(spans, (time, float("inf"))) - 1, 0)]
                burst = self._missing[number]
                folders = [{path, path.parent} for path in (Path(burst.path), Path(source.path))]
                if (
                    0 <= time - start < burst.duration
                    and source.bytes < burst.bytes
                    and folders[0] & folders[1]
                ):
                    self.matches.repeats[source.path] = f"it was scanned as part of {burst.source}"

    def _unmatched(self) -> list[RunSource]:
        return [
            s for s in self._found if s.path not in self.matches.known and s.path not in self.matches.repeats
        ]

    def _in_place_of(self, source: RunSource) -> Iterator[RunSource]:
        return (known for known in self._places.get(source.path, ()) if known.id in self._missing)

    def _pair(self, source: RunSource, known: RunSource, grown: bool = False) -> None:
        self.matches.known[source.path] = self._missing.pop(known.id)
        if grown:
            self.matches.grown.add(source.path)


def _whole_fingerprint(source: RunSource) -> str | None:
    """None unless the file has padding, which its fingerprint leaves out."""
    with suppress(OSError):
        files = source_files(Path(source.path))
        return fingerprint(files) if len(files) == 1 and source.extent < source.bytes else None
    return None


def _is_beginning(part: RunSource, whole: RunSource) -> bool:
    """Whether it has the other's first packet, and fewer. The other's file is read unless it was scanned."""
    own = digests(Path(part.path), part.track)
    if whole.packets:
        firsts: Iterable[int] = repeat(whole.packets[0], min(whole.packets[1], whole.frames))
    else:
        firsts = (digest[0] for digest in digests(Path(whole.path), whole.track))
    for count, first in enumerate(firsts):
        digest = next(own, None)
        if digest is None or digest[0] != first:
            return digest is None and count > 0
    return False


def _times_differ(first: RunSource, second: RunSource) -> bool:
    return bool(first.own_time and second.own_time and first.own_time[0] != second.own_time[0])


def _is_copy(source: RunSource, original: RunSource) -> bool:
    """A recorder can write the same bytes twice, as for a camera with no signal. Then its names say so."""
    if source.own_time and original.own_time:
        return not _times_differ(source, original)
    return not in_one_series(PurePath(source.path).name, PurePath(original.path).name)
