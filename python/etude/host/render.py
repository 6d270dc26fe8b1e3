"""Draws recorded states. It has a model and data of its own, so looking alters nothing."""

import functools
import math

import mujoco
import numpy as np

from etude.host import scenes
from etude.host.clouds import Image, View
from etude.host.values import Floats, Value, transform

WIDTH, HEIGHT = 800, 512

Sizes = dict[str, list[float]]


def intrinsics(model: mujoco.MjModel, camera: str) -> Floats:
    focal = 0.5 * HEIGHT / math.tan(math.radians(model.camera(camera).fovy[0]) / 2)
    return np.array([[focal, 0, WIDTH / 2], [0, focal, HEIGHT / 2], [0, 0, 1]])


def place(model: mujoco.MjModel, data: mujoco.MjData, qpos: Floats) -> None:
    """Put every body, camera and light where it was."""
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    mujoco.mj_comPos(model, data)
    mujoco.mj_camlight(model, data)


@functools.cache
def gl_context() -> mujoco.GLContext:
    context = mujoco.GLContext(WIDTH, HEIGHT)
    context.make_current()
    return context


class Studio:
    """One task's scene with its meshes and textures, loaded at the first picture."""

    def __init__(self, task: str) -> None:
        # Always the same seed, so that no picture depends on which case came first.
        reference = scenes.physics_scene(task, 0)
        self._xml: str = reference.model.get_xml()
        self._sizes: Floats = reference.sim.model._model.geom_size.copy()

    def changed_sizes(self, model: mujoco.MjModel) -> Sizes:
        """Say what a seed changed in the model, which a state does not hold."""
        changed = np.flatnonzero((model.geom_size != self._sizes).any(axis=1))
        return {model.geom(i).name: model.geom_size[i].tolist() for i in changed}

    @functools.cached_property
    def _stage(self) -> "_Stage":
        return _Stage(self._xml)

    def draw(self, qpos: Floats, sizes: Sizes, camera: str) -> Image:
        return self._stage.draw(qpos, sizes, camera)

    def view(self, record: Value, tick: int, camera: str) -> View:
        image = self.draw(record["qpos"][tick], record["geom_size"], camera)
        model, data = self._stage._model, self._stage._data
        base, seat = data.body("robot0_base"), data.camera(camera)
        pose = np.linalg.inv(transform(base.xmat, base.xpos)) @ transform(seat.xmat, seat.xpos)
        return View(image, intrinsics(model, camera), pose @ np.diag([1.0, -1.0, -1.0, 1.0]))


def _compile_once(xml: str) -> mujoco.MjModel:
    """Keep MuJoCo from caching 100 MB of meshes and textures that will not be loaded again."""
    cache = mujoco.mj_getCache()
    capacity = mujoco.mj_getCacheCapacity(cache)
    mujoco.mj_setCacheCapacity(cache, mujoco.mj_getCacheSize(cache))
    try:
        return mujoco.MjModel.from_xml_string(xml)
    finally:
        mujoco.mj_setCacheCapacity(cache, capacity)


class _Stage:
    def __init__(self, xml: str) -> None:
        model = self._model = _compile_once(xml)
        model.vis.global_.offwidth, model.vis.global_.offheight = WIDTH, HEIGHT
        # Multisampling and reflections triple a frame's cost on a CPU.
        model.vis.quality.offsamples = 0
        if not model.light_castshadow.any():
            model.vis.quality.shadowsize = 0  # or 64 MB are cleared for nothing
        self._sizes = model.geom_size.copy()
        self._data = mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, maxgeom=model.ngeom + 100)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._options = mujoco.MjvOption()
        self._options.geomgroup[0] = False  # collision shapes
        self._options.sitegroup[:] = False
        gl_context()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR  # keeps far depths precise

    def draw(self, qpos: Floats, sizes: Sizes, camera: str) -> Image:
        model = self._model
        model.geom_size = self._sizes
        for name, size in sizes.items():
            model.geom(name).size = size
        place(model, self._data, qpos)
        view = mujoco.MjvCamera()
        view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera(camera).id
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, self._data, self._options, None, view, everything, self._scene
        )

        viewport = mujoco.MjrRect(0, 0, WIDTH, HEIGHT)
        rgb, depth = np.empty((HEIGHT, WIDTH, 3), np.uint8), np.empty((HEIGHT, WIDTH), np.float32)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, depth, viewport, self._context)
        near, far = model.vis.map.znear * model.stat.extent, model.vis.map.zfar * model.stat.extent
        metres = near * far / (near + depth[::-1] * (far - near))
        return Image(np.ascontiguousarray(rgb[::-1]), metres)
