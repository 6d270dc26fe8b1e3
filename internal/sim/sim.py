"""`sim`: hands its arguments to etude, and prints the answer. It knows nothing else."""

import array
import binascii
import contextlib
import json
import os
import socket
import sys
import threading


def forward_input(line: socket.socket) -> None:
    """Send standard input in pieces, each after its length. An empty piece ends it."""
    piece = b" "
    with contextlib.suppress(OSError):
        while piece:
            try:
                piece = os.read(0, 0xFFFF) if sys.stdin else b""
            except OSError:  # it is open only for writing
                piece = b""
            line.sendall(len(piece).to_bytes(2, "big") + piece)


def main() -> int:
    request = json.dumps({"args": sys.argv[1:], "dir": os.getcwd()}).encode()
    # A command that `sim exec` runs reads and writes this process's own streams.
    streams = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [0, 1, 2]))]
    # By a short name, since a socket's path may have only 107 bytes.
    os.chdir(os.path.dirname(os.path.abspath(__file__)))
    try:
        line = socket.socket(socket.AF_UNIX)
        line.connect("socket")
        line.sendmsg([b" "], streams if sys.argv[1:2] == ["exec"] else [])
        line.sendall(request)
        messages = line.makefile("rb")
        answer = json.loads(messages.readline())
        while "exit" not in answer:
            if answer.get("read"):
                threading.Thread(target=forward_input, args=(line,), daemon=True).start()
            sys.stdout.buffer.write(binascii.a2b_base64(answer.get("write", "")))
            sys.stdout.flush()
            answer = json.loads(messages.readline())
    except (OSError, ValueError):
        print("sim: etude has closed this workspace", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    sys.stdout.buffer.write(answer["stdout"].encode())
    sys.stdout.flush()
    sys.stderr.buffer.write(answer["stderr"].encode())
    return int(answer["exit"])


if __name__ == "__main__":
    sys.exit(main())
