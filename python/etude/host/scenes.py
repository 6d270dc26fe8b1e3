"""robosuite's environments, built as ASPIRE v1.0 builds them."""

import functools
import xml.etree.ElementTree as ET
from typing import Any

import numpy as np
import robosuite

ENVIRONMENTS = {"robosuite/cube_lifting": "Lift", "robosuite/cube_stack": "Stack"}
CAMERAS = ("agentview", "robot0_eye_in_hand")
BASE_FRAME = "robot0_base"
CONTROL_HZ = 20
HORIZON = 1000


def stock_scene(task: str, seed: int) -> Any:
    """Build robosuite's own environment, untouched: the measure of parity and speed."""
    return _build(getattr(robosuite, ENVIRONMENTS[task]), seed)


def physics_scene(task: str, seed: int) -> Any:
    """Build the same scene without what only a camera sees, which is most of the cost."""
    return _build(_physics_only(getattr(robosuite, ENVIRONMENTS[task])), seed)


def _build(kind: Any, seed: int) -> Any:
    # A new environment each time, so that nothing is left of the episode before.
    # Building and resetting both draw numbers, and ASPIRE's scenes need both.
    np.random.seed(seed)
    env = kind(
        robots=["Panda"],
        controller_configs=robosuite.load_controller_config(default_controller="JOINT_POSITION"),
        initialization_noise=None,
        has_offscreen_renderer=False,
        use_camera_obs=False,
        control_freq=CONTROL_HZ,
        horizon=HORIZON,
        reward_shaping=True,
    )
    env.reset()
    return env


@functools.cache
def _physics_only(kind: Any) -> Any:
    def initialize_sim(env: Any, xml_string: str | None = None) -> None:
        # These mappings serve robosuite's own segmentation, and name the geoms that go.
        env.model.generate_id_mappings = lambda sim: None
        kind._initialize_sim(env, _without_visuals(xml_string or env.model.get_xml()))

    return type(f"Physics{kind.__name__}", (kind,), {"_initialize_sim": initialize_sim})


def _without_visuals(xml: str) -> str:
    root = ET.fromstring(xml)
    # Group 1 has no part in inertia in robosuite's models, and these collide with nothing.
    visual = "geom[@type='mesh'][@group='1'][@contype='0'][@conaffinity='0']"
    for body in root.iter("body"):
        for geom in body.findall(visual):
            body.remove(geom)
    meshes = {geom.get("mesh") for geom in root.iter("geom")}
    for assets in root.iter("asset"):
        for asset in list(assets):
            asset.attrib.pop("texture", None)
            if asset.tag == "texture" or (asset.tag == "mesh" and asset.get("name") not in meshes):
                assets.remove(asset)
    return ET.tostring(root, encoding="unicode")
