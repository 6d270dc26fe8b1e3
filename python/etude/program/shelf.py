"""Takes an observation's arrays from internal/episode/policy_arrays.go."""

import mmap
import os
import weakref
from typing import Any

import numpy as np

from etude import wire

_FD = 4
_PART_BYTES = 32 << 20
_LAST = 2


class Shelf:
    """Gives a policy arrays that it may keep and change, and copies no large one if it can help it.

    Those lie in a part of the shared memory that etude leaves alone while any of them lives.
    Two parts serve a policy that compares an image with the one before. One that keeps more
    gets copies, from the last part.
    """

    def __init__(self) -> None:
        self._memory = mmap.mmap(_FD, 0)
        os.close(_FD)
        self._lent: list[list[weakref.ref[Any]]] = [[] for _ in range(_LAST)]

    def build(self, fields: wire.Message) -> Any:
        if fields.get(wire.TYPE_KEY) != "ndarray":
            return fields
        data, at = fields.get("data", self._memory), fields.get("at", 0)
        array: np.ndarray[Any, Any] = np.ndarray(fields["shape"], fields["type"], data, at)
        if "data" in fields or at // _PART_BYTES == _LAST:
            return array.copy()
        # Every view of it keeps it alive, as its base.
        self._lent[at // _PART_BYTES].append(weakref.ref(array))
        return array

    def free(self) -> int:
        """Name a part in which the next observation may go."""
        for part, lent in enumerate(self._lent):
            if all(array() is None for array in lent):
                lent.clear()
                return part
        return _LAST
