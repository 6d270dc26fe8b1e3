"""robosuite's seven tasks, built as ASPIRE v1.0 builds them."""

import functools
import xml.etree.ElementTree as ET
from typing import Any

import numpy as np
import robosuite
from robosuite.environments.manipulation.nut_assembly import NutAssemblySquare

from etude.host import scenes
from etude.host.kept import Environments
from etude.host.settings import Settings
from etude.host.values import Floats, Value

ROBOTS = {"panda": "Panda", "ur5e": "UR5e", "sawyer": "Sawyer", "kinova3": "Kinova3"}

_RESTACKED_M = 0.02


class Restack(robosuite.Stack):  # type: ignore[misc]
    """The red cube, A, starts on the green one, B. They must change places."""

    def _reset_internal(self) -> None:
        super()._reset_internal()
        red, green = (self.sim.data._data.joint(c.joints[0]).qpos for c in (self.cubeA, self.cubeB))
        red[:3] = green[:3]
        red[2] = green[2] + self.cubeB.top_offset[2] - self.cubeA.bottom_offset[2]

    def _check_success(self) -> bool:
        red, green = self.sim.data.body_xpos[[self.cubeA_body_id, self.cubeB_body_id]]
        return bool(
            green[2] > red[2] + _RESTACKED_M
            and np.linalg.norm((green - red)[:2]) < _RESTACKED_M
            and self.check_contact(self.cubeA, self.cubeB)
            and not self._check_grasp(self.robots[0].gripper, self.cubeB)
        )

    def reward(self, action: Any = None) -> float:
        return float(self._check_success())


@functools.cache
def _with_mended_sawyer(kind: Any) -> Any:
    """robosuite's Sawyer predates MuJoCo 3, and does not work on it as it is."""

    def load_model(env: Any) -> None:
        kind._load_model(env)
        # Some meshes that are only drawn have no volume.
        for mesh in env.model.asset.iter("mesh"):
            if mesh.get("name").startswith("robot0_"):
                mesh.set("inertia", "shell")
        # The first link grazes the base, and the friction would lock its joint.
        bodies = {"body1": "robot0_right_arm_base_link", "body2": "robot0_right_l0"}
        ET.SubElement(env.model.contact, "exclude", bodies)

    return type(kind.__name__, (kind,), {"_load_model": load_model})


# Each task's environment, and the bodies that its robots have reason to hold.
_TASKS = {
    "cube_lifting": (robosuite.Lift, ["cube_main"]),
    "cube_stack": (robosuite.Stack, ["cubeA_main"]),
    "cube_restack": (Restack, ["cubeA_main", "cubeB_main"]),
    "nut_assembly": (
        NutAssemblySquare,
        ["SquareNut_main"],
    ),
    "spill_wipe": (robosuite.Wipe, []),
    "two_arm_lift": (robosuite.TwoArmLift, ["pot_root"]),
    "two_arm_handover": (robosuite.TwoArmHandover, ["hammer_root"]),
}


# Tasks whose model is the same for every seed, and how many numbers building it draws.
_FIXED = {"cube_stack": 6, "cube_restack": 6, "nut_assembly": 0}


class RobosuiteScene(scenes.Scene):
    family = "robosuite"
    base_frame = scenes.BASE_BODY
    shaped = True

    def __init__(
        self, task: str, seed: int, settings: Settings, looks: bool, kept: Environments
    ) -> None:
        name = task.removeprefix("robosuite/")
        kind, wanted = _TASKS[name]
        self.joint_name = settings.robot + "_joint{}"
        self._robots = [ROBOTS[settings.robot]]
        options: Value = {}
        if name.startswith("two_arm"):
            self._robots, options = self._robots * 2, {"env_configuration": "single-arm-opposed"}
        if settings.robot == "sawyer":
            kind = _with_mended_sawyer(kind)
        # Building and resetting both draw numbers, and ASPIRE's scenes need both.
        np.random.seed(seed)
        key = task if name in _FIXED else (task, seed) if kept.by_seed else None
        if (env := kept.take(key)) is None:
            options |= {"robots": self._robots, "reward_shaping": self.shaped}
            env = scenes.make(kind, looks, **options)
            env.reset()
        elif name in _FIXED:
            for _ in ("building", "resetting"):
                np.random.random_sample(_FIXED[name])
                env.compiled.reset(env)
        else:
            np.random.set_state(env.compiled.random)
            env.compiled.reset(env)
        if key:
            kept.put(key, env)
        context = {"suite": name, "task_id": 0, "task_name": name, "family": self.family}
        super().__init__(env, context | {"metadata": {"task_ref": f"{name}:0"}}, wanted)

    def progress(self) -> float:
        return min(float(self.env.reward(None)), 1.0)

    def metadata(self, instruction: str) -> Value:
        name = self.context["task_name"]
        return {
            "environment": "Stack" if name == "cube_restack" else type(self.env).__name__,
            "family": self.family,
            "language": instruction,
            "robots": self._robots,
            "arms": ["primary", "secondary"][: len(self._robots)],
            "camera_names": self.cameras,
            "suite_name": name,
            "task_name": name,
            "task_id": 0,
            "task_ref": f"{name}:0",
        }


class WipeScene(RobosuiteScene):
    changing = ("geom_rgba",)
    shaped = False  # it would measure the way to every marker at every tick

    def after_tick(self, action: Floats) -> bool:
        """robosuite wipes as it reckons the reward, and stops at a collision or a joint's limit."""
        return bool(self.env._post_action(action)[1])

    def progress(self) -> float:
        return len(self.env.wiped_markers) / int(self.env.num_markers)
