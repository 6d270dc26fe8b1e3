"""Runs a policy: answers each observation with what its `act` returns."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from etude import wire
from etude.program.client import Client
from etude.program.report import describe

# Holds an observation's large arrays: see internal/episode/policy_arrays.go.
_SHELF_FD = 4


def _load(folder: str, entry: str) -> ModuleType:
    """Import the entry under its own name, so that a block for `__main__` does not run."""
    path = Path(folder, entry)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{entry} is no Python file")
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _build(fields: wire.Message) -> Any:
    """Give the policy arrays that it may keep and change."""
    if fields.get(wire.TYPE_KEY) != "ndarray":
        return fields
    if "data" in fields:
        return np.ndarray(fields["shape"], fields["type"], fields["data"]).copy()
    array = np.empty(fields["shape"], fields["type"])
    os.preadv(_SHELF_FD, [array.data], fields["at"])
    return array


def serve(channel: wire.Channel, folder: str, entry: str) -> NoReturn:
    client = Client(channel, folder)
    os.set_inheritable(_SHELF_FD, False)
    end: wire.Message = {"op": "end"}
    try:
        act = getattr(_load(folder, entry), "act", None)
        line = getattr(getattr(act, "__code__", None), "co_firstlineno", 0)
        while callable(act) and not client.forked:
            message = wire.unpack(channel.receive(), _build)
            actions = act(message["obs"]) if message else None  # or etude only awaits the import
            if not client.forked:
                client.send({"op": "act", "actions": actions, "line": line})
    except BaseException as error:
        end |= describe(error, folder)
    if not client.forked:
        client.send(end)
        while True:  # or etude could find the channel closed before it has read why
            channel.receive()
    os._exit(0)
