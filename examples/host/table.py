"""A whole host: a finger pushes a puck over a table."""

import numpy as np

from etude.host.base import Box, Host, call, look

REACH, NEAR, STRIDE = 0.06, 0.03, 0.005


class Table(Host):
    """The table is a square from -0.5 to 0.5 m. Finger and puck touch at 0.06 m between centres."""

    tasks = {"push": "Push the puck onto the goal."}
    success = "the puck ends within 0.03 m of the goal"
    horizon, rate, repeatable = 40, 4, True

    def reset(self, task, seed):
        random = np.random.default_rng(seed)
        self.finger, self.puck = np.array([-0.45, 0.0]), random.uniform(-0.15, 0.15, 2)
        self.goal = random.uniform([0.25, -0.3], [0.4, 0.3])

    @look()
    def find(self):
        """Returns the positions of `finger`, `puck` and `goal`, in a dict."""
        return {"finger": self.finger, "puck": self.puck, "goal": self.goal}

    @call(to=Box(-0.5, 0.5, 2))
    def slide(self, to):
        """Moves the finger in a straight line, and the puck if it is in the way."""
        steps = 2 + int(np.linalg.norm(to - self.finger) / STRIDE)
        for place in np.linspace(self.finger, to, steps):
            self.finger, gap = place, self.puck - place
            if 0 < np.linalg.norm(gap) < REACH:
                self.puck = place + REACH * gap / np.linalg.norm(gap)

    def solved(self):
        return np.linalg.norm(self.puck - self.goal) < NEAR

    def progress(self):
        return 1 / (1 + np.linalg.norm(self.puck - self.goal))

    def picture(self):
        y, x = np.mgrid[0.5:-0.5:400j, -0.5:0.5:400j]
        pixels = np.full((400, 400, 3), 230, np.uint8)
        for at, rgb in (self.goal, (0, 160, 0)), (self.puck, (200, 0, 0)), (self.finger, 0):
            pixels[np.hypot(x - at[0], y - at[1]) < REACH / 2] = rgb
        return pixels


Table.serve()
