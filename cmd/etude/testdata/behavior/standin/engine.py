"""A stand-in for `cap-harness run --benchmark behavior`, as of ASPIRE's commit fa00f0e.

It has the real one's flags, rules for programs, endings and exit. record.py has its
files, and house.py a toy in the simulator's place. It uses no network.
"""

import argparse
import ast
import builtins
import contextlib
import io
import os
import signal
import sys
from pathlib import Path

from house import PLACES, House, fault, hang, note
from record import Record, Value

BUILTINS = (
    "abs all any bool dict enumerate float int len list max min print range reversed round set "
    "sorted str sum tuple zip Exception ValueError TypeError __import__"
)
BANNED = "AsyncFunctionDef Await ClassDef Delete Global ImportFrom Nonlocal With"


def flags():
    top = argparse.ArgumentParser(prog="cap-harness")
    run = top.add_subparsers(required=True).add_parser("run")
    run.add_argument("--benchmark", choices=["behavior"], required=True)
    run.add_argument("--suite", choices=list(PLACES), required=True)
    run.add_argument("--task-id", type=int, choices=[0], required=True)
    run.add_argument("--program", type=Path, required=True)
    run.add_argument("--output-root", type=Path, default=Path("outputs"))
    for name in ["flat-run-dir", "no-videos"]:
        run.add_argument("--" + name, action="store_true")
    numbers = {"seed": 1, "max-steps": 1000, "camera-width": 800, "camera-height": 512}
    for name, default in numbers.items():
        run.add_argument("--" + name, type=int, default=default)
    return top.parse_args()


def admit(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        kind = type(node).__name__
        if kind in BANNED.split():
            raise ValueError(f"{kind} is not allowed")
        if kind == "Import" and [(a.name, a.asname) for a in node.names] != [("math", None)]:
            raise ValueError(f"Import of {node.names[0].name!r} is not allowed")
        if getattr(node, "id", getattr(node, "attr", "")).startswith("_"):
            raise ValueError("private names are not allowed")
    return compile(tree, "<generated-program>", "exec")


def execute(source, names):
    ending = Value("ProgramExecutionResult", ok=False, result=None, stdout="", error=None)
    try:
        code = admit(source)
    except (SyntaxError, ValueError) as error:
        message = f"program rejected: {error}"
        ending.error = Value("ApiError", code="invalid_request", message=message, details={})
        return ending
    names["__builtins__"] = {name: getattr(builtins, name) for name in BUILTINS.split()}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(code, names)
            ending.ok, ending.result = True, names.get("result")
        except Exception as error:
            message = f"program execution failed: {type(error).__name__}: {error}"
            ending.error = Value("ApiError", code="execution_failed", message=message, details={})
    ending.stdout = printed.getvalue()
    return ending


def play(args, source, record):
    house = House(args, record)
    ending = execute(source, house.names())
    (record.root / "logs/program.stdout").write_text(ending.stdout, encoding="utf-8")
    reasons = {
        "step_limit": house.overrun,
        "task_succeeded": house.solved,
        "environment_truncated": record.ticks >= args.max_steps,
        "program_error": not ending.ok,
        "program_completed": True,
    }
    reason = next(reason for reason, holds in reasons.items() if holds)
    record.finish(reason, house.solved, ending, ending.error)


def main():
    args = flags()
    env = os.environ
    note(f"launch {args.suite} {args.seed} gpu={env['OMNIGIBSON_GPU_ID']} ticks={args.max_steps}")
    note("env " + " ".join(f"{name}={env[name]}" for name in sorted(env)))
    if fault("import"):
        import omnigibson  # noqa: F401
    source = args.program.read_text(encoding="utf-8")
    if not source.strip():
        sys.exit("cap-harness run: the program is empty")
    record = Record(args)
    try:
        play(args, source, record)
    except Exception as error:
        failure = {"type": type(error).__name__, "message": str(error)}
        record.finish("harness_error", None, None, failure)
        print(f"cap-harness run: {error}", file=sys.stderr)
    if fault("teardown"):
        hang()
    print("Fatal Python error: Segmentation fault\n  File x.py, line 1", flush=True)
    os.kill(os.getpid(), signal.SIGSEGV)


main()
