"""Lift the red cube. Needs only perception level `pixels`."""

import numpy as np

HOVER_M = 0.05
GRASP_DEPTH_M = 0.02
LIFT_M = 0.08


def find_top(text):
    """Return the centre of a cube's top face, and the cube's yaw within 45 degrees of 0."""
    points = localize_object(text).point_cloud.points
    top = points[points[:, 2] > np.percentile(points[:, 2], 95) - 0.002]
    # A square looks narrowest along its own sides.
    yaws = np.radians(np.arange(-45, 45))
    along = top[:, :2] @ np.array([np.cos(yaws), np.sin(yaws)])
    across = top[:, :2] @ np.array([-np.sin(yaws), np.cos(yaws)])
    return top.mean(axis=0), yaws[np.argmin(np.ptp(along, axis=0) + np.ptp(across, axis=0))]


def reach(position, yaw):
    """Point the gripper down. At yaw 0 its fingers close along y, as they start."""
    half = yaw / 2 + np.pi / 4
    move_to_pose(Pose(position, [0, np.cos(half), np.sin(half), 0], "robot0_base"))


top, yaw = find_top("red cube")
reach(top + [0, 0, HOVER_M], yaw)
reach(top - [0, 0, GRASP_DEPTH_M], yaw)
close_gripper()
reach(top + [0, 0, LIFT_M], yaw)
