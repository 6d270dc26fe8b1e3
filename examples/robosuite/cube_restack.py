"""Put the red cube down beside the green one, then the green on it. Needs only `pixels`."""

import numpy as np

HOVER_M = 0.04
GRASP_DEPTH_M = 0.015
GREEN_SIZE_M = 0.05
APART_M = 0.11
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


def wait(opening, ticks):
    for _ in range(ticks):
        set_grippers({"primary": opening})


def carry(top, yaw, to, height):
    """Move the cube whose top is at one point until its top is at another."""
    depth = np.array([0, 0, GRASP_DEPTH_M])
    reach(top + [0, 0, HOVER_M], yaw)
    reach(top - depth, yaw)
    wait(0, 12)
    reach([*top[:2], height], yaw)
    reach([*to[:2], height], yaw)
    reach(to - depth + [0, 0, RELEASE_M], yaw)
    wait(1, 12)


wait(1, 5)  # the cubes drop onto the table
red, yaw = find_top("red cube")
spot = red + [0, -np.copysign(APART_M, red[1]), -GREEN_SIZE_M]
carry(red, yaw, spot, red[2])
reach([*spot[:2], red[2] + HOVER_M], yaw)

green, yaw = find_top("green cube")
on_red = find_top("red cube")[0] + [0, 0, GREEN_SIZE_M]
carry(green, yaw, on_red, on_red[2] + 0.01)
