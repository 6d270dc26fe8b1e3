package hosted

import (
	"strings"

	"etude/internal/episode/api"
	"etude/internal/task"
)

// constructors are those of python/etude/program/values.py, with their fields.
var constructors = map[string]string{
	"Pose":                   "position quaternion_wxyz frame",
	"ArmCommand":             "mode target gripper_position embodiment",
	"RobotAction":            "arms",
	"MotionStrategy":         "ik_solver trajectory_planner pose_planner time_dilation_factor interpolation_dt_s maximum_trajectory_dt_s",
	"Trajectory":             "joint_positions dt_s joint_names planner collision_aware expected_start arm gripper_positions embodiment",
	"SynchronizedTrajectory": "joint_positions dt_s joint_names planner collision_aware expected_start gripper_positions embodiment",
}

// Vocabulary is that of every family together, since a skill serves them all.
func Vocabulary() *task.Vocabulary {
	v := &task.Vocabulary{
		Calls:      map[string][]string{},
		Modules:    []string{"mujoco", "mujoco_py", "dm_control", "robosuite", "libero", "bddl"},
		Attributes: []string{"sim.data", "sim.model", "sim.step", "sim.forward", "sim.get_state", "sim.set_state", "env.sim", "env.handle", "_check_success"},
		Suffixes:   []string{".bddl", ".xml", ".urdf", ".mjcf", ".pruned_init"},
	}
	for name, fields := range constructors {
		v.Calls[name] = strings.Fields(fields)
	}
	for _, call := range api.Calls {
		if call.Internal {
			continue
		}
		params := []string{}
		for _, param := range call.Params {
			params = append(params, param.Name)
		}
		v.Calls[call.Name] = params
	}
	return v
}
