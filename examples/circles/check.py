"""Scores a packing by its sum of radii, in exact arithmetic: no overlap is too small to count."""

import itertools
import json
import subprocess
from fractions import Fraction

COUNT = 26
BEST_KNOWN = 2.635983


def fault(circles: list[list[Fraction]]) -> str:
    if len(circles) != COUNT or any(len(circle) != 3 for circle in circles):
        return f"want {COUNT} lines of x y radius"
    for number, (x, y, r) in enumerate(circles, 1):
        if not 0 <= r <= min(x, y, 1 - x, 1 - y):
            return f"circle {number} leaves the square"
    for (i, (x, y, r)), (j, (u, v, s)) in itertools.combinations(enumerate(circles, 1), 2):
        if (x - u) ** 2 + (y - v) ** 2 < (r + s) ** 2:
            return f"circles {i} and {j} overlap"
    return ""


def main() -> None:
    # In a sandbox of its own, the solver can reach neither this process nor its output.
    printed = subprocess.check_output(["sim", "exec", "python3", "solver.py"], text=True)
    circles = [[Fraction(float(word)) for word in line.split()] for line in printed.splitlines()]
    if reason := fault(circles):
        print(json.dumps({"score": 0, "accepted": False, "reason": reason}))
        return
    total = float(sum(radius for _, _, radius in circles))
    print(json.dumps({"score": total, "metrics": {"of_best_known": total / BEST_KNOWN}}))


if __name__ == "__main__":
    main()
