import cv2
import numpy as np
import pytest
from robot import CAMERAS, GREEN, LIFT, STACK
from scipy.spatial.transform import Rotation

from etude.host import render
from etude.host.values import from_pose
from etude.host.world import ARM


def test_nothing_is_drawn_until_an_image_is_read(start, monkeypatch):
    drawn, draw = [], render.Studio.view
    monkeypatch.setattr(render.Studio, "view", lambda *args: drawn.append(1) or draw(*args))
    robot = start(STACK, 101)
    robot.call("get_observation")
    moved = robot.call("close_gripper", arm=ARM)
    command = {"target": robot.arm.home, "gripper_position": None}
    stepped = robot.call("step", action={"arms": {ARM: command}})
    assert moved["final_observation"]["cameras"]["agentview"]["tick"] == 30
    assert stepped["observation"]["cameras"]["agentview"]["tick"] == 31
    assert not drawn

    robot.image("agentview")
    robot.locate("red cube")
    assert len(drawn) == robot.finish()["frames"] == 1


@pytest.mark.parametrize("camera", CAMERAS)
def test_an_old_observation_shows_its_own_tick(start, camera):
    robot = start(STACK, 102)
    robot.call("open_gripper", arm=ARM)
    then = robot.image(camera)
    robot.reach(robot.cube(robot.red)[0] + [0, 0, 0.1])
    assert (robot.image(camera)["rgb"] != then["rgb"]).any()
    np.testing.assert_equal(robot.image(camera, tick=30), then)

    png = robot.server.frame(STACK, robot.finish()["states"], camera, 30)["data"]
    replayed = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB)
    np.testing.assert_equal(replayed, then["rgb"])


def test_the_future_cannot_be_read(start):
    answer = start(STACK, 101).server.call("read_image", {"camera_name": "agentview", "tick": 1})
    assert answer["reply"] == {"raise": "ValueError", "message": "tick 1 has not come yet"}


def seen_points(robot, camera, text):
    """Project a mask by the observation's own fields, as a program would."""
    view = robot.call("get_observation")["cameras"][camera]
    rows, columns = np.nonzero(robot.locate(text, camera)["segmentation"]["mask"])
    rays = np.linalg.inv(view["intrinsics"]) @ [columns, rows, np.ones(len(rows))]
    pose = from_pose(view["camera_pose"])
    return (pose[:3, :3] @ (rays * robot.image(camera)["depth_m"][rows, columns])).T + pose[:3, 3]


@pytest.mark.parametrize(("task", "seed"), [(LIFT, 101), (LIFT, 107), (STACK, 101)])
def test_depth_puts_the_cubes_where_they_are(start, task, seed):
    robot = start(task, seed)
    robot.call("open_gripper", arm=ARM)
    cubes = {"red cube": robot.red} | ({"green cube": GREEN} if task == STACK else {})
    for camera in CAMERAS:
        for text, name in cubes.items():
            centre, yaw, half = robot.cube(name)
            points = seen_points(robot, camera, text)
            cloud = robot.locate(text, camera)["point_cloud"]["points"]
            np.testing.assert_allclose(cloud, points, atol=1e-6)
            local = Rotation.from_euler("z", -yaw).apply(points - centre)
            off_surface = np.abs((np.abs(local) - half).max(axis=1))
            assert np.percentile(off_surface, 90) < 0.0015, (camera, text)


def test_lift_draws_each_seeds_own_cube(start):
    heights = []
    for seed in range(101, 106):
        robot = start(LIFT, seed)
        centre, _, half = robot.cube(robot.red)
        z = seen_points(robot, "robot0_eye_in_hand", "red cube")[:, 2]
        assert np.median(z) - centre[2] == pytest.approx(half[2], abs=2e-4)
        heights.append(half[2])
    assert np.ptp(heights) > 8e-4, "these seeds cannot tell one size from another"


def test_a_record_with_sizes_alone_draws_the_same(start):
    """That is how the first runs stored what a seed changed."""
    robot = start(LIFT, 107)
    record, size = robot.finish()["record"], robot.cube(robot.red)[2].tolist()
    old = {"qpos": record["qpos"], "geom_size": {"cube_g0": size, "cube_g0_vis": size}}
    studio = robot.server._studio(LIFT)
    now, then, unsized = (
        studio.view(each, 0, "agentview").image.depth_m
        for each in (record, old, {"qpos": record["qpos"]})
    )
    assert (now == then).all() and (now != unsized).any()


def test_another_size_of_image_sees_the_same_scene(start):
    robot = start(STACK, 101, width=300, height=400)
    assert robot.image("agentview")["rgb"].shape == (400, 300, 3)
    small = seen_points(robot, "agentview", "red cube").mean(axis=0)
    usual = start(STACK, 101).locate("red cube")["point_cloud"]["points"].mean(axis=0)
    np.testing.assert_allclose(small, usual, atol=0.002)
