"""The robots alone, without their scene: where their shapes are, and which of them touch."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import mujoco
import numpy as np

from etude.host.solids import Solid, solid
from etude.host.values import Floats, transform

ARM_CLEARANCE_M = 0.01


@dataclass(frozen=True)
class Chain:
    """One arm: its joints, the body that its robot and gripper hang from, and its grip site."""

    joint_ids: list[int]
    root_body: int
    site: int


@dataclass(frozen=True)
class Part:
    """One collision shape. `joints` counts the arm's joints between it and the base."""

    geom: int
    arm: str
    link: str
    joints: int
    in_hand: bool
    in_finger: bool
    solid: Solid


@dataclass(frozen=True)
class Placement:
    """Every part's frame and every arm's grip site, in the base frame."""

    rotations: Floats
    positions: Floats
    centres: Floats
    grips: dict[str, Floats]


class Bodies:
    def __init__(
        self, model: mujoco.MjModel, arms: Mapping[str, Chain], base_from_world: Floats
    ) -> None:
        self.arms, self._base_from_world = dict(arms), base_from_world
        self.parts = [part for arm, chain in arms.items() for part in _parts(model, arm, chain)]
        self.radii = np.array([part.solid.radius for part in self.parts])
        self.addresses = {arm: model.jnt_qposadr[chain.joint_ids] for arm, chain in arms.items()}
        self._centres = np.array([part.solid.centre for part in self.parts])
        self._geoms = np.array([part.geom for part in self.parts])
        self._part_of = {part.geom: index for index, part in enumerate(self.parts)}

        # On this copy MuJoCo finds the robots' near misses, and nothing of the scene.
        self.model = model = copy.copy(model)
        scene = np.setdiff1d(np.arange(model.ngeom), self._geoms)
        model.geom_contype[scene] = model.geom_conaffinity[scene] = 0
        scene = np.setdiff1d(np.arange(model.nbody), model.geom_bodyid[self._geoms])
        model.body_contype[scene] = model.body_conaffinity[scene] = 0
        model.geom_margin[:] = model.body_margin[:] = ARM_CLEARANCE_M
        self._data = mujoco.MjData(model)

    def place(self, qpos: Floats) -> Placement:
        data, base = self._data, self._base_from_world
        data.qpos = qpos
        mujoco.mj_kinematics(self.model, data)
        rotations = base[:3, :3] @ data.geom_xmat[self._geoms].reshape(-1, 3, 3)
        positions = data.geom_xpos[self._geoms] @ base[:3, :3].T + base[:3, 3]
        centres = positions + (rotations @ self._centres[:, :, None])[:, :, 0]
        grips = {
            arm: base @ transform(data.site_xmat[chain.site], data.site_xpos[chain.site])
            for arm, chain in self.arms.items()
        }
        return Placement(rotations, positions, centres, grips)

    def distances(self, placement: Placement, index: int, points: Floats) -> Floats:
        """Measure from one part to points in the base frame."""
        local = (points - placement.positions[index]) @ placement.rotations[index]
        return self.parts[index].solid.distances(local)

    def gaps(self, qpos: Floats) -> dict[tuple[int, int], float]:
        """Return the pairs of parts within ARM_CLEARANCE_M that the arms' joints can separate."""
        data = self._data
        data.qpos = qpos
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_collision(self.model, data)
        gaps: dict[tuple[int, int], float] = {}
        for geoms, gap in zip(data.contact.geom.tolist(), data.contact.dist.tolist(), strict=True):
            if geoms[0] in self._part_of and geoms[1] in self._part_of:
                pair = self._part_of[min(geoms)], self._part_of[max(geoms)]
                one, other = self.parts[pair[0]], self.parts[pair[1]]
                # Neighbours meet at their joint by design.
                if one.arm != other.arm or abs(one.joints - other.joints) > 1:
                    gaps[pair] = min(gap, gaps.get(pair, gap))
        return gaps


def _parts(model: mujoco.MjModel, arm: str, chain: Chain) -> Iterator[Part]:
    for geom in np.flatnonzero(model.geom_contype | model.geom_conaffinity).tolist():
        lineage = [int(model.geom_bodyid[geom])]
        while lineage[-1] not in (0, chain.root_body):
            lineage.append(int(model.body_parentid[lineage[-1]]))
        if lineage[-1] != chain.root_body:
            continue
        above = set(np.flatnonzero(np.isin(model.jnt_bodyid, lineage)).tolist())
        joints = len(above & set(chain.joint_ids))
        in_hand = joints == len(chain.joint_ids)
        link = re.sub(r"^[a-z]+\d+_", "", model.body(lineage[0]).name)
        in_finger = in_hand and len(above) > joints
        yield Part(geom, arm, link, joints, in_hand, in_finger, solid(model, geom))
