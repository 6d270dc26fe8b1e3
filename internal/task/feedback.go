package task

import "slices"

// How much an agent learns of a dev episode.
const (
	// FeedbackFull adds what ASPIRE lacks: events, progress, more cameras, diffs and live episodes.
	FeedbackFull = "full"
	// FeedbackTrace is ASPIRE's evidence: calls, frames with overlays, and videos.
	FeedbackTrace = "trace"
	// FeedbackOutcome is the outcome alone.
	FeedbackOutcome = "outcome"
)

// Feedbacks lists the levels, the default first.
var Feedbacks = []string{FeedbackFull, FeedbackTrace, FeedbackOutcome}

// Under returns what a level of feedback lets an agent learn of an episode.
func (e Episode) Under(feedback string) Episode {
	switch feedback {
	case FeedbackOutcome:
		return Episode{Case: e.Case, Outcome: e.Outcome, Score: e.Score}
	case FeedbackTrace:
		if e.Progress = 0; e.Trace != nil {
			trace := *e.Trace
			trace.Calls, e.Trace = slices.Clone(trace.Calls), &trace
			for i := range trace.Calls {
				trace.Calls[i].Events = nil
			}
		}
	}
	return e
}
