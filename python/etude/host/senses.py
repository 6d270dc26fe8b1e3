"""The robot API's calls that look and measure. None of them moves anything."""

import mujoco
import numpy as np

from etude.host import clouds, pixels, render, scenes
from etude.host.values import (
    BadRequestError,
    Floats,
    Mask,
    Value,
    failure,
    to_pose,
    transform,
    typed,
)
from etude.host.world import World

_OPENCV_AXES = np.diag([1.0, -1.0, -1.0, 1.0])


def camera_frame(camera: str) -> str:
    return f"camera/{camera}"


class Senses:
    crop_point_cloud = staticmethod(clouds.crop_point_cloud)
    estimate_geometry = staticmethod(clouds.estimate_geometry)

    def __init__(self, world: World, studio: render.Studio, task: str, instruction: str) -> None:
        self._world, self._studio, self._instruction = world, studio, instruction
        self._name = task.rpartition("/")[2]
        self._data = mujoco.MjData(world.model)
        self._latest: dict[str, tuple[int, clouds.View]] = {}
        self.sizes = studio.changed_sizes(world.model)
        self.frames = 0

    def get_task_context(self) -> Value:
        return typed(
            "TaskContext",
            suite=self._name,
            task_id=0,
            task_name=self._name,
            language=self._instruction,
            family="robosuite",
            metadata={
                "task_ref": f"{self._name}:0",
                "episode_max_steps": scenes.HORIZON,
                "episode_steps_used": self._world.tick,
                "episode_steps_remaining": scenes.HORIZON - self._world.tick,
            },
        )

    def get_robot_state(self) -> Value:
        return self._world.robot_state()

    def get_observation(self, camera_names: list[str] | None = None) -> Value:
        """Name each view by its tick. Nothing is drawn until `read_image` asks."""
        world = self._world
        cameras = {
            name: typed(
                "CameraObservation",
                camera_name=name,
                tick=world.tick,
                intrinsics=render.intrinsics(world.model, name),
                camera_pose=to_pose(self._base_from_camera(name, world.tick), scenes.BASE_FRAME),
                frame=camera_frame(name),
                timestamp_s=world.time_s,
            )
            for name in camera_names or scenes.CAMERAS
        }
        return typed(
            "Observation",
            cameras=cameras,
            robot_state=world.robot_state(),
            task_context=self.get_task_context(),
            timestamp_s=world.time_s,
        )

    def read_image(self, camera_name: str, tick: int) -> Value:
        if tick > self._world.tick:
            raise BadRequestError(f"tick {tick} has not come yet")
        image = self._view(camera_name, tick).image
        return {"rgb": image.rgb, "depth_m": image.depth_m}

    def segment_text(self, camera_name: str, text: str) -> Value:
        segments, matched_by = pixels.segment(self._view(camera_name, self._world.tick), text)
        if not segments:
            return failure("SegmentationSet", "no_segmentation", f"nothing found by {matched_by}")
        found = [
            typed(
                "Segmentation",
                label=text,
                score=segment.score,
                box_xyxy=_box(segment.mask),
                mask=segment.mask,
                camera_name=camera_name,
                frame=camera_frame(camera_name),
            )
            for segment in segments
        ]
        details = {"matched_by": matched_by}
        return typed("SegmentationSet", ok=True, segmentations=found, diagnostics=details)

    def mask_to_point_cloud(self, mask: Value, camera_name: str, target_frame: str) -> Value:
        if mask["camera_name"] not in (None, camera_name):
            raise BadRequestError(f"the mask is from {mask['camera_name']}, not {camera_name}")
        if target_frame not in (scenes.BASE_FRAME, camera_frame(camera_name)):
            raise BadRequestError(f"{camera_name} has no pose in {target_frame}")
        rows, columns = np.divmod(np.flatnonzero(mask["mask"]), render.WIDTH)
        if len(rows) == 0:
            raise BadRequestError("the mask is empty")
        view = self._view(camera_name, self._world.tick)
        project = view.base_points if target_frame == scenes.BASE_FRAME else view.camera_points
        colors = view.image.rgb[rows, columns]
        return typed("PointCloud", points=project(rows, columns), colors=colors, frame=target_frame)

    def localize_object(
        self, query: str, camera_name: str | None, target_frame: str | None
    ) -> Value:
        camera = camera_name or scenes.CAMERAS[0]
        found = self.segment_text(camera, query)
        if not found["ok"]:
            return typed("LocalizationResult", ok=False, error=found["error"])
        best = found["segmentations"][0]
        try:
            cloud = self.mask_to_point_cloud(best, camera, target_frame or scenes.BASE_FRAME)
            geometry = self.estimate_geometry(cloud)
        except BadRequestError as error:
            result = failure("LocalizationResult", "point_cloud_failed", str(error))
        else:
            result = typed("LocalizationResult", ok=True, geometry=geometry, point_cloud=cloud)
        return result | {"segmentation": best, "diagnostics": found["diagnostics"]}

    def _base_from_camera(self, camera: str, tick: int) -> Floats:
        render.place(self._world.model, self._data, self._world.qpos[tick])
        seat = self._data.camera(camera)
        pose: Floats = self._world.base_from_world @ transform(seat.xmat, seat.xpos) @ _OPENCV_AXES
        return pose

    def _view(self, camera: str, tick: int) -> clouds.View:
        if camera not in self._latest or self._latest[camera][0] != tick:
            self.frames += 1
            view = clouds.View(
                self._studio.draw(self._world.qpos[tick], self.sizes, camera),
                render.intrinsics(self._world.model, camera),
                self._base_from_camera(camera, tick),
            )
            self._latest[camera] = (tick, view)
        return self._latest[camera][1]


def _box(mask: Mask) -> Floats:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1], dtype=np.float64)
