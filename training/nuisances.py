"""What changes a picture and is no subject. Each function spoils an example in place."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from example import BACKGROUND, BEFORE, PICTURE, Example, differs, log_uniform

Random = np.random.Generator
_NOISE = np.random.default_rng(0).normal(0, 32, (640, 640, 3)).clip(-127, 127).astype(np.int8)


def leaves(random: Random, example: Example) -> None:
    """Part of the scene sways, and its mean in the background is blurred."""
    width, height = example.size
    where = np.clip(_field(random, example.size, 70) * 2 + 0.3, 0, 1) * log_uniform(random, 0.7, 5)
    grid = np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))
    grain = log_uniform(random, 5, 30)
    for index in (PICTURE, BEFORE):
        sway = cv2.merge([_field(random, example.size, grain) * where for _ in range(2)])
        example.images[index] = cv2.remap(
            example.images[index], grid + sway, None, 1, None, cv2.BORDER_REFLECT
        )
    background = example.images[BACKGROUND]
    cv2.copyTo(cv2.blur(background, (3, 3)), (where > 1).view(np.uint8), background)


def flag(random: Random, example: Example) -> None:
    """A cloth that flaps about one edge."""
    x, y = random.random(2) * example.size
    long, colour = log_uniform(random, 10, 45), random.uniform(0, 255, 3).tolist()
    along = np.linspace(0, 1, 7)
    for image in example.images:
        drop = long * along * (0.15 * np.sin(5 * along + random.uniform(0, 6)) + random.uniform(0, 0.5))
        edge = np.column_stack([x + long * along * random.uniform(0.7, 1), y + drop])
        cv2.fillPoly(
            image,
            [np.vstack([edge, edge[::-1] + np.array([0, 0.6 * long])]).astype(np.int32)],
            colour,
            cv2.LINE_AA,
        )
        cv2.line(image, (round(x), round(y)), (round(x), round(y + 3 * long)), (90, 90, 90), 1)


def screen(random: Random, example: Example, photographs: Sequence[np.ndarray]) -> None:
    """A framed rectangle that shows something else in each image."""
    width = round(log_uniform(random, 14, 0.55 * min(example.size)))
    height = round(width * random.uniform(0.5, 0.85))
    x, y = (random.integers(side - width) for side in example.size)
    shows = [cv2.resize(photographs[i], (width, height)) for i in random.integers(len(photographs), size=3)]
    shows[BEFORE] = shows[BEFORE] if random.random() < 0.3 else np.roll(shows[PICTURE], random.integers(3), 1)
    shows[BACKGROUND] = (shows[BACKGROUND] * random.random() ** 2).astype(np.uint8)
    for image, show in zip(example.images, shows, strict=True):
        image[y : y + height, x : x + width] = show
        cv2.rectangle(image, (x, y), (x + width, y + height), (18, 18, 18), 1 + width // 30)


def clock(random: Random, example: Example) -> None:
    """Burned-in digits."""
    place, scale = (random.random(2) * example.size).astype(int).tolist(), random.uniform(0.25, 0.7)
    colour = (255, 255, 255) if random.random() < 0.8 else (0, 0, 0)
    hour, minute, text = random.integers(24), random.integers(59), ""
    for index, image in enumerate(example.images):
        if index != BEFORE or random.random() < 0.4:
            text = f"{hour}:{minute + random.integers(2):02}:{random.integers(60):02}"
        cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def light(random: Random, example: Example) -> None:
    """Cloud, sun through leaves, or a door's light: a gain with soft or hard edges."""
    hardness, strength = log_uniform(random, 0.5, 12), random.uniform(-0.8, 0.8)
    field = np.clip(_field(random, example.size, log_uniform(random, 12, 150)) * hardness, 0, 1)
    if random.random() < 0.3:
        corners = (random.uniform(-0.2, 1.2, (4, 2)) * example.size).astype(np.int32)
        field = cv2.blur(cv2.fillConvexPoly(np.zeros_like(field), cv2.convexHull(corners), 1), (3, 3))
    colour = strength * (1 + random.normal(0, 0.12, 3))
    gain = cv2.merge([cv2.exp(field * np.float32(value)) for value in colour])
    lit = (
        [BACKGROUND] if random.random() < 0.3 else [PICTURE] if random.random() < 0.25 else [PICTURE, BEFORE]
    )
    for index in lit:
        moved = np.roll(gain, random.integers(-5, 6), 1) if index == BEFORE else gain
        example.images[index] = cv2.multiply(example.images[index], moved, dtype=cv2.CV_8U)


def gloom(random: Random, example: Example) -> None:
    """Part of the scene is in deep shade, and so is whoever is there."""
    field = np.clip(_field(random, example.size, 120) * log_uniform(random, 1, 5) + 0.8, 0, 1)
    gain = cv2.merge([1 - field * np.float32(random.uniform(0.5, 0.88))] * 3)
    example.images = [cv2.multiply(image, gain, dtype=cv2.CV_8U) for image in example.images]


def glow(random: Random, example: Example) -> None:
    """A lamp, the pool of a headlight or torch, or an insect or drop that is too near to be sharp."""
    place, radius = random.random(2) * example.size, log_uniform(random, 2, 55)
    axes, angle = (2 * radius, 2 * radius * random.uniform(0.25, 1)), random.uniform(0, 180)
    blur = 2 * round(radius * random.uniform(0.15, 0.7)) + 1
    colour, strength = 1 - random.random(3) * (0.1, 0.15, 0.4), log_uniform(random, 35, 300)
    step = random.normal(0, log_uniform(random, 0.5, 60), 2)
    for index, centre in ((PICTURE, place), (BEFORE, place + step)):
        spot = np.zeros(example.size[::-1], np.uint8)
        cv2.ellipse(spot, (centre.tolist(), axes, angle), 255, -1, cv2.LINE_AA)
        spot = cv2.blur(cv2.blur(spot, (blur, blur)), (blur, blur))
        tinted = cv2.merge([cv2.convertScaleAbs(spot, alpha=strength * value / 255) for value in colour])
        cv2.add(example.images[index], tinted, example.images[index])


def snow(random: Random, example: Example) -> None:
    """Flakes, or streaks of rain or insects."""
    count = round(log_uniform(random, 1, 90) * math.prod(example.size) / 128**2)
    streak = random.normal(0, log_uniform(random, 0.3, 12), 2)
    thick, opacity = random.integers(2, 6), random.uniform(0.3, 1)
    for index in (PICTURE, BEFORE):
        image = example.images[index].copy()
        starts = random.random((count, 2)) * example.size
        lines = np.stack([starts, starts + streak * random.uniform(0.5, 1.5, (count, 1))], axis=1).astype(
            np.int32
        )
        for width in range(1, thick):
            cv2.polylines(image, list(lines[width - 1 :: width**2]), False, (245, 245, 245), width)
        example.images[index] = cv2.addWeighted(image, opacity, example.images[index], 1 - opacity, 0)


def insect(random: Random, example: Example) -> None:
    """A pale streak, lit by the camera and out of focus, that was far away a moment ago."""
    width, grey, blur = round(log_uniform(random, 3, 16)), random.uniform(190, 255), random.uniform(0.8, 3)
    for index in (PICTURE, BEFORE)[: random.integers(1, 3)]:
        start = random.random(2) * example.size
        ends = np.array([start, start + random.normal(0, log_uniform(random, 2, 20), 2)], int).tolist()
        cover = cv2.GaussianBlur(
            cv2.line(np.zeros(example.size[::-1], np.float32), *ends, 1, width), (0, 0), blur
        )
        image = example.images[index]
        example.images[index] = cv2.blendLinear(np.full_like(image, grey), image, cover, 1 - cover)


def dapple(random: Random, example: Example) -> None:
    """The shadow of a tree, which sways, and which the background may have learned elsewhere or never."""
    crown = np.clip(2 * _field(random, example.size, 80) + 0.5, 0, 1)
    shade = np.clip(
        _field(random, example.size, log_uniform(random, 5, 18)) * random.uniform(1, 3) + 0.5, 0, 1
    )
    shade, depth = shade * crown, random.uniform(0.2, 0.6)
    for index in (PICTURE, BEFORE, BACKGROUND)[: random.integers(2, 4)]:
        moved = np.roll(shade, random.integers(-5, 6, 2), (0, 1))
        gain = 1 - depth * (cv2.blur(moved, (5, 5)) if index == BACKGROUND else moved)
        example.images[index] = cv2.multiply(example.images[index], cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def web(random: Random, example: Example) -> None:
    """Bright threads across the lens."""
    threads = random.uniform(-0.3, 1.3, (random.integers(1, 7), 2, 2)) * example.size
    width, strength = int(random.integers(1, 5)), random.uniform(30, 200)
    for index in (PICTURE, BEFORE, BACKGROUND)[: random.integers(2, 4)]:
        layer = np.zeros_like(example.images[index])
        cv2.polylines(
            layer, list((threads + random.normal(0, 3, 2)).astype(np.int32)), False, [strength] * 3, width
        )
        cv2.add(example.images[index], cv2.blur(layer, (width + 1, width + 1)), example.images[index])


def stale(random: Random, example: Example) -> None:
    """Patches of the background that were kept from learning under a box, or that took in passers-by."""
    background = example.images[BACKGROUND]
    for _ in range(random.integers(1, 5)):
        x, y = (random.random(2) * example.size).astype(int) - 10
        height = round(log_uniform(random, 16, min(example.size)))
        patch = background[
            max(y, 0) : y + height, max(x, 0) : x + max(round(height * random.uniform(0.3, 1.2)), 11)
        ]
        gain = random.normal(0, 0.12) + random.normal(0, 0.07) * _field(random, patch.shape[1::-1], 14)
        patch[:] = cv2.multiply(patch, cv2.merge([cv2.exp(gain)] * 3), dtype=cv2.CV_8U)


def shake(random: Random, example: Example) -> None:
    """The camera has moved a little since the background was learned."""
    far = log_uniform(random, 0.3, 3)
    for index in (BACKGROUND, BEFORE)[: random.integers(1, 3)]:
        motion = cv2.getRotationMatrix2D(
            (64, 64), random.normal(0, 0.3 * far), 1 + random.normal(0, 0.004 * far)
        )
        motion[:, 2] += random.normal(0, far, 2)
        example.images[index] = cv2.warpAffine(
            example.images[index], motion, example.size, None, 1, cv2.BORDER_REFLECT
        )


def sensor(random: Random, example: Example) -> None:
    """What the camera does to all three images: exposure, colour, focus, noise and compression."""
    dark = random.random() < 0.22
    gain = log_uniform(random, 0.15, 0.6) if dark else math.exp(random.normal(0, 0.2))
    gain = max(gain, min(25 / (cv2.mean(example.images[PICTURE])[1] + 1), 1.5))
    colour = 0.0 if random.random() < (0.6 if dark else 0.25) else random.uniform(0.3, 1.2)
    cast = np.exp(random.normal(0, 0.07 * bool(colour), (3, 1)))
    mix = np.column_stack(
        [gain * cast * (colour * np.eye(3) + (1 - colour) / 3), [random.random() ** 3 * 45] * 3]
    )
    blur = random.uniform(0.4, 1.2) if random.random() < 0.45 else 0
    noise = log_uniform(random, 0.4, 9 if dark else 4) / 32
    quality = int(random.integers(25, 90)) if random.random() < 0.3 else 0
    width, height = example.size
    for index, image in enumerate(example.images):
        stale = index == BACKGROUND and random.random() < 0.25  # learned under another light
        drift = np.exp(random.normal(0, 0.15) + random.normal(0, 0.04 * bool(colour), (3, 1))) if stale else 1
        image = cv2.transform(image, mix * drift)
        if blur:
            image = cv2.GaussianBlur(image, (5, 5), blur)
        x, y = random.integers(640 - max(example.size), size=2)
        grain = _NOISE[y : y + height, x : x + width]
        grain = grain if colour else cv2.merge([grain[..., 0]] * 3)
        image = cv2.addWeighted(
            image, 1, grain, noise / (3 if index == BACKGROUND else 1), 0, dtype=cv2.CV_8U
        )
        if quality and index != BACKGROUND:
            image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
        example.images[index] = image
    apart = differs(example.images[PICTURE], example.images[BACKGROUND], 4)
    for target in example.targets:  # some are lost in the dark
        left, top, right, bottom = target.box.astype(int)
        target.sure &= cv2.mean(apart[top:bottom, left:right])[0] > 0.15


def _field(random: Random, size: tuple[int, int], grain: float) -> np.ndarray:
    """Smooth noise of deviation near 1, with features of about `grain` pixels."""
    coarse = random.standard_normal((int(size[1] / grain) + 2, int(size[0] / grain) + 2), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
