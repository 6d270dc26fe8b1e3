"""What every task's scene offers, and how one is built without its looks."""

import functools
import xml.etree.ElementTree as ET
from typing import Any

import numpy as np
import robosuite

from etude.host.kept import Compiled
from etude.host.values import Floats, Value

CONTROL_HZ = 20
BASE_BODY = "robot0_base"


class Scene:
    """One of robosuite's environments, just reset, and what ASPIRE v1.0 makes of it."""

    family: str
    base_frame: str
    # The name of an arm's joint, by its number.
    joint_name: str
    # The turn from the grip site to the pose that programs see.
    site_from_grip: Floats = np.eye(4)
    # Ticks that pass before the episode's clock starts.
    settling_ticks = 0
    # Whether a gripper call ends as soon as the fingers do, or takes a fixed time.
    gripper_waits = False
    # The model's fields that `after_tick` may change.
    changing: tuple[str, ...] = ()

    def __init__(self, env: Any, context: Value, wanted: list[str]) -> None:
        self.env, self.context = env, context
        # The root bodies of what the robot has reason to hold.
        self.wanted = wanted
        self.cameras = ["agentview", *(f"robot{i}_eye_in_hand" for i in range(len(env.robots)))]

    def after_tick(self, action: Floats) -> bool:
        """Do what `env.step` does after the physics, and return its `done` before the horizon."""
        return False

    def solved(self) -> bool:
        return bool(self.env._check_success())

    def progress(self) -> float:
        """From 0 to 1. No program may see it."""
        raise NotImplementedError

    def metadata(self, instruction: str) -> Value:
        raise NotImplementedError


def make(kind: Any, looks: bool, *args: Any, **options: Any) -> Any:
    """Construct an environment with ASPIRE's controller. Without looks, it costs far less."""
    return (kind if looks else _physics_only(kind))(
        *args,
        controller_configs=robosuite.load_controller_config(default_controller="JOINT_POSITION"),
        initialization_noise=None,
        has_offscreen_renderer=False,
        use_camera_obs=False,
        control_freq=CONTROL_HZ,
        ignore_done=True,  # the World keeps the horizon
        **options,
    )


@functools.cache
def _physics_only(kind: Any) -> Any:
    def initialize_sim(env: Any, xml_string: str | None = None) -> None:
        # These mappings serve robosuite's own segmentation, and name the geoms that go.
        env.model.generate_id_mappings = lambda sim: None
        kind._initialize_sim(env, without_visuals(xml_string or env.model.get_xml()))
        env.compiled = Compiled(env.sim.model._model)

    def destroy_sim(env: Any) -> None:
        env.sim = None  # robosuite would also search every kept environment for garbage

    # LIBERO holds a class's name against the task file's.
    members = {"_initialize_sim": initialize_sim, "_destroy_sim": destroy_sim}
    return type(kind.__name__, (kind,), members)


def without_visuals(xml: str) -> str:
    root = ET.fromstring(xml)
    # Group 1 has no part in inertia in robosuite's models, and these collide with nothing.
    visual = "geom[@type='mesh'][@group='1'][@contype='0'][@conaffinity='0']"
    for body in [*root.iter("worldbody"), *root.iter("body")]:
        for geom in body.findall(visual):
            body.remove(geom)
    meshes = {geom.get("mesh") for geom in root.iter("geom")}
    for assets in root.iter("asset"):
        for asset in list(assets):
            asset.attrib.pop("texture", None)
            if asset.tag == "texture" or (asset.tag == "mesh" and asset.get("name") not in meshes):
                assets.remove(asset)
    return ET.tostring(root, encoding="unicode")
