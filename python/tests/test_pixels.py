"""Perception level `pixels`."""

import numpy as np
import pytest
from robot import GREEN, STACK

from etude.host.world import ARM


@pytest.fixture
def robot(start):
    robot = start(STACK, 101)
    robot.call("open_gripper", arm=ARM)
    return robot


def middle(robot, segmentation):
    cloud = robot.call(
        "mask_to_point_cloud",
        mask=segmentation,
        camera_name="agentview",
        target_frame="robot0_base",
    )
    return cloud["points"].mean(axis=0)


def segment(robot, text):
    return robot.call("segment_text", camera_name="agentview", text=text)


def test_the_first_colour_word_picks_the_object(robot):
    for text, name in [("Red cube", robot.red), ("the GREEN one, under the red", GREEN)]:
        best = segment(robot, text)["segmentations"][0]
        assert np.linalg.norm(middle(robot, best) - robot.cube(name)[0]) < 0.03, text


def test_a_colour_that_is_absent_finds_nothing(robot):
    found = robot.locate("purple cube")
    assert (found["ok"], found["error"]["code"]) == (False, "no_segmentation")


def test_without_a_colour_objects_on_the_table_come_first_by_size(robot):
    found = segment(robot, "a block")
    assert found["diagnostics"] == {"matched_by": "depth alone"}
    for each, name in zip(found["segmentations"][:2], [GREEN, robot.red], strict=True):
        assert np.linalg.norm(middle(robot, each) - robot.cube(name)[0]) < 0.03, name


def test_the_table_is_the_plane_under_the_cubes(robot):
    (table,) = segment(robot, "the table")["segmentations"]
    centre, _, half = robot.cube(GREEN)
    assert middle(robot, table)[2] == pytest.approx(centre[2] - half[2], abs=0.002)
