"""The values that an action or an argument may take. etude holds programs to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from etude import wire


@dataclass(frozen=True)
class Box:
    """Numbers within bounds. Without a shape it has that of its bounds: Box(0, 1) is one number."""

    low: ArrayLike = -np.inf
    high: ArrayLike = np.inf
    shape: int | Sequence[int] = ()
    whole: bool = False


@dataclass(frozen=True)
class Text:
    """One of the choices or, with none, any short text."""

    choices: Sequence[str] = ()


# A dict or a tuple of spaces is one too, and None takes any value.
Space = Box | Text | Mapping[str, "Space"] | tuple["Space", ...] | None


def describe(space: Space) -> wire.Message:
    if isinstance(space, Box):
        shape = np.broadcast_shapes(space.shape, np.shape(space.low), np.shape(space.high))
        box: dict[str, Any] = {"kind": "box", "shape": shape, "whole": space.whole}
        for name, bound in (("low", space.low), ("high", space.high)):
            box[name] = np.broadcast_to(np.asarray(bound, np.float64), shape)
        return box
    if isinstance(space, Text):
        return {"kind": "text", "choices": list(space.choices)}
    if isinstance(space, Mapping):
        return {"kind": "dict", "fields": {name: describe(each) for name, each in space.items()}}
    if isinstance(space, tuple):
        return {"kind": "tuple", "items": [describe(each) for each in space]}
    if space is not None:
        raise TypeError(f"{space!r} is no Box or Text of etude's, nor a dict or a tuple of them")
    return {"kind": "any"}
