"""Recordings that the timeline benchmarks make: clips joined end to end, and a drawn animal."""

import csv

import cv2
import numpy as np
from real_sets import clips_of

from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.writing import write_video

SIZE, RATE, N_RECORDINGS = (320, 240), 25, 4
# Each behaviour's share of the bouts, and its usual seconds.
BEHAVIOURS = {
    "walk": (0.3, 3),
    "rest": (0.2, 5),
    "sniff": (0.2, 3),
    "groom": (0.12, 4),
    "rear": (0.12, 2),
    "scratch": (0.06, 1.5),
}


def write_marks(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("path", "start", "end", "label", "group"), *rows])
    return path


def joined(name, folder):
    """An action set as four recordings that share no group, each in random order."""
    if (marks := folder / f"{name}.csv").exists():
        return marks
    with clips_of(name).open() as file:
        clips = list(csv.DictReader(file))
    rng, rows = np.random.default_rng(0), []
    groups = list(rng.permutation(sorted({clip["group"] for clip in clips})))

    def frames(path, own):
        count = 0
        for clip in rng.permutation(own):
            start = count
            for frame in open_clip(Item(clips_of(name).parent / clip["path"])).frames(Look()):
                count += 1
                yield cv2.resize(frame.pixels, SIZE)
            rows.append((path, start / RATE, count / RATE, clip["label"], path))

    for number in range(N_RECORDINGS):
        path = f"{name}-{number}.mp4"
        own = [clip for clip in clips if clip["group"] in groups[number::N_RECORDINGS]]
        write_video(folder / path, frames(path, own), RATE)
    return write_marks(marks, rows)


def arena(folder, seconds=150, rate=15):
    """A drawn mouse, seen from above, that behaves anywhere and faces any way."""
    if (marks := folder / "arena.csv").exists():
        return marks
    rng, rows = np.random.default_rng(0), []
    shares, lengths = np.array(list(BEHAVIOURS.values())).T

    def frames(path):
        floor = cv2.resize(rng.uniform(150, 200, (30, 40)), SIZE, interpolation=cv2.INTER_CUBIC)
        place, heading, size, count = 160 + 120j, 0.0, rng.uniform(13, 16), 0
        while count < seconds * rate:
            choice = rng.choice(len(shares), p=shares)
            doing, start = list(BEHAVIOURS)[choice], count
            pace, bend = rng.uniform(0.7, 1.3), rng.normal(0, 0.6)
            for step in range(round(rate * lengths[choice] * rng.lognormal(0, 0.4))):
                speed = {"walk": 55, "sniff": 7}.get(doing, 0) * pace / rate
                ahead = place + 45 * np.exp(1j * heading)
                is_cornered = not (0 < ahead.real < SIZE[0] and 0 < ahead.imag < SIZE[1])
                heading += speed * (0.1 if is_cornered else 0.02 * bend)
                place += speed * np.exp(1j * heading) * (0.3 if is_cornered else 1)
                count += 1
                picture = _mouse(floor, doing, pace * step / rate, place, heading, size)
                noisy = (picture + rng.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)
                yield cv2.cvtColor(noisy, cv2.COLOR_GRAY2RGB)
            rows.append((path, round(start / rate, 3), round(count / rate, 3), doing, path))

    for number in range(N_RECORDINGS):
        write_video(folder / f"arena-{number}.mp4", frames(f"arena-{number}.mp4"), rate)
    return write_marks(marks, rows)


def _mouse(floor, doing, time, place, heading, size):
    def swing(hertz):
        return np.sin(2 * np.pi * hertz * time)

    def point(offset):
        at = 16 * (place + size * offset * np.exp(1j * heading))
        return round(at.real), round(at.imag)

    length = 1 - 0.3 * min(3 * time, 1) * (doing in ("rear", "groom"))
    nod = {"sniff": 0.3j * swing(1.3), "groom": 0.15 * swing(3.1) + 0.1j * swing(1.7) - 0.1}
    picture, style = floor.astype(np.uint8), {"lineType": cv2.LINE_AA, "shift": 4}
    axes = (round(16 * size * length), round(9 * size))
    cv2.ellipse(picture, point(0), axes, np.degrees(heading), 0, 360, 50, -1, **style)
    cv2.circle(picture, point(length + nod.get(doing, 0)), round(6 * size), 65, -1, **style)
    tip = -2.2 + 0.3j * swing(1.1) * (doing == "walk")
    cv2.line(picture, point(-length), point(tip), 100, 1, **style)
    if doing == "scratch":
        cv2.line(picture, point(0.4j), point(0.4 + 0.3 * swing(6.3) + 0.8j), 60, 2, **style)
    return picture
