# ruff: noqa: F821
found = localize_object("the thing")
if not found.ok:
    behavior.navigate_to_pose(0, 0, 3.14, planner="servo")
    found = localize_object("the thing")
behavior.navigate_to_pose(*behavior.plan_approach_pose(found.point_cloud))
x, y, z = found.geometry.pose.position
move_to_pose(Pose([x, y, z], [0, 1, 0, 0], "odom"), max_steps=600)
close_gripper()
print("closed")
result = {"lift": move_to_pose(Pose([x, y, z + 0.1], [0, 1, 0, 0], "odom")).status}
