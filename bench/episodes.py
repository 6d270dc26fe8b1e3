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
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import mujoco
import numpy as np

from etude import wire
from etude.host import render, scenes, tasks
from etude.host.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
SETTINGS = Settings(libero=os.environ["LIBERO_PACKAGE"])
# With its cameras on, stock takes so long that a few ticks stand for all.
FILMED_TICKS = 20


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


@dataclass
class Played:
    seed: int
    ticks: int
    frames: int
    calls: list[Any]
    record: Any


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def family_cpu_s(pid: int) -> float:
    """Return the CPU time so far of a process and all its descendants, living or waited for."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    family = [pid]
    for parent in family:
        family += [child for child, stat in stats.items() if int(stat[1]) == parent]
    ticks = sum(int(field) for member in family for field in stats[member][11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def has_played(run: Path) -> bool:
    address = f"{(run / 'run.db').as_uri()}?mode=ro"
    # It fails until the database has been made.
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        return bool(database.execute("SELECT count(*) FROM episodes").fetchone()[0])
    return False


def play_in_etude(subject: Subject, cases: str, folder: Path) -> tuple[float, float, list[Played]]:
    """Time `etude try` up to its first episode's end, and whole. All its processes are counted."""
    run, config = folder / "run", folder / "etude.yaml"
    config.write_text("cache: false")
    command = ["try", str(ROOT / "examples" / subject.example), "--task", subject.task]
    command += ["--perception", subject.perception, "--config", str(config), "--out", str(run)]
    # Alone, as stock is: cores that share their hardware inflate each other's CPU time.
    command += ["--workers", "1", "--cases", cases]
    began = children_cpu_s()
    with subprocess.Popen([ROOT / "bin/etude", *command], stdout=subprocess.DEVNULL) as etude:
        while not has_played(run) and etude.poll() is None:
            time.sleep(0.02)
        first_s = family_cpu_s(etude.pid) if etude.returncode is None else 0.0
    if etude.returncode or not first_s:
        sys.exit("etude try failed, or had fewer than two cases")
    cpu_s = children_cpu_s() - began

    def blob(name: str) -> bytes:
        return gzip.decompress((run / f"blobs/{name[:2]}/{name}.gz").read_bytes())

    with closing(sqlite3.connect(run / "run.db")) as database:
        rows = database.execute(
            'SELECT "case", ticks, frames, trace, states FROM episodes ORDER BY rowid'
        )
        played = [
            Played(
                int(case), ticks, frames, json.loads(blob(trace))["calls"], wire.unpack(blob(at))
            )
            for case, ticks, frames, trace, at in rows
        ]
    return first_s, cpu_s, played


def time_rendering(subject: Subject, episodes: list[Played]) -> float:
    """Draw the episodes' frames again, as their worker did. The first only loads the scene."""
    size = SETTINGS.width, SETTINGS.height
    studio = render.Studio(tasks.build(subject.task, 0, SETTINGS), size)
    ends = []
    for episode in episodes:
        shots = {
            (
                call["tick"],
                call["args"][0]["value"] if call["name"] == "segment_text" else "agentview",
            )
            for call in episode.calls
            if call["name"] in ("segment_text", "localize_object")
        }
        if len(shots) != episode.frames:
            sys.exit(f"case {episode.seed} drew {episode.frames} frames, and not {len(shots)}")
        for shot in shots:
            studio.view(episode.record, *shot)
            if subject.perception == "oracle":
                studio.geoms(episode.record, *shot)
        ends.append(time.process_time())
    return ends[-1] - ends[0]


def time_stock(task: str, episode: Played) -> tuple[float, float]:
    """Return the CPU time of `env.step`, then of `mj_step`. Neither pays for a reset."""
    env, record = tasks.build(task, episode.seed, SETTINGS, looks=True).env, episode.record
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
            sys.exit(f"case {episode.seed}: {name} did not end where etude did")
    return middle - began, ended - middle


def time_filmed_tick(task: str, episode: Played) -> float:
    """Time `env.step` as ASPIRE sets it up: colour and depth from both cameras at every tick."""
    cameras = {"has_offscreen_renderer": True, "use_camera_obs": True, "camera_depths": True}
    cameras_of: dict[str, Any] = {"camera_names": ["agentview", "robot0_eye_in_hand"]}
    cameras_of |= {"camera_widths": SETTINGS.width, "camera_heights": SETTINGS.height}
    plain = scenes.make

    def make(kind: Any, *args: Any, **options: Any) -> Any:
        return plain(lambda *a, **o: kind(*a, **o | cameras | cameras_of), *args, **options)

    with mock.patch.object(scenes, "make", make):
        env = tasks.build(task, episode.seed, SETTINGS, looks=True).env
    began = time.process_time()
    for action in episode.record["actions"][:FILMED_TICKS]:
        seen = env.step(action)[0]
    cpu_s = (time.process_time() - began) / FILMED_TICKS
    if seen["robot0_eye_in_hand_depth"].shape[:2] != (SETTINGS.height, SETTINGS.width):
        sys.exit("stock's cameras were not ASPIRE's")
    env.close()
    render.gl_context().make_current()
    return cpu_s


def measure(subject: Subject, cases: str) -> tuple[int, dict[str, Cost]]:
    """Each side's start is left out: ours, with the first episode, which loads the scene."""
    with tempfile.TemporaryDirectory() as folder:
        first_s, whole_s, episodes = play_in_etude(subject, cases, Path(folder))
    if len(episodes) < 2:
        sys.exit("name at least two cases")
    drawing_s, first = time_rendering(subject, episodes), episodes.pop(0)
    count, cpu_s = len(episodes), whole_s - first_s
    ticks, frames = np.mean([(e.ticks, e.frames) for e in episodes], axis=0).tolist()
    stock, bare = np.mean([time_stock(subject.task, e) for e in episodes], axis=0).tolist()
    return count, {
        "etude": Cost(ticks, frames, cpu_s / count),
        "unrendered": Cost(ticks, 0, (cpu_s - drawing_s) / count),
        "first": Cost(first.ticks, first.frames, first_s),
        "bare": Cost(ticks, 0, bare),
        "stock": Cost(ticks, 0, stock),
        "cameras": Cost(ticks, 2 * ticks, ticks * time_filmed_tick(subject.task, episodes[0])),
    }


LABELS = {
    "etude": "etude, everything included",
    "unrendered": "etude, less its rendering",
    "first": "etude's start, with a first episode",
    "bare": "bare mj_step",
    "stock": "stock env.step, no cameras",
    "cameras": "stock env.step, ASPIRE's cameras",
}
# Which of our costs is held against each of theirs.
AGAINST = {"bare": "unrendered", "stock": "etude", "cameras": "etude"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/episodes", description=__doc__)
    parser.add_argument("--cases", default="101-125", help="cube_stack's dev cases (default: all)")
    parser.add_argument("--libero-cases", default="51-65", help="LIBERO's (default: all)")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args()
    report: dict[str, Any] = {}
    for name, subject in SUBJECTS.items():
        episodes, costs = measure(subject, args.cases if name == "stack" else args.libero_cases)
        ratios = {other: costs[ours].cpu_s / costs[other].cpu_s for other, ours in AGAINST.items()}
        report["episodes" if name == "stack" else f"{name}_episodes"] = episodes
        report[name] = {who: asdict(cost) for who, cost in costs.items()}
        report |= {f"{name}_vs_{other}": ratio for other, ratio in ratios.items()}
        if args.json:
            continue
        title = f"{subject.task}, mean of {episodes} episodes"
        print(f"{title:<43}{'ticks':>8}{'frames':>8}{'CPU s':>8}")
        for who, cost in costs.items():
            print(f"  {LABELS[who]:<41}{cost.ticks:>8.0f}{cost.frames:>8.1f}{cost.cpu_s:>8.2f}")
        print(f"Less rendering, {ratios['bare']:.2f} times bare; with it,", end=" ")
        print(
            f"{ratios['stock']:.2f} of stock, and {ratios['cameras']:.3f} with cameras", flush=True
        )
    if args.json:
        print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
    sys.stdout.flush()
    os._exit(0)  # stock's GL contexts raise when they are collected
