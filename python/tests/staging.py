"""robosuite's robots at a table with a wall and a cube on it, and what cameras see of them."""

import functools
import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import robosuite
from scipy.optimize import least_squares

from etude.host.bodies import Chain
from etude.host.clouds import Image, View
from etude.host.render import gl_context
from etude.host.values import transform

DOWN = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
TABLE_Z = 0.8 - 0.912  # in the base frame
AWAY = [0, 0, -5]


@functools.lru_cache(1)
def _uploaded(model):
    model.vis.quality.offsamples = model.vis.quality.shadowsize = 0
    return mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)


def photograph(model, data, cameras, group, size=(320, 200)):
    """Return the points, in the world, that each camera sees of one group of geoms."""
    gl_context()
    context = _uploaded(model)
    scene, options, eye = mujoco.MjvScene(model, 500), mujoco.MjvOption(), mujoco.MjvCamera()
    options.geomgroup[:], options.sitegroup[:] = np.arange(6) == group, 0
    (width, height), viewport = size, mujoco.MjrRect(0, 0, *size)
    near, far = model.stat.extent * np.array([model.vis.map.znear, model.vis.map.zfar])
    clouds = []
    for name in cameras:
        eye.type, eye.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera(name).id
        mujoco.mjv_updateScene(model, data, options, None, eye, mujoco.mjtCatBit.mjCAT_ALL, scene)
        depth = np.empty((height, width), np.float32)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(viewport, scene, context)
        mujoco.mjr_readPixels(None, depth, viewport, context)
        metres = near / (1 - depth[::-1].astype(np.float64) * (1 - near / far))
        focal = height / 2 / np.tan(np.radians(model.camera(name).fovy[0]) / 2)
        lens = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        pose = transform(data.camera(name).xmat, data.camera(name).xpos) @ np.diag([1, -1, -1, 1])
        clouds.append(View(Image(None, metres), lens, pose).base_points(*np.nonzero(metres < 5)))
    return np.vstack(clouds)


def _initialize_sim(env, xml_string=None):
    root = ET.fromstring(env.model.get_xml())
    for mesh in root.iter("mesh"):
        if "sawyer" in mesh.get("file"):
            mesh.set("inertia", "shell")  # some have no volume
    for assets in root.iter("asset"):
        for asset in list(assets):
            asset.attrib.pop("texture", None)
            if asset.tag == "texture":
                assets.remove(asset)
    for name, size in [("wall", "0.1 0.01 0.12"), ("block", "0.02 0.02 0.02")]:
        body = ET.SubElement(root.find("worldbody"), "body", name=name, mocap="true", pos="0 0 -5")
        ET.SubElement(body, "geom", name=name, type="box", size=size, group="1")
    env.model.generate_id_mappings = lambda sim: None
    type(env).__base__._initialize_sim(env, ET.tostring(root, encoding="unicode"))


class Stage:
    def __init__(self, *robots):
        kind = robosuite.Lift if len(robots) == 1 else robosuite.TwoArmLift
        np.random.seed(101)
        self._env = env = type(
            f"Staged{kind.__name__}", (kind,), {"_initialize_sim": _initialize_sim}
        )(
            robots=list(robots),
            initialization_noise=None,
            has_offscreen_renderer=False,
            use_camera_obs=False,
        )
        self.model, self.data = model, data = env.sim.model._model, env.sim.data._data
        self.arms = {
            name: Chain(
                robot._ref_joint_indexes,
                model.body(robot.robot_model.root_body).id,
                robot.eef_site_id,
            )
            for name, robot in zip(("primary", "secondary"), env.robots, strict=False)
        }
        mujoco.mj_forward(model, data)
        base = data.body("robot0_base")
        self.world_from_base = transform(base.xmat, base.xpos)
        self.base_from_world = np.linalg.inv(self.world_from_base)
        self._home = data.qpos.copy()
        self._home[-7:-4] = [0, 5, 5]  # the task's own object

    def clear(self):
        self.data.qpos, self.data.mocap_pos = self._home, AWAY
        return self

    def put(self, name, position):
        self.data.mocap_pos[self.model.body(name).mocapid[0]] = (
            self.world_from_base @ [*position, 1]
        )[:3]

    def joints(self, arm="primary"):
        return self.data.qpos[self._addresses(arm)]

    def set(self, joints, arm="primary"):
        self.data.qpos[self._addresses(arm)] = joints

    def reach(self, position, arm="primary", rotation=DOWN):
        """Return joints near the present ones that put the grip at a pose."""
        site, start = self.data.site(self.arms[arm].site), self.joints(arm)
        target = self.world_from_base @ transform(rotation, position)

        def error(joints):
            self.set(joints, arm)
            mujoco.mj_kinematics(self.model, self.data)
            miss = (transform(site.xmat, site.xpos) - target)[:3].ravel()
            return np.append(miss, 0.002 * (joints - start))

        found = least_squares(error, start)
        assert np.abs(found.fun[:12]).max() < 0.001
        self.set(start, arm)
        return found.x

    def seen(self):
        mujoco.mj_fwdPosition(self.model, self.data)
        cameras = ["agentview", *(f"robot{i}_eye_in_hand" for i in range(len(self.arms)))]
        points = photograph(self.model, self.data, cameras, group=1)
        return points @ self.base_from_world[:3, :3].T + self.base_from_world[:3, 3]

    def sweep(self, paths):
        """Put the arms at each of many states along the paths."""
        for leg in range(len(next(iter(paths.values()))) - 1):
            for share in np.linspace(0, 1, 40):
                for arm, path in paths.items():
                    self.set(path[leg] + share * (path[leg + 1] - path[leg]), arm)
                mujoco.mj_kinematics(self.model, self.data)
                yield

    def touched(self, paths):
        """Ask the simulator, which knows the scene, which geoms overlap along the paths."""
        names = set()
        for _ in self.sweep(paths):
            mujoco.mj_collision(self.model, self.data)
            for geoms in self.data.contact.geom[self.data.contact.dist < -0.001]:
                pair = [self.model.geom(geom).name for geom in geoms]
                within_a_gripper = pair[0][:8] == pair[1][:8] and pair[0].startswith("gripper")
                if "floor" not in pair and not within_a_gripper:
                    names.update(pair)
        return names

    def _addresses(self, arm):
        return self.model.jnt_qposadr[self.arms[arm].joint_ids]


stage = functools.cache(Stage)
