"""What a worker keeps from one episode for the next. None of it changes a result."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import mujoco
import numpy as np

T = TypeVar("T")

# All that a reset or an episode changes in a model.
FIELDS = ("geom_size", "geom_pos", "geom_quat", "geom_rgba", "body_pos", "body_quat", "site_rgba")


def snapshot(model: mujoco.MjModel) -> dict[str, Any]:
    return {field: getattr(model, field).copy() for field in FIELDS}


class Recent(Generic[T]):
    """Holds the values that were used last, up to a number."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: OrderedDict[Hashable, T] = OrderedDict()

    def take(self, key: Hashable) -> T | None:
        return self._values.pop(key, None)

    def put(self, key: Hashable, value: T) -> None:
        self._values[key] = value
        if len(self._values) > self._most:
            self._values.popitem(last=False)

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        value = self.take(key)
        self.put(key, value := make() if value is None else value)
        return value


class Compiled:
    """A model as it was compiled, and where numpy's generator then stood."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._fields, self._flags = snapshot(model), model.opt.disableflags
        self.random = np.random.get_state()

    def reset(self, env: Any) -> None:
        """End where `env.reset` would, without building the model again."""
        model = env.sim.model._model
        for field, values in self._fields.items():
            setattr(model, field, values)
        # Until they are placed, all objects lie in one heap, whose contacts nothing reads.
        model.opt.disableflags = self._flags | mujoco.mjtDisableBit.mjDSBL_CONTACT
        env.hard_reset = False
        env.reset()
        model.opt.disableflags = self._flags
        env.sim.forward()


class Environments(Recent[Any]):
    """Physics-only environments, which serve one scene at a time."""

    # Whether to keep one that only its own seed can use again.
    by_seed = False
