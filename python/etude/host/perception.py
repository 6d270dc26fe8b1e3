"""The perception levels: three ways to turn words or pixels into masks, and masks into grasps."""

import numpy as np
from numpy.typing import NDArray

from etude.host import grasps, pixels, servers
from etude.host.cameras import Cameras
from etude.host.settings import Settings
from etude.host.values import CallError, Floats

Indexes = NDArray[np.intp]
# Segments, best first, and what they were matched by.
Found = tuple[list[pixels.Segment], str]


class Pixels:
    segmenter, grasper = "pixels", "antipodal"

    def __init__(self, settings: Settings) -> None:
        pass

    def by_text(self, cameras: Cameras, camera: str, text: str) -> Found:
        return pixels.segment(cameras.view(camera), text)

    def at(self, cameras: Cameras, camera: str, rows: Indexes, columns: Indexes) -> Found:
        return pixels.segment_at(cameras.view(camera), rows, columns), "depth alone"

    def grasps(
        self, cameras: Cameras, camera: str, points: Floats, count: int, width_m: float
    ) -> list[grasps.Grasp]:
        eye = cameras.view(camera).base_from_camera[:3, 3]
        return grasps.antipodal(points, cameras.cloud(camera, stride=2), eye, count, width_m)


class Oracle(Pixels):
    segmenter = "oracle"

    def by_text(self, cameras: Cameras, camera: str, text: str) -> Found:
        return cameras.picture(camera).by_text(text), "name, colour and part"

    def at(self, cameras: Cameras, camera: str, rows: Indexes, columns: Indexes) -> Found:
        return cameras.picture(camera).at(rows, columns), "the simulator's masks"


class Sam3(Pixels):
    segmenter, grasper = "sam3", "contact-graspnet"

    def __init__(self, settings: Settings) -> None:
        self._sam3 = servers.Sam3(settings.sam3)
        self._graspnet = servers.GraspNet(settings.graspnet)
        self._sam3.check()
        self._graspnet.check()

    def by_text(self, cameras: Cameras, camera: str, text: str) -> Found:
        return self._sam3.segment(cameras.view(camera).image.rgb, text), "SAM3"

    def at(self, cameras: Cameras, camera: str, rows: Indexes, columns: Indexes) -> Found:
        if len(rows) > 1:
            raise CallError("unsupported", "the SAM3 server takes one point at a time")
        rgb = cameras.view(camera).image.rgb
        return self._sam3.segment_point(rgb, float(columns[0]), float(rows[0])), "SAM3"

    def grasps(
        self, cameras: Cameras, camera: str, points: Floats, count: int, width_m: float
    ) -> list[grasps.Grasp]:
        return self._graspnet.grasps(points, cameras.cloud(camera, stride=1), count)


LEVELS = {"pixels": Pixels, "oracle": Oracle, "sam3": Sam3}
