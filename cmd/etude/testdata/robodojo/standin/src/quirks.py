"""What a test has go wrong, and the journal in which it reads what happened.

Assets/quirks.json names a trouble under "start", or under a layout's "SET/ID".
"""

import json
import os
import sys
import time
from pathlib import Path

QUIRKS = json.loads(Path("Assets/quirks.json").read_text())
JOURNAL = Path(QUIRKS["journal"])


def note(line: str) -> None:
    print(f"SIMULATOR-LOG {os.getcwd()} {line}")
    with JOURNAL.open("a") as journal:
        journal.write(line + "\n")


def suffer(trouble: str, place: str) -> None:
    """Break in the way that a quirk asks for."""
    if trouble in ("segfault", "exit"):  # only once
        mark = JOURNAL.with_name(f"suffered-{place.replace('/', '-')}")
        if mark.exists():
            return
        mark.touch()
    if trouble == "segfault":
        os._exit(139)
    if trouble in ("exit", "crash"):
        sys.exit("CUDA driver version is insufficient")
    if trouble == "raise":
        raise RuntimeError(f"PhysX broke in {os.getcwd()}/Assets/Eval_Layout/{place}")
    if trouble == "hang":
        note(f"hanging {os.getpid()}")
        while not JOURNAL.with_name("go-on").exists():
            time.sleep(0.1)
