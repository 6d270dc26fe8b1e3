"""The robot API's calls that open and close the grippers."""

from collections.abc import Callable

from etude.host.arm import Arm
from etude.host.execution import Execution
from etude.host.values import Value
from etude.host.world import World

NO_GRIPPER = "this arm has a fixed tool, and no gripper"

# ASPIRE v1.0's figures: the first for robosuite, and the rest for LIBERO.
_FIXED_TICKS = 30
_MOST_TICKS = 60
_TOLERANCE = 0.05
_STALL_TICKS, _STALL = 5, 0.005


class Grippers:
    def __init__(self, world: World, observe: Callable[[], Value]) -> None:
        self._world, self._observe = world, observe

    def open_gripper(self, arm: str) -> Value:
        return self._grip({arm: 1}, wait=True)

    def close_gripper(self, arm: str) -> Value:
        return self._grip({arm: 0}, wait=True, may_stall=True)

    def set_gripper(self, position: float, arm: str) -> Value:
        return self._grip({arm: position}, wait=True)

    def set_grippers(self, positions: dict[str, float]) -> Value:
        return self._grip(positions, wait=False)

    def _grip(self, positions: dict[str, float], wait: bool, may_stall: bool = False) -> Value:
        run, arms = Execution(self._world, self._observe), self._world.arms
        if not all(arms[name].has_gripper for name in positions):
            return run.result("unsupported", NO_GRIPPER)
        if any(1e-6 < position < 1 - 1e-6 for position in positions.values()):
            return run.result("unsupported", "the gripper holds only 0 and 1")
        for name, position in positions.items():
            arms[name].gripper_target = position
        if wait and self._world.scene.gripper_waits:
            return _await_fingers(run, arms[next(iter(positions))], may_stall)
        run.advance(_FIXED_TICKS if wait else 1)
        return run.result()


def _await_fingers(run: Execution, arm: Arm, may_stall: bool) -> Value:
    openings: list[float] = []
    completion = "target_reached"
    while abs(arm.gripper - arm.gripper_target) > _TOLERANCE and not run.ended:
        latest = openings[-_STALL_TICKS:]
        if may_stall and len(latest) == _STALL_TICKS and max(latest) - min(latest) <= _STALL:
            completion = "contact_stall"
            break
        if run.ticks == _MOST_TICKS:
            return run.result("timeout", f"the gripper stopped at {arm.gripper:.2f}")
        arm.joint_target = arm.joints  # ASPIRE lets go of the last move's target here
        run.advance()
        openings.append(arm.gripper)
    details = {"target_position": arm.gripper_target, "final_position": arm.gripper}
    return run.result() | {"diagnostics": details | {"completion": completion}}
