"""Answers etude's requests: one method for each `op` of the host protocol."""

import functools
import platform
import time

import mujoco
import numpy as np
import robosuite

from etude import wire
from etude.host import render, replay, scenes
from etude.host.control import DivergedError
from etude.host.marks import Marks
from etude.host.motion import Motion
from etude.host.senses import Senses, camera_frame
from etude.host.values import BadRequestError
from etude.host.world import ARM, World


class Server(replay.Replay):
    world: World

    def __init__(self) -> None:
        super().__init__(functools.cache(render.Studio))

    def hello(self) -> wire.Message:
        """Fail now, before anything is spent, if nothing can be drawn."""
        render.gl_context()
        return {
            "python": platform.python_version(),
            "robosuite": robosuite.__version__,
            "mujoco": mujoco.__version__,
        }

    def reset(
        self, task: str, instruction: str, case: str, marks: bool = False, events: bool = False
    ) -> wire.Message:
        self._marks = Marks() if marks else None
        self.world = World(task, int(case))
        self._senses = Senses(self.world, self._studio(task), task, instruction)
        self._motion = Motion(self.world, self._senses.get_observation)
        self._progress = 0.0
        return {
            "arms": [ARM],
            "joints": len(self.world.home),
            "cameras": scenes.CAMERAS,
            "frames": [scenes.BASE_FRAME, *map(camera_frame, scenes.CAMERAS)],
            "height": render.HEIGHT,
            "width": render.WIDTH,
            "horizon": scenes.HORIZON,
        }

    def call(self, name: str, args: wire.Message, number: int = 0) -> wire.Message:
        began_s, began_tick = time.process_time(), self.world.tick
        serve = getattr(self._motion if hasattr(self._motion, name) else self._senses, name)
        answer: wire.Message
        try:
            answer = {"reply": {"result": serve(**args)}}
        except BadRequestError as error:
            answer = {"reply": {"raise": "ValueError", "message": str(error)}}
        except DivergedError:
            answer = {"diverged": True}
        if self._marks:
            self._marks.note(number, name, args, answer.get("reply", {}).get("result"))
        if self.world.tick > began_tick:
            self._progress = max(self._progress, self.world.progress())
        return answer | {"tick": self.world.tick, "cpu_s": time.process_time() - began_s}

    def finish(self) -> wire.Message:
        world = self.world
        states = {
            "qpos": np.array(world.qpos),
            "actions": np.array(world.actions),
            "geom_size": self._senses.sizes,
            "marks": self._marks.record if self._marks else {},
        }
        return {
            "solved": world.solved(),
            # The best moment tells failures apart that all end with nothing in hand.
            "progress": (self._progress + world.progress()) / 2,
            "frames": self._senses.frames,
            "states": wire.pack(states),
        }
