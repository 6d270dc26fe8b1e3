"""etude's own cost per trial, beside the git commands that hermes-autoresearch runs for one."""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

ETUDE = Path(__file__).resolve().parent.parent / "bin/etude"
SIZES = (10, 20_000)
# Trials that fill the slots, and are not timed.
WARM = 4
REPEATS = 3

HEAD = ["rev-parse", "--short", "HEAD"]
STATUS = ["status", "--porcelain", "--untracked-files=all"]
# What hermes-autoresearch runs after a proposal. Before one, it runs HEAD and STATUS.
HERMES = {
    "kept": [
        STATUS,
        HEAD,
        ["add", "-A"],
        ["diff", "--cached", "--quiet"],
        ["commit", "-m", "x"],
        HEAD,
    ],
    "dropped": [STATUS, ["reset", "--hard", "HEAD"], STATUS, HEAD],
}


@dataclass
class Cost:
    """Means per trial."""

    cpu_ms: float
    wall_ms: float


def git(repo: Path, *args: str) -> None:
    status = subprocess.run(["git", "-C", repo, *args], stdout=subprocess.DEVNULL).returncode
    if status != 0 and args[0] != "diff":
        raise SystemExit(f"git {args[0]} failed")


def make_repository(repo: Path, files: int) -> None:
    for number in range(files - 2):
        path = repo / f"src/{number // 100}/{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"file {number}\n")
    (repo / "value").write_text("0\n")
    (repo / "score.sh").write_text('read value < value; echo "{\\"score\\": $value}"\n')
    git(repo, "init", "-q")
    for key, value in ("user.name", "bench"), ("user.email", "bench@localhost"), ("gc.auto", "0"):
        git(repo, "config", key, value)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Start")
    time.sleep(1.1)  # git rereads files that are no older than its index


def family_cpu_s(pid: int) -> float:
    """The CPU time of a process, and of all that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def time_etude(repo: Path, fate: str, trials: int, parallel: int = 1, sleep: str = "") -> Cost:
    """Time trials by the lines that etude prints for them. The trivial commands are counted too."""
    change = "+" if fate == "kept" else "-"
    proposal = f"{sleep}read value < value; echo $((value {change} ETUDE_TRIAL)) > value"
    settings = {
        "repo": str(repo),
        "evaluate": ["sh", "score.sh"],
        "agent": {"command": ["sh", "-c", proposal]},
        "trials": WARM + trials,
        "parallel": parallel,
    }
    config = repo.parent / "etude.yaml"
    config.write_text(json.dumps(settings))
    marks = []
    command = [str(ETUDE), "run", str(config)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as etude:
        for line in map(bytes.decode, etude.stderr or []):
            if line.startswith("trial "):
                marks.append((family_cpu_s(etude.pid), time.perf_counter()))
                if ("kept" if fate == "kept" else "no gain") not in line:
                    raise SystemExit(f"a trial was not {fate}: {line}")
    if etude.returncode != 0 or len(marks) != WARM + trials:
        raise SystemExit(f"etude run {config} failed")
    spans = zip(marks[WARM - 1], marks[-1], strict=True)
    return Cost(*(1000 * (last - first) / trials for first, last in spans))


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_git(repo: Path, fate: str, trials: int) -> Cost:
    for trial in range(WARM + trials):
        if trial == WARM:
            cpu_s, began = children_cpu_s(), time.perf_counter()
        git(repo, *HEAD)
        git(repo, *STATUS)
        (repo / "value").write_text(f"{int((repo / 'value').read_text()) + 1}\n")
        for args in HERMES[fate]:
            git(repo, *args)
    spent = children_cpu_s() - cpu_s, time.perf_counter() - began
    return Cost(*(1000 * seconds / trials for seconds in spent))


def median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(c.cpu_ms for c in costs), statistics.median(c.wall_ms for c in costs)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/trials.py", description=__doc__)
    parser.add_argument("--trials", type=int, default=20, help="timed trials in each run")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for files in SIZES:
            make_repository(repo := Path(folder, str(files)), files)
            for fate in HERMES:
                sides = [
                    (time_etude(repo, fate, args.trials), time_git(repo, fate, args.trials))
                    for _ in range(REPEATS)
                ]
                rows.append(
                    (files, fate, median([s[0] for s in sides]), median([s[1] for s in sides]))
                )
        small = Path(folder, str(SIZES[0]))
        one, four = (time_etude(small, "dropped", 12, n, "sleep 1; ").wall_ms for n in (1, 4))
    if args.json:
        costs = [
            {"files": files, "trial": fate, "etude": asdict(ours), "git": asdict(theirs)}
            for files, fate, ours, theirs in rows
        ]
        print(json.dumps({"costs": costs, "four_slots_vs_one": one / four}, indent=2))
        return
    beside = f"{'git':>6}{'ratio':>7}"
    print(f"{'ms per trial':<24}{'CPU: etude':>11}{beside}{'wall: etude':>14}{beside}")
    for files, fate, ours, theirs in rows:
        cpu = f"{ours.cpu_ms:>11.0f}{theirs.cpu_ms:>6.0f}{ours.cpu_ms / theirs.cpu_ms:>7.2f}"
        wall = f"{ours.wall_ms:>14.0f}{theirs.wall_ms:>6.0f}{ours.wall_ms / theirs.wall_ms:>7.2f}"
        print(f"  {files:>6} files, {fate:<8}{cpu}{wall}")
    print(f"four slots get through one-second proposals {one / four:.1f} times as fast as one")


if __name__ == "__main__":
    main()
