"""Put the square nut over the square peg. Needs perception level `oracle`."""

import itertools

import numpy as np

HOVER_M = 0.05
GRASP_DEPTH_M = 0.008
CLEARANCE_M = 0.04
INSERT_M = 0.03


def top_of(text):
    points = localize_object(text).point_cloud.points
    return points[points[:, 2] > np.percentile(points[:, 2], 95) - 0.002]


def square(top):
    """Return the centre of a square face, and its yaw within 45 degrees of 0."""
    yaws = np.radians(np.arange(-45, 45, 0.5))
    axes = np.array([[np.cos(yaws), np.sin(yaws)], [-np.sin(yaws), np.cos(yaws)]])
    along = np.einsum("pi,aiy->pay", top[:, :2], axes)
    best = np.ptp(along, axis=0).sum(axis=0).argmin()
    middle = (along.min(axis=0) + along.max(axis=0))[:, best] / 2
    return np.append(middle @ axes[:, :, best], top[:, 2].mean()), yaws[best]


def heading(yaw):
    return np.array([np.cos(yaw), np.sin(yaw), 0])


def down(position, yaw):
    """Point the gripper down, with its fingers closing along the yaw."""
    return Pose(position, [0, np.cos(yaw / 2), np.sin(yaw / 2), 0], "robot0_base")


def choose(grip, out, peg, arm_m):
    """Take the grasp and the side of the peg that cost the joints the least travel."""
    now, ways = get_robot_state().joint_positions["primary"], []
    for across, side in itertools.product((-np.pi / 2, np.pi / 2), (np.pi, np.pi / 2, -np.pi / 2)):
        first = solve_ik(down(grip, out + across))
        if not first.ok:
            continue
        over = peg + arm_m * heading(side) + [0, 0, CLEARANCE_M]
        second = solve_ik(down(over, side + across), first.joint_positions)
        if second.ok and second.diagnostics["position_error_m"] < 0.001:
            legs = np.diff([now, first.joint_positions, second.joint_positions], axis=0)
            ways.append((np.abs(legs).max(axis=1).sum(), across, side, second.joint_positions))
    return min(ways, key=lambda way: way[0])[1:]


def glide(joints):
    """Lead all the joints at one pace, so that the hand keeps its course."""
    state = get_robot_state()
    now = state.joint_positions["primary"]
    path = np.linspace(now, joints, int(np.abs(joints - now).max() / 0.0075) + 2)
    execute_trajectory(Trajectory(path, 0.05, state.joint_names["primary"], "glide", False, state))


def reach(position, yaw):
    glide(solve_ik(down(position, yaw)).joint_positions)


def wait(opening, ticks):
    for _ in range(ticks):
        set_grippers({"primary": opening})


wait(1, 15)  # the nut drops onto the table
peg, _ = square(top_of("square peg"))
ring, yaw = square(top_of("square nut ring"))
handle = top_of("square nut handle").mean(axis=0)
out = max(yaw + np.arange(4) * np.pi / 2, key=lambda each: heading(each) @ (handle - ring))
arm_m = heading(out) @ (handle - ring)
grip = ring + arm_m * heading(out) - [0, 0, GRASP_DEPTH_M]
across, side, over_peg = choose(grip, out, peg, arm_m)

reach(grip + [0, 0, HOVER_M], out + across)
reach(grip, out + across)
wait(0, 15)
reach([*grip[:2], peg[2] + CLEARANCE_M], out + across)
glide(over_peg)

# The nut may have shifted in the fingers, so look where its hole is now.
wait(0, 10)
at = get_robot_state().end_effector_poses["primary"].position
at = at + (peg - square(top_of("square nut ring"))[0]) * [1, 1, 0]
reach([*at[:2], peg[2] + 0.02], side + across)
reach([*at[:2], peg[2] - INSERT_M], side + across)
open_gripper()
