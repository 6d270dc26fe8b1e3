"""Nothing but the seed and the program's moves bears on an episode."""

import numpy as np
from robot import CAMERAS, LIFT, STACK, Robot

from etude.host.server import Server
from etude.host.world import ARM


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
