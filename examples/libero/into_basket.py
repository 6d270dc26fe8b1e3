"""Put what the instruction names in the basket. Needs perception level `oracle`.

It serves the suites `object` and `object_swap`, and Long tasks such as libero/10/0.
"""

import re

import numpy as np

GRASP_DEPTH_M = 0.025
HOVER_M = 0.05
CLEARANCE_M = 0.025
TURN_COST_M = 0.012  # of width, for each radian that the wrist would turn


def points_of(text, cameras=("agentview",)):
    found = (segment_text(camera, text) for camera in cameras)
    return np.vstack(
        [
            mask_to_point_cloud(each.segmentations[0], camera).points
            for camera, each in zip(cameras, found, strict=True)
            if each.ok and each.segmentations[0].score > 0.75
        ]
    )


def middle(points):
    return np.percentile(points, [0.5, 99.5], axis=0).mean(axis=0)


def find_grasp(points):
    """Return where to hold the top of a thing, and the yaw at which it is narrowest there."""
    top, bottom = np.percentile(points[:, 2], [99.5, 0.5])
    slab = points[points[:, 2] > top - GRASP_DEPTH_M - 0.01, :2]
    yaws = np.radians(np.arange(-90, 90, 3))
    across = slab @ np.array([-np.sin(yaws), np.cos(yaws)])
    yaw = yaws[np.argmin(np.ptp(across, axis=0) + TURN_COST_M * np.abs(yaws))]
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    return np.array([*middle(slab @ axes.T) @ axes, max(top - GRASP_DEPTH_M, bottom + 0.01)]), yaw


def glide(*stops):
    """Pass through (position, yaw) stops, hand down, with all the joints at one pace."""
    state = get_robot_state()
    path = [state.joint_positions["primary"]]
    for position, yaw in stops:
        pose = Pose(position, [0, np.cos(yaw / 2), np.sin(yaw / 2), 0], "robot_base")
        joints = solve_ik(pose, path[-1]).joint_positions
        path.extend(np.linspace(path[-1], joints, int(np.abs(joints - path[-1]).max() / 0.008) + 2))
    names = state.joint_names["primary"]
    execute_trajectory(Trajectory(path, 0.05, names, "glide", False, state, embodiment="libero"))


language = get_task_context().language.lower()
wanted = re.search(r"(?:pick up|pick|put both|put) (.*?) (?:and (?:place|put) it )?in ", language)
basket = points_of("basket")
rim = basket[basket[:, 2] > basket[:, 2].max() - 0.02]
things = {name: points_of(name) for name in wanted[1].split(" and ")}
floor = basket[:, 2].min()

for name, points in things.items():
    grip, yaw = find_grasp(points)
    glide(([*grip[:2], max(points[:, 2].max() + HOVER_M, floor + 0.17)], yaw))
    # From above, the hand's camera sees the side that the other cannot.
    grip, yaw = find_grasp(np.vstack([points, points_of(name, ["robot0_eye_in_hand"])]))
    glide((grip + [0, 0, HOVER_M], yaw), (grip, yaw))
    close_gripper()
    height = rim[:, 2].max() + CLEARANCE_M + grip[2] - floor
    over = [*middle(rim)[:2], height]
    glide(([*grip[:2], height], yaw), (over, yaw))
    open_gripper()
for _ in range(20):  # the last thing falls
    if set_grippers({"primary": 1}).terminated:
        break
