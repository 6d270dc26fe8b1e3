"""Collision-free paths in joint space, from the robots' shapes and what the cameras see.

Every search is seeded and bounded by counts, not by time, so a plan repeats.
"""

import math
from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import NDArray

from etude.host import obstacles
from etude.host.bodies import Bodies, Chain
from etude.host.collisions import Checker, Hit
from etude.host.values import Floats, Value

__all__ = ["BlockedError", "Chain", "Planner"]

# Room for a controller that cuts corners, or failing that, just enough to pass.
_CLEARANCES_M = (0.025, 0.005)
_CHECK_EVERY_M = 0.015
_SAMPLES = 200
_BRANCH_RAD = 0.5
_SHORTCUTS = 12


class BlockedError(Exception):
    """No path was found. `details` has `where`, `arm`, `link`, `against` and what was hit."""

    def __init__(self, message: str, details: Value) -> None:
        super().__init__(message)
        self.details = details


class Planner:
    def __init__(
        self, model: mujoco.MjModel, arms: Mapping[str, Chain], base_from_world: Floats
    ) -> None:
        self._bodies = Bodies(model, arms, base_from_world)

    def plan(
        self,
        qpos: Floats,
        goals: Mapping[str, Floats],
        seen: Floats,
        seen_at: Floats | None = None,
    ) -> dict[str, Floats]:
        """Return each arm's corners, from start to goal. Arms without a goal stand still.

        `seen` is a cloud in the base frame, taken with the robots at `seen_at`, or else at `qpos`.
        """
        bodies = self._bodies
        around = obstacles.sort(bodies, bodies.place(qpos if seen_at is None else seen_at), seen)
        move = _Move(bodies, around, qpos, goals)
        splits = np.cumsum([len(goal) for goal in goals.values()])[:-1]
        return dict(zip(goals, np.hsplit(np.array(move.solve()), splits), strict=True))


class _Move:
    """One search, over the joints of all moving arms side by side."""

    def __init__(
        self, bodies: Bodies, around: obstacles.Obstacles, qpos: Floats, goals: Mapping[str, Floats]
    ) -> None:
        self._bodies, self._qpos = bodies, qpos
        self._addresses = np.concatenate([bodies.addresses[arm] for arm in goals])
        self._start, self._goal = qpos[self._addresses], np.concatenate(list(goals.values()))
        joints = [joint for arm in goals for joint in bodies.arms[arm].joint_ids]
        self._names = [
            f"joint {i + 1} of the {arm} arm"
            for arm, goal in goals.items()
            for i in range(len(goal))
        ]
        limited = bodies.model.jnt_limited[joints, None]
        self._limits = np.where(limited, bodies.model.jnt_range[joints], [-np.inf, np.inf]).T
        ends = list(self._states(np.array([self._start, self._goal])))
        self._checker = Checker(bodies, around, list(goals), ends)
        self._random = np.random.default_rng(0)
        self._clearance_m = _CLEARANCES_M[0]

    def solve(self) -> list[Floats]:
        for at in np.flatnonzero(self._goal != self._goal.clip(*self._limits)):
            low, high = self._limits[:, at]
            message = f"at the goal, {self._names[at]} is outside {low:.2f} to {high:.2f} rad"
            raise BlockedError(message, {"where": "goal"})
        for which, where in enumerate(("start", "goal")):
            if hit := self._checker.hit_at_end(which):
                raise BlockedError(f"at the {where}, {hit.words}", hit.details | {"where": where})
        for self._clearance_m in _CLEARANCES_M:
            hit = self._hit(self._start, self._goal)
            if hit is None:
                return [self._start, self._goal]
            if path := self._connect():
                return self._shorten(path)
        assert hit is not None
        message = f"on the way, {hit.words}, and no way around was found; try a nearer goal"
        raise BlockedError(message, hit.details | {"where": "way"})

    def _states(self, joints: NDArray[np.floating]) -> Floats:
        states = np.tile(self._qpos, (len(joints), 1))
        states[:, self._addresses] = joints
        return states

    def _hit(self, one: Floats, other: Floats) -> Hit | None:
        """Check the line between two points, the second included, coarsely at first."""
        marks = [self._bodies.place(state) for state in self._states(np.linspace(one, other, 4))]
        shifts = np.linalg.norm(np.diff([mark.centres for mark in marks], axis=0), axis=2)
        turns = np.linalg.norm(np.diff([mark.rotations for mark in marks], axis=0), axis=(2, 3))
        travel_m = 3 * (shifts + turns / math.sqrt(2) * self._bodies.radii).max()
        count = math.ceil(travel_m / _CHECK_EVERY_M) + 1
        states = self._states(np.linspace(other, one, count, endpoint=False))
        coarse = np.arange(count) % 6 == 0
        for batch in (states[coarse], states[~coarse]):
            if len(batch) and (hit := self._checker.hit(batch, self._clearance_m)):
                return hit
        return None

    def _connect(self) -> list[Floats] | None:
        """RRT-Connect. Samples begin near the straight line, so that detours are modest."""
        trees = _Tree(self._start), _Tree(self._goal)
        for turn in range(_SAMPLES):
            spread = 0.3 + 1.5 * turn / _SAMPLES
            middle = self._start + self._random.random() * (self._goal - self._start)
            sample = np.clip(self._random.normal(middle, spread), *self._limits)
            grown, other = trees[turn % 2], trees[1 - turn % 2]
            if self._grow(grown, sample, 1) and self._grow(other, grown.nodes[-1], math.inf):
                return trees[0].branch()[::-1] + trees[1].branch()[1:]
        return None

    def _grow(self, tree: "_Tree", target: Floats, most_steps: float) -> bool:
        """Step towards a target until it or the last step is reached, or something is hit."""
        parent = int(np.linalg.norm(np.array(tree.nodes) - target, axis=1).argmin())
        origin = tree.nodes[parent]
        steps = max(1, math.ceil(np.linalg.norm(target - origin) / _BRANCH_RAD))
        for node in np.linspace(origin, target, steps + 1)[1 : int(min(steps, most_steps)) + 1]:
            if self._hit(tree.nodes[parent], node):
                return False
            tree.nodes.append(node)
            tree.parents.append(parent)
            parent = len(tree.nodes) - 1
        return True

    def _shorten(self, path: list[Floats]) -> list[Floats]:
        path = self._skip_corners(path)
        for _ in range(_SHORTCUTS):
            if len(path) == 2:
                break
            i, j = sorted(self._random.choice(len(path) - 1, 2, replace=False))
            one, other = (path[k] + self._random.random() * (path[k + 1] - path[k]) for k in (i, j))
            if not self._hit(one, other):
                path = [*path[: i + 1], one, other, *path[j + 1 :]]
        return self._skip_corners(path)

    def _skip_corners(self, path: list[Floats]) -> list[Floats]:
        kept = [0]
        while (at := kept[-1]) < len(path) - 1:
            clear = (
                to for to in range(len(path) - 1, at + 1, -1) if not self._hit(path[at], path[to])
            )
            kept.append(next(clear, at + 1))
        return [path[at] for at in kept]


class _Tree:
    def __init__(self, root: Floats) -> None:
        self.nodes, self.parents = [root], [-1]

    def branch(self) -> list[Floats]:
        """Walk from the newest node to the root."""
        at, branch = len(self.nodes) - 1, []
        while at >= 0:
            branch.append(self.nodes[at])
            at = self.parents[at]
        return branch
