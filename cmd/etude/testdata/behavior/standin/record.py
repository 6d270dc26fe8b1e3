"""The folder that cap-harness writes for an episode, in its formats and its order."""

import json
import re
import struct
import time
import zlib

CAMERAS = ["head", "left_wrist", "right_wrist"]
FOLDERS = "source episode trace/calls media/videos media/keyframes media/overlays logs"


class Value:
    """One of the API's types."""

    def __init__(self, kind, **fields):
        vars(self).update(fields, **{"$type": kind})


class Array(tuple):
    """A small numpy array."""


def encode(value):
    if isinstance(value, Array):
        return {"$array_inline": list(value), "dtype": "float64", "shape": [len(value)]}
    if isinstance(value, Value | dict):
        fields = value if isinstance(value, dict) else vars(value)
        return {str(key): encode(item) for key, item in fields.items()}
    return [encode(item) for item in value] if isinstance(value, list | tuple) else value


def png(shade):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    size = chunk(b"IHDR" + struct.pack(">II5B", 8, 8, 8, 2, 0, 0, 0))
    rows = chunk(b"IDAT" + zlib.compress((b"\0" + bytes([shade % 256]) * 24) * 8))
    return b"\x89PNG\r\n\x1a\n" + size + rows + chunk(b"IEND")


def slug(text):
    return re.sub("[^a-z0-9]+", "-", text)


class Record:
    def __init__(self, args):
        root = args.output_root
        if not args.flat_run_dir:
            root = root / "behavior" / args.suite / f"00-{slug(args.suite)}"
        self.root = root / f"{args.seed:04d}" / time.strftime("run-%Y%m%dT%H%M%S.000000Z-0a1b2c3d")
        for name in FOLDERS.split():
            (self.root / name).mkdir(parents=True)
        self.filming, self.ticks, self.counts, self.open = not args.no_videos, 0, {}, [None]
        self.write("run.json", {"status": "in_progress", "seed": args.seed})
        self.write("source/provenance.json", {"input_path": str(args.program)})

    def count(self, what):
        self.counts[what] = self.counts.get(what, 0) + 1
        return self.counts[what]

    def write(self, name, value):
        partial = self.root / ".partial"
        partial.write_text(json.dumps(encode(value), indent=2, sort_keys=True))
        partial.replace(self.root / name)

    def event(self, **fields):
        fields.update(event_index=self.count("event"), simulator_time_s=self.ticks / 30)
        fields.update(timestamp=time.strftime("%Y-%m-%dT%H:%M:%S.000000Z"))
        with (self.root / "trace/events.jsonl").open("a") as events:
            print(json.dumps(fields, sort_keys=True), file=events)

    def span(self, name, category, function, *args, **kwargs):
        number = f"{self.count('span'):06d}"
        folder = f"trace/calls/call-{number}-{slug(name)}"
        (self.root / folder).mkdir()
        self.write(folder + "/input.json", {"args": args, "kwargs": kwargs})
        ids = {"span_id": "span-" + number, "parent_id": self.open[-1]}
        self.event(event="span_start", name=name, category=category, **ids)
        self.open.append(ids["span_id"])
        ok = False
        try:
            result = function(*args, **kwargs)
            self.write(folder + "/output.json", result)
            ok = getattr(result, "ok", True)
            return result
        except Exception as error:
            failure = {"type": type(error).__name__, "message": str(error)}
            self.write(folder + "/error.json", failure)
            raise
        finally:
            self.open.pop()
            self.event(event="span_end", name=name, category=category, ok=ok, duration_s=0.1, **ids)

    def keyframe(self, label):
        folder = f"media/keyframes/{self.count('keyframe'):06d}-{slug(label)}"
        (self.root / folder).mkdir()
        for camera in CAMERAS:
            (self.root / folder / f"{camera}.png").write_bytes(png(self.ticks))
        self.write(folder + "/metadata.json", {"label": label, "step_index": self.ticks})

    def overlay(self):
        name = f"media/overlays/sam3-{self.count('overlay'):06d}-camera-head.png"
        (self.root / name).write_bytes(png(255))

    def finish(self, reason, solved, ending, error):
        for camera in CAMERAS if self.filming else []:
            (self.root / f"media/videos/{camera}.mp4").write_text(f"video from {camera}\n")
        self.write("source/program-result.json", ending)
        outcome = {"schema_version": "1.0", "termination_reason": reason, "error": error}
        outcome.update(task_success=solved, protocol_success=solved, steps_executed=self.ticks)
        outcome.update(program_ok=error is None and reason != "step_limit")
        self.write("outcome.json", outcome)
