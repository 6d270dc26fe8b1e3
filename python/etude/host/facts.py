"""The robot API's calls that tell of the task and the robot."""

from etude.host import scenes
from etude.host.cameras import Cameras
from etude.host.values import Value, to_pose, typed
from etude.host.world import World


def camera_frame(camera: str) -> str:
    return f"camera/{camera}"


class Facts:
    def __init__(self, world: World, cameras: Cameras, instruction: str) -> None:
        self._world, self._cameras, self._instruction = world, cameras, instruction

    def get_task_context(self) -> Value:
        context, tick = self._world.scene.context, self._world.tick
        metadata = context["metadata"] | {
            "episode_max_steps": self._world.horizon,
            "episode_steps_used": tick,
            "episode_steps_remaining": self._world.horizon - tick,
        }
        return typed("TaskContext", **context | {"metadata": metadata}, language=self._instruction)

    def get_robot_state(self) -> Value:
        return self._world.robot_state()

    def get_observation(self, camera_names: list[str] | None = None) -> Value:
        """Name each view by its tick. Nothing is drawn until `read_image` asks."""
        world = self._world
        cameras = {
            name: typed(
                "CameraObservation",
                camera_name=name,
                tick=world.tick,
                intrinsics=self._cameras.intrinsics(name),
                camera_pose=to_pose(pose, world.scene.base_frame),
                frame=camera_frame(name),
                timestamp_s=world.time_s,
            )
            for name, pose in self._cameras.poses(camera_names or world.scene.cameras).items()
        }
        return typed(
            "Observation",
            cameras=cameras,
            robot_state=world.robot_state(),
            task_context=self.get_task_context(),
            timestamp_s=world.time_s,
        )

    def get_task_metadata(self) -> Value:
        return self._world.scene.metadata(self._instruction)

    def get_controller_metadata(self) -> Value:
        scene, arms = self._world.scene, self._world.arms
        low, high = scene.env.action_spec
        return {
            "action_dimension": len(low),
            "action_lower_bounds": low.tolist(),
            "action_upper_bounds": high.tolist(),
            "arm_names": list(arms),
            "base_frame": scene.base_frame,
            "camera_names": scene.cameras,
            "control_frequency_hz": float(scenes.CONTROL_HZ),
            "control_period_s": 1 / scenes.CONTROL_HZ,
            "controller": "JOINT_POSITION",
            "controllable_gripper_arms": [name for name, arm in arms.items() if arm.has_gripper],
            "gripper_semantics": {"normalized": "0=closed, 1=open", "native": "1=closed, -1=open"},
            "joint_command_semantics": "absolute targets; a tick aims at most 0.05 rad ahead",
            "supported_action_modes": ["joint_position"],
        }
