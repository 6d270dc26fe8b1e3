"""The values that a program builds and passes to the robot API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def _freeze(owner: object, name: str, length: int | None) -> Floats:
    """Replace a field by a read-only vector of finite numbers."""
    try:
        vector = np.array(getattr(owner, name), dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a list of numbers") from None
    if vector.ndim != 1 or length not in (None, len(vector)):
        raise ValueError(f"{name} must have shape ({length or 'N'},), not {vector.shape}")
    if not np.isfinite(vector).all():
        raise ValueError(f"{name} must be finite, not {vector.tolist()}")
    vector.setflags(write=False)
    object.__setattr__(owner, name, vector)
    return vector


@dataclass(frozen=True, eq=False)
class Pose:
    position: Floats
    quaternion_wxyz: Floats
    frame: str

    def __post_init__(self) -> None:
        _freeze(self, "position", 3)
        norm = np.linalg.norm(_freeze(self, "quaternion_wxyz", 4))
        if abs(norm - 1) > 1e-5:
            raise ValueError(f"quaternion_wxyz must have length 1, not {norm:.6f}; divide by that")

    @property
    def position_m(self) -> Floats:
        return self.position

    def as_matrix(self) -> Floats:
        w, axis = self.quaternion_wxyz[0], self.quaternion_wxyz[1:]
        skew = np.cross(np.eye(3), axis)
        matrix = np.eye(4)
        matrix[:3, :3] += 2 * (w * skew + skew @ skew)
        matrix[:3, 3] = self.position
        matrix.setflags(write=False)
        return matrix


@dataclass(frozen=True, eq=False)
class ArmCommand:
    mode: str
    target: Floats
    gripper_position: float | None = None
    embodiment: str = "robosuite"

    def __post_init__(self) -> None:
        if self.mode != "joint_position":
            raise ValueError(f"mode must be 'joint_position', not {self.mode!r}")
        _freeze(self, "target", None)
        if self.gripper_position is not None and not 0 <= self.gripper_position <= 1:
            raise ValueError(f"gripper_position must be from 0 to 1, not {self.gripper_position}")


@dataclass(frozen=True, eq=False)
class RobotAction:
    arms: Mapping[str, ArmCommand]

    def __post_init__(self) -> None:
        commands = self.arms.values() if isinstance(self.arms, Mapping) else ()
        if not commands or not all(isinstance(command, ArmCommand) for command in commands):
            raise ValueError("arms must map names such as 'primary' to an ArmCommand each")


@dataclass(frozen=True)
class MotionStrategy:
    ik_solver: str = "pyroki"
    trajectory_planner: str = "interpolation"
    pose_planner: str = "composed"


CONSTRUCTORS: dict[str, Any] = {
    kind.__name__: kind for kind in (Pose, ArmCommand, RobotAction, MotionStrategy)
}
