"""The lean loop against the stock `env.step`, on the same actions."""

import numpy as np
import pytest
from robot import LIFT, STACK

from etude.host import tasks
from etude.host.world import ARM


def miss(robot):
    robot.pick(miss_m=0.05)


def hit_the_table(robot):
    table = robot.cube(robot.red)[0] + [-0.1, 0.12, -0.03]
    robot.reach(table + [0, 0, 0.04])
    assert not robot.reach(table - [0, 0, 0.05])["ok"]
    model, data = robot.world.model, robot.world.data
    touching = [{model.geom(g).name for g in contact.geom} for contact in data.contact]
    assert any("table_collision" in pair and "gripper0" in str(pair) for pair in touching)


def wave(robot):
    """Move every joint and every gripper, each arm in its own way."""
    random = np.random.default_rng(0)
    for tick in range(24):
        commands = {
            name: {
                "target": arm.home + random.uniform(-0.1, 0.2, len(arm.home)),
                "gripper_position": tick // 12 if arm.has_gripper else None,
            }
            for name, arm in robot.world.arms.items()
        }
        assert robot.call("step", action={"arms": commands})["ok"]
    assert all(np.abs(arm.joints - arm.home).min() > 1e-3 for arm in robot.world.arms.values())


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


def check_parity(robot, task, seed, play):
    """Return the verdict, which both loops must share."""
    play(robot)
    verdict = robot.finish()
    record = verdict["record"]

    scene = tasks.build(task, seed, robot.server._settings, looks=True)
    for action in record["settling"]:
        scene.env.step(action)
    stock = [scene.env.sim.data.qpos.copy()]
    for action in record["actions"]:
        scene.env.step(action)
        stock.append(scene.env.sim.data.qpos.copy())

    assert len(stock) > 20
    np.testing.assert_allclose(record["qpos"], stock, rtol=0, atol=1e-6)
    assert robot.world.scene.progress() == pytest.approx(scene.progress(), abs=1e-6)
    assert verdict["solved"] == scene.solved()
    return verdict["solved"]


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
        case("libero/object_swap/0", seed=51),
        case("libero/goal/0", seed=51),
        case("libero/10_task/3", seed=1, scenes="saved"),
    ],
)
def test_lean_loop_is_stock(start, task, seed, play, solved, settings):
    assert check_parity(start(task, seed, **settings), task, seed, play) == solved
