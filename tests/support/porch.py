"""Four days of a quiet camera as short clips, and a store written from the same script."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache

import cv2
import numpy as np

from oddwatch.demo.stage import Actor, Stage, crossing
from oddwatch.events.results import (
    Background,
    Detection,
    Evidence,
    FrameResult,
    Label,
    Part,
    Patch,
    Scale,
    Subject,
    TrackPoint,
)
from oddwatch.runs.judging import refresh
from oddwatch.settings import Settings
from oddwatch.store.fingerprints import fingerprint
from oddwatch.store.folders import open_run_store
from oddwatch.store.records import RunSource
from oddwatch.video.writing import write_video

SIZE, FPS, SECONDS = (320, 180), 5, 6
SCALE = Scale(level=6, step=0.5)
CRATE, PARCEL, WINDOW = (0.2, 0.78, 0.1, 0.16), (0.7, 0.78, 0.1, 0.16), (0.6, 0.1, 0.2, 0.25)

PASSER = crossing(1, 4)
CAT = Actor(crossing(1, 4, leftward=True).marks, coat=3, height=0.08)
TO_WINDOW = Actor(((1, 0.9, 0.6), (3, 0.7, 0.32), (5, 0.9, 0.6)), coat=2)
TO_WINDOW_AGAIN = Actor(((1, 0.92, 0.6), (3, 0.68, 0.33), (5, 0.88, 0.6)), coat=4)
THIEF = Actor(((1, 0.05, 0.95), (2, 0.27, 0.95), (4, 0.27, 0.95), (5, 0.05, 0.95)), coat=5)


@cache
def _stage(actor):
    return Stage([actor], SIZE)


@dataclass(frozen=True)
class Clip:
    when: str
    actor: Actor = PASSER
    score: float = 0
    cue: str = "place"

    @property
    def start(self):
        return datetime.fromisoformat(f"2026-09-{self.when}")

    @property
    def name(self):
        return f"{self.start:%Y%m%d%H%M%S}.mp4"

    def draw(self, time):
        picture, moment = _stage(self.actor).draw(time), (self.when, time)
        for area in [CRATE] * (moment < (THEFT.when, 3)) + [PARCEL] * (self.when >= DELIVERED.when):
            x, y, w, h = np.rint(np.multiply(area, SIZE * 2)).astype(int)
            cv2.rectangle(picture, (x + 3, y + 3), (x + w - 3, y + h - 3), (96, 62, 30), -1)
            cv2.line(picture, (x + 3, y + h // 2), (x + w - 3, y + h // 2), (200, 170, 120), 2)
        night = not 6 <= self.start.hour < 21
        return (picture * (np.linspace(0.5, 0.2, SIZE[0])[:, None] if night else 1)).astype(np.uint8)

    def box(self, time):
        if not (where := self.actor.position(time)) or not 0.04 < where[0] < 0.96:
            return None
        tall = self.actor.height * SIZE[1]
        return tuple(
            round(v) for v in (where[0] * SIZE[0] - tall / 4, where[1] * SIZE[1] - tall, tall / 2, tall)
        )


FIRST_LOOK = Clip("07T13:00", TO_WINDOW, 9)
NIGHT_VISIT = Clip("08T03:35", crossing(1, 4, leftward=True, coat=1), 11, "direction")
SECOND_LOOK = Clip("08T14:00", TO_WINDOW_AGAIN, 8)
THEFT = Clip("08T15:00", THIEF)
DELIVERED = Clip("10T10:00")
HURRY = Clip("10T11:00", crossing(1, 2, y=0.7), 5, "fast")  # below the threshold
CATS = [Clip("07T23:10", CAT), Clip("10T02:00", CAT)]
CLIPS = [Clip("07T08:00"), FIRST_LOOK, CATS[0], NIGHT_VISIT, Clip("08T09:00"), SECOND_LOOK, THEFT]
CLIPS += [Clip("08T20:00"), CATS[1], DELIVERED, HURRY]


def film_porch(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for clip in CLIPS:
        write_video(folder / clip.name, ((clip.draw(n / FPS), n / FPS) for n in range(SECONDS * FPS)), FPS)
    return folder


def write_porch(folder, footage, clips=CLIPS, timezone="UTC"):
    """Add `clips` to `folder`. Events 1 to 3 are the first look, the night visit and the second look."""
    folder.mkdir(parents=True, exist_ok=True)
    with open_run_store(folder, create=True) as store:
        with store.transaction():
            store.choices.configure(Settings())
            store.set_zone(timezone)
            store.scale = SCALE
            store.put("finished", True)
            for clip in clips:
                _store_clip(store, clip, footage)
        refresh(store)
    return folder


def _store_clip(store, clip, footage):
    path, number = footage / clip.name, CLIPS.index(clip) + 1
    name, start = str(path), clip.start
    source = RunSource(name, name, SECONDS, SECONDS * FPS, SIZE, FPS, start, path.stat().st_size, "file name")
    source.fingerprint = fingerprint([path])
    store.sources.save(source)
    label = "cat" if clip.actor is CAT else "person"
    passer = Patch(str(footage / CLIPS[0].name), 3, CLIPS[0].box(3))
    evidence = Evidence(usual_visit=passer if clip.cue == "direction" else None)
    results, track = [], []
    for frame in range(SECONDS * FPS):
        time, found = frame / FPS, []
        if box := clip.box(time):
            velocity = tuple(np.subtract(clip.box(time + 0.2) or box, box)[:2] * FPS / SIZE[1])
            track.append(TrackPoint(frame, time, box, 0, velocity))
            if clip.score:
                score = clip.score - abs(time - 2) / 10
                found = [
                    Detection(
                        score, box, clip.cue, velocity, evidence, number, label, "2 of 11 visits in 4 days"
                    )
                ]
        score = found[0].score if found else 1
        results.append(FrameResult(name, frame, time, SIZE, number * SECONDS + time, frame > 0, score, found))
    store.history.add_results(source, results, SCALE)
    part = Part(name, SIZE, track[0].time, track[-1].time, track[0].frame, track[-1].frame, track)
    places = [track[index].box for index in (0, len(track) // 2, -1)]
    store.subjects.set_labels({number: Label(label)})
    store.subjects.add([Subject(number, [part], np.ravel(places).tolist())], {name: source}.get)
    scenes = [(time, cv2.cvtColor(clip.draw(time), cv2.COLOR_RGB2GRAY)) for time in (0, 5.8)]
    store.subjects.add_backgrounds(
        (source, Background(name, round(t * FPS), t, 0, grey)) for t, grey in scenes
    )
