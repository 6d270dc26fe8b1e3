"""The lean loop against robosuite's own `env.step`, on the same actions."""

import numpy as np
import pytest
from robot import LIFT, STACK

from etude.host import scenes


def miss(robot):
    robot.pick(miss_m=0.05)


def hit_the_table(robot):
    table = robot.cube(robot.red)[0] + [-0.1, 0.12, -0.03]
    robot.reach(table + [0, 0, 0.04])
    assert not robot.reach(table - [0, 0, 0.05])["ok"]
    model, data = robot.world.model, robot.world._data
    touching = [{model.geom(g).name for g in contact.geom} for contact in data.contact]
    assert any("table_collision" in pair and "gripper0" in str(pair) for pair in touching)


@pytest.mark.parametrize(
    ("task", "seed", "play", "solved"),
    [
        pytest.param(LIFT, 101, lambda robot: robot.pick(), True, id="lift"),
        pytest.param(LIFT, 102, hit_the_table, False, id="lift-collision"),
        pytest.param(STACK, 101, lambda robot: robot.stack(), True, id="stack"),
        pytest.param(STACK, 103, miss, False, id="stack-missed-grasp"),
    ],
)
def test_lean_loop_is_stock_robosuite(start, task, seed, play, solved):
    robot = start(task, seed)
    play(robot)
    verdict = robot.finish()
    record = verdict["record"]

    env = scenes.stock_scene(task, seed)
    stock = [env.sim.data.qpos.copy()]
    for action in record["actions"]:
        env.step(action)
        stock.append(env.sim.data.qpos.copy())

    assert len(stock) > 100
    np.testing.assert_allclose(record["qpos"], stock, rtol=0, atol=1e-6)
    assert verdict["solved"] == bool(env._check_success()) == solved
