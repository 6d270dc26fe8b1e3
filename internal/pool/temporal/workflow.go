package temporal

import (
	"errors"
	"fmt"
	"time"

	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"etude/internal/task"
)

const (
	workflowName = "batch"
	activityName = "episode"

	// window bounds the episodes of a batch that are queued or under way, and so
	// what a killed coordinator leaves for workers to play in vain.
	window = 256
	// tries is how often a case meets a host failure before that is the result, as on the local pool.
	tries = 3
	// losses is how often a case may lose its worker before it is taken for the cause.
	losses = 10
	// lifetime ends the workflow of a coordinator that is gone. A live one starts another.
	lifetime = 24 * time.Hour
)

// A request asks a worker for one episode. Workers of every release must be
// able to read its Release, and coordinators a report's Refusal.
type request struct {
	Release string
	// Job and Parcel name blobs.
	Job, Parcel string
	Case        task.Case
}

// A report is a worker's answer. With nothing but its Worker, that one is leaving, and gives the case back.
type report struct {
	Worker string
	// Blob names the episode.
	Blob string `json:",omitempty"`
	// Refusal says why this worker cannot play the run's episodes.
	Refusal string `json:",omitempty"`
	// Failure is a host failure.
	Failure string `json:",omitempty"`
}

// An order is a workflow's input.
type order struct {
	request
	Cases     []task.Case
	Queue     string
	Priority  int
	Heartbeat time.Duration
}

// playOrder is the workflow, and returns the host failure that ended it, if
// any. Only the coordinator runs it, so it can tell hear of each report at once.
// A replay tells again what was told, and hear must bear that. It stops early
// when its history grows long.
func playOrder(ctx workflow.Context, o order, hear func(task.Case, report)) (failure string) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: o.Queue, StartToCloseTimeout: lifetime, HeartbeatTimeout: o.Heartbeat,
		Priority: sdk.Priority{PriorityKey: o.Priority},
		// A lost worker, a refusal and a host failure each count differently, which no retry policy can say.
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: 1},
	})
	selector, pending := workflow.NewSelector(ctx), 0
	var ask func(c task.Case, failed, lost int)
	ask = func(c task.Case, failed, lost int) {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return
		}
		o.Case = c
		pending++
		selector.AddFuture(workflow.ExecuteActivity(ctx, activityName, o.request), func(answer workflow.Future) {
			pending--
			var r report
			err := answer.Get(ctx, &r)
			if _, silent := errors.AsType[*sdk.TimeoutError](err); silent {
				lost++
			} else if err != nil {
				failed, r.Failure = failed+1, err.Error()
			} else if r.Failure != "" {
				failed, r.Failure = failed+1, fmt.Sprintf("on worker %s, %s", r.Worker, r.Failure)
			}
			hear(c, r)
			switch {
			case failed == tries:
				failure = r.Failure
			case lost == losses:
				failure = fmt.Sprintf("%d workers in a row fell silent while they played case %s; do they have enough memory?", lost, c)
			case r.Blob == "":
				ask(c, failed, lost)
			}
		})
	}
	for left := o.Cases; failure == ""; selector.Select(ctx) {
		for ; len(left) > 0 && pending < window; left = left[1:] {
			ask(left[0], 0, 0)
		}
		if pending == 0 {
			break
		}
	}
	return failure
}
