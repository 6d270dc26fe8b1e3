"""Hand the hammer from one arm to the other. Needs perception level `oracle`."""

import numpy as np
from scipy.spatial.transform import Rotation

HOVER_M = 0.07
FROM_HEAD_M = 0.015
FROM_END_M = 0.025
RAISE_M = 0.27
# The taking hand leans back, so that it clears the giving one even on a short handle.
LEAN_RAD = np.radians(55)
BACK_M = 0.07


def pose(position, fingers, approach=(0, 0, -1)):
    turn = Rotation.from_matrix(np.column_stack([fingers, np.cross(approach, fingers), approach]))
    return Pose(position, turn.as_quat(scalar_first=True), "robot0_base")


def points_of(text):
    return localize_object(text).point_cloud.points


def find_handle():
    """Return the handle's end at the head, its free end, and the way from one to the other."""
    points, head = points_of("hammer handle"), points_of("hammer head").mean(axis=0)
    middle = points.mean(axis=0)
    way = np.linalg.eigh(np.cov(points[:, :2].T)).eigenvectors[:, -1]
    way = np.append(way if way @ (middle - head)[:2] > 0 else -way, 0)
    across = np.cross([0, 0, 1], way)
    middle += across * np.mean(np.percentile((points - middle) @ across, [1, 99]))
    ends = middle + np.outer(np.percentile((points - middle) @ way, [0.5, 99.5]), way)
    for end in ends:  # the handle slopes down from the head
        near = points[np.abs((points - end) @ way) < 0.02]
        end[2] = np.percentile(near[:, 2], 95) - np.ptp(points @ across) / 2
    return *ends, way


def glide(target, arm):
    """Lead all the joints at one pace, so that the hand keeps its course."""
    state, ik = get_robot_state(), solve_ik(target, arm=arm)
    now = state.joint_positions[arm]
    ticks = int(np.abs(ik.joint_positions - now).max() / 0.0075) + 2
    path = np.linspace(now, ik.joint_positions, ticks)
    execute_trajectory(Trajectory(path, 0.05, state.joint_names[arm], "glide", False, state, arm))


def wait(primary, secondary, ticks):
    for _ in range(ticks):
        set_grippers({"primary": primary, "secondary": secondary})


start = get_robot_state().end_effector_poses
between = (start["primary"].position + start["secondary"].position) / 2
lean = np.array([-np.sin(LEAN_RAD), 0, -np.cos(LEAN_RAD)])
wait(1, 1, 40)  # the hammer drops and rolls

neck, end, way = find_handle()
grip = neck + FROM_HEAD_M * way
length = (end - grip) @ way
meeting = np.array([between[0] - 0.02, 0, grip[2] + RAISE_M])
# One tick sets the other arm on its way, and it keeps going during this arm's calls.
ready = solve_ik(pose(meeting - 2 * BACK_M * lean, [0, -1, 0], lean), arm="secondary")
move_to_joints(ready.joint_positions, max_steps=1, arm="secondary")

# Held this way, the handle points at the other arm when the wrist is back where it began.
fingers = np.cross([0, 0, 1], way)
glide(pose(grip + [0, 0, HOVER_M], fingers), "primary")
glide(pose(grip, fingers), "primary")
wait(0, 1, 15)
glide(pose(grip + [0, 0, HOVER_M], fingers), "primary")
glide(pose(meeting - [length, 0, 0], [0, 1, 0]), "primary")

_, end, way = find_handle()
take = end - FROM_END_M * way
glide(pose(take - BACK_M * lean, [0, -1, 0], lean), "secondary")
glide(pose(take, [0, -1, 0], lean), "secondary")
wait(0, 0, 15)
wait(1, 0, 10)
