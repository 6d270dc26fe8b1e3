package task

// A Decision is what became of a trial.
type Decision string

// The decisions. Only Kept makes a commit.
const (
	Kept Decision = "kept"
	// NoGain covers a tie, and a gain that fresh readings did not confirm.
	NoGain Decision = "no_gain"
	// Rejected means that the evaluator, or a constraint, did not accept the change.
	Rejected         Decision = "rejected"
	Unchanged        Decision = "unchanged"
	Repeated         Decision = "repeated"
	Forbidden        Decision = "forbidden"
	AgentFailed      Decision = "agent_failed"
	EvaluationFailed Decision = "evaluation_failed"
	// CutShort means that the budget ran out in mid-trial.
	CutShort Decision = "cut_short"
)

// A Trial is one proposed change to a repository, and its fate.
type Trial struct {
	Number int `json:"number"`
	// Hypothesis is the agent's own word for what it tried.
	Hypothesis string   `json:"hypothesis,omitempty"`
	Decision   Decision `json:"decision"`
	Reason     string   `json:"reason,omitempty"`
	// Score is the trial's value of the first goal, and Best the one that it had to beat.
	Score   *float64       `json:"score"`
	Best    *float64       `json:"best"`
	Metrics map[string]any `json:"metrics,omitempty"`
	Tree    string         `json:"tree"`
	Change
	// Before and After are the branch's commits.
	Before  string  `json:"before"`
	After   string  `json:"after"`
	Seconds float64 `json:"seconds"`
	// Said is the end of what the agent printed, and Output of what the evaluator did.
	Said   string `json:"said,omitempty"`
	Output string `json:"output,omitempty"`
	// Secret is true if Reason, Metrics and Output must not reach an agent.
	Secret bool `json:"secret,omitempty"`
}

// A Climb is how a run of trials ended.
type Climb struct {
	// Start is where the branch stood, and Head where the kept changes are.
	Start Head `json:"start"`
	Head  Head `json:"head"`
	// Baseline is the start's result, on the same cases as the run's own.
	Baseline Result `json:"baseline"`
	// Stopped names the rule that ended it.
	Stopped     string `json:"stopped"`
	Noisy       bool   `json:"noisy"`
	Evaluations int    `json:"evaluations"`
}
