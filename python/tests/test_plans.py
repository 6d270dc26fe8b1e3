"""Planned moves and generated grasps, carried out in the physics."""

import numpy as np
import pytest
from robot import LIFT, down

from etude.host.world import ARM

CUROBO = {"ik_solver": "pyroki", "trajectory_planner": "curobo", "pose_planner": "composed"}


def move(robot, pose, strategy):
    return robot.call(
        "move_to_pose", target_pose=pose, tolerance=0.01, max_steps=120, arm=ARM, strategy=strategy
    )


@pytest.mark.parametrize("strategy", [None, CUROBO], ids=["straight", "curobo"])
def test_only_a_straight_move_shoves_a_cube_that_is_in_the_way(start, strategy):
    robot = start(LIFT, 101)
    robot.call("close_gripper", arm=ARM)
    before = robot.cube(robot.red)[0]
    for offset in ([0, -0.12, 0.08], [0, -0.12, 0.005]):
        assert robot.reach(before + offset)["ok"]
    result = move(robot, down(before + [0, 0.12, 0.005]), strategy)
    shoved_m = np.linalg.norm(robot.cube(robot.red)[0] - before)
    if strategy:
        assert result["ok"] and shoved_m < 0.0001
    else:
        assert shoved_m > 0.02


def test_a_generated_grasp_lifts_the_cube_by_planned_moves(start):
    robot = start(LIFT, 102)
    robot.call("open_gripper", arm=ARM)
    found = robot.call(
        "generate_grasps",
        camera_name="agentview",
        mask=robot.locate("red cube")["segmentation"],
        backend="contact-graspnet",
        max_candidates=5,
    )
    grasp = robot.call("select_grasp", grasps=found["grasps"], strategy="top_down")["pose"]
    above = grasp | {"position": grasp["position"] + [0, 0, 0.1]}
    assert move(robot, above, CUROBO)["ok"]
    assert move(robot, grasp, CUROBO)["ok"]
    robot.call("close_gripper", arm=ARM)
    assert move(robot, above, CUROBO)["ok"]
    assert robot.finish()["solved"]


def test_a_goal_beyond_a_joints_limit_is_named(start):
    robot = start("robosuite/cube_lifting", 101)
    goals = {"primary": robot.arm.home + [0, 0, 0, 0, 0, 0, 8]}
    error = robot.call("plan_synchronized_motion", targets=goals, strategy=None)["error"]
    assert (
        error["message"] == "at the goal, joint 7 of the primary arm is outside -2.90 to 2.90 rad"
    )
