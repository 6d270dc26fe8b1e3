"""Messages between etude and a host or a program, as internal/episode/wire has them.

A message is a four-byte big-endian length, then a MessagePack map. An array is
extension 1: a type letter, the number of axes, four big-endian bytes for each
axis, then the values, little-endian and row by row.
"""

import os
import struct
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

Message = dict[str, Any]

# Not standard input or output, which a child process or a C library may use.
CHANNEL_FD = 3
TYPE_KEY = "$type"

_ARRAY = 1
_DTYPES = {b"?": np.bool_, b"B": np.uint8, b"q": np.int64, b"f": np.float32, b"d": np.float64}
_LETTERS = {np.dtype(dtype): letter for letter, dtype in _DTYPES.items() if letter != b"q"}


def keep_whole(array: NDArray[Any]) -> Any:
    """Let an array of integers arrive as one. `pack` alone makes floats of it."""
    if array.dtype.kind in "iu" and array.dtype not in _LETTERS and array.ndim > 0:
        return _extension(b"q", array.astype(np.int64))
    return array


def _pack_array(array: NDArray[Any]) -> msgpack.ExtType:
    if array.dtype not in _LETTERS:
        with np.errstate(over="ignore"):  # what does not fit becomes inf, which etude refuses
            array = array.astype(np.float64)
    return _extension(_LETTERS[array.dtype], array)


def _extension(letter: bytes, array: NDArray[Any]) -> msgpack.ExtType:
    header = struct.pack(f">cB{array.ndim}I", letter, array.ndim, *array.shape)
    return msgpack.ExtType(_ARRAY, header + array.tobytes())


def _unpack_array(_code: int, data: bytes) -> NDArray[Any]:
    shape = struct.unpack_from(f">{data[1]}I", data, 2)
    return np.frombuffer(data, _DTYPES[data[:1]], offset=2 + 4 * len(shape)).reshape(shape)


def pack(value: Any, simplify: Callable[[Any], Any] | None = None) -> bytes:
    """Encode a value. `simplify` rewrites what MessagePack has no form for."""

    def default(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic) and item.dtype.kind in "biuf":
            if item.ndim > 0:
                return _pack_array(np.asarray(item))
            return float(item) if item.dtype.kind == "f" else item.item()
        if simplify is None:
            raise TypeError(f"cannot send a {type(item).__name__}")
        return simplify(item)

    packed: bytes = msgpack.packb(value, default=default, unicode_errors="replace")
    return packed


def unpack(data: bytes, build: Callable[[Message], Any] | None = None) -> Any:
    """Decode a value, with read-only arrays. `build` rewrites each map."""
    return msgpack.unpackb(data, ext_hook=_unpack_array, object_hook=build)


class Channel:
    """This process's line to etude."""

    def __init__(self) -> None:
        os.set_inheritable(CHANNEL_FD, False)
        self._reader = os.fdopen(CHANNEL_FD, "rb", closefd=False)
        self._writer = os.fdopen(CHANNEL_FD, "wb", closefd=False)

    def send(self, packed: bytes) -> None:
        # In one piece, since a program may end while one of its threads is calling.
        self._writer.write(struct.pack(">I", len(packed)) + packed)
        self._writer.flush()

    def receive(self) -> bytes:
        header = self._reader.read(4)
        if len(header) < 4:
            raise EOFError("etude closed the channel")
        return self._reader.read(struct.unpack(">I", header)[0])
