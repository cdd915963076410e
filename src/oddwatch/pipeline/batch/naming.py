"""Gives each camera of an archive the run that it had before, whatever its files are called today.

A camera is known by its files. If none of them is left, it is known by its folder, its names and its view.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.pipeline.scan.identity import is_another_camera, stored_identity, stored_views
from oddwatch.pipeline.scan.sources import describe
from oddwatch.runs.footage import absence
from oddwatch.store.fingerprints import take_fingerprint
from oddwatch.store.folders import is_run, open_run_store
from oddwatch.store.records import RunSource
from oddwatch.video.cameras import Camera, Identity
from oddwatch.video.similarity import views_differ

_FILES_COMPARED = 32  # of each group, spread over it
_Held = tuple[str, RunSource]  # a run's name, and one of its sources


def with_lasting_names(found: list[Camera], out: Path) -> list[Camera]:
    """The cameras, named as their runs in `out` are. A run whose footage has gone gets an empty one."""
    runs = _Runs(out)
    votes = [{group: runs.votes(camera, group) for group in camera.groups} for camera in found]
    totals = [sum(groups.values(), Counter[str]()) for groups in votes]
    claims = [(n, run == found[i].name, i, run) for i, total in enumerate(totals) for run, n in total.items()]
    owners: dict[str, int] = {}
    for _, _, index, run in sorted(claims, reverse=True):
        owners.setdefault(run, index)

    named: dict[str, Camera] = {}
    for index, camera in enumerate(found):
        if own := [run for run, owner in owners.items() if owner == index]:
            named |= _parted(
                camera, {group: max(own, key=n.__getitem__) for group, n in votes[index].items()}
            )
    unknown = [camera for index, camera in enumerate(found) if index not in owners.values()]
    for camera in sorted(unknown, key=lambda camera: (not camera.found, camera.name not in runs.identities)):
        name = runs.like(camera, named)
        if name is None and not camera.found and runs.has_folder(camera.name):
            continue
        if name is None:
            taken = {name.lower() for name in chain(runs.identities, named)}
            words = "-".join(camera.identity.channel or camera.identity.words)
            fuller = [] if words in camera.name.lower() else [f"{camera.name}-{words}"]
            names = chain([camera.name], fuller, (f"{camera.name}-{n}" for n in count(2)))
            name = next(name for name in names if name.lower() not in taken)
        named[name] = Camera(name, camera.found, camera.skipped, camera.groups)
    return sorted(
        (named.get(name) or Camera(name, []) for name in {*named, *runs.identities}),
        key=lambda camera: camera.name,
    )


def _parted(camera: Camera, runs: dict[Identity, str]) -> dict[str, Camera]:
    """Names and views may no longer show that two cameras differ, when few files of one are left."""
    parts: dict[str, Camera] = {}
    for group, run in runs.items():
        part = parts.setdefault(run, Camera(run, [], [] if parts else camera.skipped))
        part.groups[group] = camera.groups[group]
    for part in parts.values():
        paths = set().union(*part.groups.values())
        part.found += [source for source in camera.found if source.path in paths]
    return parts


class _Runs:
    """What the runs of a batch know of their cameras. One that cannot be opened is known by its name."""

    def __init__(self, out: Path) -> None:
        self.identities: dict[str, Identity | None] = {}
        self._out = out
        self._by_path: dict[tuple[str, int | None], list[_Held]] = defaultdict(list)
        self._by_content: dict[tuple[str, int | None], list[_Held]] = defaultdict(list)
        self._sizes: set[int] = set()
        for folder in sorted(filter(is_run, out.iterdir())) if out.is_dir() else ():
            self.identities[folder.name] = None
            with suppress(OddwatchError), open_run_store(folder) as store:
                self.identities[folder.name] = stored_identity(store)
                for source in store.sources.all() + store.sources.former():
                    self._by_path[source.path, source.track].append((folder.name, source))
                    self._by_content[source.fingerprint, source.track].append((folder.name, source))
                    self._sizes.add(source.bytes)

    def votes(self, camera: Camera, group: Identity) -> Counter[str]:
        """Of a sample of the group's files, how many each run holds.

        A path alone counts last, since the files of one recorder's cameras often have the same names.
        """
        files = [source for source in camera.found if source.path in camera.groups[group]]
        sample = [describe(file) for file in files[:: len(files) // _FILES_COMPARED + 1] + files[-1:]]
        for holders in (self._untouched_in, self._moved_from, self._at_path):
            if votes := Counter(run for file in sample for run in holders(file)):
                break
        return votes

    def like(self, camera: Camera, taken: dict[str, Camera]) -> str | None:
        """The free run that a camera with none of the known files belongs to, if any."""
        now = camera.identity

        def unlikeness(name: str) -> tuple[bool, bool]:
            before = self.identities[name]
            return not (before and before.has_names_of(now)), name != camera.name

        for name in sorted(self.identities.keys() - taken.keys(), key=lambda name: (unlikeness(name), name)):
            before = self.identities[name]
            if before and camera.found and (before.folder, before.track) != (now.folder, now.track):
                continue
            if ((before and camera.found) or name == camera.name) and not self._differs(name, camera):
                return name
        return None

    def has_folder(self, name: str) -> bool:
        return any(name in (run, identity and identity.folder) for run, identity in self.identities.items())

    def _differs(self, name: str, camera: Camera) -> bool:
        with suppress(OddwatchError), open_run_store(self._out / name) as store:
            if self.identities[name]:
                return is_another_camera(store, camera)
            return views_differ(stored_views(store), camera.views())
        return False

    def _untouched_in(self, file: RunSource) -> set[str]:
        held = self._by_path[file.path, file.track]
        return {run for run, known in held if (known.bytes, known.modified) == (file.bytes, file.modified)}

    def _moved_from(self, file: RunSource) -> set[str]:
        if file.bytes not in self._sizes or not take_fingerprint(file):
            return set()
        return {run for run, known in self._by_content[file.fingerprint, file.track] if absence(known)}

    def _at_path(self, file: RunSource) -> set[str]:
        return {run for run, _ in self._by_path[file.path, file.track]}
