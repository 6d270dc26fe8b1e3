package task

// A Probe is what a command could reach from inside a run's sandbox.
type Probe struct {
	Sandbox string `json:"sandbox"`
	// Hidden and Reached part the paths that must be hidden, and that held a file.
	Hidden  []string `json:"hidden"`
	Reached []string `json:"reached"`
	// Network is whether it reached a port outside.
	Network bool `json:"network"`
}
