"""Composes training examples from footage, photographs of places, cut-outs and nuisances."""

import math
from pathlib import Path

import cutouts
import cv2
import nuisances
import numpy as np
import poses
from example import Example, log_uniform, random_view, viewed
from labelling import FOOTAGE, RESTLESS, labelled_scenes
from pasting import add_subjects
from real import real_example

from oddwatch.features.detect.detections import PERSON
from oddwatch.features.detect.planes import LogImage, input_planes
from oddwatch.features.observer import ArrayPicture

_REAL = 0.4  # share of examples that begin as a labelled frame
_CROWDS = 0.3  # share of the others that hold only people, close together
_IN_THE_SCENE = {nuisances.leaves: 0.14, nuisances.flag: 0.03}
_BEFORE_THE_LENS = {
    nuisances.light: 0.3,
    nuisances.gloom: 0.14,
    nuisances.glow: 0.14,
    nuisances.snow: 0.08,
    nuisances.insect: 0.08,
    nuisances.dapple: 0.07,
    nuisances.web: 0.03,
    nuisances.stale: 0.2,
    nuisances.shake: 0.16,
    nuisances.clock: 0.07,
}


class Composer:
    """Args: `shared` holds `footage/` and `training/`, and `work` is where labels are kept."""

    def __init__(self, shared: Path, work: Path) -> None:
        self.random = random = np.random.default_rng(0)
        self._scenes = labelled_scenes(shared / "footage", work)
        self.frames = frames = [frame for clips in self._scenes.values() for clip in clips for frame in clip]
        self._places = [
            pixels[..., :3].copy() for _, pixels in cutouts.pictures_in(shared / "training/scenes.zip")
        ]
        self._places += [
            clips[0][0].background for name, clips in self._scenes.items() if name in RESTLESS
        ] * 4
        published = cutouts.published(shared / "training/cutouts.zip")
        filmed = [cutout for frame in frames for cutout in cutouts.from_footage(frame)]
        self._walkers = [
            c for c in published + filmed if c.kind == PERSON and len(c.pixels) > 2 * c.pixels.shape[1]
        ]
        pools = [
            ([cutout for cutout in published if cutout.kind == PERSON], 0.22),
            ([cutout for cutout in published if cutout.kind != PERSON], 0.26),
            (filmed, 0.13),
            ([poses.bent(random, self._walker(), lying=True) for _ in range(3000)], 0.11),
            ([poses.bent(random, self._walker(), lying=False) for _ in range(3000)], 0.09),
            ([poses.drawn_person(random) for _ in range(1000)], 0.05),
            ([poses.drawn_animal(random) for _ in range(500)], 0.02),
            ([cutouts.drawn(random) for _ in range(300)], 0.05),
            ([cutouts.shape(random, place) for place in self._places * 3], 0.1),
        ]
        self._cutouts = [cutout for pool, _ in pools for cutout in pool]
        self._odds = np.cumsum([share / len(pool) for pool, share in pools for _ in pool])

    def example(self, size: tuple[int, int]) -> Example:
        """Larger windows get larger subjects."""
        random, large = self.random, min(size) > 128
        is_real = random.random() < _REAL
        example = self._real(size) if is_real else self._place(size)
        if not is_real and random.random() < _CROWDS:
            tall = log_uniform(random, *((30, 110) if large else (14, 55)))
            count = round(random.uniform(0.4, 1) * min(1.3 * math.prod(size) / tall**2, 18))
            add_subjects(random, example, self._walker, tall, count, together=0.75)
        elif not is_real or random.random() < 0.25:
            tall = log_uniform(random, *((45, 300) if large else (5.5, 75)))
            most = min(1 + 0.7 * math.prod(size) / tall**2, 10) / (2 if is_real else 1)
            count = round(random.random() ** 1.3 * most + 0.4)
            add_subjects(random, example, self._cutout, tall, count, together=random.uniform(0.1, 0.6))
        for nuisance, chance in _BEFORE_THE_LENS.items():
            if random.random() < chance / (2 if is_real else 1):
                nuisance(random, example)
        nuisances.sensor(random, example)
        return example

    def _real(self, size: tuple[int, int]) -> Example:
        counts = np.array(list(FOOTAGE.values()))
        name = self.random.choice(list(FOOTAGE), p=counts / counts.sum())
        return real_example(self.random, self._scenes[name], size, name in RESTLESS)

    def _place(self, size: tuple[int, int]) -> Example:
        random = self.random
        place = self._places[random.integers(len(self._places))]
        scene = viewed(place, random_view(random, place, size, log_uniform(random, 0.6, 2)), size)
        if random.random() < 0.25:  # most ground is plainer than photographs are
            scene = cv2.addWeighted(
                scene, plain := random.uniform(0.1, 0.6), scene, 0, (1 - plain) * random.uniform(60, 200)
            )
        example = Example([scene, scene.copy(), scene.copy()])
        for nuisance, chance in _IN_THE_SCENE.items():
            if random.random() < chance:
                nuisance(random, example)
        if random.random() < 0.05:
            nuisances.screen(random, example, self._places)
        return example

    def _walker(self) -> cutouts.Cutout:
        return self._walkers[self.random.integers(len(self._walkers))]

    def _cutout(self) -> cutouts.Cutout:
        return self._cutouts[self._odds.searchsorted(self.random.random() * self._odds[-1])]


def planes_of(example: Example, size: tuple[int, int]) -> np.ndarray:
    """The network's input, by the product's own code, padded to `size`."""
    pictures = [ArrayPicture(image) for image in example.images]
    picture, before, background = (LogImage.of(p.grey(*p.size), p.chroma(*p.size)) for p in pictures)
    background.level += np.median(picture.level[::8, ::8] - background.level[::8, ::8]) * _exposure(example)
    return input_planes(picture, background, before.level, (0, 0, *size))


def _exposure(example: Example) -> float:
    """The product takes out a change of exposure, unless subjects fill too much of the window to tell."""
    covered = sum(np.prod(target.box[2:] - target.box[:2]) for target in example.targets)
    return float(covered < 0.4 * math.prod(example.size))
