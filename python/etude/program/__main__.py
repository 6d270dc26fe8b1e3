"""Runs one program for one episode."""

import builtins
import contextlib
import os
import random
import reprlib
import sys
import traceback
import types
from pathlib import Path

import numpy as np

from etude import wire
from etude.program.client import Client, flush_prints
from etude.program.values import CONSTRUCTORS

_OURS = str(Path(__file__).parent.parent)


def describe(error: BaseException, folder: str) -> wire.Message:
    """Report an exception without our own frames, and with the program's paths kept short."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [f for f in report.stack if not f.filename.startswith((_OURS, "<string>"))]
    text = "".join(report.format()).replace(folder + os.sep, "")
    own = [frame for frame in report.stack if frame.filename.startswith(folder)]
    where = f"{os.path.relpath(own[-1].filename, folder)}:{own[-1].lineno}" if own else ""
    if isinstance(error, SyntaxError) and (error.filename or "").startswith(folder):
        where = f"{os.path.relpath(str(error.filename), folder)}:{error.lineno}"
    return {"exception": type(error).__name__, "where": where, "traceback": text[-8000:]}


def run(folder: str, entry: str) -> wire.Message:
    path = Path(folder, entry)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = str(path)
    sys.argv = [entry]
    sys.path.insert(0, folder)
    os.chdir(folder)
    # The same in every episode: replays agree, and the case stays unknown.
    random.seed(0)
    np.random.seed(0)
    end: wire.Message = {"op": "end"}
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code not in (None, 0):
            end |= describe(error, folder)
    if hasattr(module, "result"):
        brief = reprlib.Repr()
        brief.maxstring = brief.maxother = 500
        brief.maxdict = brief.maxlist = brief.maxtuple = 20
        with contextlib.suppress(Exception):  # as for an integer too long to print
            end["result"] = brief.repr(module.result)
    return end


def api(client: Client, calls: list[str]) -> dict[str, object]:
    """Name the calls. A dotted one, such as libero.get_task_metadata, goes in a namespace."""
    names: dict[str, object] = dict(CONSTRUCTORS)
    for call in calls:
        space, _, name = call.rpartition(".")
        home = vars(names.setdefault(space, types.SimpleNamespace())) if space else names
        home[name] = client.function(call)
    return names


def main() -> None:
    channel = wire.Channel()
    channel.send(wire.pack({"op": "ready"}))
    start = wire.unpack(channel.receive())
    client = Client(channel, start["folder"])
    # As builtins, the names reach the program's own modules too.
    vars(builtins).update(api(client, start["calls"]))
    end = run(start["folder"], start["entry"])
    if client.forked:
        flush_prints()
    else:
        client.send(end)
    os._exit(0)  # without waiting for the program's threads


if __name__ == "__main__":
    main()
