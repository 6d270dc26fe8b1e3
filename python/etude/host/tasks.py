"""From a task's name to its scene."""

from etude.host.kept import Environments
from etude.host.libero_scenes import LiberoScene
from etude.host.robosuite_scenes import RobosuiteScene, WipeScene
from etude.host.scenes import Scene
from etude.host.settings import Settings


def build(
    task: str, seed: int, settings: Settings, looks: bool = False, kept: Environments | None = None
) -> Scene:
    """Build a scene anew or, from what is `kept`, as far as the seed changes it.

    With `looks`, its environment is the stock one: the measure of parity and speed.
    """
    kept = kept or Environments(0)
    if task.startswith("libero/"):
        return LiberoScene(task, seed, settings, looks, kept)
    kind = WipeScene if task == "robosuite/spill_wipe" else RobosuiteScene
    return kind(task, seed, settings, looks, kept)
