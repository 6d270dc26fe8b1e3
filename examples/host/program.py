"""Gets behind the puck, and pushes it a little at a time."""

import numpy as np

for _ in range(18):
    scene = find()  # noqa: F821
    puck, way = scene["puck"], scene["goal"] - scene["puck"]
    distance = np.linalg.norm(way)
    if distance < 0.01:
        break
    slide(puck - 0.09 * way / distance)  # noqa: F821
    slide(puck + (min(distance, 0.08) - 0.06) * way / distance)  # noqa: F821
