"""The robot API's calls that move the arm, or work out how to."""

import math
from collections.abc import Callable

import numpy as np

from etude.host.kinematics import pose_error
from etude.host.values import Floats, Value, failure, from_pose, typed
from etude.host.world import ARM, World

# ASPIRE v1.0's figures.
_WAYPOINT_SPACING_RAD = 0.05
_SETTLED_RAD = 0.01
_SETTLE_TICKS = 119
_ORIENTATION_TOLERANCE_RAD = math.radians(10)
_GRIPPER_TICKS = 30
_HOME_TICKS = 4 * 120

_STRATEGY = {"trajectory_planner": "interpolation", "pose_planner": "composed"}
_SOLVER = "damped_least_squares"
_STATUSES = {"ik_unreachable": "planner_failed"}


class Motion:
    """etude has checked every argument, and there is one arm, so `arm` goes unread."""

    def __init__(self, world: World, observe: Callable[[], Value]) -> None:
        self._world, self._observe = world, observe

    def solve_ik(
        self, target_pose: Value, seed_joints: Floats | None, arm: str, backend: str | None
    ) -> Value:
        world = self._world
        seed = world.joints if seed_joints is None else seed_joints
        found = world.kinematics.solve(world.world_from_base @ from_pose(target_pose), seed)
        details = {
            "position_error_m": found.position_error_m,
            "orientation_error_rad": found.orientation_error_rad,
            "solver": _SOLVER,
        }
        if found.miss > 1:
            miss = _distance(found.position_error_m, found.orientation_error_rad)
            return failure("IKResult", "ik_unreachable", f"the nearest reach is {miss}", details)
        return typed("IKResult", ok=True, joint_positions=found.joints, diagnostics=details)

    def step(self, action: Value) -> Value:
        world, command = self._world, action["arms"][ARM]
        if world.over:
            ending = self._ending()
            code = "terminated" if ending["terminated"] else "truncated"
            return failure("StepResult", code, "the episode has no ticks left") | ending
        world.joint_target = command["target"]
        if command["gripper_position"] is not None:
            world.gripper_target = command["gripper_position"]
        world.advance()
        return typed("StepResult", ok=True, observation=self._observe(), **self._ending())

    def move_to_joints(self, target: Floats, tolerance: float, max_steps: int, arm: str) -> Value:
        began = self._world.tick
        self._hold(target, 1)
        return self._settle(began, tolerance, max_steps - 1)

    def go_home(self, arm: str) -> Value:
        return self.move_to_joints(self._world.home, _SETTLED_RAD, _HOME_TICKS, arm)

    def move_to_pose(
        self, target_pose: Value, tolerance: float, max_steps: int, arm: str, strategy: Value | None
    ) -> Value:
        world, began = self._world, self._world.tick
        if strategy is not None and any(strategy[k] != v for k, v in _STRATEGY.items()):
            return self._result(began, "unsupported", "only the default planners are built in")
        ik = self.solve_ik(target_pose, None, arm, None)
        if not ik["ok"]:
            return self._result(began, ik["error"]["code"], ik["error"]["message"])
        start, goal = world.joints, ik["joint_positions"]
        count = max(1, math.ceil(np.abs(goal - start).max() / _WAYPOINT_SPACING_RAD))
        if count > max_steps:
            message = f"the plan has {count} waypoints, and max_steps is {max_steps}"
            return self._result(began, "invalid_request", message)
        for waypoint in np.linspace(start, goal, count + 1)[1:]:
            self._hold(waypoint, 1)
        settled = self._settle(began, _SETTLED_RAD, _SETTLE_TICKS)
        if not settled["ok"]:
            return settled
        error = pose_error(world.base_from_grip, from_pose(target_pose))
        metres, radians = float(np.linalg.norm(error[:3])), float(np.linalg.norm(error[3:]))
        if metres > tolerance or radians > _ORIENTATION_TOLERANCE_RAD:
            message = f"the grip stopped {_distance(metres, radians)}"
            settled = self._result(began, "controller_failed", message)
        details = {"position_error_m": metres, "orientation_error_rad": radians, "solver": _SOLVER}
        return settled | {"final_errors": {ARM: metres}, "diagnostics": details}

    def open_gripper(self, arm: str) -> Value:
        return self._grip(1, _GRIPPER_TICKS)

    def close_gripper(self, arm: str) -> Value:
        return self._grip(0, _GRIPPER_TICKS)

    def set_gripper(self, position: float, arm: str) -> Value:
        return self._grip(position, _GRIPPER_TICKS)

    def set_grippers(self, positions: dict[str, float]) -> Value:
        return self._grip(positions[ARM], 1)

    def _grip(self, position: float, ticks: int) -> Value:
        world, began = self._world, self._world.tick
        if 1e-6 < position < 1 - 1e-6:
            return self._result(began, "unsupported", "the gripper holds only 0 and 1")
        world.gripper_target = position
        self._hold(world.joint_target, ticks)
        return self._result(began)

    def _hold(self, target: Floats, ticks: int) -> None:
        self._world.joint_target = target
        for _ in range(ticks):
            if not self._world.over:
                self._world.advance()

    def _settle(self, began: int, tolerance: float, ticks: int) -> Value:
        world = self._world
        while True:
            errors = np.abs(world.joints - world.joint_target)
            error = float(errors.max())
            if error <= tolerance or ticks == 0 or world.over:
                break
            world.advance()
            ticks -= 1
        if error <= tolerance:
            result = self._result(began)
        else:
            message = f"joint {errors.argmax() + 1} is still {error:.3f} rad from its target"
            result = self._result(began, "timeout", message)
        return result | {"final_errors": {ARM: error}, "diagnostics": {"joint_error_rad": error}}

    def _ending(self) -> Value:
        """Like robosuite, say whether the task is solved only once no tick is left."""
        solved = self._world.over and self._world.solved()
        return {"terminated": solved, "truncated": self._world.over and not solved}

    def _result(self, began: int, code: str = "success", message: str = "") -> Value:
        ending, ticks = self._ending(), self._world.tick - began
        if self._world.over:
            code = "terminated" if ending["terminated"] else "truncated"
            message = "the episode has no ticks left"
        if code == "success":
            result = typed("ExecutionResult", ok=True)
        else:
            result = failure("ExecutionResult", code, message)
        return (result | ending) | {
            "status": _STATUSES.get(code, code),
            "steps_executed": ticks,
            "final_observation": self._observe() if ticks else None,
        }


def _distance(metres: float, radians: float) -> str:
    return f"{metres:.3f} m and {math.degrees(radians):.0f} degrees from the target"
