"""Holds the lean loop against the stock `env.step`, on the same actions."""

import numpy as np
import pytest

from etude.host import tasks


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


def check_parity(robot, task, seed, play, looks=True):
    """Return the verdict, which both loops must share."""
    play(robot)
    verdict = robot.finish()
    record = verdict["record"]

    scene = tasks.build(task, seed, robot.server._settings, looks)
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
