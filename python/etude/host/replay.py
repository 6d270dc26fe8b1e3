"""Pictures and videos of a finished episode, drawn from its record."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2

from etude import wire
from etude.host import render, scenes

_TICKS_PER_FRAME = 5
_VIDEO_SPEED = 4  # these arms are slow to watch


class Replay:
    """The host protocol's requests about an episode that is over."""

    def __init__(self, studio: Callable[[str], render.Studio]) -> None:
        self._studio = studio

    def frame(self, task: str, states: bytes, camera: str, tick: int) -> wire.Message:
        view = self._studio(task).view(wire.unpack(states), tick, camera)
        return {"data": cv2.imencode(".png", view.image.rgb[..., ::-1])[1].tobytes()}

    def video(self, task: str, states: bytes, camera: str) -> wire.Message:
        studio, record = self._studio(task), wire.unpack(states)
        last = len(record["qpos"]) - 1
        rate = scenes.CONTROL_HZ * _VIDEO_SPEED / _TICKS_PER_FRAME
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "episode.webm")
            codec = cv2.VideoWriter.fourcc(*"VP80")
            writer = cv2.VideoWriter(str(path), codec, rate, (render.WIDTH, render.HEIGHT))
            for tick in [*range(0, last, _TICKS_PER_FRAME), last]:
                writer.write(studio.view(record, tick, camera).image.rgb[..., ::-1])
            writer.release()
            return {"data": path.read_bytes()}
