"""One episode's simulation: its arm, its clock, its record and its verdict."""

import mujoco
import numpy as np

from etude.host import scenes
from etude.host.control import LeanLoop
from etude.host.kinematics import Kinematics
from etude.host.values import Floats, Value, to_pose, transform, typed

ARM = "primary"
EMBODIMENT = "robosuite"

_FINGER_TRAVEL_M = 0.04


class World:
    def __init__(self, task: str, seed: int) -> None:
        self._env = scenes.physics_scene(task, seed)
        self._loop = LeanLoop(self._env)
        robot = self._env.robots[0]
        self.model: mujoco.MjModel = self._env.sim.model._model
        self._data: mujoco.MjData = self._env.sim.data._data
        self._finger = robot._ref_gripper_joint_pos_indexes[0]
        self._site = self._data.site(robot.eef_site_id)

        base = self._data.body(scenes.BASE_FRAME)
        self.world_from_base = transform(base.xmat, base.xpos)
        self.base_from_world: Floats = np.linalg.inv(self.world_from_base).astype(np.float64)
        self.kinematics = Kinematics(self.model, robot._ref_joint_indexes, robot.eef_site_id)

        self.home = self.joints
        self.joint_target = self.joints
        self.gripper_target = self.gripper
        self.qpos: list[Floats] = [self._data.qpos.copy()]
        self.actions: list[Floats] = []

    @property
    def tick(self) -> int:
        return len(self.actions)

    @property
    def time_s(self) -> float:
        return self.tick / scenes.CONTROL_HZ

    @property
    def over(self) -> bool:
        return self.tick >= scenes.HORIZON

    @property
    def joints(self) -> Floats:
        return self._loop.joints.copy()

    @property
    def gripper(self) -> float:
        """The opening, from 0 (closed) to 1 (open)."""
        return min(max(float(self._data.qpos[self._finger]) / _FINGER_TRAVEL_M, 0.0), 1.0)

    @property
    def base_from_grip(self) -> Floats:
        return self.base_from_world @ transform(self._site.xmat, self._site.xpos)

    def advance(self) -> None:
        """Spend one tick on the way to the targets, with ASPIRE's scaling of actions."""
        deltas = (self.joint_target - self._loop.joints) * scenes.CONTROL_HZ
        action = np.append(deltas, 1 - 2 * self.gripper_target).clip(-1, 1)
        self._loop.tick(action)
        self.actions.append(action)
        self.qpos.append(self._data.qpos.copy())

    def solved(self) -> bool:
        return bool(self._env._check_success())

    def progress(self) -> float:
        """robosuite's shaped reward, from 0 to 1. No program may see it."""
        return float(self._env.reward(None))

    def robot_state(self) -> Value:
        names = [f"panda_joint{i + 1}" for i in range(len(self.home))]
        return typed(
            "RobotState",
            joint_positions={ARM: self.joints},
            joint_velocities={ARM: self._loop.velocities.copy()},
            end_effector_poses={ARM: to_pose(self.base_from_grip, scenes.BASE_FRAME)},
            gripper_positions={ARM: self.gripper},
            joint_names={ARM: names},
            base_frame=scenes.BASE_FRAME,
            embodiment=EMBODIMENT,
            timestamp_s=self.time_s,
        )
