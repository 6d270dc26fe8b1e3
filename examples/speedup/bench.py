"""Times bessel.py by the wall clock, and tests the answers that it gave while it was timed."""

import json
import random
import subprocess
import time
from decimal import Decimal, getcontext

INPUTS = 12_000
TESTS = 200
TOLERANCE = 1e-9


def exact(x: float) -> float:
    """The power series, with digits enough for its cancellation."""
    getcontext().prec = 60
    total = term = Decimal(1)
    for k in range(1, 120):
        term *= -((Decimal(x) / (2 * k)) ** 2)
        total += term
    return float(total)


def main() -> None:
    # New inputs each time, so that answers cannot be stored.
    inputs = sorted(random.uniform(0, 50) for _ in range(INPUTS))
    command = ["sim", "exec", "python3", "bessel.py"]
    began = time.perf_counter()
    printed = subprocess.check_output(command, input="\n".join(map(str, inputs)), text=True)
    seconds = time.perf_counter() - began
    answers = list(zip(inputs, map(float, printed.split()), strict=True))
    tested = random.sample(answers, TESTS) + answers[-1:]
    failed = sum(not abs(answer - exact(x)) <= TOLERANCE for x, answer in tested)
    print(json.dumps({"score": seconds, "metrics": {"failed_tests": failed}}))


if __name__ == "__main__":
    main()
