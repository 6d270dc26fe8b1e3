"""A first guess at stacking the red cube on the green one.

The plan is sound, but the numbers are guesses: a camera sees only the near faces
of a cube, so the middle of what it sees is not the middle of the cube.
"""

import numpy as np

GRASP_FORWARD_M = 0.0  # tune: -0.03..0.03
GRASP_HEIGHT_M = 0.01  # tune: -0.03..0.03
CARRY_HEIGHT_M = 0.03  # tune: 0.02..0.10
PLACE_FORWARD_M = 0.0  # tune: -0.03..0.03
PLACE_HEIGHT_M = 0.03  # tune: 0.0..0.06

DOWN = [0, np.sqrt(0.5), np.sqrt(0.5), 0]


def find(text):
    return localize_object(text).point_cloud.points.mean(axis=0)


def reach(position):
    move_to_pose(Pose(position, DOWN, "robot0_base"))


red = find("red cube") + [GRASP_FORWARD_M, 0, 0]
green = find("green cube") + [PLACE_FORWARD_M, 0, 0]

reach(red + [0, 0, CARRY_HEIGHT_M])
reach(red + [0, 0, GRASP_HEIGHT_M])
close_gripper()
reach(red + [0, 0, CARRY_HEIGHT_M])
reach(green + [0, 0, CARRY_HEIGHT_M])
reach(green + [0, 0, PLACE_HEIGHT_M])
open_gripper()
