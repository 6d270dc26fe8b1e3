"""Drives a Server as etude does, with every argument filled in."""

import numpy as np

from etude import wire
from etude.host.world import ARM

LIFT, STACK = "robosuite/cube_lifting", "robosuite/cube_stack"
RED = {LIFT: "cube", STACK: "cubeA"}
GREEN = "cubeB"
BASE_FRAME = "robot0_base"
CAMERAS = ("agentview", "robot0_eye_in_hand")


def down(position, yaw=0.0):
    half = yaw / 2 + np.pi / 4
    return {
        "position": np.array(position, dtype=float),
        "quaternion_wxyz": np.array([0, np.cos(half), np.sin(half), 0]),
        "frame": BASE_FRAME,
    }


class Robot:
    def __init__(self, server, task, seed, **evidence):
        server.reset(task, "Do it.", str(seed), **evidence)
        self.server, self.world, self.red = server, server.world, RED.get(task)
        self.arm = self.world.arms[ARM]

    def call(self, name, **args):
        return self.server.call(name, args)["reply"]["result"]

    def reach(self, position, yaw=0.0):
        pose = down(position, yaw)
        return self.call(
            "move_to_pose", target_pose=pose, tolerance=0.01, max_steps=120, arm=ARM, strategy=None
        )

    def image(self, camera, tick=None):
        tick = self.world.tick if tick is None else tick
        return self.call("read_image", camera_name=camera, tick=tick)

    def locate(self, text, camera="agentview"):
        return self.call("localize_object", query=text, camera_name=camera, target_frame=None)

    def cube(self, name):
        """Return the simulator's own centre, yaw and half sizes, in the base frame."""
        address = self.world.model.joint(f"{name}_joint0").qposadr[0]
        x, y, z, w, _, _, k = self.world.qpos[-1][address : address + 7]
        centre = (self.world.base_from_world @ [x, y, z, 1])[:3]
        return centre, 2 * np.arctan2(k, w), self.world.model.geom(f"{name}_g0").size

    def pick(self, miss_m=0.0):
        self.call("set_grippers", positions={ARM: 1})
        centre, yaw, _ = self.cube(self.red)
        yaw = (yaw + np.pi / 4) % (np.pi / 2) - np.pi / 4
        self.reach(centre + [0, 0, 0.06], yaw)
        centre = self.cube(self.red)[0] + [0, 0, miss_m]
        self.reach(centre, yaw)
        self.call("close_gripper", arm=ARM)
        self.reach(centre + [0, 0, 0.07], yaw)
        return yaw

    def stack(self):
        yaw, green = self.pick(), self.cube(GREEN)[0]
        self.reach(green + [0, 0, 0.07], yaw)
        self.reach(green + [0, 0, 0.048], yaw)
        self.call("open_gripper", arm=ARM)

    def finish(self):
        verdict = self.server.finish()
        return verdict | {"record": wire.unpack(verdict["states"])}
