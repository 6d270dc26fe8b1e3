package codex

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"etude/internal/agent/harness"
	"etude/internal/task"
)

// A failed turn has only a message, so its status is read from the words.
var (
	statedStatus    = regexp.MustCompile(`status:? (\d{3})\b`)
	impliedStatuses = []struct {
		words  *regexp.Regexp
		status int
	}{
		{regexp.MustCompile(`(?i)usage limit|rate limit`), http.StatusTooManyRequests},
		{regexp.MustCompile(`(?i)unauthorized|(access|refresh) token|oauth/token`), http.StatusUnauthorized},
		{regexp.MustCompile(`(?i)quota exceeded|out of credits|spend cap|upgrade to`), http.StatusPaymentRequired},
		{regexp.MustCompile(`(?i)context window|invalid.(request|prompt)|"error"`), http.StatusBadRequest},
	}
)

func statusOf(message string) int {
	if match := statedStatus.FindStringSubmatch(message); match != nil {
		status, _ := strconv.Atoi(match[1])
		return status
	}
	for _, implied := range impliedStatuses {
		if implied.words.MatchString(message) {
			return implied.status
		}
	}
	return 0
}

// tokens is Codex's count, in which the input includes both kinds of cache.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokens) usage() task.Usage {
	t.Input -= t.CacheRead + t.CacheWrite
	return task.Usage{Tokens: task.Tokens(t)}
}

// A turn follows the events of one process.
type turn struct {
	meter *harness.Meter
	id    string

	completed bool
	failure   string
}

func (t *turn) watch(line []byte) {
	var e struct {
		Type   string `json:"type"`
		Thread string `json:"thread_id"`
		// Usage includes earlier turns.
		Usage tokens `json:"usage"`
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	// A member of an unexpected type spoils only itself.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "thread.started":
		t.id = e.Thread
	case "turn.completed":
		t.completed = true
		t.meter.Reconcile(e.Usage.usage())
	case "turn.failed":
		t.failure = e.Error.Message
	}
}

// verdict says how the turn ended, given how its process did.
func (t *turn) verdict(err error, reset time.Time) error {
	switch {
	case task.IsHostFailure(err):
		return err
	case t.failure != "":
		return &harness.Interruption{Status: statusOf(t.failure), Message: t.failure, Reset: reset}
	case t.completed:
		return nil
	}
	return harness.Unexplained("codex", err)
}
