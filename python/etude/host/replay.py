"""Pictures and videos of a finished episode, drawn from its record."""

import tempfile
from pathlib import Path

import cv2

from etude import wire
from etude.host import render, scenes

_TICKS_PER_FRAME = 5
_VIDEO_SPEED = 4  # these arms are slow to watch


def frame_png(studio: render.Studio, states: bytes, camera: str, tick: int) -> bytes:
    record = wire.unpack(states)
    image = studio.draw(record["qpos"][tick], record["geom_size"], camera)
    return cv2.imencode(".png", image.rgb[..., ::-1])[1].tobytes()


def video_webm(studio: render.Studio, states: bytes, camera: str) -> bytes:
    record = wire.unpack(states)
    qpos = record["qpos"]
    rate = scenes.CONTROL_HZ * _VIDEO_SPEED / _TICKS_PER_FRAME
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episode.webm")
        codec = cv2.VideoWriter.fourcc(*"VP80")
        writer = cv2.VideoWriter(str(path), codec, rate, (render.WIDTH, render.HEIGHT))
        for state in [*qpos[:-1:_TICKS_PER_FRAME], qpos[-1]]:
            writer.write(studio.draw(state, record["geom_size"], camera).rgb[..., ::-1])
        writer.release()
        return path.read_bytes()
