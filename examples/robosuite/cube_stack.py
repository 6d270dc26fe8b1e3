"""Stack the red cube on the green one. Needs only perception level `pixels`."""

import numpy as np

RED_SIZE_M = 0.04
DROP_M = 0.01  # the cubes start this far above the table, and are seen before they fall
HOVER_M = 0.06
GRASP_DEPTH_M = 0.015
CLEARANCE_M = 0.06  # the arm sags on its way outwards, as its joints lag unequally
RELEASE_M = 0.003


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


def grasp_yaw(yaw, towards_other):
    """Of the two ways to hold a cube, keep the open fingers away from the other cube."""
    turned = yaw - np.copysign(np.pi / 2, yaw)
    fingers = np.array([-np.sin(yaw), np.cos(yaw)])
    distance = np.linalg.norm(towards_other)
    crowded = distance < 0.09 and abs(fingers @ towards_other) > distance * np.sqrt(0.5)
    return turned if crowded else yaw


red, red_yaw = find_top("red cube")
green, _ = find_top("green cube")
yaw = grasp_yaw(red_yaw, (green - red)[:2])

reach(red + [0, 0, HOVER_M], yaw)
reach(red - [0, 0, DROP_M + GRASP_DEPTH_M], yaw)
close_gripper()
on_green = green + [0, 0, RED_SIZE_M - GRASP_DEPTH_M - DROP_M]
reach([*red[:2], on_green[2] + CLEARANCE_M], yaw)
reach(on_green + [0, 0, CLEARANCE_M], yaw)
reach(on_green + [0, 0, RELEASE_M], yaw)
open_gripper()
