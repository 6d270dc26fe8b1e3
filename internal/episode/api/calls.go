// Package api defines the robot API once. The guard checks calls against this
// definition, programs get their functions from it, and API.md is written from it.
package api

// A Call is one function of the robot API.
type Call struct {
	Name    string
	Params  []Param
	Returns string
	Doc     string
	// Fails is true if a bad argument gives a result whose `ok` is false, as it
	// does in ASPIRE. Otherwise it raises ValueError.
	Fails bool
	// Internal calls are made for the program, not by name.
	Internal bool
}

// A Param is one argument of a Call.
type Param struct {
	Name  string
	check check
	// Optional parameters have a Default, which may be None.
	Optional    bool
	Default     any
	KeywordOnly bool
}

func required(name string, c check) Param { return Param{Name: name, check: c} }

func optional(name string, c check, value any) Param {
	return Param{Name: name, check: c, Optional: true, Default: value}
}

func keyword(name string, c check, value any) Param {
	p := optional(name, c, value)
	p.KeywordOnly = true
	return p
}

var (
	armParam       = keyword("arm", arm, "primary")
	toleranceParam = optional("tolerance", number(1e-9, 10), 0.01)
	maxStepsParam  = optional("max_steps", whole(1, 1e9), int64(120))
)

// Calls is the robot API, in the order of API.md.
var Calls = []Call{
	{
		Name: "get_task_context", Returns: "TaskContext",
		Doc: "The instruction (`language`), and `metadata[\"episode_steps_remaining\"]`.",
	},
	{
		Name: "get_robot_state", Returns: "RobotState",
		Doc: "Joints, grip pose and gripper opening, each a mapping by arm.",
	},
	{
		Name: "get_observation", Returns: "Observation",
		Params: []Param{optional("camera_names", cameras, nil)},
		Doc:    "The robot's state and the cameras. An image costs time only when `rgb` or `depth_m` is read.",
	},
	{
		Name: "read_image", Internal: true,
		Params: []Param{required("camera_name", camera), required("tick", whole(0, 1e9))},
	},
	{
		Name: "localize_object", Returns: "LocalizationResult",
		Params: []Param{required("query", text), keyword("camera_name", camera, nil), keyword("target_frame", frame, nil)},
		Doc: "The best segment for a text, its points and their box; by default from `agentview`, in the base frame. " +
			"The points cover only the faces that the camera sees, so the box is off the object's true centre and axes.",
	},
	{
		Name: "segment_text", Returns: "SegmentationSet",
		Params: []Param{required("camera_name", camera), required("text", text)},
		Doc:    "Masks that fit a text, best first.",
	},
	{
		Name: "mask_to_point_cloud", Returns: "PointCloud",
		Params: []Param{required("mask", mask), required("camera_name", camera), optional("target_frame", frame, baseAlias)},
		Doc:    "The points under a Segmentation or a boolean image, by the camera's depth now.",
	},
	{
		Name: "crop_point_cloud", Returns: "PointCloud",
		Params: []Param{required("point_cloud", cloud), required("lower_xyz", corner), required("upper_xyz", corner)},
		Doc:    "The points within the bounds. Raises ValueError if there are none.",
	},
	{
		Name: "estimate_geometry", Returns: "ObjectGeometry",
		Params: []Param{required("point_cloud", cloud)},
		Doc:    "A box along the points' principal axes, widest spread first.",
	},
	{
		Name: "solve_ik", Returns: "IKResult", Fails: true,
		Params: []Param{required("target_pose", pose), optional("seed_joints", joints, nil), armParam, keyword("backend", text, nil)},
		Doc:    "Joints that reach a pose, near the seed or the present joints. Fails beyond 0.02 m or 0.15 rad. One solver serves every backend.",
	},
	{
		Name: "move_to_pose", Returns: "ExecutionResult", Fails: true,
		Params: []Param{required("target_pose", pose), toleranceParam, maxStepsParam, armParam, keyword("strategy", strategy, nil)},
		Doc: "Solves IK, goes straight in joint space, avoiding nothing, then waits up to 119 ticks to settle. " +
			"Succeeds within `tolerance` metres and 10 degrees. `max_steps` bounds only the plan, of one waypoint per 0.05 rad. " +
			"Also takes `{\"position\": …, \"rpy_deg\": …, \"frame\": …}`.",
	},
	{
		Name: "move_to_joints", Returns: "ExecutionResult", Fails: true,
		Params: []Param{required("target", joints), toleranceParam, maxStepsParam, armParam},
		Doc:    "Drives until every joint is within `tolerance` radians, for at most `max_steps` ticks.",
	},
	{
		Name: "go_home", Returns: "ExecutionResult", Fails: true, Params: []Param{armParam},
		Doc: "Drives to the starting joints, for at most 480 ticks.",
	},
	{
		Name: "open_gripper", Returns: "ExecutionResult", Fails: true, Params: []Param{armParam},
		Doc: "Takes 30 ticks. The gripper also opens by itself during an episode's first moves.",
	},
	{
		Name: "close_gripper", Returns: "ExecutionResult", Fails: true, Params: []Param{armParam},
		Doc: "Takes 30 ticks, and succeeds even on nothing: read `gripper_positions` to tell.",
	},
	{
		Name: "set_gripper", Returns: "ExecutionResult", Fails: true,
		Params: []Param{required("position", opening), armParam},
		Doc:    "0 closes and 1 opens, in 30 ticks. Nothing between can be held.",
	},
	{
		Name: "set_grippers", Returns: "ExecutionResult", Fails: true,
		Params: []Param{required("positions", byArm(opening))},
		Doc:    "Commands 0 or 1 by arm, in one tick. The fingers go on moving during later calls.",
	},
	{
		Name: "step", Returns: "StepResult", Fails: true,
		Params: []Param{required("action", action)},
		Doc:    "One tick towards `RobotAction({\"primary\": ArmCommand(\"joint_position\", joints, gripper_position)})`.",
	},
}

// Names lists the functions that a program is given.
func (Layout) Names() []string {
	var names []string
	for _, call := range Calls {
		if !call.Internal {
			names = append(names, call.Name)
		}
	}
	return names
}
