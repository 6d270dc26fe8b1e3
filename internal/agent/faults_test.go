package agent_test

import (
	"net/http"
	"strings"
	"testing"

	"etude/internal/agent"
	"etude/internal/agent/mockmodel"
	"etude/internal/sandbox"
	"etude/internal/task"
)

func TestRidesOutALimitAndAnOutage(t *testing.T) {
	bothVendors(t, func(t *testing.T, v vendor) {
		model := withKey(t, mockmodel.Run("echo before"), mockmodel.Fail(http.StatusInternalServerError), mockmodel.Fail(http.StatusTooManyRequests), mockmodel.Run("echo after"))
		b := finish(t, must(v.build(agent.Settings{}))(t))
		wantText(t, strings.Join(only(t, model).Results, ""), "before", "after")
		wantCharged(t, b, 3)
	})
}

func TestModelThatStaysDownIsAHostFailure(t *testing.T) {
	bothVendors(t, func(t *testing.T, v vendor) {
		withKey(t, mockmodel.Refuse(http.StatusInternalServerError))
		b := newBench(t, sandbox.Bubblewrap)
		wantError(t, b.work(t.Context(), must(v.build(agent.Settings{}))(t)), task.IsHostFailure, "cannot be reached", "run again")
		wantCharged(t, b, 0)
	})
}
