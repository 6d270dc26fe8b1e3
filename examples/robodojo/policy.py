"""Lifts the nearest thing on the table: a first step towards robodojo/general_pickup.

It needs `depth: true`, and does not read the instruction. It has run only on
etude's stand-in for RoboDojo.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

Obs = dict[str, Any]
Actions = list[dict[str, Any]]

# A box just above the table, ahead of the hands.
NEAR_CORNER, FAR_CORNER = [-0.45, -0.2, 0.775], [0.45, 0.2, 0.885]
WIDEST = 0.08
DOWN = [0.5, -0.5, 0.5, 0.5]
# From the last link to where the fingers meet.
REACH = 0.145
GRIP_DEPTH = 0.015  # tune: 0.005..0.04
HOVER = 0.08  # tune: 0.04..0.15
STEP = 0.03  # tune: 0.005..0.04


def find(camera: Obs) -> Any:
    """Return the top of the nearest thing that stands on the table."""
    (fx, _, cx), (_, fy, cy), _ = camera["intrinsic_matrix"]
    depth = np.nan_to_num(camera["depth"], posinf=0)
    row, column = np.indices(depth.shape)
    local = np.stack([(column - cx) / fx * depth, (cy - row) / fy * depth, -depth], -1)
    points = local @ camera["extrinsic_matrix"][:3, :3].T + camera["extrinsic_matrix"][:3, 3]
    standing = points[((points > NEAR_CORNER) & (points < FAR_CORNER)).all(-1)]
    nearest = standing[standing[:, 1].argmin()]
    thing = standing[np.linalg.norm(standing[:, :2] - nearest[:2], axis=1) < WIDEST]
    return np.r_[thing[:, :2].mean(0), thing[:, 2].max()]


def plan(obs: Obs) -> Iterator[Actions]:
    top = find(obs["vision"]["cam_head"])
    print("the top is at", top.round(3))
    side = "left" if top[0] < 0 else "right"
    here = obs["state"][f"{side}_ee_pose"][:3]
    grasp = top + [0, 0, REACH - GRIP_DEPTH]
    for height, opening in [(HOVER, 1), (0, 1), (0, 0), (0.15, 0)]:
        goal = grasp + [0, 0, height]
        steps = max(3, int(np.linalg.norm(goal - here) / STEP))
        yield [
            {f"{side}_ee_pose": [*point, *DOWN], f"{side}_ee_joint_state": [opening]}
            for point in np.linspace(here, goal, steps + 1)[1:]
        ]
        here = goal


moves: Iterator[Actions] | None = None


def act(obs: Obs) -> Actions:
    global moves
    moves = moves or plan(obs)
    # An empty action holds still.
    return next(moves, [{}] * 25)
