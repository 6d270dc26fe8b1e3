"""Stand-ins for ASPIRE's SAM3 and Contact-GraspNet servers, which hold clients to the contracts.

`python mock_servers.py sam3` or `graspnet` prints a loopback URL, and serves until it is killed.
"""

import base64
import contextlib
import io
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image

CHANNELS = {"red": 0, "green": 1, "blue": 2}


def segment(image_base64: str, text_prompt: str):
    """Find where the colour that the prompt names is twice as strong as the others."""
    rgb, results = _image(image_base64), []
    for channel in [CHANNELS[word] for word in text_prompt.split() if word in CHANNELS][:1]:
        mask = rgb[..., channel] > 2 * np.delete(rgb, channel, axis=2).max(axis=2) + 10
        if mask.any():
            rows, columns = np.nonzero(mask)
            box = [float(edge) for edge in (columns.min(), rows.min(), columns.max(), rows.max())]
            found = {"mask_base64": encode(mask.tobytes()), "shape": mask.shape, "box": box}
            results.append(found | {"score": 0.9, "label": text_prompt})
    return {"results": results}


def segment_point(image_base64: str, point_coords: list):
    """Offer the pixels of about the point's colour, at three tolerances."""
    rgb, (x, y) = _image(image_base64), point_coords
    difference = np.abs(rgb - rgb[int(y), int(x)]).max(axis=2)
    masks = np.array([difference <= most for most in (30, 10, 90)], dtype=np.float32)
    return {
        "scores": [0.9, 0.6, 0.3],
        "masks_base64": encode(masks.tobytes()),
        "masks_shape": masks.shape,
        "masks_dtype": "float32",
    }


def plan_point_clouds(
    pc_full_base64: str,
    pc_segment_base64: str,
    segmap_id: int = 1,
    local_regions: bool = True,
    filter_grasps: bool = True,
    forward_passes: int = 1,
    max_retries: int = 7,
):
    """Offer two grasps of the middle from above, the worse first, as poses of the flange."""
    _cloud(pc_full_base64)
    points = _cloud(pc_segment_base64)
    if len(points) < 10:
        return dict.fromkeys(("grasps_base64", "scores_base64", "contact_pts_base64"), npy([]))
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    poses = np.tile(np.eye(4, dtype=np.float32), (2, 1, 1))
    poses[:, :3, :3] = [np.diag([1, -1, -1]), [[0, -1, 0], [-1, 0, 0], [0, 0, -1]]]
    poses[:, :3, 3] = middle + [0, 0, 0.1034]
    return {
        "grasps_base64": npy(poses),
        "scores_base64": npy([0.2, 0.3]),
        "contact_pts_base64": npy(middle - 0.02 * poses[:, :3, 0]),
    }


SAM3 = {"/segment": segment, "/segment_point": segment_point}
GRASPNET = {"/plan_point_clouds": plan_point_clouds}


def encode(raw):
    return base64.b64encode(raw).decode()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(array))
    return encode(buffer.getvalue())


def _image(encoded):
    image = Image.open(io.BytesIO(base64.b64decode(encoded, validate=True)), formats=["PNG"])
    return np.asarray(image.convert("RGB"), dtype=int)


def _cloud(encoded):
    points = np.load(io.BytesIO(base64.b64decode(encoded, validate=True)), allow_pickle=False)
    if points.shape[1:] != (3,) or len(points) == 0:
        raise ValueError("a cloud must have the shape (N, 3)")
    return points


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/openapi.json":
            return self._send(200, {"paths": {route: {"post": {}} for route in self.server.routes}})
        return self._send(404, {"detail": "Not Found"})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.script:
            return self._send(*self.server.script.pop(0))
        if self.path not in self.server.routes:
            return self._send(404, {"detail": "Not Found"})
        route = self.server.routes[self.path]
        try:
            if self.headers["Content-Type"] != "application/json":
                raise TypeError("the body must be JSON")
            fields = json.loads(body)
            for name, value in fields.items():
                if type(value) is not route.__annotations__.get(name):
                    raise TypeError(f"{name} is unknown or of the wrong type")
            return self._send(200, route(**fields))
        except (IndexError, OSError, TypeError, ValueError) as error:
            return self._send(422, {"detail": str(error)})

    def _send(self, status, answer):
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    """`script` holds statuses and answers to give first, whatever is posted."""

    def __init__(self, routes, script=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.script = routes, list(script)
        self.url = f"http://127.0.0.1:{self.server_port}"


@contextlib.contextmanager
def serving(routes, script=()):
    with Mock(routes, script) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield mock.url
        finally:
            mock.shutdown()


if __name__ == "__main__":
    mock = Mock({"sam3": SAM3, "graspnet": GRASPNET}[sys.argv[1]])
    print(mock.url, flush=True)
    mock.serve_forever()
