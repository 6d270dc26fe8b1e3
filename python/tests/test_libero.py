"""LIBERO's files, and a sample of its tasks. With LIBERO_ALL set, every task."""

import json
import os
import pickle
import subprocess
import zipfile
from pathlib import Path

import mujoco
import numpy as np
import pytest
from parity import check_parity, wave

from etude.host import libero_files, render, tasks
from etude.host.settings import Settings
from etude.host.world import ARM

ROOT = os.environ["LIBERO_PACKAGE"]
STOVE = "libero/goal/7"


def chosen():
    if not os.environ.get("LIBERO_ALL"):
        return ["libero/10_object/5", "libero/90/20", STOVE]
    etude = Path(__file__).parents[2] / "bin" / "etude"
    listed = json.loads(subprocess.check_output([etude, "tasks", "--json"]))
    names = [task["id"].split("/") for task in listed if task["id"].startswith("libero/")]
    # A task beside its perturbations, which mostly share its meshes and textures.
    names.sort(key=lambda n: (n[1].partition("_")[0], int(n[2]), n[1].endswith("_object")))
    return ["/".join(name) for name in names]


@pytest.mark.parametrize("task", chosen())
def test_every_task_loads_steps_and_renders(start, monkeypatch, task):
    if os.environ.get("LIBERO_ALL"):  # the scenes share most of their files
        monkeypatch.setattr(render, "compile_once", mujoco.MjModel.from_xml_string)
        mujoco.mj_setCacheCapacity(mujoco.mj_getCache(), 8 << 30)
    robot = start(task, 51, events=True, perception="oracle")
    assert len(libero_files.find(ROOT, task).instruction().split()) > 2
    assert not robot.world.scene.solved()
    seen = robot.server._cameras.picture("agentview").by_text("robot")
    assert robot.image("agentview")["rgb"].std() > 5 and seen[0].mask.sum() > 1000
    cameras = {robot.world.model.camera(i).name for i in range(robot.world.model.ncam)}
    assert cameras > {"frontview", "sideview"}

    first = robot.world.qpos[0]
    check_parity(robot, task, 51, wave, looks=False)
    saved = libero_files.find(ROOT, task).saved_states()
    assert saved.shape[1] == 1 + robot.world.model.nq + robot.world.model.nv
    # Placements are drawn from ranges, so if two seeds differ at all, no two are the same.
    assert np.abs(start(task, 1, perception="oracle").world.qpos[0] - first).max() > 1e-5


def test_solving_ends_a_move_and_shows_in_later_pictures(start):
    robot = start(STOVE, 51, perception="oracle")
    unlit = robot.image("agentview")["rgb"]
    robot.world.data.joint("flat_stove_1_button").qpos = 1
    result = robot.call("go_home", arm=ARM)
    assert (result["status"], result["steps_executed"]) == ("terminated", 1)

    def flame(rgb):
        return ((rgb[..., 0] > 150) & (rgb[..., 1:].max(axis=2) < 80)).sum()

    assert flame(robot.image("agentview")["rgb"]) > flame(unlit) + 500
    np.testing.assert_equal(robot.image("agentview", tick=0)["rgb"], unlit)


def test_the_gripper_stops_when_its_fingers_do(start):
    robot = start(STOVE, 51, perception="oracle")
    assert robot.call("open_gripper", arm=ARM)["steps_executed"] == 0
    closed = robot.call("close_gripper", arm=ARM)
    assert closed["ok"] and 5 < closed["steps_executed"] < 30 and robot.arm.gripper <= 0.05


def test_a_program_learns_neither_seed_nor_split(start):
    def told(seed):
        robot = start(STOVE, seed, scenes="saved")
        return robot.call("libero.get_task_metadata"), robot.call("get_task_context")

    assert told(1) == told(51)


def test_saved_scenes_are_the_held_out_ones_alone():
    def objects(seed, scenes):
        return tasks.build(STOVE, seed, Settings(libero=ROOT, scenes=scenes)).env.sim.data.qpos

    dev = objects(51, "saved")
    saved = libero_files.find(ROOT, STOVE).saved_states()[:, 1 : 1 + len(dev)]
    np.testing.assert_equal(objects(50, "saved"), saved[49])
    np.testing.assert_equal(dev, objects(51, "seeded"))
    assert np.abs(saved - dev)[:, 9:].max(axis=1).min() > 1e-3


def torch_archive(folder, value):
    """Write a value as `torch.save` writes what holds no tensor."""
    path = folder / "init_files" / "suite" / "task.pruned_init"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(value, protocol=2))
    return libero_files.TaskFiles(folder, "suite", 0, "task")


def test_official_states_load_without_torch(tmp_path):
    states = np.random.default_rng(0).random((50, 9))
    np.testing.assert_equal(torch_archive(tmp_path, states).saved_states(), states)


def test_pickled_code_is_refused_and_never_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(libero_files.LiberoFileError, match=r"would run \w+\.mkdir"):
        torch_archive(tmp_path, Payload()).saved_states()
    assert not (tmp_path / "ran").exists()
