"""Stands in for docker's client: the test's daemon does the work, and outlives this process."""

import json
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as line:
    # By a short name, since a socket's path may have only 107 bytes.
    os.chdir(os.environ["STANDIN_DOCKER"])
    line.connect("socket")
    line.sendall(json.dumps({"Args": sys.argv[1:], "Env": dict(os.environ)}).encode())
    for text in line.makefile():
        if text.startswith("\0"):
            sys.exit(int(text[1:]))
        print(text, end="", flush=True, file=sys.stderr if text.startswith("docker:") else None)
sys.exit("the daemon is gone")
