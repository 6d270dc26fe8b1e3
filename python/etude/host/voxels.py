"""Makes a point cloud even and small."""

import numpy as np

from etude.host.values import Floats

_BITS = 20


def thin(points: Floats, spacing_m: float) -> Floats:
    """Keep one point of each cube of a grid. It is a real one, so surfaces stay where they are."""
    cells = np.floor(points / spacing_m).astype(np.int64)
    keys = (cells[:, 0] << 2 * _BITS) + (cells[:, 1] << _BITS) + cells[:, 2]
    # Neighbouring pixels mostly share a cube, and dropping those is cheaper than sorting them.
    fresh = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return points[fresh[np.unique(keys[fresh], return_index=True)[1]]]
