"""A warm process of which each episode gets a copy, as internal/sandbox/parents.go asks.

It is privileged within its sandbox, and runs none of a program's code. A copy gets its own
processes, network, scratch folders and keeper, and gives up the privileges before it returns.
"""

import base64
import ctypes
import fcntl
import gc
import importlib
import json
import os
import resource
import shutil
import socket
import struct
from typing import Any

from etude import wire

_libc = ctypes.CDLL(None, use_errno=True)

_NEW_MOUNTS, _NEW_IPC, _NEW_PIDS, _NEW_NETWORK = 0x20000, 0x8000000, 0x20000000, 0x40000000
_READ_ONLY, _NO_SUID, _NO_DEVICES, _NO_EXEC, _REMOUNT = 1, 2, 4, 8, 32
_SET_DUMPABLE, _SET_SECCOMP, _FILTER = 4, 22, 2
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_CAPABILITIES_VERSION = 0x20080522
_MOST_ORDER_BYTES, _MOST_FILES = 1 << 16, 16


def serve(imports: list[str]) -> None:
    """Return only in a copy, whose descriptors are then those of a process just started."""
    for name in imports:
        importlib.import_module(name)
    gc.freeze()  # or a copy's first collection would write to every page
    channel = socket.socket(fileno=wire.CHANNEL_FD)
    while True:
        message, files, _, _ = socket.recv_fds(channel, _MOST_ORDER_BYTES, _MOST_FILES)
        if not message:
            os._exit(0)
        if os.fork() == 0:
            os.close(channel.detach())
            _part(json.loads(message), *files)
            return
        _close(files)
        channel.send(b"\1" if os.wait()[1] else b"\0")


def _part(order: Any, keeper: int, line: int, folder: int, output: int, *files: int) -> None:
    _call(_libc.unshare, _NEW_MOUNTS | _NEW_IPC | _NEW_PIDS | _NEW_NETWORK)
    if os.fork():  # only a child is among the new processes
        _close([line, output, *files])
        os._exit(1 if os.wait()[1] else 0)
    os.setsid()
    _furnish(folder, order["folder"])
    if os.fork():
        if not order["user"]:
            _drop_capabilities()
        _hold({order["line"]: line, order["line"] + 1: keeper}, above=2)
        os.execve(order["line"] + 1, order["keeper"], {})
    # Opened anew, since even a descriptor's flags could carry a note.
    _hold(dict(enumerate([os.open(os.devnull, os.O_RDONLY), output, output, *files])), above=-1)
    _confine(order)


def _furnish(source: int, target: str) -> None:
    """Replace all that a program can write to, and give it its files."""
    plain = _NO_SUID | _NO_DEVICES
    _mount("proc", "/proc", plain | _NO_EXEC)
    _mount("devpts", "/dev/pts", _NO_SUID | _NO_EXEC, "newinstance,ptmxmode=0666,mode=620")
    for scratch in ("/tmp", "/dev/shm"):
        _mount("tmpfs", scratch, plain, "mode=1777")
    _mount("tmpfs", target, plain, "mode=755")
    home = os.getcwd()
    os.fchdir(source)
    shutil.copytree(".", target, symlinks=True, copy_function=shutil.copy, dirs_exist_ok=True)
    os.chdir(home)
    _mount("tmpfs", target, plain | _REMOUNT | _READ_ONLY)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def _hold(wanted: dict[int, int], above: int) -> None:
    """Move descriptors to the numbers wanted, and close all others above a number."""
    top = max(*wanted, *wanted.values()) + 1
    aside = {number: fcntl.fcntl(file, fcntl.F_DUPFD, top) for number, file in wanted.items()}
    for number, file in aside.items():
        os.dup2(file, number)
    for number in range(above + 1, max(aside.values()) + _MOST_FILES):
        if number not in wanted:
            os.closerange(number, number + 1)


def _confine(order: Any) -> None:
    """Do what internal/sandbox/confine.go does to a command that starts by itself."""
    if user := order["user"]:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    _drop_capabilities()
    _call(_libc.prctl, _SET_DUMPABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    code = base64.b64decode(order["filter"])
    rules = ctypes.create_string_buffer(code, len(code))
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(rules))
    _call(_libc.prctl, _SET_SECCOMP, ctypes.c_ulong(_FILTER), program)
    for name, value in order["rlimits"].items():
        most = resource.getrlimit(int(name))[1]
        limit = value if most == resource.RLIM_INFINITY else min(value, most)
        resource.setrlimit(int(name), (limit, limit))


def _drop_capabilities() -> None:
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITIES_VERSION, 0))
    _call(_libc.capset, header, bytes(24))


def _mount(kind: str, target: str, flags: int, options: str = "") -> None:
    name = kind.encode()
    _call(_libc.mount, name, target.encode(), name, ctypes.c_ulong(flags), options.encode())


def _call(function: Any, *args: Any) -> None:
    if function(*args) != 0:
        raise OSError(number := ctypes.get_errno(), f"{function.__name__}: {os.strerror(number)}")


def _close(files: list[int]) -> None:
    for file in files:
        os.close(file)
