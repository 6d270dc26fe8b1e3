"""robosuite's joint-position control law, in a loop that does nothing else.

`env.step` runs the forward dynamics three times per physics step, and updates
Jacobians and observables that this law never reads. The arithmetic here keeps
robosuite's order, because contacts magnify the last bit.
"""

from typing import Any

import mujoco
import numpy as np

from etude.host.values import Floats


class DivergedError(Exception):
    """The physics became unstable, and MuJoCo abandoned the state."""


def _span(indexes: list[int]) -> slice:
    """Index by a slice, whose view follows the simulator's memory without a copy."""
    if list(indexes) != list(range(indexes[0], indexes[-1] + 1)):
        raise ValueError(f"indexes {indexes} are not consecutive")
    return slice(indexes[0], indexes[-1] + 1)


class LeanLoop:
    """Stands in for `env.step` on a single-arm environment that was just reset."""

    def __init__(self, env: Any) -> None:
        robot = env.robots[0]
        self._model, self._data = env.sim.model._model, env.sim.data._data
        self._law, self._gripper = robot.controller, robot.gripper
        self._substeps = int(env.control_timestep / env.model_timestep)

        # Nothing reads the wrist's force sensors, and they move nothing.
        self._model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR

        dofs = _span(self._law.qvel_index)
        self.joints: Floats = self._data.qpos[_span(self._law.qpos_index)]
        self.velocities: Floats = self._data.qvel[dofs]
        self._bias = self._data.qfrc_bias[dofs]
        # MuJoCo clips torques to the actuators' range, as robosuite does before it.
        self._torques = self._data.ctrl[_span(robot._ref_joint_actuator_indexes)]

        fingers = _span([env.sim.model.actuator_name2id(a) for a in self._gripper.actuators])
        low, high = self._model.actuator_ctrlrange[fingers].T
        self._fingers = self._data.ctrl[fingers]
        self._finger_middle, self._finger_reach = 0.5 * (high + low), 0.5 * (high - low)

        # Expanding a count shows where each entry lies in the sparse mass matrix.
        places = np.zeros((self._model.nv, self._model.nv))
        mujoco.mj_fullM(self._model, places, np.arange(self._model.nM, dtype=np.float64))
        self._mass_places = np.ascontiguousarray(places[dofs, dofs], dtype=np.intp)
        # robosuite's first step uses the matrix from before the fingers were placed.
        self._stale_mass: Floats | None = self._law.mass_matrix

    def tick(self, action: Floats) -> None:
        """Apply one of robosuite's actions: joint deltas, then the gripper, from -1 to 1."""
        model, data, packed_mass = self._model, self._data, self._data.qM
        joints, velocities, kp, kd = self.joints, self.velocities, self._law.kp, self._law.kd
        goal = joints + self._law.scale_action(action[: len(joints)])
        fingers_move = True
        began = data.time
        try:
            for _ in range(self._substeps):
                mujoco.mj_step1(model, data)
                if self._stale_mass is None:
                    mass = packed_mass.take(self._mass_places).T  # robosuite's is column-major
                else:
                    mass, self._stale_mass = self._stale_mass, None
                np.add(mass.dot((goal - joints) * kp - velocities * kd), self._bias, self._torques)
                fingers_move = fingers_move and self._move_fingers(action[len(joints) :])
                mujoco.mj_step2(model, data)
        except mujoco.FatalError as error:
            raise DivergedError from error
        # MuJoCo answers a bad number by starting again from time zero.
        on_time = data.time > began + (self._substeps - 0.5) * model.opt.timestep
        if not on_time or data.warning.number[mujoco.mjtWarning.mjWARN_BADQACC]:
            raise DivergedError

    def _move_fingers(self, command: Floats) -> bool:
        """Advance the fingers' set point. Once it stands still, it does for the whole tick."""
        before = self._gripper.current_action.tolist()
        after = self._gripper.format_action(command)
        self._fingers[:] = self._finger_middle + self._finger_reach * after
        return bool(after.tolist() != before)
