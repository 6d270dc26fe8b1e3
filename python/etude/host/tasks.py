"""From a task's name to its scene."""

from etude.host.libero_scenes import LiberoScene
from etude.host.robosuite_scenes import RobosuiteScene, WipeScene
from etude.host.scenes import Scene
from etude.host.settings import Settings


def build(task: str, seed: int, settings: Settings, looks: bool = False) -> Scene:
    """Build a scene anew, so that nothing is left of the episode before.

    With `looks`, its environment is the stock one: the measure of parity and speed.
    """
    if task.startswith("libero/"):
        return LiberoScene(task, seed, settings, looks)
    kind = WipeScene if task == "robosuite/spill_wipe" else RobosuiteScene
    return kind(task, seed, settings, looks)
