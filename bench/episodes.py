"""CPU time of an episode in etude, beside stock robosuite and bare MuJoCo on the same actions."""

import argparse
import copy
import gzip
import json
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from etude import wire
from etude.host import tasks
from etude.host.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
TASK = "robosuite/cube_stack"
EXAMPLE = ROOT / "examples/robosuite/cube_stack.py"


@dataclass
class Cost:
    """Means per episode."""

    ticks: float
    frames: float
    cpu_s: float


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def play_in_etude(cases: str, run: Path) -> tuple[Cost, dict[int, Any]]:
    """Time a whole `etude try`: each of its processes is waited for, so all are counted."""
    began = children_cpu_s()
    command = ["try", str(EXAMPLE), "--task", TASK, "--cases", cases, "--out", str(run), "--json"]
    # Alone, as stock is: cores that share their hardware inflate each other's CPU time.
    command += ["--workers", "1"]
    printed = subprocess.run([ROOT / "bin/etude", *command], stdout=subprocess.PIPE, check=True)
    cpu_s = children_cpu_s() - began
    episodes = json.loads(printed.stdout)["episodes"]
    ticks, frames = (float(np.mean([e[key] for e in episodes])) for key in ("ticks", "frames"))
    with closing(sqlite3.connect(run / "run.db")) as database:
        blobs = database.execute('SELECT "case", states FROM episodes').fetchall()
    records = {
        int(case): wire.unpack(gzip.decompress((run / f"blobs/{name[:2]}/{name}.gz").read_bytes()))
        for case, name in blobs
    }
    return Cost(ticks, frames, cpu_s / len(episodes)), records


def time_stock(seed: int, record: Any) -> tuple[float, float]:
    """Return the CPU time of `env.step`, then of `mj_step`. Neither pays for a reset."""
    env = tasks.build(TASK, seed, Settings(), looks=True).env
    model, data = env.sim.model._model, env.sim.data._data
    bare = copy.copy(data)
    controls = []

    def step() -> None:
        controls.append(data.ctrl.copy())
        mujoco.mj_step(model, data)

    env.sim.step = step
    began = time.process_time()
    for action in record["actions"]:
        env.step(action)
    middle = time.process_time()
    ctrl = bare.ctrl
    for control in controls:
        ctrl[:] = control
        mujoco.mj_step(model, bare)
    ended = time.process_time()
    for name, replayed in (("env.step", data), ("mj_step", bare)):
        if np.abs(replayed.qpos - record["qpos"][-1]).max() > 1e-6:
            sys.exit(
                f"case {seed}: {name} did not end where etude did, so the times do not compare"
            )
    return middle - began, ended - middle


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/episodes", description=__doc__)
    parser.add_argument("--cases", default="101-125", help="dev cases (default: all)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours, records = play_in_etude(args.cases, Path(folder, "run"))
    stock_s, bare_s = np.mean([time_stock(*each) for each in records.items()], axis=0).tolist()
    costs = {
        "etude": ours,
        "stock": Cost(ours.ticks, 0, stock_s),
        "bare": Cost(ours.ticks, 0, bare_s),
    }
    ratios = {"stack_vs_stock": ours.cpu_s / stock_s, "stack_vs_bare": ours.cpu_s / bare_s}
    if args.json:
        each = {name: asdict(cost) for name, cost in costs.items()}
        print(json.dumps({"episodes": len(records), "stack": each} | ratios, indent=2))
        return
    print(f"{TASK}, mean of {len(records)} episodes{'ticks':>10}{'frames':>8}{'CPU s':>8}")
    labels = ("etude, everything included", "stock env.step, no cameras", "bare mj_step")
    for label, cost in zip(labels, costs.values(), strict=True):
        print(f"  {label:<41}{cost.ticks:>8.0f}{cost.frames:>8.1f}{cost.cpu_s:>8.2f}")
    print(f"etude is {stock_s / ours.cpu_s:.1f} times as fast as stock", end=", ")
    print(f"and costs {ratios['stack_vs_bare']:.1f} times the bare physics")


if __name__ == "__main__":
    main()
