"""The lean loop against the stock `env.step`, on the same actions."""

import pytest
from parity import check_parity, wave
from robot import LIFT, STACK

from etude.host.world import ARM


def miss(robot):
    robot.pick(miss_m=0.05)


def hit_the_table(robot):
    table = robot.cube(robot.red)[0] + [-0.1, 0.12, -0.03]
    robot.reach(table + [0, 0, 0.04])
    assert "has stopped" in robot.reach(table - [0, 0, 0.05])["error"]["message"]
    model, data = robot.world.model, robot.world.data
    touching = [{model.geom(g).name for g in contact.geom} for contact in data.contact]
    assert any("table_collision" in pair and "gripper0" in str(pair) for pair in touching)


def wipe(robot):
    spot = robot.world.base_from_world @ [*robot.world.data.body("contact0_main").xpos, 1]
    pose = robot.call("get_robot_state")["end_effector_poses"][ARM]
    for height in (0.03, -0.005):
        target = pose | {"position": spot[:3] + [0, 0, height], "quaternion_wxyz": [0, 1.0, 0, 0]}
        move = {"tolerance": 0.01, "max_steps": 120, "arm": ARM, "strategy": None}
        robot.call("move_to_pose", target_pose=target, **move)
    assert 0 < robot.world.scene.progress() < 1


def case(task, play=wave, seed=101, solved=False, **settings):
    name = "-".join([task, getattr(play, "__name__", ""), *settings.values()])
    return pytest.param(task, seed, play, solved, settings, id=name.replace("<lambda>", "solve"))


@pytest.mark.parametrize(
    ("task", "seed", "play", "solved", "settings"),
    [
        case(LIFT, lambda robot: robot.pick(), solved=True),
        case(LIFT, hit_the_table, seed=102),
        case(STACK, lambda robot: robot.stack(), solved=True),
        case(STACK, miss, seed=103),
        case("robosuite/cube_restack"),
        case("robosuite/nut_assembly"),
        case("robosuite/spill_wipe", wipe),
        case("robosuite/two_arm_lift"),
        case("robosuite/two_arm_handover"),
        case(LIFT, robot="ur5e"),
        case(LIFT, robot="sawyer"),
        case(LIFT, robot="kinova3"),
        case("libero/goal_task/3", seed=1, scenes="saved"),
    ],
)
def test_lean_loop_is_stock(start, task, seed, play, solved, settings):
    assert check_parity(start(task, seed, **settings), task, seed, play) == solved
