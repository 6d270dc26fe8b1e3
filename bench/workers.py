"""How the local pool scales, how soon it answers, and what it costs in memory and disk."""

import argparse
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ETUDE = str(ROOT / "bin/etude")
EXAMPLE = str(ROOT / "examples/robosuite/cube_stack.py")
TASK = "robosuite/cube_stack"
# Every part of an episode, but few ticks: 10,000 whole ones would take an hour.
BRIEF = """
localize_object("red cube")
move_to_joints(get_robot_state().joint_positions["primary"] + 0.1, max_steps=3)
"""
# Each run has a new case, so that nothing is reused.
LATENCY = """
echo 'import time; print("began", time.time())' > program.py
for case in $(seq 101 121); do
    echo "asked $(date +%s.%N)"; sim run --cases $case; sim trace $case
done
"""

Figures = dict[str, float]


def seeds(count: int) -> str:
    return f"1001-{1000 + count}"


def scaling(episodes: int) -> Figures:
    cores, seconds = sorted(os.sched_getaffinity(0)), []
    if len(cores) < 2:
        sys.exit("this needs two cores")
    for count in (1, 2):
        command = ["taskset", "-c", ",".join(map(str, cores[:count])), ETUDE, "judge", EXAMPLE]
        began = time.monotonic()
        subprocess.run(
            [*command, "--task", TASK, "--cases", seeds(episodes)], capture_output=True, check=True
        )
        seconds.append(time.monotonic() - began)
    one, two = seconds
    return {"one_core_s": one, "two_cores_s": two, "two_cores_vs_one": one / two}


def latency(folder: Path) -> Figures:
    """From `sim run` to the program's first line, which comes after the scene's reset."""
    command = [ETUDE, "open", TASK, "--", "sh", "-ec", LATENCY]
    said = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    pairs = re.findall(r"asked (\S+).*?began (\S+)", said, re.DOTALL)
    waits = [
        1000 * (float(began) - float(asked)) for asked, began in pairs[1:]
    ]  # the first is cold
    return {"first_episode_ms": statistics.median(waits), "first_episode_worst_ms": max(waits)}


def disk(run: Path) -> Figures:
    """Of dev episodes, which keep the most. The run's whole folder counts, in blocks."""
    command = [ETUDE, "try", EXAMPLE, "--task", TASK, "--out", str(run), "--json"]
    episodes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    ticks = [episode["ticks"] for episode in episodes["episodes"]]
    used = sum(512 * path.stat().st_blocks for path in run.rglob("*")) / len(ticks)
    allowed = 20_000 + 250 * statistics.mean(ticks)
    return {"disk_kb": used / 1000, "disk_vs_allowed": used / allowed}


def tree_mb(pid: str) -> float:
    """The proportional memory of a process and its descendants."""
    with suppress(OSError):
        children = [
            c for t in Path("/proc", pid).glob("task/*/children") for c in t.read_text().split()
        ]
        own = re.search(
            r"^Pss: *(\d+)", Path("/proc", pid, "smaps_rollup").read_text(), re.MULTILINE
        )
        return (int(own[1]) / 1024 if own else 0) + sum(map(tree_mb, children))
    return 0


def memory(folder: Path, episodes: int) -> Figures:
    """Medians over the second tenth of the episodes, when the caches are full, and the last."""
    (folder / "brief.py").write_text(BRIEF)
    command = [
        ETUDE,
        "judge",
        "brief.py",
        "--task",
        TASK,
        "--cases",
        seeds(episodes),
        "--out",
        "long",
    ]
    tenths: dict[int, list[float]] = {}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as etude:
        while etude.poll() is None:
            time.sleep(1)
            address = f"file:{folder}/long/run.db?mode=ro"
            with (
                suppress(sqlite3.OperationalError),
                closing(sqlite3.connect(address, uri=True)) as db,
            ):
                (done,) = db.execute("SELECT count(*) FROM episodes").fetchone()
                tenths.setdefault(10 * done // episodes, []).append(tree_mb(str(etude.pid)))
    if etude.returncode:
        sys.exit(f"etude judge exited with {etude.returncode}")
    early, late = statistics.median(tenths[1]), statistics.median(tenths[9])
    return {"memory_early_mb": early, "memory_late_mb": late, "memory_late_vs_early": late / early}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=100, help="on one core, then on two")
    parser.add_argument("--long", type=int, default=10_000, help="episodes for memory, or 0")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        figures = disk(folder / "dev") | latency(folder) | scaling(args.episodes)
        if args.long:
            figures |= memory(folder, args.long)
    if args.json:
        print(json.dumps(figures, indent=2))
    else:
        print(*(f"{key:<24}{value:>10.2f}" for key, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
