"""The planner, which has only pictures, against the simulator, which knows the scene."""

import functools

import numpy as np
import pytest
import staging
from staging import TABLE_Z

from etude.host.planner import BlockedError, Planner

LEFT, RIGHT = [0.55, 0.25, 0.0], [0.55, -0.25, 0.0]
NOTHING = np.empty((0, 3))


@functools.cache
def planner_of(stage):
    return Planner(stage.model, stage.arms, stage.base_from_world)


def plan(stage, seen=None, **goals):
    seen = stage.seen() if seen is None else seen
    return planner_of(stage).plan(stage.data.qpos.copy(), goals, seen)


def blocked(stage, seen=None, **goals):
    with pytest.raises(BlockedError) as caught:
        plan(stage, seen, **goals)
    return caught.value


@pytest.fixture
def panda():
    stage = staging.stage("Panda").clear()
    stage.data.qpos[7:9] = 0.04, -0.04
    return stage


@pytest.mark.parametrize("robot", ["Panda", "UR5e", "Sawyer", "Kinova3"])
def test_a_path_goes_around_a_wall_that_the_straight_line_hits(robot):
    stage = staging.stage(robot).clear()
    stage.set(stage.reach(RIGHT))
    line = np.array([stage.joints(), stage.reach(LEFT)])
    np.testing.assert_array_equal(plan(stage, primary=line[1])["primary"], line)
    stage.put("wall", [0.55, 0, 0])
    paths = plan(stage, primary=line[1])
    np.testing.assert_array_equal(paths["primary"][[0, -1]], line)
    assert "wall" in stage.touched({"primary": line})
    assert stage.touched(paths) == set()


def test_only_what_is_seen_counts_and_plans_repeat(panda):
    panda.set(panda.reach(RIGHT))
    panda.put("wall", [0.55, 0, 0])
    goal, seen = panda.reach(LEFT), panda.seen()
    assert len(plan(panda, NOTHING, primary=goal)["primary"]) == 2
    first, second = (plan(panda, seen, primary=goal)["primary"] for _ in range(2))
    assert len(first) > 2
    np.testing.assert_array_equal(first, second)


def test_fingers_go_around_a_block_to_just_above_the_table_and_leave_it_again(panda):
    panda.put("block", [0.55, 0, TABLE_Z + 0.02])
    above, around = panda.reach([0.55, 0, 0.05]), panda.reach([0.55, 0, TABLE_Z + 0.015])
    for start, goal in [(above, around), (around, above)]:
        panda.set(start)
        assert len(plan(panda, primary=goal)["primary"]) == 2


def test_a_start_that_presses_on_the_table_can_be_left(panda):
    panda.set(panda.reach([0.55, 0, TABLE_Z + 0.008]))
    assert len(plan(panda, primary=panda.reach([0.55, 0, 0.05]))["primary"]) == 2


def test_a_held_block_is_carried_clear_of_what_the_hand_alone_would_clear(panda):
    panda.set(panda.reach(RIGHT))
    goal = panda.reach(LEFT)
    panda.put("wall", [0.55, 0, -0.165])
    assert len(plan(panda, primary=goal)["primary"]) == 2
    panda.data.qpos[7:9] = 0.02, -0.02
    panda.put("block", np.add(RIGHT, [0, 0, -0.02]))
    paths = plan(panda, primary=goal)
    grip = panda.data.site(panda.arms["primary"].site)
    over_wall = [grip.xpos[2] for _ in panda.sweep(paths) if abs(grip.xpos[1]) < 0.03]
    assert len(paths["primary"]) > 2
    assert min(over_wall) > panda.world_from_base[2, 3]


def test_a_goal_in_the_table_is_refused_with_the_place(panda):
    error = blocked(panda, primary=panda.reach([0.6, 0.1, TABLE_Z - 0.02]))
    assert str(error).startswith("at the goal, the primary arm's ")
    assert (error.details["where"], error.details["against"]) == ("goal", "scene")
    assert error.details["point"] == pytest.approx([0.6, 0.1, TABLE_Z], abs=0.06)


def test_a_start_elsewhere_is_checked_against_what_is_seen_from_here(panda):
    seen, here, home = panda.seen(), panda.data.qpos.copy(), panda.joints()
    panda.set(panda.reach(RIGHT))
    paths = planner_of(panda).plan(panda.data.qpos, {"primary": home}, seen, seen_at=here)
    assert len(paths["primary"]) == 2
    panda.set(panda.reach([0.55, 0, TABLE_Z - 0.02]))
    with pytest.raises(BlockedError, match="at the start"):
        planner_of(panda).plan(panda.data.qpos, {"primary": home}, seen, seen_at=here)


def test_a_goal_that_folds_the_arm_into_itself_is_refused(panda):
    error = blocked(panda, NOTHING, primary=np.array([0, 0.4, 0, -3.05, 0, 1.6, 0]))
    assert error.details["against"] == "itself" and "hits its own" in str(error)


def test_a_goal_behind_an_endless_wall_is_blocked_on_the_way(panda):
    panda.set(panda.reach(RIGHT))
    wall = np.mgrid[-1:1:0.02, 0:1:1, -0.5:1.3:0.02].reshape(3, -1).T
    error = blocked(panda, wall, primary=panda.reach(LEFT))
    assert error.details["where"] == "way" and error.details["point"][1] == 0


def test_two_arms_keep_clear_of_each_other():
    stage = staging.stage("Panda", "Panda").clear()
    middle = (stage.base_from_world @ [0, 0, 1.05, 1])[:3]
    turned = {"primary": staging.DOWN, "secondary": staging.DOWN * [-1, -1, 1]}

    def reach(arm, y):
        return stage.reach(middle + [0, y, 0], arm, turned[arm])

    stage.set(reach("primary", -0.25), "primary")
    stage.set(reach("secondary", 0.25), "secondary")
    error = blocked(stage, primary=reach("primary", 0.25))
    assert error.details["against"] == "other_arm" and "the secondary arm's" in str(error)

    goals = {"primary": reach("primary", 0.25), "secondary": reach("secondary", -0.25)}
    lines = {arm: np.array([stage.joints(arm), goal]) for arm, goal in goals.items()}
    paths = plan(stage, **goals)
    assert len(paths["primary"]) == len(paths["secondary"])
    assert stage.touched(lines) != set()
    assert stage.touched(paths) == set()
