"""A toy house. The object is seen only if the base faces it, and held only if a hand is at it."""

import math
import os
import signal
import time
from pathlib import Path

from record import Array, Value

# How far away each suite's object is, and how high.
PLACES = {"turning_on_radio": (2.0, 0.5), "picking_up_trash": (4.0, 0.05)}


def note(line):
    with open(os.environ["CAP_HARNESS_JOURNAL"], "a") as journal:
        print(line, file=journal)


def fault(name):
    return os.environ.get("CAP_HARNESS_FAULT") == name


def hang():
    if os.fork() == 0:  # as the video encoders are
        os.setsid()
    else:
        note("hanging")
    time.sleep(600)
    os._exit(1)


def failed(kind, code, message, **details):
    error = Value("ApiError", code=code, message=message, recoverable=True, details=details)
    return Value(kind, ok=False, error=error, diagnostics={})


def pose(position, quaternion_wxyz, frame):
    quaternion = Array(quaternion_wxyz)
    return Value("Pose", position=Array(position), quaternion_wxyz=quaternion, frame=frame)


class StepLimitReached(RuntimeError):
    pass


class House:
    def __init__(self, args, record):
        if fault("shaders"):
            hang()
        if fault("scene"):
            data = os.environ["OMNIGIBSON_DATA_PATH"]
            raise ValueError(f"seed {args.seed} is not in {data}; available: (1, 2, 3)")
        distance, height = PLACES[args.suite]
        self.bearing = args.seed % 2 * math.pi + args.seed / 100  # behind, on odd seeds
        self.target = (distance * math.cos(self.bearing), distance * math.sin(self.bearing), height)
        self.record, self.horizon = record, args.max_steps
        self.base, self.hand = (0.0, 0.0, 0.0), (0.3, 0.0, 1.0)
        self.held = self.solved = self.overrun = False
        # The real planner is random. Here each launch's paths are longer than the last's.
        self.detour = Path(os.environ["CAP_HARNESS_JOURNAL"]).read_text().count("launch ")
        record.write("episode/reset.json", {"metadata": {"instance_id": args.seed}})

    def names(self):
        def traced(name, function, filmed=False):
            def call(*args, **kwargs):
                if filmed:
                    self.record.keyframe("before-" + name)
                result = self.record.span(name, "program", function, *args, **kwargs)
                if filmed:
                    self.record.keyframe("after-" + name)
                if fault("between"):
                    os.kill(os.getpid(), signal.SIGKILL)
                return result

            return call

        own = ["get_base_pose", "navigate_to_pose", "plan_approach_pose"]
        own = {name: traced("behavior." + name, getattr(self, name)) for name in own}
        names = {"Pose": pose, "behavior": Value("namespace", **own)}
        for name in ["localize_object", "move_to_pose", "close_gripper"]:
            names[name] = traced(name, getattr(self, name), filmed=name != "localize_object")
        return names

    def ended(self, code=None, message="", status=None, **diagnostics):
        result = failed("ExecutionResult", code, message)
        if code is None:
            result.ok, result.error = True, None
        state = Value("RobotState", gripper_positions={"primary": 1.0, "secondary": 1.0})
        state.end_effector_poses = {"primary": pose(self.hand, [0, 1, 0, 0], "odom")}
        result.final_observation = Value("Observation", robot_state=state)
        result.status, result.diagnostics = status or code or "success", diagnostics
        return result

    def spend(self, ticks, **diagnostics):
        if fault("hang"):
            hang()
        if fault("segfault"):
            os.kill(os.getpid(), signal.SIGSEGV)
        if fault("physics"):
            message = f"OmniGibson native step failed: {os.environ['OMNIGIBSON_DATA_PATH']}/a.usd"
            return self.ended("adapter_failed", message, "controller_failed")
        if self.record.ticks >= self.horizon:
            self.overrun = True
            raise StepLimitReached(f"run reached max_steps={self.horizon}")
        self.record.ticks = min(self.horizon, self.record.ticks + ticks)
        if self.record.ticks == self.horizon:
            return self.ended("truncated", "the episode was truncated")
        if self.held and not self.solved and self.hand[2] > self.target[2] + 0.005:
            self.solved = True
            return self.ended("terminated", "the episode terminated")
        return self.ended(**diagnostics)

    def segment(self, text):
        if fault("sam3") or fault("500"):
            url = os.environ["CAP_HARNESS_SAM3_URL"] + "/segment"
            message = f"Provider unavailable after 3 attempts: {url}"
            why = "transient HTTP 500" if fault("500") else "Connection refused"
            return failed("SegmentationSet", "provider_unavailable", message, error=why)
        if math.cos(self.base[2] - self.bearing) < 0.5:
            return failed("SegmentationSet", "no_segmentation", f"nothing fits {text!r}")
        self.record.overlay()
        return Value("SegmentationSet", ok=True, error=None)

    def localize_object(self, query, *, camera_name=None):
        masks = self.record.span("sam3.segment_text", "provider", self.segment, query)
        found = Value("LocalizationResult", ok=masks.ok, error=masks.error)
        found.geometry = found.point_cloud = None
        if masks.ok:
            centre = pose(self.target, [1, 0, 0, 0], "odom")
            found.geometry = Value("ObjectGeometry", pose=centre, point_count=90)
            found.point_cloud = Value("PointCloud", frame="odom", point_count=90)
        return found

    def get_base_pose(self):
        return self.base

    def plan_approach_pose(self, object_cloud, distance_m=0.7):
        share = 1 - distance_m / math.hypot(*self.target[:2])
        return self.target[0] * share, self.target[1] * share, self.bearing

    def navigate_to_pose(self, x, y, yaw=0.0, *, planner="curobo"):
        (x0, y0, yaw0), self.base = self.base, (x, y, yaw)
        return self.spend(100 + self.detour, moved_x=x - x0, moved_y=y - y0, moved_yaw=yaw - yaw0)

    def move_to_pose(self, target_pose, tolerance=0.01, max_steps=120, *, arm="primary"):
        if math.dist(target_pose.position[:2], self.base[:2]) > 0.9:
            return self.ended("planning_failed", "no plan", "planner_failed")
        self.hand = target_pose.position
        return self.spend(60)

    def close_gripper(self, *, arm="primary"):
        self.held = math.dist(self.hand, self.target) < 0.02
        return self.spend(40)
