"""Reads the simulator's contacts as things that a robot holds, touches or presses on."""

from dataclasses import dataclass, field

import mujoco
import numpy as np

from etude.host import things
from etude.host.values import Floats
from etude.host.world import World


@dataclass
class Touches:
    """One arm's at one tick. Things are named by their root bodies."""

    # A geom of each movable thing that both fingers touch.
    pinched: dict[int, int] = field(default_factory=dict)
    # Newtons, by the robot's geom and the other.
    forces: dict[tuple[int, int], float] = field(default_factory=dict)


class Toucher:
    def __init__(self, world: World) -> None:
        self._world, model = world, world.model
        self.labels = things.label_geoms(model)
        self.roots: list[int] = model.body_rootid[model.geom_bodyid].tolist()
        self.movable: list[bool] = (model.body_weldid[model.geom_bodyid] != 0).tolist()
        self._arms = {
            model.body(arm.robot.robot_model.root_body).id: name for name, arm in world.arms.items()
        }
        self._of_robot = np.isin(self.roots, list(self._arms))
        self._robots = set(np.flatnonzero(self._of_robot).tolist())
        self._wrench = np.empty(6)
        self.fingers = {
            model.geom(name).id: side
            for arm in world.arms.values()
            for side in ("left_finger", "right_finger")
            for name in arm.robot.gripper.important_geoms[side]
        }

    def read(self) -> dict[str, Touches]:
        model, data, roots = self._world.model, self._world.data, self.roots
        found = {name: Touches() for name in self._world.arms}
        sides: dict[tuple[str, int], set[str]] = {}
        robots, wrench = self._robots, self._wrench
        for index, (own, other) in enumerate(data.contact.geom.tolist()):
            if own not in robots:
                if other not in robots:
                    continue
                own, other = other, own
            if self.labels[own] == self.labels[other] and self.labels[own].parts == ("gripper",):
                continue  # fingers meet, and a Robotiq's links rest on each other
            arm = self._arms[roots[own]]
            mujoco.mj_contactForce(model, data, index, wrench)
            forces = found[arm].forces
            forces[own, other] = forces.get((own, other), 0) + float(wrench[0])
            if own in self.fingers and self.is_thing(other):
                touching = sides.setdefault((arm, roots[other]), set())
                touching.add(self.fingers[own])
                if len(touching) == 2:
                    found[arm].pinched[roots[other]] = other
        return found

    def is_thing(self, geom: int) -> bool:
        return self.movable[geom] and geom not in self._robots

    def touched_by(self, root: int) -> set[int]:
        return {
            self.roots[other]
            for pair in self._world.data.contact.geom.tolist()
            for own, other in (pair, pair[::-1])
            if self.roots[own] == root
        }

    def nearest(self, point: Floats) -> tuple[int, Floats]:
        """Return the movable geom nearest to a point, and the way from its box to the point."""
        model, data = self._world.model, self._world.data
        solid = np.array(self.movable) & ~self._of_robot & (model.geom_contype != 0)
        geoms = np.flatnonzero(solid)
        turns, boxes = data.geom_xmat[geoms].reshape(-1, 3, 3), model.geom_aabb[geoms]
        local = np.einsum("nji,nj->ni", turns, point - data.geom_xpos[geoms]) - boxes[:, :3]
        ways = np.einsum("nij,nj->ni", turns, local - local.clip(-boxes[:, 3:], boxes[:, 3:]))
        best = np.linalg.norm(ways, axis=1).argmin()
        return int(geoms[best]), ways[best]
