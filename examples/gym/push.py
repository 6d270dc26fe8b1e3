"""Meta-World's push-v3: come down over the puck, pinch it, and drag it to the goal."""

import numpy as np

GAIN = 15.0  # tune: 5..30
HOVER = 0.08
GRIP = 0.025  # tune: 0.01..0.05
PINCH_TICKS = 12

pinched = 0


def act(obs):
    global pinched
    hand, puck, goal = obs[0:3], obs[4:7], obs[36:39]
    way = puck + [0, 0, GRIP] - hand
    if pinched >= PINCH_TICKS:
        way = goal - puck
    elif pinched or np.linalg.norm(way) < 0.015:
        pinched += 1
    elif np.linalg.norm(way[:2]) > 0.02:
        way[2] += HOVER
    return [*GAIN * way, 1 if pinched else -1]
