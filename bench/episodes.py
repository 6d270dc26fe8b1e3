"""CPU time of an episode in etude, beside stock robosuite and bare MuJoCo on the same actions."""

import argparse
import copy
import gzip
import json
import os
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


@dataclass(frozen=True)
class Subject:
    task: str
    example: str
    perception: str


SUBJECTS = {
    "stack": Subject("robosuite/cube_stack", "robosuite/cube_stack.py", "pixels"),
    "libero": Subject("libero/object_swap/0", "libero/into_basket.py", "oracle"),
}


@dataclass
class Cost:
    """Means per episode."""

    ticks: float
    frames: float
    cpu_s: float


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def play_in_etude(subject: Subject, cases: str, run: Path) -> tuple[Cost, dict[int, Any]]:
    """Time a whole `etude try`: each of its processes is waited for, so all are counted."""
    began = children_cpu_s()
    command = ["try", str(ROOT / "examples" / subject.example), "--task", subject.task, "--json"]
    command += ["--perception", subject.perception, "--cases", cases, "--out", str(run)]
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


def time_stock(task: str, seed: int, record: Any) -> tuple[float, float]:
    """Return the CPU time of `env.step`, then of `mj_step`. Neither pays for a reset."""
    env = tasks.build(task, seed, Settings(libero=os.environ["LIBERO_PACKAGE"]), looks=True).env
    for action in record["settling"]:
        env.step(action)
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


def measure(subject: Subject, cases: str) -> tuple[int, dict[str, Cost]]:
    with tempfile.TemporaryDirectory() as folder:
        ours, records = play_in_etude(subject, cases, Path(folder, "run"))
    times = [time_stock(subject.task, *each) for each in records.items()]
    stock, bare = (Cost(ours.ticks, 0, cpu_s) for cpu_s in np.mean(times, axis=0).tolist())
    return len(records), {"etude": ours, "stock": stock, "bare": bare}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/episodes", description=__doc__)
    parser.add_argument("--cases", default="101-125", help="cube_stack's dev cases (default: all)")
    parser.add_argument("--libero-cases", default="51-65", help="LIBERO's (default: all)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args()
    report: dict[str, Any] = {}
    for name, subject in SUBJECTS.items():
        episodes, costs = measure(subject, args.cases if name == "stack" else args.libero_cases)
        ratios = {other: costs["etude"].cpu_s / costs[other].cpu_s for other in ("stock", "bare")}
        report["episodes" if name == "stack" else f"{name}_episodes"] = episodes
        report[name] = {who: asdict(cost) for who, cost in costs.items()}
        report |= {f"{name}_vs_{other}": ratio for other, ratio in ratios.items()}
        if args.json:
            continue
        title = f"{subject.task}, mean of {episodes} episodes"
        print(f"{title:<43}{'ticks':>8}{'frames':>8}{'CPU s':>8}")
        labels = ("etude, everything included", "stock env.step, no cameras", "bare mj_step")
        for label, cost in zip(labels, costs.values(), strict=True):
            print(f"  {label:<41}{cost.ticks:>8.0f}{cost.frames:>8.1f}{cost.cpu_s:>8.2f}")
        print(f"etude costs {ratios['stock']:.2f} of stock", end=", ")
        print(f"and {ratios['bare']:.1f} times the bare physics", flush=True)
    if args.json:
        print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
