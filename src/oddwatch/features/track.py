"""One blob followed over time. Pixels and seconds throughout."""

import math
from dataclasses import asdict, dataclass, field

from oddwatch.features.behaviour import Behaviour
from oddwatch.features.blobs import Blob
from oddwatch.features.geometry import Corners, area, centre, grown, overlap, shifted, union
from oddwatch.state import State

SMOOTHING = 0.5  # seconds over which velocity and size are averaged
NEVER = -1e9

_SOLID = 0.3  # share of its box that a thing fills
_COHERENT = (0.5, 0.7)  # the coherence of leaves, and the least of a walker
_CALM = 0.05  # flicker, in log brightness, below which points are not on leaves
_VAST = 22_000  # pixels: a third of the picture
_SWOLLEN = 2.4  # times its established area, at which a blob holds more than its subject
_GROWTH = 1.6  # times its established area a second, which is a car that comes at the camera


@dataclass(slots=True, eq=False)
class Track:
    box: Corners
    core: Corners
    """Both as in `Blob`."""
    origin: Corners
    previous: Corners
    width: float
    height: float
    """Both of its core, smoothed."""
    behaviour: Behaviour

    # The clock when it began, and when it last...
    born: float
    seen: float
    followed: float
    """...had a blob to itself,"""
    stirred: float
    """...had any movement in it,"""
    coherent: float
    """...held its shape,"""
    merged: float = NEVER
    """...shared a blob with another subject,"""
    swapped: float = NEVER
    """...saw one that it had met vanish or change course,"""
    hidden: float = NEVER
    """...could have been changed for another unseen,"""
    split: float = NEVER
    """...and had something sizeable part from it."""

    id: int = 0
    """0 until it has shown itself to be a subject."""
    parent: int = 0
    """The subject that it split from."""
    vx: float = 0.0
    vy: float = 0.0
    shared: Corners | None = None
    """The blob that it shared in the last frame."""
    met: list[tuple[float, int, float, float]] = field(default_factory=list)
    """For each subject that it has lately met: the clock, its id, and its velocity as they met."""
    members: int = 1
    """How many subjects have joined into it."""
    together: float = 0.0
    """Seconds for which it has gone along with an older one."""
    established: float = 0.0
    """The area of its core while it was one subject on the move."""

    mass: float = 0.0
    """Pixels that differ from the background."""
    fill: float = 1.0
    """Its mass as a share of its core."""
    in_front: bool = True
    flicker: float = 0.0
    """As `BackgroundModel.flicker`."""

    steady: int = 0
    """Frames in a row in which its size held."""
    stirring: int = 0
    """Frames in which anything in it moved."""
    points: float = 0.0
    """Seconds for which point tracks have travelled with it."""
    carried: float = 0.0
    """From 0 to 1: how far they lately show it to be on its way, as a car is though its box changes fast."""
    flying: float = 0.0
    """Its speed and swerving in own sizes a second, smoothed."""
    net: tuple[float, float] = (0.0, 0.0)
    """Its displacement over the frames in which it held together."""
    reach: float = 0.0
    """The most that this has been."""
    path: float = 0.0
    """The length of all its steps."""
    coherence: float = 0.72
    """How well its core has lately matched what was expected, as intersection over union."""
    credence: float = 0.0
    """From 0 to 1: how surely it is a thing, by how far it has gone."""

    @classmethod
    def of(cls, parts: list[Blob], clock: float) -> "Track":
        box, core = union(part.box for part in parts), union(part.core for part in parts)
        behaviour = Behaviour(centre(core), centre(core), centre(core), clock)
        track = cls(
            box,
            core,
            box,
            box,
            core[2] - core[0],
            core[3] - core[1],
            behaviour,
            clock,
            clock,
            clock,
            clock,
            clock,
        )
        track._weigh(parts)
        return track

    @classmethod
    def from_state(cls, state: State) -> "Track":
        track = cls(**state)
        track.behaviour = Behaviour(**state["behaviour"])
        return track

    def state(self) -> State:
        return asdict(self)

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    @property
    def swollen(self) -> bool:
        """Whether it has taken in something with no track, such as a passer-by, leaves or light."""
        return 0 < _SWOLLEN * self.established < area(self.core) and not self.behaviour.is_low

    @property
    def sureness(self) -> float:
        """Its credence, less while it does not hold its shape, as in leaves or a crowd."""
        holds = (self.coherence - _COHERENT[0]) / (_COHERENT[1] - _COHERENT[0])
        holds = max(holds, 1.3 * self.carried * (self.flicker < _CALM))
        limit = 0.15 if self.swollen and self.members == 1 else min(3 - self.flicker / _CALM * 1.25, 1)
        return self.credence * max(min(holds, self.fill / _SOLID * 1.5 - 0.9, limit), 0)

    def follow(self, parts: list[Blob], clock: float, cut_off: bool) -> None:
        """Move on to the blobs that are its alone. `cut_off` says whether they touch the picture's edge."""
        seconds = clock - self.seen
        box = union(part.box for part in parts)
        core = union(part.core for part in parts if part.area > 0.1 * parts[0].area)
        self.steady = self.steady + 1 if 0.55 < area(box) / area(self.box) < 1.8 else 0
        if self.path and self.merged < self.seen:
            slack = 1.5 + 0.15 * (self.speed * seconds + self.size * cut_off)
            was, now = grown(self.core, slack), grown(core, slack)
            # A subject that turns back has not lost its shape.
            ways = (seconds, -seconds) if self.credence == 1 else (seconds,)
            shared = max(overlap(shifted(was, self.vx * way, self.vy * way), now) for way in ways)
            self.coherence += min(seconds / 2, 0.25) * (
                shared / (area(was) + area(now) - shared) - self.coherence
            )

        rate = 1 - math.exp(-seconds / SMOOTHING)
        self.width += rate * (core[2] - core[0] - self.width)
        self.height += rate * (core[3] - core[1] - self.height)
        self.previous, self.box, self.core = self.box, box, core
        self._establish(seconds, cut_off, clock)
        self._weigh(parts)
        if sum(part.moved for part in parts) > 0.005 * self.mass + 1:
            self.stirred, self.stirring = clock, self.stirring + 1
        self.seen = self.followed = clock
        self.together, self.shared = 0.0, None

    def coast(self, box: Corners) -> None:
        """Move to where it should be, keeping its size."""
        self.core, self.box = shifted(self.core, box[0] - self.box[0], box[1] - self.box[1]), box

    def travel(self, across: float, down: float) -> None:
        """Leaves, water and a clock's digits change too, but they do not hold together and go nowhere."""
        self.path += math.hypot(across, down)
        if self.steady and self.fill > _SOLID:
            self.net = (self.net[0] + across, self.net[1] + down)
            if (
                not self.id and math.hypot(*self.net) > self.reach + 1.5
            ):  # too slow to change a pixel in one frame
                self.reach, self.stirred = math.hypot(*self.net), self.seen

    def _weigh(self, parts: list[Blob]) -> None:
        self.mass = sum(part.area for part in parts)
        # Its box counts too, or a web of edges from a nudged camera would pass for solid.
        self.fill = self.mass / max(
            area(self.core), (0.65 if area(self.box) > _VAST else 0.4) * area(self.box)
        )
        self.in_front = parts[0].new > parts[0].lost

    def _establish(self, seconds: float, cut_off: bool, clock: float) -> None:
        """A subject grows freely as it enters, fast as it comes nearer, and not at all as it stands."""
        now = self.width * self.height
        if self.members > 1:
            self.members = 1 if area(self.core) < 1.3 * self.established else self.members
        elif (
            self.credence < 1
            or clock - self.born < 1.5
            or (cut_off and self.behaviour.stay < 2 and not self.swollen)
        ):
            self.established = now if self.credence < 1 else max(now, area(self.core))
        else:
            going = seconds * min(self.speed / self.size / 0.4, 1)
            self.established = min(
                max(now, self.established / _GROWTH**going), self.established * _GROWTH**going
            )
