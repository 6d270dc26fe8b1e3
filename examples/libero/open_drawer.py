"""Open the drawer that the instruction names, as in libero/goal/0. Needs `oracle`."""

import re

import numpy as np
from scipy.spatial.transform import Rotation

# Steeper, and the hand would meet the handle above. Flatter, and the wrist the table.
DIP_RAD = np.radians(20)
BACK_M = 0.07
PULL_M = 0.19


def points_of(text):
    return localize_object(text).point_cloud.points


def pose(position, approach, fingers):
    turn = Rotation.from_matrix(np.column_stack([np.cross(fingers, approach), fingers, approach]))
    return Pose(position, turn.as_quat(scalar_first=True), "robot_base")


def glide(targets):
    """Pass through poses, with all the joints at one pace."""
    state = get_robot_state()
    path = [state.joint_positions["primary"]]
    for target in targets:
        joints = solve_ik(target, path[-1]).joint_positions
        path.extend(np.linspace(path[-1], joints, int(np.abs(joints - path[-1]).max() / 0.007) + 2))
    names = state.joint_names["primary"]
    execute_trajectory(Trajectory(path, 0.05, names, "glide", False, state, embodiment="libero"))


level = re.search("top|middle|bottom", get_task_context().language)[0]
handle = points_of(f"{level} drawer handle")
out = np.array([0, np.sign((handle.mean(axis=0) - points_of("cabinet").mean(axis=0))[1]), 0])
bar = handle[handle @ out > (handle @ out).max() - 0.015]
grip = np.percentile(bar, [1, 99], axis=0).mean(axis=0)

approach = -out * np.cos(DIP_RAD) - [0, 0, np.sin(DIP_RAD)]
upward = -out * np.sin(DIP_RAD) + [0, 0, np.cos(DIP_RAD)]
now = get_robot_state().joint_positions["primary"]


def travel(fingers):
    ik = solve_ik(pose(grip + BACK_M * out, approach, fingers))
    return np.abs(ik.joint_positions - now).max() if ik.ok else np.inf


fingers = min(upward, -upward, key=travel)
before = grip + BACK_M * out
glide([pose(at, approach, fingers) for at in (before + [0, 0, 0.1], before, grip)])
close_gripper()
glide([pose(grip + pull * out, approach, fingers) for pull in np.linspace(0.02, PULL_M, 8)])
