"""One episode's simulation: its arms, its clock and its record."""

from collections.abc import Callable

import mujoco
import numpy as np

from etude.host import scenes
from etude.host.arm import Arm
from etude.host.control import LeanLoop
from etude.host.values import Floats, Value, to_pose, transform, typed

ARM = "primary"


class World:
    def __init__(self, scene: scenes.Scene, horizon: int) -> None:
        self.scene, self.horizon, env = scene, horizon, scene.env
        self._loop = LeanLoop(env)
        self.model: mujoco.MjModel = env.sim.model._model
        self.data: mujoco.MjData = env.sim.data._data

        base = self.data.body(scenes.BASE_BODY)
        self.base_from_world: Floats = np.linalg.inv(transform(base.xmat, base.xpos)).astype(float)
        self.arms = {
            name: Arm(scene, robot, drive, self.base_from_world)
            for name, robot, drive in zip(
                (ARM, "secondary"), env.robots, self._loop.drives, strict=False
            )
        }
        self.settling: list[Floats] = []
        for _ in range(scene.settling_ticks):
            self.settling.append(self._step())
            for arm in self.arms.values():
                arm.rest()

        self.qpos: list[Floats] = [self.data.qpos.copy()]
        self.actions: list[Floats] = []
        # Whether the scene called the latest tick the last. Like ASPIRE, we let a program go on.
        self.halted = False
        # Each is called after every tick.
        self.watchers: list[Callable[[], None]] = []

    @property
    def tick(self) -> int:
        return len(self.actions)

    @property
    def time_s(self) -> float:
        return self.tick / scenes.CONTROL_HZ

    @property
    def over(self) -> bool:
        return self.tick >= self.horizon

    def advance(self) -> None:
        """Spend one tick on the way to the arms' targets."""
        self.actions.append(self._step())
        self.qpos.append(self.data.qpos.copy())
        for watch in self.watchers:
            watch()

    def _step(self) -> Floats:
        action = np.array([part for arm in self.arms.values() for part in arm.action()])
        self._loop.tick(action)
        self.halted = self.scene.after_tick(action)
        return action

    def robot_state(self) -> Value:
        arms, frame = self.arms.items(), self.scene.base_frame
        return typed(
            "RobotState",
            joint_positions={name: arm.joints for name, arm in arms},
            joint_velocities={name: arm.velocities for name, arm in arms},
            end_effector_poses={name: to_pose(arm.base_from_grip, frame) for name, arm in arms},
            gripper_positions={name: arm.gripper for name, arm in arms},
            joint_names={name: arm.joint_names for name, arm in arms},
            base_frame=frame,
            embodiment=self.scene.family,
            timestamp_s=self.time_s,
        )
