"""Inverse kinematics by damped least squares."""

from dataclasses import dataclass

import mujoco
import numpy as np

from etude.host.values import Floats, quaternion_wxyz, transform

# ASPIRE's bounds on a solution that counts.
MAX_POSITION_ERROR_M = 0.02
MAX_ORIENTATION_ERROR_RAD = 0.15

_LIMIT_MARGIN_RAD = 0.02  # the controller cannot settle against a joint's stop
_TURNS_RAD = 3 * np.pi
_ROTATION_WEIGHT = np.array([1, 1, 1, 0.2, 0.2, 0.2])  # a radian weighs as 0.2 m
_DAMPING = 1e-4 * np.eye(6)
_LARGEST_STEP_RAD = 0.3
_ITERATIONS = 60
_RESTARTS = 6


@dataclass(frozen=True)
class Solution:
    joints: Floats
    position_error_m: float
    orientation_error_rad: float

    @property
    def errors(self) -> dict[str, float]:
        return {
            "position_error_m": self.position_error_m,
            "orientation_error_rad": self.orientation_error_rad,
        }

    @property
    def distance(self) -> str:
        degrees = np.degrees(self.orientation_error_rad)
        return f"{self.position_error_m:.3f} m and {degrees:.0f} degrees from the target"

    @property
    def miss(self) -> float:
        """Above 1, the solution is too far off to count."""
        return max(
            self.position_error_m / MAX_POSITION_ERROR_M,
            self.orientation_error_rad / MAX_ORIENTATION_ERROR_RAD,
        )


def pose_error(actual: Floats, target: Floats) -> Floats:
    """Return the translation, then the rotation vector, that leads from actual to target."""
    error = np.empty(6)
    error[:3] = target[:3, 3] - actual[:3, 3]
    mujoco.mju_quat2Vel(error[3:], quaternion_wxyz(target[:3, :3] @ actual[:3, :3].T), 1)
    return error


def measure(joints: Floats, error: Floats) -> Solution:
    return Solution(joints, float(np.linalg.norm(error[:3])), float(np.linalg.norm(error[3:])))


class Kinematics:
    """Solves for one site of one arm, on data of its own, so the physics is left alone."""

    def __init__(self, model: mujoco.MjModel, joint_ids: list[int], site: int) -> None:
        self._model, self._data, self._site = model, mujoco.MjData(model), site
        self._qpos, self._dofs = model.jnt_qposadr[joint_ids], model.jnt_dofadr[joint_ids]
        low, high = model.jnt_range[joint_ids].T
        # Some of a Kinova's joints turn without end.
        limited = model.jnt_limited[joint_ids].astype(bool)
        low, high = np.where(limited, low, -_TURNS_RAD), np.where(limited, high, _TURNS_RAD)
        self._low, self._high = low + _LIMIT_MARGIN_RAD, high - _LIMIT_MARGIN_RAD

    def world_from_site(self, joints: Floats) -> Floats:
        self._data.qpos[self._qpos] = joints
        mujoco.mj_kinematics(self._model, self._data)
        return transform(self._data.site_xmat[self._site], self._data.site_xpos[self._site])

    def solve(self, world_from_target: Floats, seed: Floats) -> Solution:
        """Return the solution that the seed leads to or, if that misses, the best of a few."""
        best = self._descend(world_from_target, seed)
        if best.miss <= 1:
            return best
        starts = np.random.default_rng(0).uniform(self._low, self._high, (_RESTARTS, len(seed)))
        others = [self._descend(world_from_target, (seed + start) / 2) for start in starts]
        if hits := [other for other in others if other.miss <= 1]:
            return min(hits, key=lambda hit: float(np.abs(hit.joints - seed).max()))
        return min([best, *others], key=lambda other: other.miss)

    def _descend(self, target: Floats, seed: Floats) -> Solution:
        joints = np.clip(seed, self._low, self._high)
        full = np.empty((6, self._model.nv))
        error = pose_error(self.world_from_site(joints), target)
        for _ in range(_ITERATIONS):
            if np.abs(error).max() < 1e-5:
                break
            mujoco.mj_comPos(self._model, self._data)
            mujoco.mj_jacSite(self._model, self._data, full[:3], full[3:], self._site)
            jacobian = full[:, self._dofs] * _ROTATION_WEIGHT[:, None]
            step = _least_squares(jacobian, error * _ROTATION_WEIGHT)
            # A joint that pushes on its limit leaves the work to the others.
            pinned = np.where(step > 0, joints >= self._high, joints <= self._low)
            if pinned.any():
                step = _least_squares(jacobian * ~pinned, error * _ROTATION_WEIGHT)
            step /= max(1.0, np.abs(step).max() / _LARGEST_STEP_RAD)
            joints = np.clip(joints + step, self._low, self._high)
            error = pose_error(self.world_from_site(joints), target)
        return measure(joints, error)


def _least_squares(jacobian: Floats, error: Floats) -> Floats:
    step: Floats = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
    return step
