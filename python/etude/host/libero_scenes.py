"""LIBERO's and LIBERO-Pro's tasks, built as ASPIRE v1.0 builds them."""

import contextlib
from typing import Any

import numpy as np
from robosuite.utils.errors import RandomizationError

from etude.host import libero_code, libero_files, scenes
from etude.host.kept import Environments
from etude.host.settings import Settings
from etude.host.values import Floats, Value, transform

_PLACEMENT_TRIES = 100


def _placed(files: libero_files.TaskFiles, seed: int, looks: bool, kept: Environments) -> Any:
    """Return the task's environment, reset. Seeds only place things, so one model serves all."""
    if env := kept.take(files.bddl):
        np.random.seed(seed)
        with contextlib.suppress(RandomizationError):
            env.compiled.reset(env)
            kept.put(files.bddl, env)
            return env
    code = libero_code.environments(files.root)
    kind = code.TASK_MAPPING[code.BDDLUtils.get_problem_info(str(files.bddl))["problem_name"]]
    # ASPIRE seeds only after this, so no seed must be able to make it fail.
    np.random.seed(0)
    env = scenes.make(kind, looks, str(files.bddl), robots=["Panda"])
    np.random.seed(seed)
    for failures in range(_PLACEMENT_TRIES):
        with contextlib.suppress(RandomizationError):
            env.reset()
            # Each try leaves samplers behind, which draw at every later reset.
            if failures == 0:
                kept.put(files.bddl, env)
            return env
    raise RandomizationError(f"seed {seed} of {files.name} finds no place for its objects")


class LiberoScene(scenes.Scene):
    family = "libero"
    base_frame = "robot_base"
    joint_name = "robot0_joint{}"
    # LIBERO reports the hand's orientation, whose fingers close along y.
    site_from_grip = transform(np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.zeros(3))
    settling_ticks = 10
    gripper_waits = True
    changing = ("site_rgba",)  # a stove's flame

    def __init__(
        self, task: str, seed: int, settings: Settings, looks: bool, kept: Environments
    ) -> None:
        files = libero_files.find(settings.libero, task)
        env = _placed(files, seed, looks, kept)
        # Other seeds stay seeded: going round the states again would repeat held-out scenes.
        if settings.scenes == "saved" and 1 <= seed <= libero_files.SAVED_STATES:
            env.sim.set_state_from_flattened(files.saved_states()[seed - 1])
            env.sim.forward()
            env._post_process()

        self._goals = env.parsed_problem["goal_state"]
        # A goal such as (Open cabinet_1_top_region) names its object by the start of a word.
        wanted = [
            thing.root_body
            for name, thing in (env.objects_dict | env.fixtures_dict).items()
            if name in env.fixtures_dict or any(g[1].startswith(name) for g in self._goals)
        ]
        context = {
            "suite": files.suite,
            "task_id": files.number,
            "task_name": files.name,
            "family": self.family,
            # A program is told neither its seed nor its split, which the index would give away.
            "metadata": {
                "task_ref": f"{files.suite}:{files.number}",
                "init_mode": settings.scenes,
                "init_state_count": libero_files.SAVED_STATES,
                "init_state_index": None,
            },
        }
        super().__init__(env, context, wanted)

    def after_tick(self, action: Floats) -> bool:
        self.env._post_process()
        return self.solved()

    def progress(self) -> float:
        return float(np.mean([bool(self.env._eval_predicate(goal)) for goal in self._goals]))

    def metadata(self, instruction: str) -> Value:
        context = dict(self.context)
        return {**context.pop("metadata"), **context, "language": instruction, "seed": None}
