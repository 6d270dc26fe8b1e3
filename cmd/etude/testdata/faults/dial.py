"""A host that starts quickly, and draws nothing."""

from etude.host.base import Box, Host, call


class Dial(Host):
    tasks = {"left": "Turn the dial far enough."}
    horizon, repeatable = 3, True

    def reset(self, task, seed):
        self.angle, self.mark = 0, [101, 102, 126, 127, 1, 2].index(seed) + 1

    @call(to=Box(0, 9))
    def turn(self, to):
        """Turns the dial."""
        self.angle = to

    def solved(self):
        return self.angle >= self.mark


Dial.serve()
