"""The rules that ASPIRE adds to robosuite's tasks."""

import numpy as np
import pytest
from robot import GREEN

from etude.host.world import ARM


@pytest.mark.parametrize(
    ("offset", "solved"),
    [(None, False), ([0.01, 0, 0.045], True), ([0.016, 0.016, 0.045], False), ([0.1, 0, 0], False)],
)
def test_restack_wants_green_squarely_on_red(start, offset, solved):
    robot = start("robosuite/cube_restack", 101)
    red, green = (robot.world.data.joint(f"{name}_joint0").qpos for name in ("cubeA", GREEN))
    np.testing.assert_allclose(red[:3] - green[:3], [0, 0, 0.045])
    if offset:
        red[2:] = [0.82, 1, 0, 0, 0]
        green[:] = red + [*offset, 0, 0, 0, 0]
    for _ in range(2):
        robot.call("set_grippers", positions={ARM: 1})
    assert robot.finish()["solved"] == solved


@pytest.mark.parametrize(
    ("name", "arm"),
    [("spill_wipe", "kinova3"), ("nut_assembly", "ur5e"), ("cube_restack", "sawyer")],
)
def test_other_arms_reach_on_other_tasks(start, name, arm):
    robot = start(f"robosuite/{name}", 101, events=True, robot=arm)
    pose = robot.call("get_robot_state")["end_effector_poses"][ARM]
    move = {"tolerance": 0.01, "max_steps": 120, "arm": ARM, "strategy": None}
    aside = pose | {"position": pose["position"] + [0.02, 0.04, 0.02]}
    assert robot.call("move_to_pose", target_pose=aside, **move)["status"] == "success"
    assert robot.finish()["events"] == []


def test_the_wiping_tool_has_no_gripper_and_a_joints_limit_ends_a_move(start):
    robot = start("robosuite/spill_wipe", 101)
    assert robot.call("close_gripper", arm=ARM)["status"] == "unsupported"
    assert robot.call("robosuite.get_controller_metadata")["controllable_gripper_arms"] == []
    target = robot.arm.home + [0, 0, 0, 0, 0, 2, 0]
    moved = robot.call("move_to_joints", target=target, tolerance=0.01, max_steps=200, arm=ARM)
    assert moved["status"] == "truncated" and moved["steps_executed"] < 120
