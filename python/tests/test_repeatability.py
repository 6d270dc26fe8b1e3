"""Nothing but the seed and the program's moves bears on an episode."""

import os

import numpy as np
import pytest
from parity import wave
from robot import CAMERAS, LIFT, STACK, Robot

from etude.host import render
from etude.host.robosuite_scenes import _TASKS
from etude.host.server import Server
from etude.host.world import ARM

# A stove that starts lit, a drawer that starts open, and things that start on others.
LIBERO = ["libero/90/39", "libero/spatial/4", "libero/object_swap/0"]


@pytest.fixture(scope="module")
def server():
    return Server()


def play(robot):
    robot.reach(robot.cube(robot.red)[0] + [0, 0, 0.12])
    robot.call("close_gripper", arm=ARM)
    images = [robot.image(camera) for camera in CAMERAS]
    return robot.finish()["states"], images


def test_a_seed_is_the_same_whatever_ran_before(start):
    fresh_states, fresh_images = play(Robot(Server(), LIFT, 104))
    play(start(STACK, 105))
    other_states, _ = play(start(LIFT, 106))
    states, images = play(start(LIFT, 104))
    assert states == fresh_states != other_states
    np.testing.assert_equal(images, fresh_images)


def test_looking_and_planning_never_alter_the_physics(start):
    def episode(look):
        robot = start(STACK, 101)
        for height in (0.1, 0.03):
            robot.reach(robot.cube(robot.red)[0] + [0, 0, height])
            if look:
                robot.image("agentview", tick=1)
                robot.locate("red cube", "robot0_eye_in_hand")
                assert robot.reach([3, 0, 0])["status"] == "planner_failed"
        robot.call("close_gripper", arm=ARM)
        return robot.finish()["states"]

    assert episode(look=True) == episode(look=False)


@pytest.mark.parametrize("task", [*(f"robosuite/{name}" for name in _TASKS), *LIBERO])
def test_a_kept_environment_plays_as_a_new_one(server, task):
    def states(seed, **how):
        robot = Robot(server, task, seed, **how)
        wave(robot)
        return robot.finish()["states"], robot.world.scene.env

    server.hello(libero=os.environ["LIBERO_PACKAGE"])
    first, env = states(104, reuse=True)
    other, _ = states(105, reuse=True)
    again, same_env = states(104, reuse=True)
    assert same_env is env
    assert again == first != other
    server.hello(libero=os.environ["LIBERO_PACKAGE"])
    assert states(105)[0] == other


def test_first_frames_are_kept_for_dev_cases_only(server, monkeypatch):
    drawn, draw = [], render._Stage.image
    monkeypatch.setattr(render._Stage, "image", lambda stage: drawn.append(1) or draw(stage))
    server.hello()
    images, counts = [], []
    for seed, reuse in [(101, True), (102, True), (101, True), (101, False)]:
        robot = Robot(server, LIFT, seed, reuse=reuse)
        images.append(robot.image("agentview")["rgb"].tobytes())
        counts.append((len(drawn), robot.finish()["frames"]))
    assert counts == [(1, 1), (2, 1), (2, 1), (3, 1)]
    assert images[0] == images[2] == images[3] != images[1]
