"""Prints the Bessel function J0 of each number on standard input."""

import math
import sys

SERIES_BELOW = 1.0  # tune: 0.0..20.0
SERIES_TERMS = 60  # tune: 5..60
POINTS = 150  # tune: 1..150
POINTS_PER_UNIT = 3.0  # tune: 0.0..3.0


def series(x: float) -> float:
    total = term = 1.0
    for k in range(1, SERIES_TERMS):
        term *= -((x / (2 * k)) ** 2)
        total += term
    return total


def integral(x: float) -> float:
    """The mean of cos(x sin t) over a quarter turn, by the midpoint rule."""
    count = POINTS + int(POINTS_PER_UNIT * x)
    angles = ((k + 0.5) * math.pi / (2 * count) for k in range(count))
    return sum(math.cos(x * math.sin(angle)) for angle in angles) / count


def main() -> None:
    for line in sys.stdin:
        x = abs(float(line))
        print(series(x) if x < SERIES_BELOW else integral(x))


if __name__ == "__main__":
    main()
