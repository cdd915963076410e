"""Parts footage into cameras, by folder, file name and track.

Names only suggest that two sets of files are from different cameras. It takes a channel's name, recording
at the same time, or different views to settle it.
"""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.timezones import in_zone
from oddwatch.video.camera_names import Label, has_words, labels_of
from oddwatch.video.dating import Source, dated, in_order_of_time, seconds_on_the_clock
from oddwatch.video.finding import Footage, Skipped, find_sources, is_output_folder
from oddwatch.video.listing import visible_entries
from oddwatch.video.names import TIME_MARK, times_in_names
from oddwatch.video.opening import TrackInfo, list_tracks
from oddwatch.video.reading import Reader
from oddwatch.video.similarity import VIEW_SIZE, View, view_of, views_differ
from oddwatch.words import counted

__all__ = ["Camera", "Found", "Identity", "Skipped", "Source", "find_camera", "find_cameras"]

_VIEWS_COMPARED = 5  # files of each set, spread over it so that some are by day
_TOGETHER = 2  # seconds within which the channels of one recorder start their files
_CARD_FOLDER = re.compile(r"DCIM|dav|jpg")
_NUMBERED_CARD_FOLDER = re.compile(r"\d{3}\w{5}")  # in DCIM
_MOST_NAMED = 8
_LEAST_COLOUR = 2.0  # levels; under infrared light a camera sees none


@dataclass(frozen=True)
class Identity:
    """What the paths of a camera's files say about it. Its name may change with the cameras beside it."""

    folder: str = ""
    """In an archive."""
    words: tuple[str, ...] = ()
    channel: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    """Those that all its files have before their time."""
    track: int = 0
    """0 for the main one."""

    def has_names_of(self, other: "Identity") -> bool:
        return self.words == other.words and (
            self.numbers == other.numbers or not (self.numbers and other.numbers)
        )

    def has_other_channel(self, other: "Identity") -> bool:
        return bool(self.channel and other.channel) and self.channel != other.channel


@dataclass
class Camera:
    name: str
    found: list[Source]
    """In the order of the inputs and of their names."""
    skipped: list[Skipped] = field(default_factory=list)
    groups: dict[Identity, set[Path]] = field(default_factory=dict)
    """Its files, as their names alone would part them, the largest group first."""

    @property
    def identity(self) -> Identity:
        return next(iter(self.groups), Identity(self.name))

    def views(self) -> list[View]:
        return _views(self.found)

    @cached_property
    def sources(self) -> list[Source]:
        """As `sources_in`, for a camera whose clock is on UTC."""
        return self.sources_in(UTC)

    def sources_in(self, zone: tzinfo) -> list[Source]:
        """In order of time, where that is known, for a camera whose clock is in this zone."""
        return in_order_of_time(self.found, zone)

    def describe(self, zone: tzinfo | None = None) -> str:
        """Such as "porch: 189 sources, 2026-09-07 01:53 to 2026-09-16 21:44 (time from file name)"."""
        sources = self.sources_in(zone) if zone else self.sources
        count = f"{self.name}: {counted(len(sources), 'source')}"
        starts = [f"{in_zone(s.start, zone) if zone else s.start:%Y-%m-%d %H:%M}" for s in sources if s.start]
        if not starts:
            return f"{count}, with no time of day" if sources else count
        span = " to ".join(dict.fromkeys([starts[0], starts[-1]])) + (f" in {zone}" if zone else "")
        origins = ", ".join(dict.fromkeys(source.time_from for source in sources if source.time_from))
        undated = f"; {len(sources) - len(starts):,} without" if len(starts) < len(sources) else ""
        return f"{count}, {span} (time from {origins}{undated})"


@dataclass
class Found:
    cameras: list[Camera]
    skipped: list[Skipped]
    """All that was passed over. What lies among a camera's sources is in its own list too."""


def find_camera(
    inputs: Iterable[str | Path], exclude: Path | None = None, fps: float | None = None, vouched: bool = False
) -> tuple[Camera, list[Skipped]]:
    """As `find_cameras`, but raises OddwatchError if the inputs hold more than one camera."""
    inputs = list(inputs)
    found = find_cameras(inputs, exclude, fps, vouched=vouched)
    if len(found.cameras) > 1:
        names = [camera.name for camera in found.cameras]
        listed = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
        where = inputs[0] if len(inputs) == 1 else "the input"
        raise OddwatchError(
            f"{where}: holds footage of {len(names)} cameras ({listed}), and a scan learns one;"
            " `oddwatch batch` scans each on its own. If it is one camera, name its files one by one"
        )
    return found.cameras[0], found.skipped


def find_cameras(
    inputs: Iterable[str | Path],
    exclude: Path | None = None,
    fps: float | None = None,
    archive: bool = False,
    vouched: bool = False,
) -> Found:
    """The cameras in the inputs, by name. Raises OddwatchError if there is no footage.

    Args:
        inputs: Files and folders.
        exclude: A folder to leave out.
        fps: The rate that replaces timestamps, if any. With one, a folder of images is always one source.
        archive: The one input is a folder in which each sub-folder is a camera, unless it is a date or hour.
        vouched: The user has given the inputs as one camera's, so another view alone does not part them.
    """
    inputs = list(inputs)
    footage = find_sources(inputs, exclude, bursts=not fps)
    root = _common_folder(inputs)
    names = times_in_names(footage.sources)
    folders: defaultdict[str, dict[Source, list[str]]] = defaultdict(dict)
    for source in dated(footage, names):
        parts = names[source.path].parts[len(root.parts) :]
        folder, parts = _camera_folder(source.path, parts) if archive else ("", parts)
        folders[folder][source] = parts or [""]
    cameras, skipped = [], list(footage.skipped)
    for folder, paths in folders.items():
        merged = _merged(_groups(paths, footage), archive and not folder, vouched)
        for groups in merged:
            label = groups[0].label
            words = [folder, label.name or label.kind] if len(merged) > 1 else [folder or label.name]
            members = {source for group in groups for source in group.sources}
            camera = Camera(
                "-".join(filter(None, words)) or root.name or "camera", [s for s in paths if s in members]
            )
            camera.groups = {group.identity(folder): {s.path for s in group.sources} for group in groups}
            cameras += _by_track(camera, footage, skipped)
    if archive and Path(inputs[0]).is_dir():
        cameras += _empty_folders(Path(inputs[0]), footage, exclude)
    _share(skipped, cameras, root)
    return Found(_named_apart(cameras), skipped)


@dataclass
class _Group:
    """Sources that are from one camera."""

    label: Label
    sources: list[Source] = field(default_factory=list)
    inputs: set[int] = field(default_factory=set)
    seconds: set[int] = field(default_factory=set)
    """When they began."""
    numbers: set[tuple[str, ...]] = field(default_factory=set)

    @cached_property
    def views(self) -> list[View]:
        return _views(self.sources)

    def identity(self, folder: str) -> Identity:
        numbers = next(iter(self.numbers)) if len(self.numbers) == 1 else ()
        return Identity(folder, self.label.key, self.label.channel, numbers)

    @cached_property
    def named_times(self) -> bool:
        return all("file name" in (source.time_from or "") for source in self.sources)


def _views(sources: list[Source]) -> list[View]:
    spread = sorted(
        {round(n * (len(sources) - 1) / (_VIEWS_COMPARED - 1)) for n in range(_VIEWS_COMPARED) if sources}
    )
    return [view for index in spread if (view := first_view(sources[index].path, sources[index].track))]


def first_view(path: Path, track: int | None = None) -> View | None:
    """What the first picture shows. None if it cannot be read or shows nothing."""
    with suppress(OddwatchError), Reader(path, track=track) as reader:
        if frame := reader.first_frame():
            return view_of(frame.grey(*VIEW_SIZE), frame.rgb(*VIEW_SIZE).std(axis=2).mean() > _LEAST_COLOUR)
    return None


def _common_folder(inputs: list[str | Path]) -> Path:
    whole = [Path(os.path.abspath(given)) for given in inputs]  # noqa: PTH100  (as `times_in_names` does)
    try:
        return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in whole]))
    except ValueError:  # on different drives
        return Path()


def _camera_folder(path: Path, parts: list[str]) -> tuple[str, list[str]]:
    """The name of the first folder that is not a date, an hour or a card's own, and the rest of the path."""
    below_date = False
    folders = [*parts[:-1], path.name if parts and TIME_MARK not in parts[-1] else TIME_MARK]
    for depth, folder in enumerate(folders if path.is_dir() and parts else parts[:-1]):
        below_date |= TIME_MARK in folder
        card = _CARD_FOLDER.fullmatch(folder) or (
            "DCIM" in path.absolute().parts and _NUMBERED_CARD_FOLDER.fullmatch(folder)
        )
        if not card and (not below_date or has_words(folder)):
            name = folder.replace(TIME_MARK, "").strip("-_. ") if TIME_MARK in folder else folder
            return name, parts[:depth] + parts[depth + 1 :]
    return "", parts


def _groups(paths: dict[Source, list[str]], footage: Footage) -> list[_Group]:
    times = [seconds_on_the_clock(source.start) if source.start else None for source in paths]
    exact = ["file name" in (source.time_from or "") for source in paths]
    groups: dict[tuple[str, ...], _Group] = {}
    for source, time, label in zip(paths, times, labels_of(list(paths.values()), times, exact), strict=True):
        group = groups.setdefault(label.key, _Group(label))
        group.sources.append(source)
        group.numbers.add(label.numbers)
        group.inputs.add(footage.inputs[source.path])
        group.seconds |= set() if time is None else {round(time)}
    return list(groups.values())


def _merged(groups: list[_Group], loose: bool, vouched: bool) -> list[list[_Group]]:
    """Each group joins the larger one with the nearest name, of those that it is not known to differ from."""
    cameras: list[list[_Group]] = []
    for group in sorted(groups, key=lambda group: -len(group.sources)):
        nearest = sorted(cameras, key=lambda camera: -len(set(camera[0].label.key) & set(group.label.key)))
        if camera := next((c for c in nearest if not _differ(c[0], group, loose, vouched)), None):
            camera.append(group)
        else:
            cameras.append([group])
    return cameras


def _differ(larger: _Group, other: _Group, loose: bool, vouched: bool) -> bool:
    """`loose` files lie in an archive outside any camera's folder, where even one may be a camera."""
    if _is_backup(larger, other):
        return False
    channels = (
        bool(larger.label.channel and other.label.channel) and larger.label.channel != other.label.channel
    )
    near = range(-_TOGETHER, _TOGETHER + 1)
    together = sum(any(second + offset in larger.seconds for offset in near) for second in other.seconds)
    several = len(other.sources) > 1
    if larger.named_times and other.named_times:
        words = [[text for text in group.label.key if not text.isdecimal()] for group in (larger, other)]
        # The parts of an export share a time too, and differ in a number.
        if (channels and (together or several)) or (together > 1 and words[0] != words[1]):
            return True
        if together:
            return views_differ(larger.views, other.views)
    one_input = bool(larger.inputs & other.inputs)
    folders = [{source.path.parent for source in group.sources[:1]} for group in (larger, other)]
    suspect = (
        channels
        or (one_input and (loose or several or bool(together) or folders[0] != folders[1]))
        or (several and larger.named_times and _interleaved(larger.seconds, other.seconds))
    )
    return (channels if vouched else suspect) and views_differ(larger.views, other.views)


def _is_backup(first: _Group, second: _Group) -> bool:
    """A copy in a folder further down begins when the original does, as another camera's file would."""
    keys = set(first.label.key), set(second.label.key)
    if not (keys[0] < keys[1] or keys[1] < keys[0]):
        return False
    paths = {source.path.name: source.path for source in first.sources}
    twin = next((source.path for source in second.sources if source.path.name in paths), None)
    with suppress(OSError):
        return bool(twin and twin.stat().st_size == paths[twin.name].stat().st_size)
    return False


def _interleaved(first: set[int], second: set[int]) -> bool:
    return bool(first and second) and min(first) < max(second) and min(second) < max(first)


def _by_track(camera: Camera, footage: Footage, skipped: list[Skipped]) -> list[Camera]:
    """All files are opened only if the first or last has several tracks; `Reader` reports any missed."""
    videos = [source for source in camera.found if source.path not in footage.stills]
    if all(len(list_tracks(source.path)) < 2 for source in {*videos[:1], *videos[-1:]}):
        return [camera]
    main, others = Camera(camera.name, [], groups=camera.groups), defaultdict(list)
    reasons: dict[tuple[TrackInfo, TrackInfo], str | None] = {}
    for source in camera.found:
        tracks = [] if source.path in footage.stills else list_tracks(source.path)
        main.found.append(replace(source, track=tracks[0].number) if len(tracks) > 1 else source)
        for track in tracks[1:]:
            if (pair := (tracks[0], track)) not in reasons:
                reasons[pair] = _why_not_a_camera(source.path, *pair)
            if reason := reasons[pair]:
                what = f"video track {track.number} was not read: {reason}"
                skipped.append(Skipped(source.path, what, unreadable=bool(track.problem)))
            else:
                others[track.number].append(replace(source, track=track.number))
    return [main] + [
        Camera(
            f"{camera.name}-track{number}",
            sources,
            [],
            {replace(camera.identity, track=number): {s.path for s in sources}},
        )
        for number, sources in others.items()
    ]


def _why_not_a_camera(path: Path, main: TrackInfo, track: TrackInfo) -> str | None:
    if track.problem or track.stills:
        return track.problem or "it holds only a few stills"
    if track.size == main.size:
        return None
    views = [[view] for each in (main, track) if (view := first_view(path, each.number)) is not None]
    return (
        f"it is a smaller copy of track {main.number}"
        if len(views) == 2 and not views_differ(*views)
        else None
    )


def _empty_folders(root: Path, footage: Footage, exclude: Path | None) -> list[Camera]:
    """A camera that has stopped recording must not vanish from an archive's results."""
    used = {source.relative_to(root).parts[:1] for source in footage.sources}
    folders = [root / e.name for e in visible_entries(root) if e.is_dir() and (e.name,) not in used]
    names = times_in_names(folder / "any" for folder in folders)
    return [
        Camera(folder.name, [])
        for folder in folders
        if TIME_MARK not in names[folder / "any"].parts[-2]
        and not (is_output_folder(folder) or folder.name.lower().endswith("_gt"))
        and not (exclude and folder.resolve() == exclude.resolve())
    ]


def _share(skipped: list[Skipped], cameras: list[Camera], root: Path) -> None:
    """Give each to the camera whose sources lie nearest. In the root, it is no one's unless there is one."""
    owners = {root / camera.name: camera for camera in cameras if not camera.found}
    for camera in cameras if skipped else ():
        for path in {source.path for source in camera.found}:
            whole = Path(os.path.abspath(path))  # noqa: PTH100
            for above in itertools.takewhile(
                lambda p: p != root and p not in owners, (whole, *whole.parents)
            ):
                owners[above] = camera
    for item in skipped:
        whole = Path(os.path.abspath(item.path))  # noqa: PTH100
        nearest = (owners[above] for above in (whole, *whole.parents) if above in owners)
        if owner := next(nearest, cameras[0] if len(cameras) == 1 else None):
            owner.skipped.append(item)


def _named_apart(cameras: list[Camera]) -> list[Camera]:
    """Names become folders, on file systems that may ignore letter case."""
    taken: set[str] = set()
    for camera in sorted(cameras, key=lambda camera: camera.name):
        names = itertools.chain([camera.name], (f"{camera.name}-{n}" for n in itertools.count(2)))
        camera.name = next(name for name in names if name.lower() not in taken)
        taken.add(camera.name.lower())
    return sorted(cameras, key=lambda camera: camera.name)
