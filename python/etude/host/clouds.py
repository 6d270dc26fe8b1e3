"""Point clouds: from a camera's pixels, and to a box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from etude.host.values import BadRequestError, Floats, Value, to_pose, transform, typed


@dataclass(frozen=True)
class Image:
    """Upright pixels, with depth along the camera's axis."""

    rgb: NDArray[np.uint8]
    depth_m: NDArray[np.float32]


@dataclass(frozen=True)
class View:
    """All that a real RGB-D camera would tell. Its axes are OpenCV's."""

    image: Image
    intrinsics: Floats
    base_from_camera: Floats

    def camera_points(self, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
        depth = self.image.depth_m[rows, columns].astype(np.float64)
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics
        return np.column_stack(((columns - cx) * depth / fx, (rows - cy) * depth / fy, depth))

    def base_points(self, rows: NDArray[Any], columns: NDArray[Any]) -> Floats:
        rotation, position = self.base_from_camera[:3, :3], self.base_from_camera[:3, 3]
        points: Floats = self.camera_points(rows, columns) @ rotation.T + position
        return points


def crop_point_cloud(point_cloud: Value, lower_xyz: Floats, upper_xyz: Floats) -> Value:
    if (lower_xyz >= upper_xyz).any():
        raise BadRequestError("lower_xyz must be below upper_xyz on every axis")
    points, colors = point_cloud["points"], point_cloud["colors"]
    inside = ((lower_xyz <= points) & (points <= upper_xyz)).all(axis=1)
    if not inside.any():
        raise BadRequestError("no point lies inside the bounds")
    kept = None if colors is None else colors[inside]
    return typed("PointCloud", points=points[inside], colors=kept, frame=point_cloud["frame"])


def estimate_geometry(point_cloud: Value) -> Value:
    """Fit a box along the points' principal axes, the widest spread first."""
    points = point_cloud["points"]
    if len(points) < 4:
        raise BadRequestError(f"a box needs at least 4 points, not {len(points)}")
    axes = np.linalg.eigh(np.cov(points.T)).eigenvectors[:, ::-1]
    # ASPIRE's signs: each axis leans positive, and the last gives way to handedness.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)])
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    along = points @ axes
    low, high = along.min(axis=0), along.max(axis=0)
    if (high - low).min() <= 1e-9:
        raise BadRequestError("the points lie in one plane, so they have no box")
    pose = to_pose(transform(axes, axes @ (low + high) / 2), point_cloud["frame"])
    return typed("ObjectGeometry", pose=pose, extents=high - low, point_count=len(points))
