package claude

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"etude/internal/agent"
	"etude/internal/agent/harness"
	"etude/internal/task"
)

// statuses says what Claude Code's names for errors amount to, where the HTTP
// status is missing or misleading.
var statuses = map[string]int{
	"authentication_failed": http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"invalid_request":       http.StatusBadRequest,
	"max_output_tokens":     http.StatusBadRequest,
	"rate_limit":            http.StatusTooManyRequests,
}

// An event is a line of stream-json.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Error   string `json:"error"`
	Limit   struct {
		Status string `json:"status"`
		Reset  int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	// The rest belongs to a result, and its totals include earlier turns.
	IsError bool    `json:"is_error"`
	Status  int     `json:"api_error_status"`
	Text    string  `json:"result"`
	USD     float64 `json:"total_cost_usd"`
	Models  map[string]struct {
		Input      int64 `json:"inputTokens"`
		CacheRead  int64 `json:"cacheReadInputTokens"`
		CacheWrite int64 `json:"cacheCreationInputTokens"`
		Output     int64 `json:"outputTokens"`
	} `json:"modelUsage"`
}

// A turn follows the events of one process.
type turn struct {
	meter *harness.Meter
	id    string

	result    *event
	errorName string
	reset     time.Time
}

func (t *turn) watch(line []byte) {
	var e event
	// A member of an unexpected type spoils only itself.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "assistant":
		t.errorName = e.Error
	case "rate_limit_event":
		t.reset = time.Time{}
		if e.Limit.Status == "rejected" {
			t.reset = time.Unix(e.Limit.Reset, 0)
		}
	case "result":
		t.result, t.id = &e, e.Session
		total := task.Usage{USD: e.USD}
		for _, tokens := range e.Models {
			total = total.Plus(task.Usage{Tokens: task.Tokens(tokens)})
		}
		t.meter.Reconcile(total)
	}
}

// verdict says how the turn ended, given how its process did.
func (t *turn) verdict(err error) error {
	switch r := t.result; {
	case r == nil || task.IsHostFailure(err):
		return harness.Unexplained("claude", err)
	case !r.IsError:
		return nil
	case r.Subtype == "error_during_execution":
		return harness.Unexplained("claude", err)
	case r.Subtype != "success":
		// It met a limit that the user gave it, such as --max-turns.
		return &agent.Failed{Code: 1, Tail: r.Subtype}
	default:
		return &harness.Interruption{Status: cmp.Or(statuses[t.errorName], r.Status), Message: r.Text, Reset: t.reset}
	}
}
