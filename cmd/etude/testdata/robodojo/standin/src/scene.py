"""A block on a table, and two hands without arms. Every task is to lift the block by 0.10 m."""

from typing import Any

import numpy as np

TABLE, BLOCK, REACH, SPEED = 0.765, 0.04, 0.145, 0.1
SIDES = {"left": -0.3, "right": 0.3}
SIZES = {"arm_joint_state": 6, "ee_joint_state": 1, "ee_pose": 7, "tcp_pose": 7, "delta_ee_pose": 7}
COS, SIN = np.cos(np.pi / 6), np.sin(np.pi / 6)
HEAD = np.array([[1, 0, 0, 0], [0, COS, -SIN, -0.41], [0, SIN, COS, 1.308], [0, 0, 0, 1]])


def home(side: str) -> np.ndarray:
    return np.array([SIDES[side], -0.35, 0.92, 0.5**0.5, 0, 0, 0.5**0.5])


def check(action: dict[str, Any]) -> str:
    """Return the action's mode, or raise what RoboDojo would."""
    for key, value in action.items():
        side, _, part = key.partition("_")
        if side not in SIDES or part not in SIZES:
            raise ValueError(f"unknown key {key}")
        if not isinstance(value, np.ndarray | list | tuple):
            raise TypeError(f"{key} is no array")
        if np.shape(value) != (SIZES[part],):
            raise ValueError(f"{key} has the wrong shape")
    modes = [m for m in ("arm_joint_state", "ee_pose") if any(f"{s}_{m}" in action for s in SIDES)]
    if len(modes) != 1:
        raise ValueError(f"the action has the modes {modes}")
    return modes[0]


class Scene:
    def __init__(self, layout: dict[str, Any], width: int) -> None:
        self.block = np.array([layout["x"], layout["y"], TABLE + BLOCK / 2])
        self.poses = {side: home(side) for side in SIDES}
        self.targets = dict(self.poses)
        self.openings = dict.fromkeys(SIDES, 1.0)
        self.holder: str | None = None
        self.was_held = False
        self.pictures = self.draw(width)

    def draw(self, width: int) -> dict[str, np.ndarray]:
        """Only the start, only the block's top, and only from the head."""
        height, focal = width * 3 // 4, width * 10 / 22.212
        column, row = np.meshgrid(np.arange(width) - width / 2, height / 2 - np.arange(height))
        rays = np.stack([column / focal, row / focal, -np.ones_like(row)], -1) @ HEAD[:3, :3].T
        top, table = ((z - HEAD[2, 3]) / rays[..., 2] for z in (TABLE + BLOCK, TABLE))
        points = HEAD[:3, 3] + rays * top[..., None]
        hit = np.abs(points - self.block)[..., :2].max(-1) < BLOCK / 2
        return {
            "color": np.where(hit[..., None], [200, 30, 30], [150, 150, 140]).astype(np.uint8),
            "depth": np.where(hit, top, table).astype(np.float32),
            "intrinsic_matrix": np.array(
                [[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]
            ),
            "extrinsic_matrix": HEAD,
        }

    def step(self, action: dict[str, Any]) -> None:
        mode = check(action)
        for side in SIDES:
            # A KeyError, if an arm or a gripper is missing.
            target, opening = (
                np.array(action[f"{side}_{mode}"]),
                action[f"{side}_ee_joint_state"][0],
            )
            if mode == "arm_joint_state":  # the first three joints slide
                target = np.r_[home(side)[:3] + target[:3], self.poses[side][3:]]
            if not np.isfinite(np.r_[target, opening]).all():
                raise np.linalg.LinAlgError("RoboDojo checks no number, and its physics blows up")
            if np.linalg.norm(target[:3] - home(side)[:3]) < 0.6:
                self.targets[side] = target
            way = self.targets[side][:3] - self.poses[side][:3]
            way *= min(1, SPEED / (np.linalg.norm(way) + 1e-12))
            self.poses[side] = np.r_[self.poses[side][:3] + way, self.targets[side][3:]]
            self.grip(side, float(np.clip(opening, 0, 1)))

    def grip(self, side: str, opening: float) -> None:
        w, x, y, z = self.poses[side][3:]
        ahead = np.array([1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)])
        fingers = self.poses[side][:3] + REACH * ahead
        if opening < 0.4 <= self.openings[side] and np.linalg.norm(fingers - self.block) < 0.02:
            self.holder, self.was_held = side, True
        if self.holder == side:
            self.block = fingers
        if self.holder == side and opening >= 0.4:
            self.holder, self.block[2] = None, TABLE + BLOCK / 2
        self.openings[side] = opening

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        for side, pose in self.poses.items():
            joints = np.r_[pose[:3] - home(side)[:3], 0, 0, 0]
            state[f"{side}_arm_joint_state"] = joints.astype(np.float32)
            state[f"{side}_ee_pose"] = pose.astype(np.float32)
            state[f"{side}_ee_joint_state"] = [np.float32(self.openings[side])]
        return state

    def solved(self) -> bool:
        return bool(self.block[2] > TABLE + BLOCK / 2 + 0.10)

    def partial(self) -> float:
        return 0.4 if self.was_held else 0.0
