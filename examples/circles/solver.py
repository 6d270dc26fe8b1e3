"""Packs 26 circles in the unit square, and prints `x y radius` for each.

The circles swell against springs that push overlaps apart. The springs stiffen
until almost no overlap is left, and the rest is shaved off.
"""

import itertools
import math
import random

COUNT = 26
STEPS = 1200

ROWS = 4  # tune: 4..6
STAGGER = 0.0  # tune: 0.0..1.0
JITTER = 0.01  # tune: 0.0..0.12
SHAKE = 0.0  # tune: 0.0..0.03
FIRST_STIFFNESS_LOG = 2.5  # tune: 0.8..3.0
LAST_STIFFNESS_LOG = 3.0  # tune: 3.0..6.0
STRIDE = 0.05  # tune: 0.02..0.4
MOMENTUM = 0.5  # tune: 0.5..0.98

Circles = list[list[float]]


def scatter(rng: random.Random) -> Circles:
    circles = []
    for row in range(ROWS):
        count = COUNT * (row + 1) // ROWS - COUNT * row // ROWS
        for place in range(count):
            x = (place + 0.5 + STAGGER * (row % 2 - 0.5) / 2) / count
            y = (row + 0.5) / ROWS
            circles.append([rng.gauss(x, JITTER), rng.gauss(y, JITTER), 0.05])
    return circles


def neighbours(circles: Circles) -> list[tuple[int, int]]:
    return [
        (i, j)
        for (i, a), (j, b) in itertools.combinations(enumerate(circles), 2)
        if math.dist(a[:2], b[:2]) < a[2] + b[2] + 0.06
    ]


def relax(circles: Circles, rng: random.Random) -> None:
    speeds = [[0.0, 0.0, 0.0] for _ in circles]
    for step in range(STEPS):
        done = step / STEPS
        swell = 10 ** -(FIRST_STIFFNESS_LOG + done * (LAST_STIFFNESS_LOG - FIRST_STIFFNESS_LOG))
        if step % 20 == 0:
            pairs = neighbours(circles)
        forces = []
        for x, y, r in circles:
            left, right = max(r - x, 0), max(r + x - 1, 0)
            below, above = max(r - y, 0), max(r + y - 1, 0)
            forces.append([left - right, below - above, swell - left - right - below - above])
        for i, j in pairs:
            a, b = circles[i], circles[j]
            dx, dy = a[0] - b[0], a[1] - b[1]
            distance = math.hypot(dx, dy)
            if distance and (overlap := a[2] + b[2] - distance) > 0:
                for force, push in (forces[i], overlap), (forces[j], -overlap):
                    force[0] += push * dx / distance
                    force[1] += push * dy / distance
                    force[2] -= overlap
        shake = SHAKE * (1 - 3 * done) if step % 10 == 0 else 0
        for circle, speed, force in zip(circles, speeds, forces, strict=True):
            for axis in range(3):
                speed[axis] = MOMENTUM * speed[axis] + STRIDE * force[axis]
                circle[axis] += speed[axis] + (rng.gauss(0, shake) if shake > 0 else 0)


def shave(circles: Circles) -> None:
    for circle in circles:
        x, y = circle[:2] = [min(max(value, 0), 1) for value in circle[:2]]
        circle[2] = max(0, min(circle[2], x, y, 1 - x, 1 - y))
    for a, b in itertools.combinations(circles, 2):
        if (distance := math.dist(a[:2], b[:2])) < (reach := a[2] + b[2]):
            a[2] *= distance / reach
            b[2] *= distance / reach
    for circle in circles:
        circle[2] = max(0, circle[2] - 1e-12)  # for the rounding above


def main() -> None:
    rng = random.Random(0)
    circles = scatter(rng)
    relax(circles, rng)
    shave(circles)
    for circle in circles:
        print(*circle)


if __name__ == "__main__":
    main()
