"""Takes a GPU and a cache, and notes if another simulator has either."""

import fcntl
import os
import sys
from pathlib import Path

from quirks import JOURNAL, QUIRKS, note, suffer

gpu = os.environ.get("NVIDIA_VISIBLE_DEVICES", os.environ["CUDA_VISIBLE_DEVICES"])
cache = Path(os.environ.get("WARP_CACHE_PATH", Path.home() / ".cache/warp"))
note(f"launched {sys.argv[1]} set {sys.argv[4]} on gpu {gpu}")
with JOURNAL.with_name(f"gpu-{gpu}").open("w") as device, (cache / "shaders").open("w") as shaders:
    for shared in (device, shaders):
        try:
            fcntl.flock(shared, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"SHARED {shared.name}")
    suffer(QUIRKS.get("start", ""), "start")
    # Only now, since the imports are most of what a launch costs.
    from evaluation import run

    run()
