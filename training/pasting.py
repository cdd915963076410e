"""Pastes subjects into an example, with their shadows, and ghosts into its background."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from cutouts import Cutout
from example import BACKGROUND, PICTURE, Example, Target, differs, log_uniform

from oddwatch.compiled import kernel
from oddwatch.features.detect.detections import ANIMAL, PERSON, THING
from oddwatch.features.geometry import window

_LUMA = np.array([0.3, 0.59, 0.11])


@dataclass
class Figure:
    cutout: Cutout
    """Scaled, turned and lit."""
    x: int
    y: int
    """Its top left corner."""

    @property
    def box(self) -> np.ndarray:
        height, width = self.cutout.pixels.shape[:2]
        return np.array([self.x, self.y, self.x + width, self.y + height])


def add_subjects(
    random: np.random.Generator,
    example: Example,
    choose: Callable[[], Cutout],
    tall: float,
    count: int,
    together: float,
) -> None:
    """Add about `count` figures near `tall` pixels high. Some are only ghosts, scenery or shadows."""
    figures = _place(random, example, choose, tall, count, together)
    sun = None if random.random() < 0.45 else (random.uniform(-1.6, 1.6), random.uniform(-0.7, 0.7))
    darkness, softness, glossy = (
        random.uniform(0.15, 0.7),
        log_uniform(random, 0.4, 4),
        random.random() < 0.12,
    )
    picture, before, background = example.images
    unshaded, owners = picture.copy(), np.full(picture.shape[:2], -1, np.int16)
    roles = random.choice(["subject", "ghost", "scenery", "shadow"], len(figures), p=[0.75, 0.19, 0.03, 0.03])
    steps = [
        _step(random, figure) if role != "scenery" else (0, 0)
        for figure, role in zip(figures, roles, strict=True)
    ]
    for figure, role, step in zip(figures, roles, steps, strict=True):
        if role in ("subject", "shadow") and (sun or glossy):
            mark = _shadow(figure, sun, softness) if sun else _reflection(figure)
            _paste(picture, mark, darkness * (1 if sun else 0.6))
            _paste(before, mark, darkness * (1 if sun else 0.6), step)
    shown = []
    for figure, role, step in zip(figures, roles, steps, strict=True):
        if random.random() < (0.35 if figure.cutout.kind == THING else 0.05):
            _dye(random, figure, picture)
        if role == "ghost":
            _paste(background, figure, min(random.uniform(0.3, 2), 1))
        elif role != "shadow":
            _paste(picture, figure, 1, owners=owners, owner=len(shown))
            _paste(before, _swung(random, figure) if any(step) else figure, 1, step)
            shown.append((figure, role))
            if role == "scenery":
                _paste(background, figure)
            elif random.random() < 0.07:  # the background has begun to take it in
                _paste(background, figure, random.uniform(0.2, 0.6))
            elif any(step) and random.random() < 0.1:  # it is walking off the spot where it stood
                _paste(background, figure, 1, (3 * step[0], 3 * step[1]))
    if shown and random.random() < 0.2:
        _add_post(random, example, unshaded, shown[0][0].box)
    _label(example, shown, owners)


def _place(
    random: np.random.Generator,
    example: Example,
    choose: Callable[[], Cutout],
    tall: float,
    count: int,
    together: float,
) -> list[Figure]:
    """In order from far to near. The share `together` walk beside or behind the one before."""
    width, height = example.size
    ground = np.array(cv2.mean(example.images[PICTURE])[:3])
    figures: list[Figure] = []
    for _ in range(count):
        cutout = _posed(random, choose(), tall * math.exp(random.normal(0, 0.13)), ground)
        rows, columns = cutout.pixels.shape[:2]
        x, bottom = random.random() * width, random.uniform(min(0.75 * rows, height), height + 0.3 * rows)
        if figures and random.random() < together:
            left, _, right, bottom = figures[-1].box
            x = (left + right) / 2 + random.choice([-1, 1]) * random.uniform(0.15, 1.2) * (
                right - left + columns
            ) / 2
            bottom += random.normal(0, 0.3) * rows
        figures.append(Figure(cutout, round(x - columns / 2), round(bottom - rows)))
    return sorted(figures, key=lambda figure: figure.box[3])


def _posed(random: np.random.Generator, cutout: Cutout, tall: float, ground: np.ndarray) -> Cutout:
    pixels, lying = cutout.pixels, cutout.lying
    angle, squash = random.normal(0, 4), math.exp(random.normal(0, 0.12))
    if cutout.kind == PERSON:
        if random.random() < 0.12:  # seen from above
            angle, squash = random.normal(0, 16), random.uniform(0.65, 1)
        if random.random() < 0.07 and not lying:  # behind furniture
            pixels = pixels[: max(round(len(pixels) * random.uniform(0.45, 0.8)), 4)]
    else:
        tall *= random.uniform(0.4, 1.3 if cutout.kind != THING else 0.8)
        angle *= 3 if cutout.kind == ANIMAL else 1.5
    scale = max(tall, 5) / max(cutout.pixels.shape[:2])
    size = max(round(pixels.shape[1] * scale), 2), max(round(len(pixels) * scale * squash), 3)
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    pixels = _lit(random, pixels, ground)
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), float(angle), 1)
    turn[:, :2] *= (random.choice([-1, 1]), 1)
    reach = math.ceil(math.hypot(*size)) + 2
    turn[:, 2] = reach / 2 - turn[:, :2] @ size / 2
    return Cutout.cropped(cv2.warpAffine(pixels, turn, (reach, reach)), cutout.kind, lying)


def _lit(random: np.random.Generator, pixels: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """In other clothes and light, and sometimes nearly the colour of the ground."""
    colours = np.eye(3)[random.permutation(3)] if random.random() < 0.3 else np.eye(3)
    faded, mix = random.random() ** 2, np.zeros((4, 4))
    gain = math.exp(random.normal(-0.15, 0.35)) * (ground.mean() / 120) ** 0.5
    haze = random.uniform(0.3, 0.65) if random.random() < 0.15 else random.uniform(0, 0.2)
    mix[:3, :3] = (1 - haze) * gain * ((1 - faded) * colours + faded / 3)
    mix[:3, 3], mix[3, 3] = haze * ground / 255 + (random.random() < 0.1) * random.uniform(0, 0.5), 1
    return cv2.transform(pixels, mix)


def _dye(random: np.random.Generator, figure: Figure, picture: np.ndarray) -> None:
    """Make it about as bright as what is behind it, so that it differs by little but its colour."""
    pixels, behind = figure.cutout.pixels, picture[window(figure.box)]
    if behind.size and pixels[..., 3].any():
        colour = cv2.mean(behind)[:3] * np.exp(random.normal(0, 0.4, 3))
        colour *= (_LUMA @ cv2.mean(behind)[:3]) / (_LUMA @ colour + 1) * math.exp(random.normal(0, 0.12))
        own, texture = np.array(cv2.mean(pixels)), random.uniform(0, 0.5)
        mix = np.diag([texture, texture, texture, 1])
        mix[:3, 3] = colour / 255 - texture * own[:3] / own[3]
        figure.cutout.pixels = cv2.transform(pixels, mix)


def _step(random: np.random.Generator, figure: Figure) -> tuple[int, int]:
    """Where it was in the picture before."""
    if random.random() < (0.6 if figure.cutout.lying or figure.cutout.kind == THING else 0.22):
        return 0, 0
    far = log_uniform(random, 0.03, 0.7) * min(max(figure.cutout.pixels.shape[:2]), 80)
    heading = random.uniform(0, 2 * math.pi)
    return round(far * math.cos(heading)), round(0.6 * far * math.sin(heading))


def _swung(random: np.random.Generator, figure: Figure) -> Figure:
    pixels, shear = figure.cutout.pixels, random.normal(0, 0.06)
    skew = np.array([[1, shear, -shear * len(pixels) / 3], [0, 1, 0]])
    return Figure(Cutout(cv2.warpAffine(pixels, skew, pixels.shape[1::-1]), 0), figure.x, figure.y)


def _shadow(figure: Figure, sun: tuple[float, float], softness: float) -> Figure:
    """Its outline laid on the ground. `sun` is where the top falls, in its heights from its feet."""
    alpha = figure.cutout.pixels[..., 3]
    height, width = alpha.shape
    across, down, margin = sun[0], math.copysign(max(abs(sun[1]), 0.12), sun[1]), round(2 * softness) + 1
    left, top = max(-across, 0) * height + margin, max(-down, 0) * height + margin
    lay = np.array([[1, -across, across * height + left], [0, -down, down * height + top]])
    size = round(width + abs(across) * height) + 2 * margin, round(abs(down) * height) + 2 * margin
    pixels = np.zeros((size[1], size[0], 4), np.uint8)
    pixels[..., 3] = cv2.GaussianBlur(
        cv2.warpAffine(np.ascontiguousarray(alpha), lay, size), (0, 0), softness
    )
    return Figure(Cutout(pixels, 0), figure.x - round(left), figure.y + height - 1 - round(top))


def _reflection(figure: Figure) -> Figure:
    pixels = cv2.blur(figure.cutout.pixels[::-1], (3, 7))
    faded = (pixels * np.linspace(1, 0.2, len(pixels), dtype=np.float32)[:, None, None]).astype(np.uint8)
    return Figure(Cutout(faded, 0), figure.x, figure.y + len(pixels))


def _add_post(random: np.random.Generator, example: Example, scene: np.ndarray, box: np.ndarray) -> None:
    """A post or rail of the scene in front of a figure."""
    axis = int(random.random() < 0.3)
    start = max(round(random.uniform(box[axis], box[axis + 2])), 0)
    strip = slice(start, start + 1 + round(random.uniform(0.05, 0.3) * (box[axis + 2] - box[axis])))
    post = (strip, slice(None)) if axis else (slice(None), strip)
    colour = random.uniform(20, 230)
    for image in example.images:
        image[post] = scene[post] * 0.3 + 0.7 * colour


def _label(example: Example, shown: list[tuple[Figure, str]], owners: np.ndarray) -> None:
    apart = differs(example.images[PICTURE], example.images[BACKGROUND], 9)
    for target in example.targets:
        left, top, right, bottom = target.box.astype(int)
        target.sure &= (owners[top:bottom, left:right] >= 0).mean() < 0.5
    for index, (figure, role) in enumerate(shown):
        left, top, right, bottom = box = np.clip(figure.box, 0, example.size * 2)
        if role == "subject" and right > left and bottom > top:
            seen = np.count_nonzero((owners[top:bottom, left:right] == index) & apart[top:bottom, left:right])
            sure = seen > max(0.27 * np.count_nonzero(figure.cutout.pixels[..., 3] > 128), 4)
            lying = float(figure.cutout.lying) if figure.cutout.kind == PERSON else np.nan
            example.targets.append(Target(box.astype(float), figure.cutout.kind, lying, sure))


_NO_OWNERS = np.zeros((0, 0), np.int16)


def _paste(
    image: np.ndarray,
    figure: Figure,
    opacity: float = 1,
    step: tuple[int, int] = (0, 0),
    owners: np.ndarray = _NO_OWNERS,
    owner: int = 0,
) -> None:
    _blend(image, figure.cutout.pixels, figure.x + step[0], figure.y + step[1], float(opacity), owners, owner)


@kernel
def _blend(
    image: np.ndarray, pixels: np.ndarray, left: int, top: int, opacity: float, owners: np.ndarray, owner: int
) -> None:
    for y in range(max(top, 0), min(top + pixels.shape[0], image.shape[0])):
        for x in range(max(left, 0), min(left + pixels.shape[1], image.shape[1])):
            alpha = pixels[y - top, x - left, 3] * opacity / 255
            if alpha > 0:
                for colour in range(3):
                    value = image[y, x, colour] * (1 - alpha) + pixels[y - top, x - left, colour] * opacity
                    image[y, x, colour] = min(value + 0.5, 255)
                if alpha > 0.5 and len(owners):
                    owners[y, x] = owner
