"""Antipodal grasps, from one camera's view of things on a table."""

import math

import mujoco
import numpy as np
import pytest
from staging import photograph

from etude.host.grasps import antipodal

CAMERA = np.array([0.5, 0, 0.55])


def grasps(thing, others="", count=5):
    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco><worldbody>
          <camera name="eye" pos="0.5 0 0.55" xyaxes="0 1 0 -0.7 0 0.7" fovy="35"/>
          <geom type="box" size="0.4 0.4 0.01" pos="0 0 -0.01"/>{others}
          <body name="thing">{thing}</body>
        </worldbody></mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    scene = photograph(model, data, ["eye"], group=0)
    model.geom_group[model.geom_bodyid == 1] = 1
    alone = photograph(model, data, ["eye"], group=1)
    visible = {tuple(point) for point in scene}
    points = np.array([point for point in alone if tuple(point) in visible])
    return antipodal(points, scene, CAMERA, count, 0.08)


def box(size, position, yaw=0):
    size, position = (" ".join(map(str, numbers)) for numbers in (size, position))
    return f'<geom type="box" size="{size}" pos="{position}" euler="0 0 {yaw}"/>'


def heading(grasp):
    return math.degrees(math.atan2(grasp.pose[1, 0], grasp.pose[0, 0]))


@pytest.mark.parametrize("yaw", [0, 20, 45])
def test_a_cube_is_taken_from_above_by_two_faces(yaw):
    found = grasps(box([0.021] * 3, [0, 0, 0.021], yaw))
    best = found[0]
    np.testing.assert_allclose(best.pose[:3, 3], [0, 0, 0.021], atol=0.005)
    np.testing.assert_allclose(best.pose[:3, 2], [0, 0, -1], atol=1e-9)
    assert (heading(best) - yaw + 45) % 90 == pytest.approx(45, abs=4)
    assert best.width_m == pytest.approx(0.042, abs=0.004)
    assert np.linalg.det(best.pose) == pytest.approx(1)
    scores = [grasp.score for grasp in found]
    assert scores == sorted(scores, reverse=True) and 0 < scores[-1] <= scores[0] <= 1


def test_a_can_is_taken_across_its_axis():
    best = grasps('<geom type="cylinder" size="0.033 0.05" pos="0 0 0.05"/>')[0]
    np.testing.assert_allclose(best.pose[:3, 3], [0, 0, 0.08], atol=0.006)


def test_a_long_flat_box_is_taken_across_with_the_fingertips_off_the_table():
    found = grasps(box([0.07, 0.02, 0.008], [0, 0, 0.008], 80))
    assert heading(found[0]) == pytest.approx(170, abs=4)
    assert np.linalg.norm(found[0].pose[:2, 3]) < 0.01
    assert min(grasp.pose[2, 3] for grasp in found) > 0.01


def test_a_wide_bowl_is_taken_by_its_rim():
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    wall = [
        box([0.002, 0.007, 0.025], [0.07 * np.cos(a), 0.07 * np.sin(a), 0.025], np.degrees(a))
        for a in angles
    ]
    best = grasps("".join(wall))[0]
    outward = best.pose[:2, 3]
    assert np.linalg.norm(outward) == pytest.approx(0.07, abs=0.004)
    assert abs(outward @ best.pose[:2, 0]) > 0.065
    assert 0.02 < best.pose[2, 3] < 0.045


def test_a_handle_on_a_wall_is_taken_from_the_front():
    handle = box([0.005, 0.04, 0.005], [0.025, 0, 0.12])
    best = grasps(handle, box([0.05, 0.15, 0.12], [-0.05, 0, 0.12]))[0]
    np.testing.assert_allclose(best.pose[:3, 3], [0.022, 0, 0.12], atol=0.01)
    assert best.pose[0, 2] < -0.7 and abs(best.pose[1, 0]) < 0.2


def test_fingers_keep_out_of_a_neighbour():
    cube = box([0.02] * 3, [0, 0, 0.02])
    assert abs(grasps(cube)[0].pose[1, 0]) > 0.99
    found = grasps(cube, box([0.02] * 3, [0, 0.05, 0.02]), count=1)
    assert abs(found[0].pose[0, 0]) > 0.99


def test_what_is_too_wide_or_unseen_has_no_grasp():
    assert grasps('<geom type="sphere" size="0.08" pos="0 0 0.08"/>') == []
    assert antipodal(np.empty((0, 3)), np.empty((0, 3)), CAMERA, 5, 0.08) == []
